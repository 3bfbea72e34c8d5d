# make debug       builds build/debug.wasm, a core whose crash frames have a file and line
# make test-debug  checks those frames

.PHONY: debug test-debug

WASM_CFLAGS_debug := -g -O1 -fno-inline
LINK_FLAGS_debug := -g -gsource-map -O1

$(eval $(call wasm_variant,debug))

debug: runtime build/debug.wasm

build/debug.wasm: build/core-debug.wasm scripts/add-line-table.mjs
	@echo "lines $@"
	@node scripts/add-line-table.mjs $< $@

test-debug: debug
	$(BIN)/jest --runInBand --testMatch '**/tests/crash/debug-build.js'

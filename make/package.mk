# Bundles the wrapper and the compiled core into dist/.

.PHONY: types

TS_SOURCES := $(shell find js -name '*.ts' -o -name '*.mjs')

runtime: dist/NOTICE $(VARIANTS:%=dist/node/core-%.js)

types: dist/types/index.d.mts

# The notice is the last file that the script writes.
dist/NOTICE: $(TS_SOURCES) scripts/bundle.mjs $(wildcard scripts/bundle/*) node_modules/.package-lock.json
	@echo "bundle js"
	@node scripts/bundle.mjs

dist/node/core-%.js: build/core-%.wasm scripts/embed-core.mjs | dist/NOTICE
	@echo "embed $<"
	@node scripts/embed-core.mjs $*

dist/types/index.d.mts: $(TS_SOURCES) tsconfig.json scripts/finish-types.mjs node_modules/.package-lock.json
	@echo "types $@"
	@rm -rf $(@D)
	@$(BIN)/tsc
	@node scripts/finish-types.mjs

# Bundles the wrapper and the compiled core into dist/.

.PHONY: types

TS_SOURCES := $(shell find js -name '*.ts' -o -name '*.mjs')

runtime: dist/node/index.js $(VARIANTS:%=dist/node/core-%.js)

types: dist/types/index.d.mts

dist/node/index.js: $(TS_SOURCES) scripts/bundle.mjs node_modules/.package-lock.json
	@echo "bundle $@"
	@node scripts/bundle.mjs

dist/node/core-%.js: build/core-%.wasm scripts/embed-core.mjs
	@node scripts/embed-core.mjs $*

dist/types/index.d.mts: $(TS_SOURCES) tsconfig.json node_modules/.package-lock.json
	@echo "types $@"
	@rm -rf $(@D)
	@$(BIN)/tsc
	@echo "export * from './index.js';" > $@

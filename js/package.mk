# Bundles the wrapper and the compiled core into dist/.

.PHONY: types

TS_SOURCES := $(shell find js -name '*.ts' -o -name '*.mjs')
EMBEDDER := scripts/embed-core.mjs js/runtime/unpack.mjs node_modules/.package-lock.json

runtime: dist/node/index.js $(VARIANTS:%=dist/node/core-%.js) dist/browser/core.mjs

types: dist/types/index.d.mts

dist/node/index.js: $(TS_SOURCES) $(wildcard scripts/bundle*.mjs) node_modules/.package-lock.json
	@echo "bundle $@"
	@node scripts/bundle.mjs

dist/node/core-%.js: build/core-%.wasm $(EMBEDDER)
	@node scripts/embed-core.mjs node $*

# A variant that `make quick` left alone stays in, as it does in dist/node.
dist/browser/core.mjs: $(VARIANTS:%=dist/node/core-%.js) $(EMBEDDER)
	@echo "pack $@"
	@node scripts/embed-core.mjs browser $(sort $(VARIANTS) $(if $(wildcard build/core-relaxed.wasm),relaxed))

dist/types/index.d.mts: $(TS_SOURCES) tsconfig.json scripts/finish-types.mjs node_modules/.package-lock.json
	@echo "types $@"
	@rm -rf $(@D)
	@$(BIN)/tsc
	@node scripts/finish-types.mjs

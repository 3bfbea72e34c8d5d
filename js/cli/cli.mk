# The `rushlight` command.

runtime: dist/node/cli.js

dist/node/cli.js: $(TS_SOURCES) js/cli/cli.mk node_modules/.package-lock.json
	@echo "bundle $@"
	@$(BIN)/esbuild js/cli/main.ts --bundle --platform=node --target=es2022 --log-level=warning \
	  --resolve-extensions=.node.ts,.ts,.js '--external:./core-simd128.*' '--external:./core-relaxed.*' \
	  --define:RUSHLIGHT_VERSION="$$(node -p 'JSON.stringify(require("./package.json").version)')" \
	  '--banner:js=#!/usr/bin/env node' --outfile=$@
	@chmod +x $@

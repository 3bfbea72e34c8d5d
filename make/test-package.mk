# make test-package  installs the packed package outside the checkout and trains with it everywhere

.PHONY: test-package

tests/package/node_modules/.package-lock.json: tests/package/package-lock.json
	cd tests/package && npm ci --ignore-scripts --no-audit --no-fund
	@touch $@

# Needs Chromium, as test-browser does. CURRENT_NODE may name a second Node to try.
test-package: all tests/package/node_modules/.package-lock.json
	$(BIN)/jest --runInBand --config tests/package/jest.config.js

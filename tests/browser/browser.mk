.PHONY: test-browser

# Needs Chromium on PATH, or its path in CHROMIUM.
test-browser: all
	$(BIN)/jest --runInBand --testPathIgnorePatterns node_modules -- tests/browser

.PHONY: test-browser

# Needs Chromium and Firefox on PATH, or their paths in CHROMIUM and FIREFOX.
test-browser: all
	$(BIN)/vite build web --logLevel warn
	$(BIN)/jest --runInBand --testPathIgnorePatterns node_modules -- tests/browser

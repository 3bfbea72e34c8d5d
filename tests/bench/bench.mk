.PHONY: bench

tests/bench/node_modules/.package-lock.json: tests/bench/package-lock.json
	cd tests/bench && npm ci --ignore-scripts

# docs/benchmarks.md describes the variables that this reads.
bench: all tests/bench/node_modules/.package-lock.json
	node tests/bench/run.js $(GROUPS)

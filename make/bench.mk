.PHONY: bench

bench/node_modules/.package-lock.json: bench/package-lock.json
	cd bench && npm ci --ignore-scripts

# The benchmark's types come from its peers.
lint: bench/node_modules/.package-lock.json

# docs/benchmarks.md describes the variables that this reads.
bench: all bench/node_modules/.package-lock.json
	node bench/run.js $(GROUPS)

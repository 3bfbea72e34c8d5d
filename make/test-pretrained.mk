.PHONY: test-pretrained

examples/pretrained/node_modules/.package-lock.json: examples/pretrained/package.json
	cd examples/pretrained && npm install --no-save
	@touch $@

# Downloads 850 MB of weights the first time. The examples are ES modules, so Node's own runner is used.
test-pretrained: all bench/node_modules/.package-lock.json examples/pretrained/node_modules/.package-lock.json
	node --test-reporter=spec tests/pretrained/hub.mjs
	node --test-reporter=spec tests/pretrained/models.mjs
	node --test-reporter=spec tests/pretrained/onnx.mjs
	node --test-reporter=spec tests/pretrained/smollm.mjs

# Type-checking the examples needs their packages, and so does the benchmark of small weights.
lint bench: examples/pretrained/node_modules/.package-lock.json

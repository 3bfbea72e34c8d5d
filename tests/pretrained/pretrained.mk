.PHONY: test-pretrained

examples/pretrained/node_modules/.package-lock.json: examples/pretrained/package.json
	cd examples/pretrained && npm install --no-save
	@touch $@

# Downloads 400 MB of weights the first time. The examples are ES modules, so Node's own runner is used.
test-pretrained: all examples/pretrained/node_modules/.package-lock.json
	node --test-reporter=spec tests/pretrained/models.mjs

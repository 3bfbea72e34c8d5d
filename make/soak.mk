.PHONY: soak

soak: runtime
	node tests/runtime/soak.mjs 10000

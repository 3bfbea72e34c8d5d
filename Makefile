# make        builds the package into dist/
# make quick  the same without the relaxed SIMD variant and the types
# make test   runs Jest, and the native tests under sanitizers
# make docs   rewrites the op reference
# make exports  rewrites the list of names that the package must keep
# make lint   checks formatting, lint rules and types
#
# The rules are in make/, and the programs that they run in scripts/.

MAKEFLAGS += --no-builtin-rules --no-print-directory $(if $(filter 0,$(MAKELEVEL)),--jobs=$(shell getconf _NPROCESSORS_ONLN))
.DELETE_ON_ERROR:
.PHONY: all quick runtime test test-js docs exports lint format clean

ifeq ($(shell node -e 'console.log(parseInt(process.versions.node) >= 20)' 2>/dev/null),true)
else
$(error Building rushlight needs Node.js 20 or newer on PATH)
endif

BIN := node_modules/.bin
C_SOURCES := $(sort $(shell find src -name '*.c')) build/generated/table.c
C_FILES = $(shell find src wasm tests -name node_modules -prune -o -name '*.[ch]' -print -o -name '*.inc' -print)

# Without contraction, only the kernels that ask for FMA differ between the two variants.
C_FLAGS := -std=c11 -Isrc -Ibuild/generated -Wall -Wextra -Werror -Wno-unused-parameter \
  -Wno-missing-field-initializers -fno-strict-aliasing -ffp-contract=off -fno-math-errno
c_flags = $(C_FLAGS) -MMD -MP $(if $(filter src/ops/%,$1),-DRL_DECLARATIONS='"$(1:.c=.ops.h)"')

all: runtime types

VARIANTS ?= $(if $(filter quick,$(MAKECMDGOALS)),simd128,simd128 relaxed)

quick: runtime

node_modules/.package-lock.json: package.json
	npm install --ignore-scripts
	@touch $@

# The generator leaves unchanged files alone, so it runs on every build. It runs while the makefile
# is read, so that make sees the new timestamps.
ifneq ($(shell node wasm/generator/generate.mjs >&2 && echo ok),ok)
$(error The op generator failed)
endif

# The others use what wasm.mk defines.
include make/wasm.mk $(filter-out make/wasm.mk,$(wildcard make/*.mk))

test: test-js test-native

test-js: all
	$(BIN)/jest

docs: runtime
	cp build/generated/ops.md docs/ops.md
	node scripts/onnx-operators.mjs --write

exports: types
	node scripts/list-exports.mjs > tests/compatibility/exports.txt

lint: types
	$(BIN)/biome ci --colors=off .
	$(BIN)/tsc -p web
	$(BIN)/tsc -p tsconfig.scripts.json
	clang-format --dry-run --Werror $(C_FILES)
	echo $(filter src/%.c,$(C_FILES)) | xargs -P 4 -n 8 sh -c 'clang-tidy --quiet "$$@" -- $(C_FLAGS)' -

format: node_modules/.package-lock.json
	clang-format -i $(C_FILES)
	$(BIN)/biome check --write .

clean:
	rm -rf build dist js/generated

# Compiles the core to WebAssembly, once for each variant.

VARIANTS ?= simd128 relaxed
LINK_OPT ?= -O2

WASM_SOURCES := $(C_SOURCES) $(wildcard wasm/boundary/*.c)
WASM_CFLAGS := -msimd128 -matomics -mbulk-memory -mnontrapping-fptoint
WASM_CFLAGS_relaxed := -mrelaxed-simd

# emcc refuses shared memory in a standalone module, so the linker is told directly. With the stack
# first, overflowing it traps instead of overwriting data.
WASM_LDFLAGS := -sSTANDALONE_WASM --no-entry -sIMPORTED_MEMORY -sALLOW_MEMORY_GROWTH \
  -sMAXIMUM_MEMORY=4GB -sINITIAL_MEMORY=4MB -sSTACK_SIZE=2MB -sERROR_ON_UNDEFINED_SYMBOLS=1 \
  -Wl,--stack-first,--shared-memory,--no-check-features,--export=__stack_pointer

# conda-forge's binaryen is too old to link at -O2, so npm's is used.
EMCC = PATH="$$(cat build/emcc-path):$$PATH" EM_BINARYEN_ROOT=$(CURDIR)/node_modules/binaryen emcc

# Kernels are built for speed, and ops, which are mostly checks and set-up, for download size.
optimization = $(if $(filter src/kernels/%,$1),-O3,$(if $(filter src/ops/% build/%,$1),-Os,-O2)) \
  $(if $(filter src/kernels/gemm% src/kernels/conv%,$1),$(AS_WRITTEN))

# For kernels that are unrolled and vectorised by hand, where the compiler's copies of the edge loops
# would only add size, and its calls of memcpy and memset for short runs would be slow.
AS_WRITTEN := -fno-unroll-loops -fno-vectorize -fno-slp-vectorize -fno-builtin-memset -fno-builtin-memcpy

build/emcc-path: wasm/find-emcc.sh
	@mkdir -p build
	@sh $< > $@

define wasm_variant
build/$1/%.o: %.c wasm/wasm.mk | build/emcc-path
	@mkdir -p $$(@D)
	@echo "emcc $1 $$<"
	@$$(EMCC) $$(call c_flags,$$<) $$(call optimization,$$<) $$(WASM_CFLAGS) $$(WASM_CFLAGS_$1) -c $$< -o $$@

build/core-$1.wasm: $$(WASM_SOURCES:%.c=build/$1/%.o) | node_modules/.package-lock.json
	@echo "link $$@"
	@$$(EMCC) $$^ $$(or $$(LINK_FLAGS_$1),$$(LINK_OPT) --profiling-funcs) $$(WASM_LDFLAGS) -o $$@

-include $$(WASM_SOURCES:%.c=build/$1/%.d)
endef

$(foreach variant,simd128 relaxed,$(eval $(call wasm_variant,$(variant))))

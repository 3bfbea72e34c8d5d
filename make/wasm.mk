# Compiles the core to WebAssembly, once for each variant.

# Above -O1 emcc runs wasm-opt, which saves under 3% of the download but inlines and reorders the
# tuned kernels, and merges functions that crash reports should tell apart.
LINK_FLAGS := -O1 --profiling-funcs -Wl,--compress-relocations,--strip-debug

WASM_SOURCES := $(C_SOURCES) $(wildcard wasm/boundary/*.c)
WASM_CFLAGS := -msimd128 -matomics -mbulk-memory -mnontrapping-fptoint
WASM_CFLAGS_relaxed := -mrelaxed-simd

# emcc refuses shared memory in a standalone module, so the linker is told directly. With the stack
# first, overflowing it traps instead of overwriting data.
WASM_LDFLAGS := -sSTANDALONE_WASM --no-entry -sIMPORTED_MEMORY -sALLOW_MEMORY_GROWTH \
  -sMAXIMUM_MEMORY=4GB -sINITIAL_MEMORY=4MB -sSTACK_SIZE=2MB -sERROR_ON_UNDEFINED_SYMBOLS=1 \
  -Wl,--stack-first,--shared-memory,--no-check-features,--export=__stack_pointer

WITH_EMSCRIPTEN = PATH="$$(cat build/emcc-path):$$PATH"
EMCC = $(WITH_EMSCRIPTEN) emcc

# Kernels are built for speed. Ops, which are mostly checks and set-up, and code that runs only after
# a fault are built for download size.
COMPACT := src/ops/% build/% wasm/boundary/crash.c src/sanitizer/re% src/dispatch/widen.c
optimization = $(if $(filter src/kernels/%,$1),-O3,$(if $(filter $(COMPACT),$1),-Os,-O2)) \
  $(if $(filter src/kernels/gemm% src/kernels/conv%,$1),$(AS_WRITTEN)) \
  $(if $(filter src/kernels/linalg/%,$1),-Os $(AS_WRITTEN))

# For kernels that are unrolled and vectorised by hand, where the compiler's copies of the edge loops
# would only add size, and its calls of memcpy and memset for short runs would be slow.
AS_WRITTEN := -fno-unroll-loops -fno-vectorize -fno-slp-vectorize -fno-builtin-memset -fno-builtin-memcpy

build/emcc-path: scripts/find-emcc.sh
	@mkdir -p build
	@sh $< > $@

# emcc takes longer to start than most files take to compile, so its clang is called directly.
build/wasm-cc: build/emcc-path
	@clang="$$($(WITH_EMSCRIPTEN) em-config LLVM_ROOT)/clang" && flags=$$($(EMCC) --cflags) && \
	  printf 'exec "%s" %s "$$@"\n' "$$clang" "$$flags" > $@

define wasm_variant
build/$1/%.o: %.c make/wasm.mk | build/wasm-cc
	@mkdir -p $$(@D)
	@echo "cc $1 $$<"
	@sh build/wasm-cc $$(call c_flags,$$<) $$(call optimization,$$<) $$(WASM_CFLAGS) $$(WASM_CFLAGS_$1) -c $$< -o $$@

build/core-$1.wasm: $$(WASM_SOURCES:%.c=build/$1/%.o)
	@echo "link $$@"
	@$$(EMCC) $$^ $$(or $$(LINK_FLAGS_$1),$$(LINK_FLAGS)) $$(WASM_LDFLAGS) -o $$@

-include $$(WASM_SOURCES:%.c=build/$1/%.d)
endef

$(foreach variant,simd128 relaxed,$(eval $(call wasm_variant,$(variant))))

# The core, built natively. Each *_test.c runs under ASan and UBSan, and each *_tsan.c under TSan.

.PHONY: test-native fuzz

NATIVE_FLAGS := -O1 -g1 -pthread -fno-omit-frame-pointer
NATIVE_FLAGS_asan := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
NATIVE_FLAGS_tsan := -fsanitize=thread

# Without address randomisation, which the sanitizers of older compilers cannot cope with on new kernels.
RUN_NATIVE := $(shell setarch -R true 2>/dev/null && echo setarch -R)

build/native/cc-works:
	@command -v $(CC) >/dev/null || { echo "The native tests need a C compiler with sanitizers, such as gcc, on PATH." >&2; exit 1; }
	@mkdir -p $(@D) && touch $@

define native_variant
.PRECIOUS: build/native/$1/%.o

build/native/$1/%.o: %.c make/test-native.mk | build/native/cc-works
	@mkdir -p $$(@D)
	@echo "cc $1 $$<"
	@$$(CC) $$(call c_flags,$$<) $$(NATIVE_FLAGS) $$(NATIVE_FLAGS_$1) -c $$< -o $$@

build/native/$1/core.a: $$(C_SOURCES:%.c=build/native/$1/%.o)
	@rm -f $$@ && $$(AR) qcs $$@ $$^

build/native/%_$2: build/native/$1/tests/native/%_$2.o build/native/$1/core.a
	@$$(CC) $$(NATIVE_FLAGS) $$(NATIVE_FLAGS_$1) $$^ -lm -o $$@

-include $$(shell find build/native/$1 -name '*.d' 2>/dev/null)
endef

$(eval $(call native_variant,asan,test))
$(eval $(call native_variant,tsan,tsan))

NATIVE_TESTS := $(patsubst tests/%.c,build/%,$(wildcard tests/native/*_test.c tests/native/*_tsan.c))

build/native/replay: $(addprefix build/native/asan/,tests/native/replay.o tests/native/script.o core.a)
	@$(CC) $(NATIVE_FLAGS) $(NATIVE_FLAGS_asan) $^ -lm -o $@

# ASan warns of each huge request that it refuses, and here those are expected.
replay = bash -o pipefail -c 'node tests/hardening/script.js $1 | $(RUN_NATIVE) build/native/replay $2 2>&1 | grep -v "failed to allocate"'

test-native: $(NATIVE_TESTS) build/native/replay runtime
	@for test in $(NATIVE_TESTS); do echo "$$test"; $(RUN_NATIVE) $$test || exit 1; done
	$(call replay,samples,sample)
	$(call replay,hostile 1 30000,chain)

SEED ?= 2
CALLS ?= 1000000

fuzz: build/native/replay runtime
	$(call replay,samples,starve)
	node tests/hardening/run-hostile.js $(SEED) $(CALLS)
	$(call replay,hostile $(SEED) $(CALLS),chain)

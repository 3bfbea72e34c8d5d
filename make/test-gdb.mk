.PHONY: test-gdb

# Needs gdb with Python. The core is built without sanitizers, whose core files are huge.
NATIVE_FLAGS_gdb := -O0 -g

build/native/gdb/%.o: %.c make/test-gdb.mk
	@mkdir -p $(@D)
	@echo "cc gdb $<"
	@$(CC) $(call c_flags,$<) $(NATIVE_FLAGS_gdb) -c $< -o $@

GDB_OBJECTS := $(patsubst %.c,build/native/gdb/%.o,$(C_SOURCES) tests/gdb/crasher.c)

build/native/crasher: $(GDB_OBJECTS)
	@$(CC) $^ -pthread -lm -o $@

-include $(GDB_OBJECTS:.o=.d)

test-gdb: build/native/crasher node_modules/.package-lock.json
	$(BIN)/jest --runInBand --testPathIgnorePatterns node_modules -- tests/gdb

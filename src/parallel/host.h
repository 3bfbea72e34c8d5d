// What the pool needs of the machine: a way to sleep, and in WebAssembly the size of the memory.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#ifdef __wasm__

static inline void rl_sleep_while(_Atomic uint32_t *word, uint32_t value) {
  __builtin_wasm_memory_atomic_wait32((int *)word, (int)value, -1);
}

static inline void rl_wake(_Atomic uint32_t *word, uint32_t count) {
  __builtin_wasm_memory_atomic_notify((int *)word, count);
}

static inline uint32_t rl_memory_pages(void) { return __builtin_wasm_memory_size(0); }

// V8 tells a busy thread late that another has grown the memory, and until then traps on the new
// pages. Growing by nothing brings it up to date.
static inline void rl_see_pages(uint32_t pages) {
  if (rl_memory_pages() < pages) __builtin_wasm_memory_grow(0, 0);
}

#else

void rl_sleep_while(_Atomic uint32_t *word, uint32_t value);
void rl_wake(_Atomic uint32_t *word, uint32_t count);
static inline uint32_t rl_memory_pages(void) { return 0; }
static inline void rl_see_pages(uint32_t pages) {}

#endif

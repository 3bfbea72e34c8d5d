// Reference counting, and the stack of references that the running call owns.
#pragma once

#include <stddef.h>
#include <stdint.h>

// The first member of every storage, tensor and graph node.
typedef struct rl_object {
  union {
    size_t refs;
    struct rl_object *next_dead;
  };
  void (*finalize)(void *self); // Releases what the object refers to. May be NULL.
} rl_object;

// Returns an uninitialised object of `bytes` with one reference, or NULL.
void *rl_new_object(uint64_t bytes, void (*finalize)(void *self));

static inline void *rl_retain(void *object) {
  if (object) ((rl_object *)object)->refs++;
  return object;
}

// Never recurses, however long the chain of objects that die with this one.
void rl_release(void *object);

// Hands one reference to the running call, which releases it on any exit. Returns the object, or
// NULL after releasing it if there is no memory to note it.
void *rl_own(void *object);

// rl_unwind releases everything owned since rl_mark. Dispatch does this around each op; a loop
// that makes temporaries does it around each turn.
size_t rl_mark(void);
void rl_unwind(size_t mark);

// Uninitialised memory for `count` items, 64-byte aligned and owned by the running call, or NULL.
void *rl_scratch(uint64_t count, size_t item_bytes);

static inline void *rl_align64(void *address) {
  return (char *)address + (-(uintptr_t)address & 63);
}

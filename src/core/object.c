#include "core/object.h"

#include <string.h>

#include "core/alloc.h"

void *rl_new_object(uint64_t bytes, void (*finalize)(void *self)) {
  rl_object *object = rl_alloc(bytes);
  if (object) *object = (rl_object){.refs = 1, .finalize = finalize};
  return object;
}

void rl_release(void *reference) {
  static rl_object *dead;
  static bool burying;
  rl_object *object = reference;
  if (!object || --object->refs) return;
  object->next_dead = dead;
  dead = object;
  if (burying) return;
  burying = true;
  while ((object = dead)) {
    dead = object->next_dead;
    if (object->finalize) object->finalize(object);
    rl_free(object);
  }
  burying = false;
}

enum { INITIAL_CAPACITY = 256 };
static void *initial_stack[INITIAL_CAPACITY];
static void **owned = initial_stack;
static size_t owned_count, owned_capacity = INITIAL_CAPACITY;

static void replace_stack(void **stack, size_t capacity) {
  if (owned != initial_stack) rl_free(owned);
  owned = stack;
  owned_capacity = capacity;
}

void *rl_own(void *object) {
  if (!object) return NULL;
  if (owned_count == owned_capacity) {
    void **larger = rl_alloc((uint64_t)owned_capacity * 2 * sizeof *owned);
    if (!larger) {
      rl_release(object);
      return NULL;
    }
    memcpy(larger, owned, owned_count * sizeof *owned);
    replace_stack(larger, owned_capacity * 2);
  }
  return owned[owned_count++] = object;
}

size_t rl_mark(void) { return owned_count; }

void rl_unwind(size_t mark) {
  while (owned_count > mark) rl_release(owned[--owned_count]);
  if (owned_count == 0 && owned != initial_stack) replace_stack(initial_stack, INITIAL_CAPACITY);
}

void *rl_scratch(uint64_t count, size_t item_bytes) {
  uint64_t bytes = count > RL_MAX_BYTES ? count : count * item_bytes + sizeof(rl_object) + 63;
  rl_object *block = rl_own(rl_new_object(bytes, NULL));
  return block ? rl_align64(block + 1) : NULL;
}

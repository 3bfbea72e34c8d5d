// What the host needs to pace collections, and to say what a freed tensor was.
#define _GNU_SOURCE // For sbrk.
#include <malloc.h>
#include <unistd.h>

#include "boundary.h"
#include "core/alloc.h"

RL_IMPORT(reclaim) bool host_reclaim(double bytes);
RL_IMPORT(warn) void host_warn(const char *message, const char *subject, const char *format);

// Once the memory has failed to grow, dlmalloc asks for the whole of each later block, as if the
// free end of the heap were not there. This makes it grow by only what that end lacks: blocks of
// that size fill what is free until one takes new memory, and freeing them joins it all up.
static bool extend_free_end(double bytes) {
  enum { SLACK = 1 << 18 };
  size_t free_end = (size_t)mallinfo().keepcost;
  if (free_end < SLACK || (double)free_end >= bytes + SLACK) return false;
  size_t lacking = (size_t)(bytes + SLACK - (double)free_end);
  if (lacking < SLACK) lacking = SLACK;
  void *end = sbrk(0), **held = NULL, **block;
  while (sbrk(0) == end && (block = (void **)malloc(lacking))) {
    *block = (void *)held;
    held = block;
  }
  for (; held; held = block) {
    block = (void **)*held;
    free((void *)held);
  }
  return sbrk(0) != end;
}

static bool make_room(double bytes) { return host_reclaim(bytes) || extend_free_end(bytes); }

__attribute__((constructor)) static void connect_host(void) {
  rl_reclaim = make_room;
  rl_warning_listener = host_warn;
}

// With a guess at the blocks that are not elements, which is all that small tensors weigh.
RL_EXPORT(usedBytes) double used_bytes(void) {
  return (double)rl_storage_stats.allocated_bytes + (double)rl_live_blocks() * sizeof(rl_tensor);
}

// A loop frees the same few shapes again and again, so a small table by their hashes has most.
enum { REMEMBERED = 256 };

static struct {
  int32_t key;
  rl_dtype dtype;
  rl_dims shape;
} freed[REMEMBERED];

int32_t rl_remember_shape(const rl_tensor *t) {
  uint32_t hash = (uint32_t)t->dtype + 1;
  for (int d = 0; d < t->ndim; d++) hash = (hash ^ hash >> 15) * 0x9e3779b1 + (uint32_t)t->shape[d];
  // Small enough for the engine to store without a box, and never 0.
  int32_t key = (int32_t)(hash * 0x9e3779b1 >> 3 | 1u << 29);
  if (freed[key % REMEMBERED].key != key) {
    freed[key % REMEMBERED].key = key;
    freed[key % REMEMBERED].dtype = t->dtype;
    freed[key % REMEMBERED].shape = rl_copy_shape(t);
  }
  return key;
}

RL_EXPORT(freedDtype) rl_dtype freed_dtype(int32_t key) {
  return key && freed[key % REMEMBERED].key == key ? freed[key % REMEMBERED].dtype : RL_NO_DTYPE;
}

RL_EXPORT(freedShape) const char *freed_shape(int32_t key) {
  return rl_ints_text(rl_list(&freed[key % REMEMBERED].shape));
}

#include "core/storage.h"

#include "core/alloc.h"

rl_storage_totals rl_storage_stats;
void (*rl_storage_watcher)(const rl_storage *storage, int64_t change);

static rl_storage *newest;

static void finalize(void *self) {
  rl_storage *storage = self;
  *(storage->previous ? &storage->previous->next : &newest) = storage->next;
  if (storage->next) storage->next->previous = storage->previous;
  rl_storage_stats.allocated_bytes -= storage->bytes;
  if (rl_storage_watcher && storage->watched) rl_storage_watcher(storage, -(int64_t)storage->bytes);
}

rl_storage *rl_new_storage(uint64_t bytes, bool watched) {
  // Only blocks that kernels stream through are worth padding to a cache line.
  bool aligned = bytes >= 256;
  const size_t header = (sizeof(rl_storage) + 7) & ~(size_t)7;
  uint64_t padded = bytes > RL_MAX_BYTES ? bytes : header + bytes + (aligned ? 56 : 0);
  rl_storage *storage = rl_new_object(padded, finalize);
  if (!storage) return NULL;
  storage->data = aligned ? rl_align64((char *)storage + header) : (char *)storage + header;
  storage->bytes = (size_t)bytes;
  storage->version = 0;
  storage->watched = watched;
  storage->previous = NULL;
  storage->next = newest;
  if (newest) newest->previous = storage;
  newest = storage;

  rl_storage_totals *stats = &rl_storage_stats;
  stats->allocated_bytes += storage->bytes;
  if (stats->allocated_bytes > stats->peak_bytes) stats->peak_bytes = stats->allocated_bytes;
  if (rl_storage_watcher && watched) rl_storage_watcher(storage, (int64_t)bytes);
  return storage;
}

rl_storage *rl_find_storage(const char *address, size_t bytes) {
  for (rl_storage *storage = newest; storage; storage = storage->next) {
    uintptr_t start = (uintptr_t)address - (uintptr_t)storage->data;
    if (start <= storage->bytes && bytes <= storage->bytes - start) return storage;
  }
  return NULL;
}

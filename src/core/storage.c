#include "core/storage.h"

#include "core/alloc.h"

rl_storage_totals rl_storage_stats;
void (*rl_storage_watcher)(const rl_storage *storage, int64_t change);

// Most storages die unsought, so they join the tree only when a search comes. The tree is a treap
// whose priorities are hashes of the addresses.
static rl_storage *newest, *root;

static uint32_t priority(const rl_storage *storage) {
  uint32_t hash = (uint32_t)(uintptr_t)storage * 0x9e3779b1U;
  return (hash ^ hash >> 15) * 0x85ebca6bU;
}

static bool is_below(const void *a, const void *b) { return (uintptr_t)a < (uintptr_t)b; }

static rl_storage **link_towards(rl_storage *from, const void *address) {
  return is_below(address, from) ? &from->lower : &from->higher;
}

static void add_to_tree(rl_storage *storage) {
  rl_storage **link = &root;
  while (*link && priority(*link) > priority(storage)) link = link_towards(*link, storage);
  rl_storage **lower = &storage->lower, **higher = &storage->higher;
  for (rl_storage *rest = *link; rest; rest = *link_towards(rest, storage)) {
    if (is_below(rest, storage)) {
      *lower = rest;
      lower = &rest->higher;
    } else {
      *higher = rest;
      higher = &rest->lower;
    }
  }
  *lower = *higher = NULL;
  *link = storage;
  storage->indexed = true;
}

static void remove_from_tree(rl_storage *storage) {
  rl_storage **link = &root;
  while (*link != storage) link = link_towards(*link, storage);
  rl_storage *lower = storage->lower, *higher = storage->higher;
  while (lower && higher) {
    rl_storage **top = priority(lower) > priority(higher) ? &lower : &higher;
    *link = *top;
    link = link_towards(*top, storage);
    *top = *link;
  }
  *link = lower ? lower : higher;
}

static void remove_from_list(rl_storage *storage) {
  *(storage->previous ? &storage->previous->next : &newest) = storage->next;
  if (storage->next) storage->next->previous = storage->previous;
}

static void finalize(void *self) {
  rl_storage *storage = self;
  if (storage->indexed) remove_from_tree(storage);
  else remove_from_list(storage);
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
  storage->unloaded = false;
  storage->indexed = false;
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
  while (newest) {
    rl_storage *recent = newest;
    remove_from_list(recent);
    add_to_tree(recent);
  }
  for (rl_storage *storage = root; storage; storage = *link_towards(storage, address)) {
    uintptr_t start = (uintptr_t)address - (uintptr_t)storage->data;
    if (start <= storage->bytes && bytes <= storage->bytes - start) return storage;
  }
  return NULL;
}

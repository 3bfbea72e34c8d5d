// A block of element memory, shared by the tensors that view it.
#pragma once

#include <stdbool.h>

#include "core/object.h"

typedef struct rl_storage {
  rl_object object;
  // A live storage is in the list of recent ones or, once `indexed`, in a tree ordered by address.
  union {
    struct {
      struct rl_storage *previous, *next;
    };
    struct {
      struct rl_storage *lower, *higher;
    };
  };
  char *data;
  size_t bytes;
  uint32_t version; // Counts writes by ops, so that backward can tell that a saved tensor changed.
  bool unloaded;    // Stands in for a parameter's memory until a state is loaded.
  bool watched, indexed;
} rl_storage;

typedef struct {
  size_t allocated_bytes, peak_bytes;
} rl_storage_totals;

extern rl_storage_totals rl_storage_stats;

// If set, hears of each storage made (positive `change`) and freed (negative).
extern void (*rl_storage_watcher)(const rl_storage *storage, int64_t change);

// Returns uninitialised storage with one reference, or NULL. The watcher hears of it if `watched`.
rl_storage *rl_new_storage(uint64_t bytes, bool watched);

// The live storage that holds all of [address, address + bytes), or NULL.
rl_storage *rl_find_storage(const char *address, size_t bytes);

// Stable sorting by integer keys.
#pragma once

#include <stdint.h>
#include <string.h>

#include "core/dtype.h"

typedef struct {
  uint64_t key;
  uint32_t index;
} rl_sort_entry;

#define RL_NAN_KEY UINT64_MAX

// A key in the order of element `i` of float32, float64 or int64 data. The two zeros have the same
// key, and NaN comes last.
static inline uint64_t rl_sort_key(const void *data, rl_dtype dtype, size_t i) {
  const uint64_t sign = (uint64_t)1 << 63;
  if (dtype == RL_I64) return ((const uint64_t *)data)[i] ^ sign;
  double value = dtype == RL_F32 ? ((const float *)data)[i] : ((const double *)data)[i];
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return value != value ? RL_NAN_KEY : bits & sign ? -bits : bits | sign;
}

// Puts at least the `wanted` lowest of `n` entries in order. `spare` has room for as many entries.
// Returns whichever of the two holds them.
rl_sort_entry *rl_sort_entries(rl_sort_entry *entries, rl_sort_entry *spare, size_t n,
                               size_t wanted);

enum { RL_MOST_TO_INSERT = 64 }; // Insertion is the faster way to find this many.

// The same for 1 to RL_MOST_TO_INSERT of a dense row, with each key xored with `reversal`, which is
// 0 or all ones. `entries` has room for `n`.
void rl_select_floats(rl_sort_entry *entries, const float *x, size_t n, size_t wanted,
                      uint64_t reversal);

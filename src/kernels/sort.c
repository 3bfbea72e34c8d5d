#include "kernels/sort.h"

#include "kernels/simd.h"

enum { DIGITS = 256 };

RL_INLINE void insert(rl_sort_entry *entries, size_t count, rl_sort_entry entry) {
  for (; count > 0 && entries[count - 1].key > entry.key; count--)
    entries[count] = entries[count - 1];
  entries[count] = entry;
}

static void insert_lowest(rl_sort_entry *entries, size_t n, size_t wanted) {
  for (size_t i = 1; i < n; i++) insert(entries, rl_min_size(i, wanted), entries[i]);
}

void rl_select_floats(rl_sort_entry *entries, const float *x, size_t n, size_t wanted,
                      uint64_t reversal) {
  const rl_f32x4 sign = rl_v_splat(reversal ? -1 : 1);
  for (size_t i = 0; i < n; i++) {
    if (i >= wanted) {
      // Most elements are plainly no better than the last one kept. With NaN, the keys decide.
      rl_f32x4 worst = sign * x[entries[wanted - 1].index];
      while (i + 4 < n && !rl_v_any(~(sign * rl_v_load(x + i) >= worst))) i += 4;
    }
    insert(entries, rl_min_size(i, wanted),
           (rl_sort_entry){rl_sort_key(x, RL_F32, i) ^ reversal, (uint32_t)i});
  }
}

// A radix sort, which takes linear time on any input and skips the bytes that all keys share.
rl_sort_entry *rl_sort_entries(rl_sort_entry *entries, rl_sort_entry *spare, size_t n,
                               size_t wanted) {
  if (wanted <= RL_MOST_TO_INSERT) {
    insert_lowest(entries, n, wanted);
    return entries;
  }
  uint64_t differing = 0;
  RL_COMPACT
  for (size_t i = 1; i < n; i++) differing |= entries[i].key ^ entries[0].key;
  while (differing) {
    int shift = __builtin_ctzll(differing);
    differing &= ~((uint64_t)(DIGITS - 1) << shift);
    uint32_t starts[DIGITS] = {0}, total = 0;
    RL_COMPACT
    for (size_t i = 0; i < n; i++) starts[(entries[i].key >> shift) % DIGITS]++;
    RL_COMPACT
    for (int digit = 0; digit < DIGITS; digit++) {
      uint32_t count = starts[digit];
      starts[digit] = total;
      total += count;
    }
    RL_COMPACT
    for (size_t i = 0; i < n; i++) spare[starts[(entries[i].key >> shift) % DIGITS]++] = entries[i];
    rl_sort_entry *sorted = spare;
    spare = entries;
    entries = sorted;
  }
  return entries;
}

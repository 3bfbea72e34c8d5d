#include "kernels/sort.h"

#include "kernels/simd.h"

enum { MOST_TO_INSERT = 64, DIGITS = 256 };

static void insert_lowest(rl_sort_entry *entries, size_t n, size_t wanted) {
  for (size_t i = 1; i < n; i++) {
    rl_sort_entry entry = entries[i];
    size_t place = i < wanted ? i : wanted;
    for (; place > 0 && entries[place - 1].key > entry.key; place--)
      entries[place] = entries[place - 1];
    entries[place] = entry;
  }
}

// A radix sort, which takes linear time on any input and skips the bytes that all keys share.
rl_sort_entry *rl_sort_entries(rl_sort_entry *entries, rl_sort_entry *spare, size_t n,
                               size_t wanted) {
  if (wanted <= MOST_TO_INSERT) {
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

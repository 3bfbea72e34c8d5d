#include "core/overlap.h"

#include <stdlib.h>

static void byte_range(const rl_tensor *t, int64_t *start, int64_t *end) {
  rl_offset_range(t, start, end);
  *start *= (int64_t)rl_item_size(t);
  *end = (*end + 1) * (int64_t)rl_item_size(t);
}

rl_overlap rl_tensors_overlap(const rl_tensor *a, const rl_tensor *b, int64_t max_work) {
  if (a->storage != b->storage || !a->numel || !b->numel) return RL_DISJOINT;
  int64_t a_start, a_end, b_start, b_end;
  byte_range(a, &a_start, &a_end);
  byte_range(b, &b_start, &b_end);
  return a_start < b_end && b_start < a_end ? RL_UNDECIDED : RL_DISJOINT;
}

rl_overlap rl_self_overlap(const rl_tensor *t, int64_t max_work) {
  if (t->contiguous) return RL_DISJOINT;
  for (int d = 0; d < t->ndim; d++) {
    if (t->shape[d] == 1) continue;
    if (t->strides[d] == 0) return RL_OVERLAPS;
    int64_t inner_reach = 0;
    for (int e = 0; e < t->ndim; e++)
      if (e != d && llabs(t->strides[e]) <= llabs(t->strides[d]))
        inner_reach += (t->shape[e] - 1) * llabs(t->strides[e]);
    if (inner_reach >= llabs(t->strides[d])) return RL_UNDECIDED;
  }
  return RL_DISJOINT;
}

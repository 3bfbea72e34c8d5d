// Whether views reach the same bytes.
#pragma once

#include "core/tensor.h"

typedef enum { RL_DISJOINT, RL_OVERLAPS, RL_UNDECIDED } rl_overlap;

// The elements of `tensor`, or without one the plain range [start, start + bytes).
typedef struct {
  const rl_tensor *tensor;
  int64_t start, bytes;
} rl_region;

// `max_work` bounds the search, and -1 lifts the bound. With 0, only address ranges are compared.
rl_overlap rl_regions_overlap(rl_region a, rl_region b, int64_t max_work);

rl_overlap rl_tensors_overlap(const rl_tensor *a, const rl_tensor *b, int64_t max_work);

// Whether two different indices of `t` reach the same element.
rl_overlap rl_self_overlap(const rl_tensor *t, int64_t max_work);

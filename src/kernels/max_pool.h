// Max pooling over dense planes. Of equal values the first wins, and of NaNs the last. The backward
// pass finds the winners again, which is quicker than storing their indices.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The inputs [first, end) of one output along one axis, without the padding.
typedef struct {
  size_t first, end;
  size_t padded_count; // How many there are with the padding.
} rl_pool_span;

typedef struct {
  size_t in, out;
  size_t kernel, stride, padding, dilation;
  const rl_pool_span *spans; // One for each output.
} rl_pool_axis;

typedef struct {
  size_t planes;
  rl_pool_axis rows, columns;
  bool f64;
  const void *x, *dy; // With `dy` the pass is backward.
  void *y, *dx;
  int64_t *indices; // May be NULL.
} rl_pooling;

enum { RL_POOL_GROUP = 4 };

// Where each plane of the group from `first` starts, and how many there are. The last one stands in
// for any that are missing.
size_t rl_pool_group_starts(const rl_pooling *pool, size_t first, size_t *starts);

// Does the RL_POOL_GROUP planes from `first`, or as many as there are.
void rl_max_pool_group(const rl_pooling *pool, size_t first);

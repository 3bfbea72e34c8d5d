// Checks the arguments of a pooling op and lays out its windows. One dimension is a single row.
#pragma once

#include "core/tensor.h"
#include "kernels/max_pool.h"

// Each list has one item, or one for each dimension. Without a stride, windows do not overlap.
typedef struct {
  rl_ints kernel, stride, padding, dilation;
  bool ceil_mode;
} rl_window_options;

// These fill in the geometry of `pool` and the result's `shape`, for the last `dims` dimensions.
bool rl_plan_windows(rl_pooling *pool, rl_dims *shape, const rl_tensor *input, int dims,
                     const rl_window_options *options);

// A size of RL_NO_INT keeps the input's.
bool rl_plan_adaptive_windows(rl_pooling *pool, rl_dims *shape, const rl_tensor *input,
                              rl_ints sizes);

// For rl_parallel_for over groups of RL_POOL_GROUP planes.
size_t rl_pool_grain(const rl_pooling *pool);

// Runs the max pooling kernel on every plane, for fixed and adaptive windows alike.
void rl_run_max_pool(rl_pooling *pool);

// Elementwise work: broadcasting, casts, strides, aliasing and threads around a dense loop.
#pragma once

#include "core/call.h"
#include "kernels/loops.h"

// Applies `loops` to the inputs, cast to `dtype`. The result has that dtype, or is bool if the
// loops say so. `parameters` is NULL or has RL_MAX_LOOP_PARAMETERS items. Pass the call when this
// is the op's result, so that it can go straight to a destination, and NULL otherwise.
rl_tensor *rl_map(rl_call *c, const rl_loops *loops, rl_dtype dtype, rl_tensors inputs,
                  const double *parameters);

#define RL_PARAMETERS(...) ((const double[RL_MAX_LOOP_PARAMETERS]){__VA_ARGS__})

// The dtype that the op computes in for these operands, by its flags, checked against its `dtypes`.
// RL_NO_DTYPE on failure.
rl_dtype rl_promoted_dtype(const rl_op *op, rl_tensors operands);

// The forward of an op that is declared with `map`.
rl_tensor *rl_map_arguments(rl_call *c);

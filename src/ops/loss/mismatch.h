#pragma once

#include "core/call.h"

// For a loss of its first two arguments, element by element. An [n, 1] input against [n] targets
// compares every pair, which trains towards the mean and gives no other sign.
static inline void rl_warn_if_broadcast(const rl_call *c) {
  const rl_tensor *input = rl_args(c)[0].tensor, *target = rl_args(c)[1].tensor;
  if (rl_ints_equal(rl_shape(input), rl_shape(target))) return;
  rl_warn(
      "using a target size (%s) that is different to the input size (%s) will likely lead to "
      "incorrect results due to broadcasting; give them the same shape",
      rl_shape_text(target), rl_shape_text(input));
}

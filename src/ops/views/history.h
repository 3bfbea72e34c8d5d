// Gradients for arbitrary layouts.
#pragma once

#include "core/overlap.h"
#include "core/tensor.h"

static inline bool rl_may_repeat_elements(const rl_tensor *t) {
  return rl_self_overlap(t, 0) != RL_DISJOINT;
}

// The gradient of `input`, given that of a `view` with any layout on the same storage.
rl_tensor *rl_strided_grad(rl_tensor *grad, const rl_tensor *input, const rl_tensor *view);

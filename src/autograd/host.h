// The user's code that a backward pass may call. The host knows each piece by a number other than
// 0.
#pragma once

#include "core/tensor.h"

typedef struct {
  // Returns the gradient as the hooks leave it, owned by the running call, or fails.
  rl_tensor *(*run_hooks)(int context, rl_tensor *grad);

  // Calls a checkpointed function: the first time without `arguments`, and then with them.
  void (*run_checkpointed)(int context, const rl_tensors *arguments);

  // The number will not be used again.
  void (*forget)(int context);
} rl_autograd_callbacks;

extern rl_autograd_callbacks rl_autograd_host;

static inline void rl_forget_context(int *context) {
  if (*context) rl_autograd_host.forget(*context);
  *context = 0;
}

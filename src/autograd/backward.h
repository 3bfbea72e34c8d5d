#pragma once

#include "autograd/graph.h"

typedef struct {
  rl_tensors outputs;
  rl_tensor *const *seeds; // The gradient of each output.
  bool retain_graph;

  // With `inputs`, their gradients (NULL if unused) go to `found`, owned by the running call, and
  // no `.grad` changes.
  rl_tensors inputs;
  rl_tensor **found;
} rl_backward_request;

bool rl_run_backward(const rl_backward_request *request);

// "Conv2dBackward" for conv2d, in a buffer that the next call reuses.
const char *rl_backward_name(const rl_op *op);

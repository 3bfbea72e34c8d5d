#pragma once

#include "autograd/graph.h"

typedef struct {
  rl_tensors outputs;
  rl_tensor *const *seeds; // The gradient of each output.
  bool retain_graph;
  bool create_graph; // Records the pass, so that the gradients have history.

  // With `inputs`, only their gradients are worked out. If there is a `found` they go there (NULL
  // if unused), owned by the running call, and no `.grad` changes.
  rl_tensors inputs;
  rl_tensor **found;
} rl_backward_request;

bool rl_run_backward(const rl_backward_request *request);

// Whether `output` depends on a leaf that requires a gradient and is not among `leaves`.
bool rl_has_other_leaves(rl_tensor *output, rl_tensors leaves);

// An alias of a gradient, or NULL for NULL, with history only while the pass is recorded. It has no
// base, whose reference to the storage would make the gradient look shared.
rl_tensor *rl_pass_on_grad(rl_tensor *grad);

// Whether the pass itself is adding up gradients, outside any node: those that reach one tensor
// along several branches, or a new one and a `.grad`.
typedef enum { RL_NOT_SUMMING, RL_SUMMING_BRANCHES, RL_SUMMING_INTO_GRAD } rl_summing;
extern rl_summing rl_summing_grads;

// "Conv2dBackward" for conv2d, in a buffer that the next call reuses.
const char *rl_backward_name(const rl_op *op);

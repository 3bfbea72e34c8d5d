#pragma once

#include "autograd/graph.h"

// Fills in the call that runs the gradient of `node`, but for the incoming and outgoing gradients.
// The data is that of `source`, which is `node` or its twin. `args` has room for RL_MAX_PARAMS.
// While recording, its tensors get their history back.
bool rl_restore_call(rl_call *c, rl_node *node, const rl_node *source, rl_value *args);

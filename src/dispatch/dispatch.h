// The one path that every op call takes.
#pragma once

#include "core/call.h"

// Runs `op`. With a `destination`, the result is stored there as if the inputs had been copied
// first; `in_place` says that it is the first argument. The enclosing call owns the results. On
// failure the list is empty.
rl_tensors rl_dispatch(const rl_op *op, rl_value *args, rl_tensor *destination, bool in_place);

// The same for an op with one result. NULL on failure.
rl_tensor *rl_dispatch_one(const rl_op *op, rl_value *args, rl_tensor *destination, bool in_place);

// How `forward` or `compose` returns a tuple or a list. The items are copied.
rl_tensor *rl_return_list(rl_call *c, rl_tensors results);

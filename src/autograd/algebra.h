// The arithmetic that autograd and dispatch need. It is built from ops, so ops/grad_algebra.c
// supplies it.
#pragma once

#include "core/call.h"

// `grad`, summed over broadcast dimensions and cast to match `input`. May return `grad` itself.
rl_tensor *rl_fit_grad(rl_tensor *grad, const rl_tensor *input);

// a + b, stored in `a` if `reuse`.
rl_tensor *rl_add_grads(rl_tensor *a, rl_tensor *b, bool reuse);

rl_tensor *rl_clone_recorded(rl_tensor *t);
rl_tensor *rl_cast_recorded(rl_tensor *t, rl_dtype dtype);
void rl_copy_recorded(rl_tensor *to, rl_tensor *from);

// The histories that views need. Each takes (base, view), and a write also takes the source.
extern const rl_op rl_view_history_op, rl_write_history_op;

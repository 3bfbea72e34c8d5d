// What an op's file needs. docs/architecture.md explains how to write one.
#pragma once

#include "autograd/graph.h"
#include "core/error.h"
#include "core/iter.h"
#include "dispatch/copy.h"
#include "dispatch/destination.h"
#include "dispatch/dispatch.h"
#include "dispatch/map.h"
#include "parallel/parallel.h"

// The argument structs and the rl_<op> functions. The build passes a header with only those that
// the file mentions, so that a new op does not recompile all the others.
#ifndef RL_DECLARATIONS
#define RL_DECLARATIONS "ops.h"
#endif
#include RL_DECLARATIONS

// The only declaration of an op. The rest of the arguments set fields of rl_op.
#define RL_OP(id, schema, description, ...) const rl_op rl_op_##id = {RL_SCHEMA_##id, __VA_ARGS__}

// Every op, ending with NULL.
extern const rl_op *const rl_ops[];

// The tensor in argument `i`, for code that several ops share.
static inline rl_tensor *rl_input(const rl_call *c, int i) { return rl_args(c)[i].tensor; }

// Zeros shaped like `t` that take no memory.
rl_tensor *rl_zero_grad(const rl_tensor *t);

// Calls the running op again, with another first argument.
rl_tensor *rl_call_again(const rl_call *c, rl_tensor *first);

// For a backward op with several results: a bit for each of `inputs` whose gradient is wanted, and
// the giving of the results.
int64_t rl_wanted_grads(rl_tensors inputs);
void rl_give_grads(rl_call *c, rl_tensors inputs, rl_tensors grads);

// The `grad` of a view op that picks some elements of its input, each at most once.
void rl_picking_view_grad(rl_call *c);

// The `grad` of an op that keeps the elements and their order.
void rl_reshaping_grad(rl_call *c);

// The `grad` of an op whose first argument gets the gradient as it is.
void rl_identity_grad(rl_call *c);

// The `grad` of an op that is linear in its first argument and is its own transpose, as a mask is.
void rl_symmetric_grad(rl_call *c);

// For `flops`. An op with `map` counts one per element without being told.
static inline double rl_flop_per_element(const rl_call *c) { return (double)c->result->numel; }
static inline double rl_flop_per_input(const rl_call *c) { return (double)rl_input(c, 0)->numel; }

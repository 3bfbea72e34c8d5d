// What elementwise ops and activations share.
#pragma once

#include "kernels/vector_math.h"
#include "ops/op.h"

// Each of these defines `name` as an rl_loops. The first expression is on vectors of float32.
#define RL_FLOAT_LOOPS(name, inputs, vector, scalar) \
  RL_LOOP_F32(name##_f32, inputs, vector)            \
  RL_LOOP_F64(name##_f64, inputs, scalar)            \
  static const rl_loops name = {name##_f32, name##_f64}

// One expression that reads the same for both.
#define RL_ARITHMETIC_LOOPS(name, inputs, expression) \
  RL_FLOAT_LOOPS(name, inputs, expression, expression)

// For rare functions, where float32 goes through float64.
#define RL_WIDE_LOOPS(name, inputs, scalar) \
  RL_LOOP_F64(name##_f64, inputs, scalar)   \
  static const rl_loops name = {NULL, name##_f64}

// Gives the gradient of the first argument as `loops` of x, the incoming gradient, and y, which is
// `saved`. The op's floats are the parameters.
void rl_unary_grad(rl_call *c, const rl_loops *loops, rl_tensor *saved);

// Each defines the function `name`, from loops of that name and `_loops`.
#define RL_GRAD_FROM_INPUT(name) \
  static void name(rl_call *c) { rl_unary_grad(c, &name##_loops, rl_input(c, 0)); }
#define RL_GRAD_FROM_RESULT(name) \
  static void name(rl_call *c) { rl_unary_grad(c, &name##_loops, c->result); }

// `loops` of the incoming gradient and then the other tensors, in the dtype of that gradient.
#define RL_MAP_GRAD(c, loops, ...) \
  rl_map(NULL, loops, (c)->grad->dtype, RL_TENSORS((c)->grad, __VA_ARGS__), NULL)

// The `grad` of a step function.
void rl_flat_grad(rl_call *c);

// Where `t` is nonzero: `t` itself if it is bool. NULL gives NULL.
rl_tensor *rl_truth(rl_tensor *t);

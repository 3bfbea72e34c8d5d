// What elementwise ops and activations share.
#pragma once

#include "kernels/elementary.h"
#include "kernels/vector_math.h"
#include "kernels/vector_math_f64.h"
#include "ops/op.h"

#define RL_PI 3.141592653589793
#define RL_LN_2 0.6931471805599453
#define RL_TWO_BY_ROOT_PI 1.1283791670955126

// Each of these defines `name` as an rl_loops. The first expression is on vectors of float32.
#define RL_FLOAT_LOOPS(name, inputs, vector, scalar) \
  RL_LOOP_F32(name##_f32, inputs, vector)            \
  RL_LOOP_F64(name##_f64, inputs, scalar)            \
  static const rl_loops name = {name##_f32, name##_f64}

// The same with a second expression on vectors of float64, of one or two inputs.
#define RL_VECTOR_LOOPS(name, inputs, floats, doubles) \
  RL_LOOP_F32(name##_f32, inputs, floats)              \
  RL_LOOP_OF(rl_f64x2, name##_f64, inputs, doubles)    \
  static const rl_loops name = {name##_f32, name##_f64}

// One expression that reads the same for both.
#define RL_ARITHMETIC_LOOPS(name, inputs, expression) \
  RL_FLOAT_LOOPS(name, inputs, expression, expression)

// For rare functions, where float32 goes through float64.
#define RL_WIDE_LOOPS(name, inputs, scalar) \
  RL_LOOP_F64(name##_f64, inputs, scalar)   \
  static const rl_loops name = {NULL, name##_f64}

// The loops of a fused backward op, whose operands go by the `names` of its parameters, such as
// (grad, result).
#define RL_GRAD_LOOPS(name, inputs, names, vector, scalar) \
  RL_FLOAT_LOOPS(name, inputs, ({                          \
                   const rl_f32x4 RL_NAME_##inputs names;  \
                   vector;                                 \
                 }),                                       \
                 ({                                        \
                   const double RL_NAME_##inputs names;    \
                   scalar;                                 \
                 }))
#define RL_NAME_2(a, b) a = x, b = y
#define RL_NAME_3(a, b, c) a = x, b = y, c = z
#define RL_NAME_4(a, b, c, d) a = x, b = y, c = z, d = w

// For the `grad` of such an op, if it is `grad * slope(t)` of its first two parameters. The
// `curvature` is the slope's derivative, and is evaluated only if it is wanted.
#define RL_SLOPE_GRAD(c, curvature) \
  (rl_symmetric_grad(c),            \
   RL_GRAD(c, rl_input(c, 1), rl_mul(rl_mul((c)->grad, rl_input(c, 0)), curvature)))

// The `grad` of such an op whose slope is made of steps.
void rl_stepped_slope_grad(rl_call *c);

static inline rl_tensor *rl_quotient(rl_tensor *a, rl_tensor *b) { return rl_div(a, b, RL_NO_INT); }
static inline rl_tensor *rl_one_minus(rl_tensor *t) { return rl_sub(rl_int(1), t, 1); }
static inline rl_tensor *rl_plus(rl_tensor *t, double term) { return rl_add(t, rl_float(term), 1); }
static inline rl_tensor *rl_times(rl_tensor *t, double factor) {
  return rl_mul(t, rl_float(factor));
}

// `t`, with zeros where `mask` holds.
static inline rl_tensor *rl_unless(rl_tensor *mask, rl_tensor *t) {
  return rl_where(mask, rl_int(0), t);
}

// The `grad` of a step function.
void rl_flat_grad(rl_call *c);

// Where `t` is nonzero: `t` itself if it is bool. NULL gives NULL.
rl_tensor *rl_truth(rl_tensor *t);

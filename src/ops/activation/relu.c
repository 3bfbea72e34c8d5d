// Activations made of straight pieces.
#include "ops/elementwise/elementwise.h"

RL_LOOP_F32_UNROLLED(relu_f32, 1, rl_v_pmax(x, rl_v_splat(0)))
RL_LOOP_F64(relu_f64, 1, x < 0 ? 0 : x)
RL_LOOP_I64(relu_i64, 1, x < 0 ? 0 : x)
static const rl_loops relu_loops = {relu_f32, relu_f64, relu_i64};

RL_LOOP_F32_UNROLLED(relu_grad_f32, 2, rl_v_drop(y <= 0, x))
RL_LOOP_F64(relu_grad_f64, 2, y <= 0 ? 0 : x)
static const rl_loops relu_grad_loops = {relu_grad_f32, relu_grad_f64};
RL_GRAD_FROM_RESULT(relu_grad)

RL_OP(relu, "relu(Tensor input) -> Tensor", "`max(input, 0)`.",
      .forms = RL_USUAL | RL_IN_PLACE | RL_FUNCTIONAL, .dtypes = RL_NUMBERS, .map = &relu_loops,
      .grad = relu_grad, .saves = "result");

RL_FLOAT_LOOPS(leaky_relu_loops, 1, rl_v_select(x > 0, x, (x * p0)), x > 0 ? x : x * p0);
RL_FLOAT_LOOPS(leaky_relu_grad_loops, 2, rl_v_select(y > 0, x, (x * p0)), y > 0 ? x : x * p0);
RL_GRAD_FROM_INPUT(leaky_relu_grad)

RL_OP(leaky_relu, "leakyRelu(Tensor input, float negativeSlope=0.01) -> Tensor",
      "`input`, times `negativeSlope` where it is negative.", .forms = RL_FUNCTIONAL,
      .dtypes = RL_FLOATS, .map = &leaky_relu_loops, .grad = leaky_relu_grad, .saves = "input");

RL_FLOAT_LOOPS(strictly_inside_loops, 2, rl_v_drop((y <= p0) | (y >= p1), x),
               y <= p0 || y >= p1 ? 0 : x);

static rl_tensor *hardtanh(rl_call *c) {
  rl_hardtanh_args *a = c->args;
  RL_REQUIRE(!(a->min_val > a->max_val), RL_ERR_INVALID_ARGUMENT,
             "minVal %g is greater than maxVal %g", a->min_val, a->max_val);
  rl_tensor *min = rl_dense_as(rl_float(a->min_val), a->input->dtype);
  return rl_clamp(a->input, min, rl_dense_as(rl_float(a->max_val), a->input->dtype));
}

static void hardtanh_grad(rl_call *c) { rl_unary_grad(c, &strictly_inside_loops, rl_input(c, 0)); }

RL_OP(hardtanh, "hardtanh(Tensor input, float minVal=-1, float maxVal=1) -> Tensor",
      "`input`, clamped to `[minVal, maxVal]`.", .forms = RL_FUNCTIONAL, .dtypes = RL_NUMBERS,
      .forward = hardtanh, .grad = hardtanh_grad, .saves = "input", .flops = rl_flop_per_element);

static rl_tensor *relu6(rl_call *c) { return rl_hardtanh(rl_input(c, 0), 0, 6); }

RL_OP(relu6, "relu6(Tensor input) -> Tensor", "`input`, clamped to `[0, 6]`.",
      .forms = RL_FUNCTIONAL, .compose = relu6);

RL_INLINE rl_f32x4 vector_ramp(rl_f32x4 x) {
  return rl_v_pmin(rl_v_pmax(x + 3, rl_v_splat(0)), rl_v_splat(6)) / 6;
}
static double ramp(double x) { return x <= -3 ? 0 : x >= 3 ? 1 : (x + 3) / 6; }

RL_FLOAT_LOOPS(hardsigmoid_loops, 1, vector_ramp(x), ramp(x));
RL_FLOAT_LOOPS(hardsigmoid_grad_loops, 2, rl_v_keep(rl_v_abs(y) < 3, x / 6),
               fabs(y) < 3 ? x / 6 : 0);
RL_GRAD_FROM_INPUT(hardsigmoid_grad)

RL_OP(hardsigmoid, "hardsigmoid(Tensor input) -> Tensor", "`relu6(input + 3) / 6`.",
      .forms = RL_FUNCTIONAL, .dtypes = RL_FLOATS, .map = &hardsigmoid_loops,
      .grad = hardsigmoid_grad, .saves = "input");

RL_FLOAT_LOOPS(hardswish_loops, 1, (x * vector_ramp(x)), (x * ramp(x)));
RL_FLOAT_LOOPS(hardswish_grad_loops, 2,
               rl_v_drop(y <= -3, rl_v_select(y < 3, (x * (y / 3 + 0.5f)), x)),
               y <= -3 ? 0
               : y < 3 ? x * (y / 3 + 0.5)
                       : x);
RL_GRAD_FROM_INPUT(hardswish_grad)

RL_OP(hardswish, "hardswish(Tensor input) -> Tensor", "`input * hardsigmoid(input)`.",
      .forms = RL_FUNCTIONAL, .dtypes = RL_FLOATS, .map = &hardswish_loops, .grad = hardswish_grad,
      .saves = "input");

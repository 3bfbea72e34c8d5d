// Activations made of straight pieces.
#include "ops/elementwise/elementwise.h"

RL_LOOP_F32_UNROLLED(relu_f32, 1, rl_v_pmax(x, rl_v_splat(0)))
RL_LOOP_F64(relu_f64, 1, x < 0 ? 0 : x)
RL_LOOP_I64(relu_i64, 1, x < 0 ? 0 : x)
static const rl_loops relu_loops = {relu_f32, relu_f64, relu_i64};

RL_GRAD_LOOPS(relu_backward_loops, 2, (grad, output), rl_v_drop(output <= 0, grad),
              output <= 0 ? 0 : grad);

RL_OP(relu_backward, "reluBackward(Tensor grad, Tensor output) -> Tensor",
      "The gradient of `relu`.", .map = &relu_backward_loops, .grad = rl_stepped_slope_grad,
      .saves = "output");

static void relu_grad(rl_call *c) {
  RL_GRAD(c, rl_input(c, 0), rl_relu_backward(c->grad, c->result));
}

RL_OP(relu, "relu(Tensor input) -> Tensor", "`max(input, 0)`.",
      .forms = RL_USUAL | RL_IN_PLACE | RL_FUNCTIONAL, .dtypes = RL_NUMBERS, .map = &relu_loops,
      .grad = relu_grad, .saves = "result");

RL_FLOAT_LOOPS(leaky_relu_loops, 1, rl_v_select(x > 0, x, (x * p0)), x > 0 ? x : x * p0);

RL_GRAD_LOOPS(leaky_relu_backward_loops, 2, (grad, input),
              rl_v_select(input > 0, grad, (grad * p0)), input > 0 ? grad : grad * p0);

RL_OP(leaky_relu_backward,
      "leakyReluBackward(Tensor grad, Tensor input, float negativeSlope) -> Tensor",
      "The gradient of `leakyRelu`.", .map = &leaky_relu_backward_loops,
      .grad = rl_stepped_slope_grad, .saves = "input");

static void leaky_relu_grad(rl_call *c) {
  rl_leaky_relu_args *a = c->args;
  RL_GRAD(c, a->input, rl_leaky_relu_backward(c->grad, a->input, a->negative_slope));
}

RL_OP(leaky_relu, "leakyRelu(Tensor input, float negativeSlope=0.01) -> Tensor",
      "`input`, times `negativeSlope` where it is negative.", .forms = RL_FUNCTIONAL,
      .dtypes = RL_FLOATS, .map = &leaky_relu_loops, .grad = leaky_relu_grad, .saves = "input");

RL_GRAD_LOOPS(hardtanh_backward_loops, 2, (grad, input),
              rl_v_keep((input > p0) & (input < p1), grad), (input > p0 && input < p1) ? grad : 0);

RL_OP(hardtanh_backward,
      "hardtanhBackward(Tensor grad, Tensor input, float minVal, float maxVal) -> Tensor",
      "The gradient of `hardtanh`.", .map = &hardtanh_backward_loops, .grad = rl_stepped_slope_grad,
      .saves = "input");

RL_FLOAT_LOOPS(hardtanh_loops, 1, rl_v_pmin(rl_v_pmax(x, p0), p1), x<p0 ? p0 : x> p1 ? p1 : x);

static rl_tensor *hardtanh(rl_call *c) {
  rl_hardtanh_args *a = c->args;
  RL_REQUIRE(!(a->min_val > a->max_val), RL_ERR_INVALID_ARGUMENT,
             "minVal %g is greater than maxVal %g", a->min_val, a->max_val);
  if (rl_is_float(a->input->dtype) && a->min_val <= a->max_val)
    return rl_map(c, &hardtanh_loops, a->input->dtype, RL_TENSORS(a->input),
                  RL_PARAMETERS(a->min_val, a->max_val));
  rl_tensor *min = rl_dense_as(rl_float(a->min_val), a->input->dtype);
  return rl_clamp(a->input, min, rl_dense_as(rl_float(a->max_val), a->input->dtype));
}

static void hardtanh_grad(rl_call *c) {
  rl_hardtanh_args *a = c->args;
  RL_GRAD(c, a->input, rl_hardtanh_backward(c->grad, a->input, a->min_val, a->max_val));
}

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

RL_GRAD_LOOPS(hardsigmoid_backward_loops, 2, (grad, input),
              rl_v_keep(rl_v_abs(input) < 3, grad / 6), fabs(input) < 3 ? grad / 6 : 0);

RL_OP(hardsigmoid_backward, "hardsigmoidBackward(Tensor grad, Tensor input) -> Tensor",
      "The gradient of `hardsigmoid`.", .map = &hardsigmoid_backward_loops,
      .grad = rl_stepped_slope_grad, .saves = "input");

static void hardsigmoid_grad(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  RL_GRAD(c, input, rl_hardsigmoid_backward(c->grad, input));
}

RL_OP(hardsigmoid, "hardsigmoid(Tensor input) -> Tensor", "`relu6(input + 3) / 6`.",
      .forms = RL_FUNCTIONAL, .dtypes = RL_FLOATS, .map = &hardsigmoid_loops,
      .grad = hardsigmoid_grad, .saves = "input");

RL_FLOAT_LOOPS(hardswish_loops, 1, (x * vector_ramp(x)), (x * ramp(x)));

RL_GRAD_LOOPS(hardswish_backward_loops, 2, (grad, input),
              rl_v_drop(input <= -3, rl_v_select(input >= 3, grad, (grad * (input / 3 + 0.5f)))),
              input <= -3  ? 0
              : input >= 3 ? grad
                           : grad * (input / 3 + 0.5));

static void hardswish_backward_grad(rl_call *c) {
  rl_hardswish_backward_args *a = c->args;
  RL_SLOPE_GRAD(c, rl_hardsigmoid_backward(rl_int(2), a->input));
}

RL_OP(hardswish_backward, "hardswishBackward(Tensor grad, Tensor input) -> Tensor",
      "The gradient of `hardswish`.", .map = &hardswish_backward_loops,
      .grad = hardswish_backward_grad, .saves = "grad:input input");

static void hardswish_grad(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  RL_GRAD(c, input, rl_hardswish_backward(c->grad, input));
}

RL_OP(hardswish, "hardswish(Tensor input) -> Tensor", "`input * hardsigmoid(input)`.",
      .forms = RL_FUNCTIONAL, .dtypes = RL_FLOATS, .map = &hardswish_loops, .grad = hardswish_grad,
      .saves = "input");

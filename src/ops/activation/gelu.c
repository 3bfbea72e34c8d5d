#include "ops/elementwise/elementwise.h"

#define ROOT_HALF 0.7071067811865476
#define NORMAL_PEAK 0.3989422804014327

static double normal_cdf(double x) { return erfc(-x * ROOT_HALF) / 2; }

// The parameters are the density's peak and its exponent's factor.
RL_FLOAT_LOOPS(exact_loops, 1, (x * rl_v_normal_cdf(x)), (x * normal_cdf(x)));
RL_GRAD_LOOPS(exact_grad_loops, 2, (grad, input),
              (grad * rl_v_madd(input * p0, rl_v_exp_nonpositive(input *input *p1),
                                rl_v_normal_cdf(input))),
              (grad * (input * p0 * exp(input * input * p1) + normal_cdf(input))));

static rl_tensor *exact_curvature(rl_tensor *input) {
  rl_tensor *square = rl_square(input);
  return rl_mul_scaled(rl_sub(rl_int(2), square, 1), rl_exp(rl_times(square, -0.5)), NORMAL_PEAK);
}

// (1 + tanh(u)) / 2 is sigmoid(2u), which is cheaper and does not cancel. 2u is ax + bx^3.
#define LINEAR (4 * NORMAL_PEAK)
#define CUBIC (LINEAR * 0.044715)

RL_INLINE rl_f32x4 vector_gate(rl_f32x4 x, rl_f32x4 a, rl_f32x4 b) {
  return rl_v_sigmoid_fast(x * rl_v_madd(x * x, b, a));
}

RL_INLINE rl_f32x4 vector_slope(rl_f32x4 x, rl_f32x4 a, rl_f32x4 b) {
  rl_f32x4 gate = vector_gate(x, a, b), bend = x * gate * (RL_V(one) - gate);
  return rl_v_madd(bend, a, rl_v_madd(bend * x * x, b + b + b, gate));
}

static double gate(double x) { return rl_sigmoid_f64(x * (LINEAR + CUBIC * x * x)); }

static double slope(double x) {
  double value = gate(x);
  return value + x * value * (1 - value) * (LINEAR + 3 * CUBIC * x * x);
}

RL_FLOAT_LOOPS(tanh_loops, 1, (x * vector_gate(x, p0, p1)), (x * gate(x)));
RL_GRAD_LOOPS(tanh_grad_loops, 2, (grad, input), (grad * vector_slope(input, p0, p1)),
              (grad * slope(input)));

// With v = 2u and s = sigmoid(v), it is s(1 - s)(2v' + xv'' + x(1 - 2s)v'^2).
static rl_tensor *tanh_curvature(rl_tensor *input) {
  rl_tensor *cubic = rl_mul_scaled(input, input, CUBIC);
  rl_tensor *s = rl_sigmoid(rl_mul(input, rl_plus(cubic, LINEAR)));
  rl_tensor *rate = rl_add(rl_float(LINEAR), cubic, 3);
  rl_tensor *bend = rl_mul(rl_mul(input, rl_sub(rl_int(1), s, 2)), rl_square(rate));
  return rl_sigmoid_backward(rl_add(rl_add(bend, rate, 2), cubic, 6), s);
}

static const struct {
  const rl_loops *forward, *grad;
  double parameters[RL_MAX_LOOP_PARAMETERS];
} forms[] = {
    [RL_APPROXIMATE_NONE] = {&exact_loops, &exact_grad_loops, {NORMAL_PEAK, -0.5}},
    [RL_APPROXIMATE_TANH] = {&tanh_loops, &tanh_grad_loops, {LINEAR, CUBIC}},
};

static rl_tensor *gelu(rl_call *c) {
  rl_gelu_args *a = c->args;
  return rl_map(c, forms[a->approximate].forward, a->input->dtype, RL_TENSORS(a->input),
                forms[a->approximate].parameters);
}

static rl_tensor *gelu_backward(rl_call *c) {
  rl_gelu_backward_args *a = c->args;
  return rl_map(c, forms[a->approximate].grad, a->input->dtype, RL_TENSORS(a->grad, a->input),
                forms[a->approximate].parameters);
}

static void gelu_backward_grad(rl_call *c) {
  rl_gelu_backward_args *a = c->args;
  RL_SLOPE_GRAD(
      c, (a->approximate == RL_APPROXIMATE_TANH ? tanh_curvature : exact_curvature)(a->input));
}

RL_OP(gelu_backward, "geluBackward(Tensor grad, Tensor input, {none|tanh} approximate) -> Tensor",
      "The gradient of `gelu`.", .forward = gelu_backward, .grad = gelu_backward_grad,
      .saves = "grad:input input", .flops = rl_flop_per_element);

static void gelu_grad(rl_call *c) {
  rl_gelu_args *a = c->args;
  RL_GRAD(c, a->input, rl_gelu_backward(c->grad, a->input, a->approximate));
}

RL_OP(gelu, "gelu(Tensor input, {none|tanh} approximate='none') -> Tensor",
      "`input` times the normal distribution function of `input`.", .forms = RL_FUNCTIONAL,
      .dtypes = RL_FLOATS | RL_HALVES, .forward = gelu, .grad = gelu_grad, .saves = "input",
      .flops = rl_flop_per_element);

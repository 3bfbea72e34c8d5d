#include "ops/elementwise/elementwise.h"

#define ROOT_HALF 0.7071067811865476
#define NORMAL_PEAK 0.3989422804014327

static double normal_cdf(double x) { return erfc(-x * ROOT_HALF) / 2; }

// The parameters are the density's peak and its exponent's factor.
RL_FLOAT_LOOPS(exact_loops, 1, (x * rl_v_normal_cdf(x)), (x * normal_cdf(x)));
RL_FLOAT_LOOPS(exact_grad_loops, 2,
               (x * rl_v_madd(y * p0, rl_v_exp_nonpositive(y *y *p1), rl_v_normal_cdf(y))),
               (x * (y * p0 * exp(y * y * p1) + normal_cdf(y))));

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
RL_FLOAT_LOOPS(tanh_grad_loops, 2, (x * vector_slope(y, p0, p1)), (x * slope(y)));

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

static void gelu_grad(rl_call *c) {
  rl_gelu_args *a = c->args;
  RL_GRAD(c, a->input,
          rl_map(NULL, forms[a->approximate].grad, a->input->dtype, RL_TENSORS(c->grad, a->input),
                 forms[a->approximate].parameters));
}

RL_OP(gelu, "gelu(Tensor input, {none|tanh} approximate='none') -> Tensor",
      "`input` times the normal distribution function of `input`.", .forms = RL_FUNCTIONAL,
      .dtypes = RL_FLOATS, .forward = gelu, .grad = gelu_grad, .saves = "input",
      .flops = rl_flop_per_element);

// Activations made of exponentials.
#include "ops/elementwise/elementwise.h"

RL_VECTOR_LOOPS(sigmoid_loops, 1, rl_v_sigmoid(x), rl_d_sigmoid(x));

RL_GRAD_LOOPS(sigmoid_backward_loops, 2, (grad, output), (grad * (1 - output) * output),
              (grad * (1 - output) * output));

static void sigmoid_backward_grad(rl_call *c) {
  rl_sigmoid_backward_args *a = c->args;
  RL_SLOPE_GRAD(c, rl_sub(rl_int(1), a->output, 2));
}

RL_OP(sigmoid_backward, "sigmoidBackward(Tensor grad, Tensor output) -> Tensor",
      "The gradient of `sigmoid`.", .map = &sigmoid_backward_loops, .grad = sigmoid_backward_grad,
      .saves = "grad:output output");

static void sigmoid_grad(rl_call *c) {
  RL_GRAD(c, rl_input(c, 0), rl_sigmoid_backward(c->grad, c->result));
}

RL_OP(sigmoid, "sigmoid(Tensor input) -> Tensor", "`1 / (1 + exp(-input))`.",
      .forms = RL_ALL_FORMS | RL_FUNCTIONAL, .flags = RL_TO_FLOAT, .map = &sigmoid_loops,
      .grad = sigmoid_grad, .saves = "result");

RL_INLINE rl_f32x4 vector_silu_slope(rl_f32x4 x) {
  rl_f32x4 gate = rl_v_sigmoid_fast(x);
  return gate * rl_v_madd(x, RL_V(one) - gate, RL_V(one));
}

static double silu_slope(double x) {
  double gate = rl_sigmoid_f64(x);
  return gate * (1 + x * (1 - gate));
}

RL_FLOAT_LOOPS(silu_loops, 1, (x * rl_v_sigmoid_fast(x)), (x * rl_sigmoid_f64(x)));

static rl_tensor *silu_curvature(rl_tensor *input) {
  rl_tensor *gate = rl_sigmoid(input);
  return rl_sigmoid_backward(rl_plus(rl_mul(input, rl_sub(rl_int(1), gate, 2)), 2), gate);
}

RL_GRAD_LOOPS(silu_backward_loops, 2, (grad, input), (grad * vector_silu_slope(input)),
              (grad * silu_slope(input)));

static void silu_backward_grad(rl_call *c) {
  rl_silu_backward_args *a = c->args;
  RL_SLOPE_GRAD(c, silu_curvature(a->input));
}

RL_OP(silu_backward, "siluBackward(Tensor grad, Tensor input) -> Tensor", "The gradient of `silu`.",
      .map = &silu_backward_loops, .grad = silu_backward_grad, .saves = "grad:input input");

static void silu_grad(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  RL_GRAD(c, input, rl_silu_backward(c->grad, input));
}

RL_OP(silu, "silu(Tensor input) -> Tensor", "`input * sigmoid(input)`.", .forms = RL_FUNCTIONAL,
      .dtypes = RL_FLOATS, .map = &silu_loops, .grad = silu_grad, .saves = "input");

static rl_tensor *glu(rl_call *c) {
  rl_glu_args *a = c->args;
  RL_REQUIRE(a->input->ndim, RL_ERR_SHAPE, "a 0-d tensor cannot be halved");
  if (!rl_wrap_dim(&a->dim, a->input->ndim)) return NULL;
  int64_t half = a->input->shape[a->dim] / 2;
  RL_REQUIRE(a->input->shape[a->dim] % 2 == 0, RL_ERR_SHAPE,
             "dim %d of shape %s must have an even size", (int)a->dim, rl_shape_text(a->input));
  rl_tensor *gate = rl_sigmoid(rl_narrow(a->input, a->dim, half, half));
  return rl_mul(rl_narrow(a->input, a->dim, 0, half), gate);
}

RL_OP(glu, "glu(Tensor input, int dim=-1) -> Tensor",
      "The first half along `dim`, times the sigmoid of the second.", .forms = RL_FUNCTIONAL,
      .dtypes = RL_FLOATS, .compose = glu);

RL_FLOAT_LOOPS(elu_loops, 1,
               rl_v_select(x > 0, x,
                           (p0 * rl_v_expm1_moderate(rl_v_pmax(x, RL_V(exp_lowest_normal))))),
               x > 0 ? x : p0 * expm1(x));

RL_GRAD_LOOPS(elu_backward_loops, 2, (grad, input),
              rl_v_select(input > 0, grad, (grad * p0 * rl_v_exp_nonpositive(input))),
              input > 0 ? grad : grad * p0 * exp(input));

static void elu_backward_grad(rl_call *c) {
  rl_elu_backward_args *a = c->args;
  RL_SLOPE_GRAD(c, rl_elu_backward(rl_lt(a->input, rl_int(0)), a->input, a->alpha));
}

RL_OP(elu_backward, "eluBackward(Tensor grad, Tensor input, float alpha) -> Tensor",
      "The gradient of `elu`.", .map = &elu_backward_loops, .grad = elu_backward_grad,
      .saves = "grad:input input");

static void elu_grad(rl_call *c) {
  rl_elu_args *a = c->args;
  RL_GRAD(c, a->input, rl_elu_backward(c->grad, a->input, a->alpha));
}

RL_OP(elu, "elu(Tensor input, float alpha=1) -> Tensor",
      "`input` where it is positive, and `alpha * expm1(input)` elsewhere.", .forms = RL_FUNCTIONAL,
      .dtypes = RL_FLOATS, .map = &elu_loops, .grad = elu_grad, .saves = "input");

static rl_tensor *selu(rl_call *c) {
  return rl_mul(rl_elu(rl_input(c, 0), 1.6732632423543772), rl_float(1.0507009873554805));
}

RL_OP(selu, "selu(Tensor input) -> Tensor",
      "`elu`, scaled to keep a mean of 0 and a variance of 1.", .forms = RL_FUNCTIONAL,
      .compose = selu);

RL_INLINE rl_f32x4 vector_softplus(rl_f32x4 x) {
  return rl_v_pmax(x, rl_v_splat(0)) + rl_v_log1p_of_unit(rl_v_exp(rl_v_minus_abs(x)));
}

// The parameters are beta and the threshold.
RL_FLOAT_LOOPS(softplus_loops, 1, rl_v_select((x * p0) > p1, x, vector_softplus(x *p0) / p0),
               (x * p0) > p1 ? x : rl_logaddexp_f64(x * p0, 0) / p0);

static rl_tensor *softplus_curvature(const rl_softplus_backward_args *a) {
  rl_tensor *scaled = rl_times(a->input, a->beta);
  return rl_unless(rl_gt(scaled, rl_float(a->threshold)),
                   rl_sigmoid_backward(rl_float(a->beta), rl_sigmoid(scaled)));
}

RL_GRAD_LOOPS(softplus_backward_loops, 2, (grad, input),
              rl_v_select((input * p0) > p1, grad, (grad * rl_v_sigmoid_fast(input * p0))),
              (input * p0) > p1 ? grad : grad * rl_sigmoid_f64(input * p0));

static void softplus_backward_grad(rl_call *c) {
  rl_softplus_backward_args *a = c->args;
  RL_SLOPE_GRAD(c, softplus_curvature(a));
}

RL_OP(softplus_backward,
      "softplusBackward(Tensor grad, Tensor input, float beta, float threshold) -> Tensor",
      "The gradient of `softplus`.", .map = &softplus_backward_loops,
      .grad = softplus_backward_grad, .saves = "grad:input input");

static void softplus_grad(rl_call *c) {
  rl_softplus_args *a = c->args;
  RL_GRAD(c, a->input, rl_softplus_backward(c->grad, a->input, a->beta, a->threshold));
}

RL_OP(softplus, "softplus(Tensor input, float beta=1, float threshold=20) -> Tensor",
      "`log(1 + exp(beta * input)) / beta`, or `input` where `beta * input > threshold`.",
      .forms = RL_FUNCTIONAL, .dtypes = RL_FLOATS, .map = &softplus_loops, .grad = softplus_grad,
      .saves = "input");

static rl_tensor *logsigmoid(rl_call *c) { return rl_softplus(rl_input(c, 0), -1, INFINITY); }

RL_OP(logsigmoid, "logsigmoid(Tensor input) -> Tensor", "`log(sigmoid(input))`, without underflow.",
      .forms = RL_FUNCTIONAL, .compose = logsigmoid);

static rl_tensor *mish(rl_call *c) {
  return rl_mul(rl_input(c, 0), rl_tanh(rl_softplus(rl_input(c, 0), 1, INFINITY)));
}

RL_OP(mish, "mish(Tensor input) -> Tensor", "`input * tanh(softplus(input))`.",
      .forms = RL_FUNCTIONAL, .compose = mish);

// Activations made of exponentials.
#include "ops/elementwise/elementwise.h"

RL_FLOAT_LOOPS(sigmoid_loops, 1, rl_v_sigmoid(x), rl_sigmoid_f64(x));
RL_ARITHMETIC_LOOPS(sigmoid_grad_loops, 2, (x * (1 - y) * y));
RL_GRAD_FROM_RESULT(sigmoid_grad)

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
RL_FLOAT_LOOPS(silu_grad_loops, 2, (x * vector_silu_slope(y)), (x * silu_slope(y)));
RL_GRAD_FROM_INPUT(silu_grad)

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
RL_FLOAT_LOOPS(elu_grad_loops, 2, rl_v_select(y <= 0, (x * p0 * rl_v_exp_nonpositive(y)), x),
               y <= 0 ? x * p0 * exp(y) : x);
RL_GRAD_FROM_INPUT(elu_grad)

RL_OP(elu, "elu(Tensor input, float alpha=1) -> Tensor",
      "`input` where it is positive, and `alpha * expm1(input)` elsewhere.", .forms = RL_FUNCTIONAL,
      .dtypes = RL_FLOATS, .map = &elu_loops, .grad = elu_grad, .saves = "input");

static rl_tensor *selu(rl_call *c) {
  return rl_mul(rl_elu(rl_input(c, 0), 1.6732632423543772), rl_float(1.0507009873554805));
}

RL_OP(selu, "selu(Tensor input) -> Tensor",
      "`elu`, scaled to keep a mean of 0 and a variance of 1.", .forms = RL_FUNCTIONAL,
      .compose = selu);

// The parameters are beta and the threshold.
RL_FLOAT_LOOPS(softplus_loops, 1,
               rl_v_select((x * p0) > p1, x, rl_v_logaddexp((x * p0), rl_v_splat(0)) / p0),
               (x * p0) > p1 ? x : rl_logaddexp_f64(x * p0, 0) / p0);
RL_FLOAT_LOOPS(softplus_grad_loops, 2,
               rl_v_select((y * p0) > p1, x, (x * rl_v_sigmoid_fast(y * p0))),
               (y * p0) > p1 ? x : x * rl_sigmoid_f64(y * p0));
RL_GRAD_FROM_INPUT(softplus_grad)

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

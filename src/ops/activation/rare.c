// Activations that are composed of other ops.
#include "ops/shorthand.h"

static rl_tensor *stored_if(bool inplace, rl_tensor *input, rl_tensor *result) {
  return inplace ? rl_copy_(input, result) : result;
}

static rl_tensor *celu(rl_call *c) {
  rl_celu_args *a = c->args;
  RL_REQUIRE(a->alpha != 0, RL_ERR_INVALID_ARGUMENT, "alpha cannot be 0");
  rl_tensor *positive = rl_gt(a->input, rl_int(0));
  rl_tensor *curve = rl_expm1(rl_times(rl_unless(positive, a->input), 1 / a->alpha));
  return stored_if(a->inplace, a->input, rl_where(positive, a->input, rl_times(curve, a->alpha)));
}

RL_OP(celu, "celu(Tensor input, float alpha=1, bool inplace=false) -> Tensor",
      "`input` where it is positive, and `alpha * expm1(input / alpha)` elsewhere.",
      .forms = RL_FUNCTIONAL, .dtypes = RL_FLOATS, .compose = celu);

static rl_tensor *threshold(rl_call *c) {
  rl_threshold_args *a = c->args;
  rl_tensor *low = rl_le(a->input, rl_float(a->threshold));
  return stored_if(a->inplace, a->input, rl_replaced(a->input, low, a->value));
}

RL_OP(threshold,
      "threshold(Tensor input, float threshold, float value, bool inplace=false) -> Tensor",
      "`input` where it is above `threshold`, and `value` elsewhere.", .forms = RL_FUNCTIONAL,
      .dtypes = RL_NUMBERS, .compose = threshold, .casts = "value");

// As in PyTorch, a NaN is kept but gets no gradient.
static rl_tensor *without_nan_grad(rl_tensor *result) {
  return rl_where(rl_isnan(result), rl_detach(result), result);
}

static rl_tensor *hardshrink(rl_call *c) {
  rl_hardshrink_args *a = c->args;
  return without_nan_grad(rl_unless(rl_le(rl_abs(a->input), rl_float(a->lambd)), a->input));
}

RL_OP(hardshrink, "hardshrink(Tensor input, float lambd=0.5) -> Tensor",
      "`input`, with 0 where it is within `lambd` of 0.", .forms = RL_FUNCTIONAL,
      .dtypes = RL_FLOATS, .compose = hardshrink);

static rl_tensor *softshrink(rl_call *c) {
  rl_softshrink_args *a = c->args;
  RL_REQUIRE(a->lambd >= 0, RL_ERR_INVALID_ARGUMENT, "lambd must be at least 0, not %g", a->lambd);
  return without_nan_grad(
      rl_sub(a->input, rl_clamp(a->input, rl_float(-a->lambd), rl_float(a->lambd)), 1));
}

RL_OP(softshrink, "softshrink(Tensor input, float lambd=0.5) -> Tensor",
      "`input`, moved by up to `lambd` toward 0.", .forms = RL_FUNCTIONAL, .dtypes = RL_FLOATS,
      .compose = softshrink);

static rl_tensor *tanhshrink(rl_call *c) {
  return rl_sub(rl_input(c, 0), rl_tanh(rl_input(c, 0)), 1);
}

RL_OP(tanhshrink, "tanhshrink(Tensor input) -> Tensor", "`input - tanh(input)`.",
      .forms = RL_FUNCTIONAL, .compose = tanhshrink);

static rl_tensor *softsign(rl_call *c) {
  return rl_quotient(rl_input(c, 0), rl_plus(rl_abs(rl_input(c, 0)), 1));
}

RL_OP(softsign, "softsign(Tensor input) -> Tensor", "`input / (1 + abs(input))`.",
      .forms = RL_FUNCTIONAL, .compose = softsign);

static rl_tensor *softmin(rl_call *c) {
  rl_softmin_args *a = c->args;
  return rl_softmax(rl_neg(a->input), a->dim, a->dtype);
}

RL_OP(softmin, "softmin(Tensor input, int dim, *, dtype? dtype=null) -> Tensor",
      "`softmax(-input, dim)`.", .forms = RL_FUNCTIONAL, .compose = softmin);

static rl_tensor *gumbel_softmax(rl_call *c) {
  rl_gumbel_softmax_args *a = c->args;
  rl_tensor *waits = rl_exponential_(rl_empty_like(a->logits, RL_NO_DTYPE), 1, NULL);
  // A wait of exactly 0 would give an infinite score.
  rl_tensor *scores = rl_sub(a->logits, rl_log(rl_clamp_min(waits, rl_float(1e-30))), 1);
  rl_tensor *soft = rl_softmax(rl_times(scores, 1 / a->tau), a->dim, RL_NO_DTYPE);
  if (!a->hard) return soft;
  rl_tensor *chosen =
      rl_scatter(rl_zero_grad(a->logits), a->dim, rl_argmax(soft, a->dim, true), rl_int(1));
  return rl_add(chosen, rl_sub(soft, rl_detach(soft), 1), 1);
}

RL_OP(gumbel_softmax,
      "gumbelSoftmax(Tensor logits, float tau=1, bool hard=false, *, int dim=-1) -> Tensor",
      "A relaxed one-hot sample at temperature `tau`. With `hard` it is one-hot, and keeps the "
      "relaxed gradient.",
      .forms = RL_FUNCTIONAL, .dtypes = RL_FLOATS, .compose = gumbel_softmax);

// Logarithms of probabilities, with the right limits at 0 and 1.
#include "ops/shorthand.h"

RL_WIDE_LOOPS(xlogy_loops, 2, x == 0 && !isnan(y) ? 0 : x * log(y));
RL_WIDE_LOOPS(xlog1py_loops, 2, x == 0 && !isnan(y) ? 0 : x * log1p(y));

static void xlogy_grad(rl_call *c) {
  rl_xlogy_args *a = c->args;
  bool plain = c->op == &rl_op_xlogy;
  rl_tensor *other = rl_typed_like(a->other, c->grad),
            *argument = plain ? other : rl_plus(other, 1);
  rl_tensor *flat = rl_logical_and(rl_is_zero(a->input), rl_le(argument, rl_int(0)));
  RL_GRAD(c, a->input, (plain ? rl_xlogy : rl_xlog1py)(rl_unless(flat, c->grad), other));
  RL_GRAD(c, a->other, rl_mul(c->grad, rl_quotient(a->input, argument)));
}

RL_OP(xlogy, "xlogy(Operand input, Operand other) -> Tensor",
      "`input * log(other)`, and 0 where `input` is 0.", .forms = RL_ALL_FORMS | RL_SPECIAL,
      .flags = RL_TO_FLOAT, .map = &xlogy_loops, .grad = xlogy_grad, .saves = "input other");

RL_OP(xlog1py, "xlog1py(Operand input, Operand other) -> Tensor",
      "`input * log1p(other)`, and 0 where `input` is 0.", .forms = RL_SPECIAL | RL_OUT,
      .flags = RL_TO_FLOAT, .map = &xlog1py_loops, .grad = xlogy_grad, .saves = "input other");

RL_WIDE_LOOPS(entr_loops, 1, x < 0 ? -INFINITY : x == 0 ? 0 : -x * log(x));

static void entr_grad(rl_call *c) {
  RL_GRAD(c, rl_input(c, 0), rl_mul_scaled(c->grad, rl_plus(rl_log(rl_input(c, 0)), 1), -1));
}

RL_OP(entr, "entr(Tensor input) -> Tensor", "`-input * log(input)`: 0 at 0, and `-Infinity` below.",
      .forms = RL_SPECIAL | RL_OUT, .flags = RL_TO_FLOAT, .map = &entr_loops, .grad = entr_grad,
      .saves = "input");

static double log_odds(double p) { return log(p / (1 - p)); }

// An absent eps is a NaN, which clamps nothing.
RL_WIDE_LOOPS(logit_loops, 1, log_odds(x<p0 ? p0 : x> 1 - p0 ? 1 - p0 : x));

static void logit_grad(rl_call *c) {
  rl_logit_args *a = c->args;
  double eps = rl_float_given(a->eps) ? a->eps : 0;
  rl_tensor *outside =
      rl_logical_or(rl_lt(a->input, rl_float(eps)), rl_gt(a->input, rl_float(1 - eps)));
  rl_tensor *spread = rl_mul(a->input, rl_one_minus(a->input));
  RL_GRAD(
      c, a->input,
      rl_quotient(c->grad, rl_replaced(spread, outside, rl_float_given(a->eps) ? INFINITY : NAN)));
}

RL_OP(logit, "logit(Tensor input, float? eps=null) -> Tensor",
      "The inverse of `sigmoid`, after clamping to `[eps, 1 - eps]`.",
      .forms = RL_ALL_FORMS | RL_SPECIAL, .flags = RL_TO_FLOAT, .map = &logit_loops,
      .grad = logit_grad, .saves = "input");

RL_WIDE_LOOPS(logaddexp2_loops, 2, rl_logaddexp_f64(x *RL_LN_2, y *RL_LN_2) / RL_LN_2);

static void logaddexp2_grad(rl_call *c) {
  for (int i = 0; i < 2; i++)
    RL_GRAD(c, rl_input(c, i),
            rl_mul(c->grad,
                   rl_sigmoid(rl_times(rl_sub(rl_input(c, i), rl_input(c, 1 - i), 1), RL_LN_2))));
}

RL_OP(logaddexp2, "logaddexp2(Tensor input, Tensor other) -> Tensor",
      "`log2(2 ** input + 2 ** other)`, without overflow.", .forms = RL_USUAL | RL_OUT,
      .flags = RL_TO_FLOAT, .map = &logaddexp2_loops, .grad = logaddexp2_grad,
      .saves = "input other");

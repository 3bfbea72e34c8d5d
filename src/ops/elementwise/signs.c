// Ops that look at signs, infinities and NaNs.
#include "ops/shorthand.h"

RL_WIDE_LOOPS(copysign_loops, 2, copysign(x, y));

static void copysign_grad(rl_call *c) {
  rl_copysign_args *a = c->args;
  RL_GRAD(c, a->input, rl_mul(c->grad, rl_mul(rl_sign(a->input), rl_sign(c->result))));
  RL_GRAD(c, a->other, rl_zero_grad(a->other));
}

RL_OP(copysign, "copysign(Tensor input, Operand other) -> Tensor",
      "The size of `input` with the sign of `other`.", .forms = RL_ALL_FORMS, .flags = RL_TO_FLOAT,
      .map = &copysign_loops, .grad = copysign_grad, .saves = "input result");

static rl_tensor *sign_bit(rl_call *c) {
  return rl_lt(rl_copysign(rl_int(1), rl_input(c, 0)), rl_int(0));
}

RL_OP(signbit, "signbit(Tensor input) -> Tensor", "Which elements have a minus sign, as -0 does.",
      .forms = RL_USUAL | RL_OUT, .forward = sign_bit);

static rl_tensor *isposinf(rl_call *c) { return rl_eq(rl_input(c, 0), rl_float(INFINITY)); }
static rl_tensor *isneginf(rl_call *c) { return rl_eq(rl_input(c, 0), rl_float(-INFINITY)); }

RL_OP(isposinf, "isposinf(Tensor input) -> Tensor", "Which elements are `Infinity`.",
      .forms = RL_USUAL | RL_OUT, .forward = isposinf);

RL_OP(isneginf, "isneginf(Tensor input) -> Tensor", "Which elements are `-Infinity`.",
      .forms = RL_USUAL | RL_OUT, .forward = isneginf);

static rl_tensor *heaviside(rl_call *c) {
  rl_heaviside_args *a = c->args;
  if (!rl_check_same_dtype(a->input, a->values, "values")) return NULL;
  return rl_where(rl_is_zero(a->input), a->values, rl_gt(a->input, rl_int(0)));
}

RL_OP(heaviside, "heaviside(Tensor input, Tensor values) -> Tensor",
      "0 below zero, 1 above it, and `values` at it.", .forms = RL_ALL_FORMS, .flags = RL_MOVES,
      .forward = heaviside);

static rl_tensor *first_or_number(rl_call *c) {
  rl_fmax_args *a = c->args;
  rl_tensor *wins = (c->op == &rl_op_fmax ? rl_ge : rl_le)(a->input, a->other);
  return rl_where(rl_logical_or(wins, rl_isnan(a->other)), a->input, a->other);
}

RL_OP(fmax, "fmax(Tensor input, Tensor other) -> Tensor", "The larger of each pair. NaN loses.",
      .forms = RL_USUAL | RL_OUT, .compose = first_or_number);

RL_OP(fmin, "fmin(Tensor input, Tensor other) -> Tensor", "The smaller of each pair. NaN loses.",
      .forms = RL_USUAL | RL_OUT, .compose = first_or_number);

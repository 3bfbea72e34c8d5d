// Lengths, angles and the rarer circular and hyperbolic functions.
#include "ops/shorthand.h"

RL_WIDE_LOOPS(asinh_loops, 1, asinh(x));

static void asinh_grad(rl_call *c) {
  RL_GRAD(c, rl_input(c, 0), rl_quotient(c->grad, rl_hypot(rl_input(c, 0), rl_int(1))));
}

RL_OP(asinh, "asinh(Tensor input) -> Tensor", "The inverse hyperbolic sine.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &asinh_loops, .grad = asinh_grad, .saves = "input");

RL_WIDE_LOOPS(acosh_loops, 1, x < 1 ? NAN : acosh(x));

static void acosh_grad(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  RL_GRAD(c, input, rl_mul(c->grad, rl_rsqrt(rl_mul(rl_plus(input, -1), rl_plus(input, 1)))));
}

RL_OP(acosh, "acosh(Tensor input) -> Tensor", "The inverse hyperbolic cosine.",
      .forms = RL_ALL_FORMS, .flags = RL_TO_FLOAT, .map = &acosh_loops, .grad = acosh_grad,
      .saves = "input");

RL_WIDE_LOOPS(hypot_loops, 2, hypot(x, y));

static void hypot_grad(rl_call *c) {
  for (int i = 0; i < 2; i++)
    RL_GRAD(c, rl_input(c, i), rl_mul(c->grad, rl_quotient(rl_input(c, i), c->result)));
}

RL_OP(hypot, "hypot(Tensor input, Tensor other) -> Tensor",
      "`sqrt(input ** 2 + other ** 2)`, without overflow.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &hypot_loops, .grad = hypot_grad, .saves = "input other result");

RL_WIDE_LOOPS(sinc_loops, 1, x == 0 ? 1 : sin(RL_PI * x) / (RL_PI * x));

// Near 0 the quotient cancels, so the Taylor series takes over.
static void sinc_grad(rl_call *c) {
  rl_tensor *input = rl_input(c, 0), *near = rl_lt(rl_abs(input), rl_float(0.01));
  rl_tensor *angle = rl_times(input, RL_PI), *square = rl_square(rl_where(near, angle, rl_int(0)));
  rl_tensor *series =
      rl_plus(rl_mul(square, rl_plus(rl_times(square, -RL_PI / 840), RL_PI / 30)), -RL_PI / 3);
  rl_tensor *far = rl_quotient(rl_sub(rl_cos(angle), c->result, 1), rl_replaced(input, near, 1));
  RL_GRAD(c, input, rl_mul(c->grad, rl_where(near, rl_mul(series, angle), far)));
}

RL_OP(sinc, "sinc(Tensor input) -> Tensor", "`sin(pi * input) / (pi * input)`, and 1 at 0.",
      .forms = RL_ALL_FORMS | RL_SPECIAL, .flags = RL_TO_FLOAT, .map = &sinc_loops,
      .grad = sinc_grad, .saves = "input result");

static rl_tensor *deg2rad(rl_call *c) { return rl_times(rl_input(c, 0), RL_PI / 180); }
static rl_tensor *rad2deg(rl_call *c) { return rl_times(rl_input(c, 0), 180 / RL_PI); }

RL_OP(deg2rad, "deg2rad(Tensor input) -> Tensor", "Degrees as radians.", .forms = RL_ALL_FORMS,
      .compose = deg2rad);

RL_OP(rad2deg, "rad2deg(Tensor input) -> Tensor", "Radians as degrees.", .forms = RL_ALL_FORMS,
      .compose = rad2deg);

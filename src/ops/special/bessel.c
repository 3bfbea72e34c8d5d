// Modified Bessel functions of the first kind, of orders 0 and 1.
#include "ops/shorthand.h"

// The power series has only positive terms. From 20 on, the asymptotic series reaches full
// precision before it diverges. With `scaled`, the result is divided by exp(|x|).
static double bessel(double x, int order, bool scaled) {
  double size = fabs(x), term = 1, sum = 1;
  bool small = size < 20;
  for (int k = 1; fabs(term) > 1e-17 * sum; k++) {
    term *= small ? size * size / (4 * k * (k + order))
                  : ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * size);
    sum += term;
  }
  if (small) return sum * (order ? x / 2 : 1) * (scaled ? exp(-size) : 1);
  double half = scaled ? 1 : exp(size / 2);
  double value = isinf(half) ? half : sum / sqrt(2 * RL_PI * size) * half * half;
  return order ? copysign(value, x) : value;
}

RL_WIDE_LOOPS(i0_loops, 1, bessel(x, 0, false));
RL_WIDE_LOOPS(i0e_loops, 1, bessel(x, 0, true));
RL_WIDE_LOOPS(i1_loops, 1, bessel(x, 1, false));
RL_WIDE_LOOPS(i1e_loops, 1, bessel(x, 1, true));

static void give_slope(rl_call *c, rl_tensor *slope, bool scaled) {
  rl_tensor *input = rl_input(c, 0);
  if (scaled) slope = rl_sub(slope, rl_mul(rl_sign(input), c->result), 1);
  RL_GRAD(c, input, rl_mul(c->grad, slope));
}

// The result divided by the input, which tends to 1/2 at 0.
static rl_tensor *result_by_input(const rl_call *c) {
  rl_tensor *input = rl_input(c, 0), *at_zero = rl_is_zero(input);
  return rl_replaced(rl_quotient(c->result, rl_replaced(input, at_zero, 1)), at_zero, 0.5);
}

static void i0_grad(rl_call *c) { give_slope(c, rl_i1(rl_input(c, 0)), false); }
static void i0e_grad(rl_call *c) { give_slope(c, rl_i1e(rl_input(c, 0)), true); }

static void i1_grad(rl_call *c) {
  give_slope(c, rl_sub(rl_i0(rl_input(c, 0)), result_by_input(c), 1), false);
}

static void i1e_grad(rl_call *c) {
  give_slope(c, rl_sub(rl_i0e(rl_input(c, 0)), result_by_input(c), 1), true);
}

RL_OP(i0, "i0(Tensor input) -> Tensor",
      "The modified Bessel function of the first kind and order 0.",
      .forms = RL_ALL_FORMS | RL_SPECIAL, .flags = RL_TO_FLOAT, .map = &i0_loops, .grad = i0_grad,
      .saves = "input");

RL_OP(i0e, "i0e(Tensor input) -> Tensor", "`exp(-abs(input)) * i0(input)`, without overflow.",
      .forms = RL_SPECIAL | RL_OUT, .flags = RL_TO_FLOAT, .map = &i0e_loops, .grad = i0e_grad,
      .saves = "input result");

RL_OP(i1, "i1(Tensor input) -> Tensor",
      "The modified Bessel function of the first kind and order 1.", .forms = RL_SPECIAL | RL_OUT,
      .flags = RL_TO_FLOAT, .map = &i1_loops, .grad = i1_grad, .saves = "input result");

RL_OP(i1e, "i1e(Tensor input) -> Tensor", "`exp(-abs(input)) * i1(input)`, without overflow.",
      .forms = RL_SPECIAL | RL_OUT, .flags = RL_TO_FLOAT, .map = &i1e_loops, .grad = i1e_grad,
      .saves = "input result");

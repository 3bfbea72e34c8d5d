// The logarithm of the gamma function, and its derivatives.
#include "ops/shorthand.h"

// C's own lgamma writes to a global, which threads would race for.
double lgamma_r(double x, int *sign);

// B(2), B(4) and so on, for the Euler-Maclaurin formula.
static const double BERNOULLI[] = {1. / 6,  -1. / 30,     1. / 42, -1. / 30,
                                   5. / 66, -691. / 2730, 7. / 6};
enum { BERNOULLI_COUNT = sizeof BERNOULLI / sizeof *BERNOULLI, DIRECT_TERMS = 12 };

static double digamma(double x) {
  if (x == 0) return copysign(INFINITY, -x);
  if (x < 0) return x == floor(x) ? NAN : digamma(1 - x) - RL_PI / tan(RL_PI * (x - round(x)));
  double sum = 0, series = 0;
  while (x < DIRECT_TERMS) sum -= 1 / x++;
  for (int k = BERNOULLI_COUNT; k > 0; k--)
    series = (series + BERNOULLI[k - 1] / (2 * k)) / (x * x);
  return sum + log(x) - 0.5 / x - series;
}

// The sum of (x + k) ** -s over k from 0, for a whole s above 1.
static double hurwitz_zeta(double s, double x) {
  if (x <= 0) {
    double part = x - floor(x);
    if (part == 0) return INFINITY;
    return hurwitz_zeta(s, part) +
           pow(-1, s) * (hurwitz_zeta(s, 1 - part) - hurwitz_zeta(s, 1 - x));
  }
  double sum = 0;
  for (int k = 0; k < DIRECT_TERMS; k++) sum += pow(x++, -s);
  double term = pow(x, 1 - s);
  sum += term / (s - 1) + term / (2 * x);
  term *= s / (2 * x * x);
  for (int k = 1; k <= BERNOULLI_COUNT; k++) {
    sum += BERNOULLI[k - 1] * term;
    term *= (s + 2 * k - 1) * (s + 2 * k) / ((2 * k + 1) * (2 * k + 2) * x * x);
  }
  return sum;
}

RL_WIDE_LOOPS(lgamma_loops, 1, lgamma_r(x, &(int){0}));

static void lgamma_grad(rl_call *c) {
  RL_GRAD(c, rl_input(c, 0), rl_mul(c->grad, rl_digamma(rl_input(c, 0))));
}

RL_OP(lgamma, "lgamma(Tensor input) -> Tensor",
      "The logarithm of the absolute value of the gamma function.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &lgamma_loops, .grad = lgamma_grad, .saves = "input");

RL_OP(gammaln, "gammaln(Tensor input) -> Tensor", "Another name for `lgamma`.",
      .forms = RL_SPECIAL | RL_OUT, .flags = RL_TO_FLOAT, .map = &lgamma_loops, .grad = lgamma_grad,
      .saves = "input");

RL_WIDE_LOOPS(digamma_loops, 1, digamma(x));

static void digamma_grad(rl_call *c) {
  RL_GRAD(c, rl_input(c, 0), rl_mul(c->grad, rl_polygamma(1, rl_input(c, 0))));
}

RL_OP(digamma, "digamma(Tensor input) -> Tensor", "The derivative of `lgamma`.",
      .forms = RL_ALL_FORMS | RL_SPECIAL, .flags = RL_TO_FLOAT, .map = &digamma_loops,
      .grad = digamma_grad, .saves = "input");

RL_WIDE_LOOPS(polygamma_loops, 1, p0 == 0 ? digamma(x) : p1 * hurwitz_zeta(p0 + 1, x));

static rl_tensor *polygamma(rl_call *c) {
  rl_polygamma_args *a = c->args;
  RL_REQUIRE(a->n >= 0 && a->n <= 170, RL_ERR_INVALID_ARGUMENT, "n must be from 0 to 170, not %lld",
             (long long)a->n);
  double factor = -1;
  for (int k = 1; k <= a->n; k++) factor *= -k;
  return rl_map(c, &polygamma_loops, rl_promoted_dtype(c->op, RL_TENSORS(a->input)),
                RL_TENSORS(a->input), RL_PARAMETERS((double)a->n, factor));
}

static void polygamma_grad(rl_call *c) {
  rl_polygamma_args *a = c->args;
  RL_GRAD(c, a->input, rl_mul(c->grad, rl_polygamma(a->n + 1, a->input)));
}

RL_OP(polygamma, "polygamma(int n, Tensor input) -> Tensor", "Derivative `n` of `digamma`.",
      .forms = RL_SPECIAL | RL_OUT, .flags = RL_TO_FLOAT | RL_ELEMENTWISE, .forward = polygamma,
      .grad = polygamma_grad, .saves = "input", .flops = rl_flop_per_element);

// Relatives of the error function, and the normal distribution's integral.
#include "ops/shorthand.h"

#define ROOT_2 1.4142135623730951
#define ROOT_2_PI 2.5066282746310002

// The x >= 0 at which erf is `centre` and erfc is `tail`. The smaller of the two has the digits.
static double solve_erf(double centre, double tail) {
  if (tail <= 0) return tail == 0 ? INFINITY : NAN;
  // A guess within 5e-4 (Abramowitz and Stegun 26.2.23), and two of Halley's steps.
  double t = sqrt(2 * (log(2) - log(tail)));
  double x = centre < 0.1 ? centre / RL_TWO_BY_ROOT_PI
                          : (t - (2.515517 + t * (0.802853 + t * 0.010328)) /
                                     (1 + t * (1.432788 + t * (0.189269 + t * 0.001308)))) /
                                ROOT_2;
  for (int i = 0; i < 2; i++) {
    double step =
        (centre < 0.5 ? erf(x) - centre : tail - erfc(x)) / (RL_TWO_BY_ROOT_PI * exp(-x * x));
    x -= step / (1 + x * step);
  }
  return x;
}

// Where erfc would underflow, the asymptotic series has long been exact.
static double erfcx(double x) {
  if (x < 20) return exp(x * x) * erfc(x);
  double series = 1;
  for (int k = 19; k > 0; k -= 2) series = 1 - series * k / (2 * x * x);
  return series * RL_TWO_BY_ROOT_PI / (2 * x);
}

// `factor * exp(scale * t ** 2)`, times the incoming gradient.
static void give_bell_grad(rl_call *c, rl_tensor *t, double scale, double factor) {
  RL_GRAD(c, rl_input(c, 0), rl_mul_scaled(c->grad, rl_exp(rl_mul_scaled(t, t, scale)), factor));
}

RL_WIDE_LOOPS(erfc_loops, 1, erfc(x));

static void erfc_grad(rl_call *c) { give_bell_grad(c, rl_input(c, 0), -1, -RL_TWO_BY_ROOT_PI); }

RL_OP(erfc, "erfc(Tensor input) -> Tensor", "`1 - erf(input)`, accurate where that is small.",
      .forms = RL_ALL_FORMS | RL_SPECIAL, .flags = RL_TO_FLOAT, .map = &erfc_loops,
      .grad = erfc_grad, .saves = "input");

RL_WIDE_LOOPS(erfinv_loops, 1, copysign(solve_erf(fabs(x), 1 - fabs(x)), x));

static void erfinv_grad(rl_call *c) { give_bell_grad(c, c->result, 1, 1 / RL_TWO_BY_ROOT_PI); }

RL_OP(erfinv, "erfinv(Tensor input) -> Tensor", "The inverse of `erf`.",
      .forms = RL_ALL_FORMS | RL_SPECIAL, .flags = RL_TO_FLOAT, .map = &erfinv_loops,
      .grad = erfinv_grad, .saves = "result");

RL_WIDE_LOOPS(erfcx_loops, 1, erfcx(x));

static void erfcx_grad(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  RL_GRAD(c, input,
          rl_mul(c->grad, rl_plus(rl_mul_scaled(input, c->result, 2), -RL_TWO_BY_ROOT_PI)));
}

RL_OP(erfcx, "erfcx(Tensor input) -> Tensor", "`exp(input ** 2) * erfc(input)`, without overflow.",
      .forms = RL_SPECIAL | RL_OUT, .flags = RL_TO_FLOAT, .map = &erfcx_loops, .grad = erfcx_grad,
      .saves = "input result");

RL_WIDE_LOOPS(ndtr_loops, 1, erfc(-x / ROOT_2) / 2);

static void ndtr_grad(rl_call *c) { give_bell_grad(c, rl_input(c, 0), -0.5, 1 / ROOT_2_PI); }

RL_OP(ndtr, "ndtr(Tensor input) -> Tensor",
      "The probability that a standard normal number is below `input`.",
      .forms = RL_SPECIAL | RL_OUT, .flags = RL_TO_FLOAT, .map = &ndtr_loops, .grad = ndtr_grad,
      .saves = "input");

RL_WIDE_LOOPS(ndtri_loops, 1,
              copysign(ROOT_2 *solve_erf(fabs(2 * x - 1), 2 * (x < 0.5 ? x : 1 - x)), x - 0.5));

static void ndtri_grad(rl_call *c) { give_bell_grad(c, c->result, 0.5, ROOT_2_PI); }

RL_OP(ndtri, "ndtri(Tensor input) -> Tensor", "The inverse of `ndtr`.",
      .forms = RL_SPECIAL | RL_OUT, .flags = RL_TO_FLOAT, .map = &ndtri_loops, .grad = ndtri_grad,
      .saves = "result");

RL_WIDE_LOOPS(log_ndtr_loops, 1,
              x < -1 ? log(erfcx(-x / ROOT_2) / 2) - x * x / 2 : log1p(-erfc(x / ROOT_2) / 2));

// Through erfcx on the left, where the density and its integral both vanish.
static void log_ndtr_grad(rl_call *c) {
  rl_tensor *input = rl_input(c, 0), *on_left = rl_lt(input, rl_int(0));
  rl_tensor *left = rl_erfcx(rl_times(rl_where(on_left, input, rl_int(0)), -1 / ROOT_2));
  rl_tensor *x = rl_unless(on_left, input);
  rl_tensor *right = rl_quotient(rl_exp(rl_mul_scaled(x, x, -0.5)), rl_ndtr(x));
  RL_GRAD(c, input,
          rl_mul_scaled(c->grad, rl_where(on_left, rl_quotient(rl_int(2), left), right),
                        1 / ROOT_2_PI));
}

RL_OP(log_ndtr, "logNdtr(Tensor input) -> Tensor", "`log(ndtr(input))`, without underflow.",
      .forms = RL_SPECIAL | RL_OUT, .flags = RL_TO_FLOAT, .map = &log_ndtr_loops,
      .grad = log_ndtr_grad, .saves = "input");

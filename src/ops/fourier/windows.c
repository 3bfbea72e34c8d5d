// Window functions. A periodic window is a symmetric one of one more point, without its last.
#include "ops/elementwise/elementwise.h"

static const double TURN = 2 * RL_PI;

// `shape` gives the value at a place from 0 to 1.
static rl_tensor *window(rl_call *c, rl_dtype dtype, double (*shape)(double, const rl_value *)) {
  rl_hann_window_args *a = c->args;
  int64_t n = a->window_length;
  dtype = rl_dtype_or(dtype, RL_F32);
  RL_REQUIRE(n >= 0, RL_ERR_INVALID_ARGUMENT, "windowLength must be at least 0, not %lld",
             (long long)n);
  rl_tensor *values = rl_check_dtype(dtype, RL_FLOATS) ? rl_new_tensor(RL_F64, RL_INTS(n)) : NULL;
  for (int64_t i = 0; values && i < n; i++)
    ((double *)values->data)[i] =
        n == 1 ? 1 : shape((double)i / (double)(n - !a->periodic), rl_args(c) + 2);
  return rl_dense_as(values, dtype);
}

static double hann(double x, const rl_value *parameters) { return 0.5 - 0.5 * cos(TURN * x); }

static rl_tensor *hann_window(rl_call *c) {
  return window(c, ((rl_hann_window_args *)c->args)->dtype, hann);
}

RL_OP(hann_window,
      "hannWindow(int windowLength, bool periodic=true, *, dtype? dtype=null) -> Tensor",
      "The Hann window: periodic for `stft`, or else symmetric, for filters.",
      .forms = RL_FUNCTION | RL_FACTORY, .forward = hann_window);

static double hamming(double x, const rl_value *parameters) {
  return parameters[0].real - parameters[1].real * cos(TURN * x);
}

static rl_tensor *hamming_window(rl_call *c) {
  return window(c, ((rl_hamming_window_args *)c->args)->dtype, hamming);
}

RL_OP(hamming_window,
      "hammingWindow(int windowLength, bool periodic=true, float alpha=0.54, float beta=0.46, *, "
      "dtype? dtype=null) -> Tensor",
      "The Hamming window, `alpha - beta * cos`.", .forms = RL_FUNCTION | RL_FACTORY,
      .forward = hamming_window);

static double blackman(double x, const rl_value *parameters) {
  return 0.42 - 0.5 * cos(TURN * x) + 0.08 * cos(2 * TURN * x);
}

static rl_tensor *blackman_window(rl_call *c) {
  return window(c, ((rl_blackman_window_args *)c->args)->dtype, blackman);
}

RL_OP(blackman_window,
      "blackmanWindow(int windowLength, bool periodic=true, *, dtype? dtype=null) -> Tensor",
      "The Blackman window.", .forms = RL_FUNCTION | RL_FACTORY, .forward = blackman_window);

static double semicircle(double x, const rl_value *parameters) { return 2 * sqrt(x * (1 - x)); }

// i0(x) / i0(beta), through the scaled function, which cannot overflow.
static rl_tensor *kaiser_window(rl_call *c) {
  rl_kaiser_window_args *a = c->args;
  rl_dtype dtype = rl_dtype_or(a->dtype, RL_F32);
  if (!rl_check_dtype(dtype, RL_FLOATS)) return NULL;
  rl_tensor *beta = rl_dense_copy(rl_float(fabs(a->beta)), RL_F64);
  rl_tensor *x = rl_mul(window(c, RL_F64, semicircle), beta);
  rl_tensor *ratio = rl_div(rl_i0e(x), rl_i0e(beta), RL_NO_INT);
  return rl_dense_as(rl_mul(ratio, rl_exp(rl_sub(x, beta, 1))), dtype);
}

RL_OP(kaiser_window,
      "kaiserWindow(int windowLength, bool periodic=true, float beta=12, *, dtype? dtype=null) -> "
      "Tensor",
      "The Kaiser window, which narrows as `beta` grows.", .forms = RL_FUNCTION | RL_FACTORY,
      .forward = kaiser_window);

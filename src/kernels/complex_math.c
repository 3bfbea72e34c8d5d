#include "kernels/complex_math.h"

#include <complex.h>
#include <math.h>

typedef struct {
  double re, im;
} pair;

#define PAIR_LOOP(name, inputs, expression)                                                \
  static void name(void *out, const void *const *in, size_t n, const double *parameters) { \
    const pair *xs = in[0], *ys = in[(inputs) > 1];                                        \
    RL_COMPACT                                                                             \
    for (size_t i = 0; i < n; i++) {                                                       \
      RL_UNUSED const pair x = xs[i], y = ys[i];                                           \
      ((pair *)out)[i] = (expression);                                                     \
    }                                                                                      \
  }

// A vector holds two numbers, so the real loop runs on twice as many elements.
#define VECTOR_LOOP(name, inputs, expression)                                              \
  RL_LOOP_F32(name##_parts, inputs, expression)                                            \
  static void name(void *out, const void *const *in, size_t n, const double *parameters) { \
    name##_parts(out, in, 2 * n, parameters);                                              \
  }

VECTOR_LOOP(sum_c64, 2, x + (p0 * y))
PAIR_LOOP(sum_c128, 2, ((pair){x.re + parameters[0] * y.re, x.im + parameters[0] * y.im}))
const rl_loops rl_complex_sum_loops = {.c64 = sum_c64, .c128 = sum_c128};

RL_INLINE rl_f32x4 vector_product(rl_f32x4 x, rl_f32x4 y) {
  rl_f32x4 crossed =
      __builtin_shufflevector(x, x, 1, 0, 3, 2) * __builtin_shufflevector(y, y, 1, 1, 3, 3);
  return x * __builtin_shufflevector(y, y, 0, 0, 2, 2) + crossed * (rl_f32x4){-1, 1, -1, 1};
}

VECTOR_LOOP(product_c64, 2, vector_product(x, y))
PAIR_LOOP(product_c128, 2, ((pair){x.re * y.re - x.im * y.im, x.im *y.re + x.re *y.im}))
const rl_loops rl_complex_product_loops = {.c64 = product_c64, .c128 = product_c128};

VECTOR_LOOP(conjugate_c64, 1, (x * (rl_f32x4){1, -1, 1, -1}))
PAIR_LOOP(conjugate_c128, 1, ((pair){x.re, -x.im}))
const rl_loops rl_conjugate_loops = {.c64 = conjugate_c64, .c128 = conjugate_c128};

// Smith's method, which squares nothing and so does not overflow early.
static pair quotient(pair x, pair y) {
  if (fabs(y.re) < fabs(y.im)) {
    x = (pair){x.im, -x.re};
    y = (pair){y.im, -y.re};
  }
  if (y.im == 0) return (pair){x.re / y.re, x.im / y.re};
  double ratio = y.im / y.re, size = y.re + y.im * ratio;
  return (pair){(x.re + x.im * ratio) / size, (x.im - x.re * ratio) / size};
}

PAIR_LOOP(quotient_c128, 2, quotient(x, y))
const rl_loops rl_complex_quotient_loops = {.c128 = quotient_c128};

static void analytic_c128(void *out, const void *const *in, size_t n, const double *parameters) {
  static double complex (*const functions[])(double complex) = {cexp, clog,  csqrt, csin, ccos,
                                                                ctan, csinh, ccosh, ctanh};
  const double complex *xs = in[0];
  RL_COMPACT
  for (size_t i = 0; i < n; i++) ((double complex *)out)[i] = functions[(int)parameters[0]](xs[i]);
}

const rl_loops rl_analytic_loops = {.c128 = analytic_c128};

#include "kernels/vector_math_f64.h"

#include <math.h>

#include "kernels/vector_math.h"

#define D(name) rl_d_splat(rl_math_f64.name)

// Even and odd terms are summed apart, which halves the wait for the result.
RL_INLINE rl_f64x2 polynomial(const double *c, int count, rl_f64x2 x) {
  rl_f64x2 square = x * x, even = rl_d_splat(c[count - 2]), odd = rl_d_splat(c[count - 1]);
#pragma GCC unroll 8
  for (int i = count - 4; i >= 0; i -= 2) {
    even = rl_d_madd(even, square, rl_d_splat(c[i]));
    odd = rl_d_madd(odd, square, rl_d_splat(c[i + 1]));
  }
  return rl_d_madd(odd, x, even);
}

RL_INLINE rl_f64x2 magnitude(rl_f64x2 x) {
  return (rl_f64x2)((rl_u64x2)x & ~(rl_u64x2)D(sign_bit));
}

RL_INLINE rl_f64x2 pick(rl_i64x2 mask, rl_f64x2 yes, rl_f64x2 no) {
  return (rl_f64x2)rl_v_select((rl_i32x4)mask, (rl_f32x4)yes, (rl_f32x4)no);
}

static __attribute__((noinline)) rl_f64x2 by_library(rl_f64x2 result, rl_i64x2 is_usual,
                                                     double function(double), rl_f64x2 x) {
  return (rl_f64x2){is_usual[0] ? result[0] : function(x[0]),
                    is_usual[1] ? result[1] : function(x[1])};
}

RL_INLINE rl_f64x2 patched(rl_f64x2 result, rl_i64x2 is_usual, double function(double),
                           rl_f64x2 x) {
  return rl_v_any(~(rl_i32x4)is_usual) ? by_library(result, is_usual, function, x) : result;
}

// exp(x) = scale * (1 + the result), for |x| < 700.
RL_INLINE rl_f64x2 exp_parts(rl_f64x2 x, rl_f64x2 *scale) {
  rl_f64x2 rounded = rl_d_madd(x, D(log2_e), D(round_with_bias)), n = rounded - D(round_with_bias);
  rl_f64x2 high = rl_d_madd(n, D(minus_ln2_high), x), low = n * D(minus_ln2_low), r = high + low;
  *scale = (rl_f64x2)((rl_u64x2)rounded << 52);
  return high + rl_d_madd(polynomial(rl_math_f64.expm1, 12, r), r * r, low);
}

__attribute__((noinline)) rl_f64x2 rl_d_exp(rl_f64x2 x) {
  rl_f64x2 scale, series = exp_parts(x, &scale);
  return patched((series + D(one)) * scale, magnitude(x) < D(exp_reach), exp, x);
}

// Two vectors at a time, since each is one long chain of steps.
double rl_exp_run_f64(double *out, const double *x, size_t n, double shift) {
  rl_f64x2 total = {0};
  size_t i = 0;
  RL_COMPACT
  for (; i + 4 <= n; i += 4) {
    rl_f64x2 a = rl_d_load(x + i) - shift, b = rl_d_load(x + i + 2) - shift, a_scale, b_scale;
    if (rl_v_any(~(rl_i32x4)((magnitude(a) < D(exp_reach)) & (magnitude(b) < D(exp_reach))))) break;
    a = exp_parts(a, &a_scale) + D(one);
    b = exp_parts(b, &b_scale) + D(one);
    a *= a_scale;
    b *= b_scale;
    total += a + b;
    if (!out) continue;
    rl_d_store(out + i, a);
    rl_d_store(out + i + 2, b);
  }
  // The last few, or all from the first that is out of the usual range.
  RL_COMPACT
  for (; i < n; i += 2) {
    size_t next = rl_min_size(i + 1, n - 1);
    rl_f64x2 terms = rl_d_exp((rl_f64x2){x[i], x[next]} - shift);
    if (out) out[i] = terms[0], out[next] = terms[1];
    total += (rl_f64x2){terms[0], next > i ? terms[1] : 0};
  }
  return total[0] + total[1];
}

// x = 2^n (1 + f), and log(1 + f) = 2 atanh(s), where s = f / (2 + f).
rl_f64x2 rl_d_log(rl_f64x2 x) {
  rl_u64x2 biased = ((rl_u64x2)x - (rl_u64x2)D(root_half) + (rl_u64x2)D(one)) >> 52;
  rl_f64x2 f = (rl_f64x2)((rl_u64x2)x - (biased << 52) + (rl_u64x2)D(one)) - D(one);
  rl_f64x2 minus_n = D(round_with_bias) - (rl_f64x2)(biased | (rl_u64x2)D(rounder));
  rl_f64x2 s = f / (f + (D(one) + D(one))), half_square = D(expm1[0]) * f * f;
  rl_f64x2 rest = rl_d_madd(polynomial(rl_math_f64.log, 10, s * s), s * s, half_square);
  rl_f64x2 small = half_square - rl_d_madd(s, rest, minus_n * D(minus_ln2_low));
  rl_f64x2 result = rl_d_madd(minus_n, D(minus_ln2_high), f - small);
  return patched(result, (x >= D(smallest_normal)) & (x < D(infinity)), log, x);
}

rl_f64x2 rl_d_tanh(rl_f64x2 x) {
  rl_f64x2 twice = magnitude(x + x), scale, series = exp_parts(twice, &scale);
  rl_f64x2 e = rl_d_madd(series, scale, scale - D(one));
  rl_u64x2 bits = (rl_u64x2)(e / (e + (D(one) + D(one)))) | ((rl_u64x2)x & (rl_u64x2)D(sign_bit));
  return patched((rl_f64x2)bits, twice < D(exp_reach), tanh, x);
}

rl_f64x2 rl_d_sigmoid(rl_f64x2 x) {
  rl_f64x2 e = rl_d_exp(-magnitude(x));
  return pick(x < 0, e, D(one)) / (e + D(one));
}

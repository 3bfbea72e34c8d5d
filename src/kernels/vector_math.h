// Elementary functions of four floats. Unless a comment says otherwise, they are within 3 ulp
// everywhere, and treat infinities, NaN and denormals as the C library does.
#pragma once

#include "kernels/simd.h"

// V8 rebuilds a vector literal from integer registers at each use, but keeps a loaded value in a
// register. So the constants live in another file, where the compiler cannot fold them.
typedef struct {
  float one, infinity, smallest_normal, sign_bit;
  float ln2, half_pi, log2_e, minus_ln2_high, minus_ln2_low;
  float round_with_bias, round_with_two_biases; // Adding one leaves an exponent in the low bits.
  float exp_lowest, exp_lowest_normal, exp_highest, exp2_lowest;
  float exp[5], expm1[5], exp2[5], log[9], erf[6], erfc[6], normal_tail[8], sin[3], cos[4];
  float atan[8], atanh[4];
} rl_math_constants;

extern const rl_math_constants rl_math;

typedef struct {
  double one, infinity, smallest_normal, sign_bit, root_half;
  double log2_e, minus_ln2_high, minus_ln2_low, rounder, round_with_bias, exp_reach;
  double expm1[12], log[10];
} rl_math_f64_constants;

extern const rl_math_f64_constants rl_math_f64;

#define RL_V(name) rl_v_splat(rl_math.name)

// c[0] + c[1] x + ..., for an array of coefficients.
#define RL_V_POLYNOMIAL(c, x) rl_v_polynomial(c, sizeof(c) / sizeof(float), x)

RL_INLINE rl_f32x4 rl_v_polynomial(const float *c, size_t count, rl_f32x4 x) {
  rl_f32x4 sum = rl_v_splat(c[count - 1]);
#pragma GCC unroll 16
  for (size_t i = 2; i <= count; i++) sum = rl_v_madd(sum, x, rl_v_splat(c[count - i]));
  return sum;
}

// NOLINTNEXTLINE(misc-redundant-expression): only NaN differs from itself.
RL_INLINE rl_i32x4 rl_v_is_nan(rl_f32x4 x) { return x != x; }

// `magnitude`, which must not be negative, with the sign of `x`.
RL_INLINE rl_f32x4 rl_v_with_sign(rl_f32x4 magnitude, rl_f32x4 x) {
  return (rl_f32x4)((rl_i32x4)magnitude | ((rl_i32x4)x & (rl_i32x4)RL_V(sign_bit)));
}

RL_INLINE rl_f32x4 rl_v_minus_abs(rl_f32x4 x) {
  return (rl_f32x4)((rl_i32x4)x | (rl_i32x4)RL_V(sign_bit));
}

// Zero where the mask is set, and `x` elsewhere.
RL_INLINE rl_f32x4 rl_v_drop(rl_i32x4 mask, rl_f32x4 x) {
#ifdef __wasm_simd128__
  return (rl_f32x4)wasm_v128_andnot((v128_t)x, (v128_t)mask);
#else
  return rl_v_keep(~mask, x);
#endif
}

// Splits x into n ln 2 + rest. The low bits of `exponent` hold n plus the bias of `rounder`.
RL_INLINE rl_f32x4 rl_v_exp_reduce(rl_f32x4 x, rl_f32x4 rounder, rl_u32x4 *exponent) {
  rl_f32x4 rounded = rl_v_madd(x, RL_V(log2_e), rounder), n = rounded - rounder;
  *exponent = (rl_u32x4)rounded;
  return rl_v_madd(n, RL_V(minus_ln2_low), rl_v_madd(n, RL_V(minus_ln2_high), x));
}

// 2^n exp(r), where `exponent` holds n plus two biases.
RL_INLINE rl_f32x4 rl_v_exp_scaled(rl_f32x4 r, rl_u32x4 exponent) {
  // 2^n is applied in two halves, so that overflow and denormals come out of the last product.
  rl_u32x4 first = exponent << 22 & (rl_u32x4)RL_V(infinity), second = (exponent << 23) - first;
  rl_f32x4 series = rl_v_madd(RL_V_POLYNOMIAL(rl_math.expm1, r), r * r, r);
  return rl_v_madd(series, (rl_f32x4)first, (rl_f32x4)first) * (rl_f32x4)second;
}

// Within 1.5 ulp.
RL_INLINE rl_f32x4 rl_v_exp(rl_f32x4 x) {
  rl_u32x4 exponent;
  x = rl_v_pmin(rl_v_pmax(x, RL_V(exp_lowest)), RL_V(exp_highest));
  rl_f32x4 r = rl_v_exp_reduce(x, RL_V(round_with_two_biases), &exponent);
  return rl_v_exp_scaled(r, exponent);
}

// Cheaper, for x <= 0 (in fact, up to 88), -inf or NaN. Results below 2^-126 are 0.
RL_INLINE rl_f32x4 rl_v_exp_nonpositive(rl_f32x4 x) {
  rl_u32x4 exponent;
  rl_f32x4 r = rl_v_exp_reduce(x, RL_V(round_with_bias), &exponent);
  rl_f32x4 series = rl_v_madd(RL_V_POLYNOMIAL(rl_math.exp, r), r, RL_V(one));
  return rl_v_drop(x < RL_V(exp_lowest_normal), series * (rl_f32x4)(exponent << 23));
}

// exp(x) - 1, for |x| <= 87 or NaN.
RL_INLINE rl_f32x4 rl_v_expm1_moderate(rl_f32x4 x) {
  rl_u32x4 exponent;
  rl_f32x4 r = rl_v_exp_reduce(x, RL_V(round_with_bias), &exponent);
  rl_f32x4 scale = (rl_f32x4)(exponent << 23);
  rl_f32x4 series = rl_v_madd(RL_V_POLYNOMIAL(rl_math.expm1, r), r * r, r);
  return rl_v_madd(series, scale, scale - RL_V(one));
}

// Returns f, where x = 2^n (1 + f), with 1 + f between the roots of 1/2 and 2.
RL_INLINE rl_f32x4 rl_v_log_reduce(rl_f32x4 x, rl_f32x4 *minus_n) {
  enum { ROOT_HALF_BITS = 0x3f3504f3 };
  rl_i32x4 tiny = x < RL_V(smallest_normal);
  rl_u32x4 bits = (rl_u32x4)rl_v_select(tiny, x * 0x1p23f, x);
  rl_i32x4 exponent = (rl_i32x4)(bits - ROOT_HALF_BITS) >> 23;
  *minus_n = __builtin_convertvector((tiny & 23) - exponent, rl_f32x4);
  return (rl_f32x4)(bits - ((rl_u32x4)exponent << 23)) - RL_V(one);
}

// `logarithm` where `x` is positive and finite, and elsewhere what any logarithm of it is.
RL_INLINE rl_f32x4 rl_v_log_specials(rl_f32x4 x, rl_f32x4 logarithm) {
  rl_f32x4 special = rl_v_select(x == 0, -RL_V(infinity), (rl_f32x4)((rl_i32x4)x | (x < 0)));
  return rl_v_select((x > 0) & (x < RL_V(infinity)), logarithm, special);
}

// Within 1.5 ulp.
RL_INLINE rl_f32x4 rl_v_log(rl_f32x4 x) {
  rl_f32x4 minus_n, f = rl_v_log_reduce(x, &minus_n);
  rl_f32x4 small = rl_v_madd(RL_V_POLYNOMIAL(rl_math.log, f), f * f, minus_n * RL_V(minus_ln2_low));
  return rl_v_log_specials(x, rl_v_madd(minus_n, RL_V(minus_ln2_high), f + small));
}

RL_INLINE rl_f32x4 rl_v_tanh(rl_f32x4 x) {
  rl_f32x4 magnitude = rl_v_pmin(rl_v_abs(x), rl_v_splat(10));
  rl_f32x4 e = rl_v_expm1_moderate(magnitude + magnitude);
  return rl_v_with_sign(e / (e + (RL_V(one) + RL_V(one))), x);
}

RL_INLINE rl_f32x4 rl_v_sigmoid(rl_f32x4 x) {
  rl_f32x4 e = rl_v_exp(rl_v_minus_abs(x));
  return rl_v_select(x < 0, e, RL_V(one)) / (e + RL_V(one));
}

// Cheaper, and within 5 ulp. Results below 2^-126 are 0.
RL_INLINE rl_f32x4 rl_v_sigmoid_fast(rl_f32x4 x) {
  rl_f32x4 e = rl_v_exp_nonpositive(rl_v_minus_abs(x));
  return rl_v_select(x < 0, e, RL_V(one)) / (e + RL_V(one));
}

RL_INLINE rl_f32x4 rl_v_erf(rl_f32x4 x) {
  rl_f32x4 t = rl_v_pmin(rl_v_abs(x), rl_v_splat(4));
  rl_f32x4 near = rl_v_madd(RL_V_POLYNOMIAL(rl_math.erf, t * t), t, t);
  rl_f32x4 far = RL_V(one) - rl_v_exp_nonpositive(RL_V_POLYNOMIAL(rl_math.erfc, t) * t);
  return rl_v_with_sign(rl_v_select(t < RL_V(one), near, far), x);
}

// The standard normal distribution function, to an absolute error of 2^-23.
RL_INLINE rl_f32x4 rl_v_normal_cdf(rl_f32x4 x) {
  rl_f32x4 t = rl_v_abs(x);
  rl_f32x4 log2_tail = rl_v_madd(RL_V_POLYNOMIAL(rl_math.normal_tail, t), t, -RL_V(one));
  rl_f32x4 rounded = log2_tail + RL_V(round_with_bias);
  rl_f32x4 r = log2_tail - (rounded - RL_V(round_with_bias));
  rl_f32x4 series = rl_v_madd(RL_V_POLYNOMIAL(rl_math.exp2, r), r, RL_V(one));
  rl_f32x4 tail = rl_v_drop(t > 6, series * (rl_f32x4)((rl_u32x4)rounded << 23));
  return rl_v_select(x < 0, tail, RL_V(one) - tail);
}

// log(1 + x) for x in [0, 1], as 2 atanh(x / (2 + x)).
RL_INLINE rl_f32x4 rl_v_log1p_of_unit(rl_f32x4 x) {
  rl_f32x4 s = x / (x + (RL_V(one) + RL_V(one))), square = s * s;
  rl_f32x4 rest = RL_V_POLYNOMIAL(rl_math.atanh, square) * square;
  return rl_v_madd(s, rest + rest - x, x);
}

// These are rarer, so they are calls.
rl_f32x4 rl_v_expm1(rl_f32x4 x);
rl_f32x4 rl_v_log1p(rl_f32x4 x);
rl_f32x4 rl_v_logaddexp(rl_f32x4 x, rl_f32x4 y);
rl_f32x4 rl_v_sin_turned(rl_f32x4 x, int quarter_turns); // sin(x + quarter_turns * pi / 2)
rl_f32x4 rl_v_tan(rl_f32x4 x);                           // Within 4 ulp.

double rl_sigmoid_f64(double x);
double rl_logaddexp_f64(double x, double y);

// NaN if either operand is.
RL_INLINE rl_f32x4 rl_v_maximum(rl_f32x4 x, rl_f32x4 y) {
  return (rl_f32x4)((rl_i32x4)rl_v_pmax(x, y) | rl_v_is_nan(y));
}
RL_INLINE rl_f32x4 rl_v_minimum(rl_f32x4 x, rl_f32x4 y) {
  return (rl_f32x4)((rl_i32x4)rl_v_pmin(x, y) | rl_v_is_nan(y));
}

#ifdef __wasm_simd128__
#define RL_V_ROUNDING(name, scalar)                                                             \
  RL_INLINE rl_f32x4 rl_v_##name(rl_f32x4 x) { return (rl_f32x4)wasm_f32x4_##name((v128_t)x); } \
  RL_INLINE rl_f64x2 rl_d_##name(rl_f64x2 x) { return (rl_f64x2)wasm_f64x2_##name((v128_t)x); }
#else
#define RL_V_ROUNDING(name, scalar)                                                        \
  RL_INLINE rl_f32x4 rl_v_##name(rl_f32x4 x) {                                             \
    return (rl_f32x4){scalar##f(x[0]), scalar##f(x[1]), scalar##f(x[2]), scalar##f(x[3])}; \
  }                                                                                        \
  RL_INLINE rl_f64x2 rl_d_##name(rl_f64x2 x) { return (rl_f64x2){scalar(x[0]), scalar(x[1])}; }
#endif

RL_V_ROUNDING(floor, __builtin_floor)
RL_V_ROUNDING(ceil, __builtin_ceil)
RL_V_ROUNDING(trunc, __builtin_trunc)
RL_V_ROUNDING(nearest, __builtin_nearbyint)

#include "kernels/elementary.h"

#include <math.h>

#include "kernels/vector_math.h"
#include "kernels/vector_math_f64.h"

#define SHARED static __attribute__((noinline))

// No loop: a variable lane stores both arguments side by side, and V8 aborts when it pairs those.
SHARED rl_f32x4 by_library(rl_f32x4 result, rl_i32x4 lanes, double function(double, double),
                           rl_f32x4 x, rl_f32x4 y) {
  if (lanes[0]) result[0] = (float)function(x[0], y[0]);
  if (lanes[1]) result[1] = (float)function(x[1], y[1]);
  if (lanes[2]) result[2] = (float)function(x[2], y[2]);
  if (lanes[3]) result[3] = (float)function(x[3], y[3]);
  return result;
}

// `result`, but in the lanes that are set, which are rare, that of a scalar function.
RL_INLINE rl_f32x4 patched(rl_f32x4 result, rl_i32x4 lanes, double function(double, double),
                           rl_f32x4 x, rl_f32x4 y) {
  return rl_v_any(lanes) ? by_library(result, lanes, function, x, y) : result;
}

RL_INLINE rl_i32x4 is_not_finite(rl_f32x4 x) { return ~(rl_v_abs(x) < RL_V(infinity)); }

rl_f32x4 rl_v_exp2(rl_f32x4 x) {
  x = rl_v_pmin(rl_v_pmax(x, RL_V(exp2_lowest)), -RL_V(exp2_lowest));
  rl_f32x4 rounded = x + RL_V(round_with_two_biases);
  return rl_v_exp_scaled((x - (rounded - RL_V(round_with_two_biases))) * RL_V(ln2),
                         (rl_u32x4)rounded);
}

// The factors are log(2) in two parts and log(e), in the base wanted. The high part is short, so
// that powers of the base come out exact.
SHARED rl_f32x4 log_in_base(rl_f32x4 x, const float *factors) {
  rl_f32x4 minus_n, f = rl_v_log_reduce(x, &minus_n);
  rl_f32x4 natural = rl_v_madd(RL_V_POLYNOMIAL(rl_math.log, f), f * f, f);
  rl_f32x4 small = natural * factors[2] - minus_n * factors[1];
  return rl_v_log_specials(x, small - minus_n * factors[0]);
}

rl_f32x4 rl_v_log2(rl_f32x4 x) { return log_in_base(x, (const float[]){1, 0, 0x1.715476p0f}); }

rl_f32x4 rl_v_log10(rl_f32x4 x) {
  return log_in_base(x, (const float[]){0x1.344p-2f, 0x1.3509f8p-18f, 0x1.bcb7b2p-2f});
}

// In float64, whose errors vanish in the rounding to float32.
rl_f32x4 rl_v_pow(rl_f32x4 x, rl_f32x4 y) {
  rl_f32x4 base = rl_v_abs(x), half = y * 0.5f;
  rl_f64x2 low = rl_d_log(rl_d_low(base)), high = rl_d_log(rl_d_high(base));
  rl_f32x4 power = rl_v_narrow(rl_d_exp(low * rl_d_low(y)), rl_d_exp(high * rl_d_high(y)));
  rl_i32x4 is_whole = rl_v_trunc(y) == y, is_odd = is_whole & (rl_v_trunc(half) != half);
  rl_i32x4 unusual = rl_v_is_nan(power) | (~is_whole & (x < 0));
  return patched(rl_v_with_sign(power, rl_v_keep(is_odd, x)), unusual, pow, x, y);
}

// The angle is found in the first eighth of the circle, and then reflected.
__attribute__((noinline)) rl_f32x4 rl_v_atan2(rl_f32x4 y, rl_f32x4 x) {
  rl_f32x4 across = rl_v_abs(x), up = rl_v_abs(y);
  rl_i32x4 is_steep = across < up, is_left = (rl_i32x4)x >> 31;
  rl_f32x4 t = rl_v_pmin(across, up) / rl_v_pmax(up, across), square = t * t;
  rl_f32x4 angle = rl_v_madd(RL_V_POLYNOMIAL(rl_math.atan, square) * square, t, t);
  angle = rl_v_select(is_steep, RL_V(half_pi) - angle, angle);
  angle = rl_v_select(is_left, RL_V(half_pi) + RL_V(half_pi) - angle, angle);
  return patched(rl_v_with_sign(angle, y), rl_v_is_nan(t), atan2, y, x);
}

RL_INLINE rl_f32x4 other_leg(rl_f32x4 x) { return rl_v_sqrt((RL_V(one) - x) * (RL_V(one) + x)); }

rl_f32x4 rl_v_asin(rl_f32x4 x) { return rl_v_atan2(x, other_leg(x)); }
rl_f32x4 rl_v_acos(rl_f32x4 x) { return rl_v_atan2(other_leg(x), x); }

// exp(x) / 2, which is finite a little further than exp(x).
SHARED rl_f32x4 half_exp(rl_f32x4 x) {
  rl_u32x4 exponent;
  x = rl_v_pmin(x, RL_V(exp_highest) + RL_V(one));
  rl_f32x4 r = rl_v_exp_reduce(x, RL_V(round_with_two_biases) - RL_V(one), &exponent);
  return rl_v_exp_scaled(r, exponent);
}

rl_f32x4 rl_v_sinh(rl_f32x4 x) {
  rl_f32x4 t = rl_v_abs(x), e = rl_v_expm1_moderate(t), result = (e + e / (e + RL_V(one))) * 0.5f;
  if (rl_v_any(t > 80)) result = rl_v_select(t > 80, half_exp(t), result);
  return rl_v_with_sign(rl_v_abs(result), x);
}

rl_f32x4 rl_v_cosh(rl_f32x4 x) {
  rl_f32x4 half = half_exp(rl_v_abs(x));
  return half + 0.25f / half;
}

rl_f32x4 rl_v_atanh(rl_f32x4 x) {
  rl_f32x4 t = rl_v_abs(x), twice = t + t, gap = RL_V(one) - t;
  rl_f32x4 result = rl_v_log1p(twice + twice * t / rl_v_pmax(gap, rl_v_splat(0))) * 0.5f;
  return rl_v_with_sign((rl_f32x4)((rl_i32x4)result | (gap < 0)), x);
}

// Below this, a float64 quotient of floats never rounds to a whole number that it is not, and its
// product with the divisor is exact.
#define EXACT_QUOTIENTS 0x1p24f

RL_INLINE rl_f32x4 whole_quotient(rl_f32x4 x, rl_f32x4 y, rl_f64x2 round(rl_f64x2)) {
  return rl_v_narrow(round(rl_d_low(x) / rl_d_low(y)), round(rl_d_high(x) / rl_d_high(y)));
}

RL_INLINE rl_i32x4 is_inexact(rl_f32x4 quotient, rl_f32x4 y) {
  return ~(rl_v_abs(quotient) < EXACT_QUOTIENTS) | is_not_finite(y);
}

__attribute__((noinline)) rl_f32x4 rl_v_fmod(rl_f32x4 x, rl_f32x4 y) {
  rl_f32x4 q = whole_quotient(x, y, rl_d_trunc);
  rl_f32x4 rest = rl_v_narrow(rl_d_low(x) - rl_d_low(q) * rl_d_low(y),
                              rl_d_high(x) - rl_d_high(q) * rl_d_high(y));
  return patched(rl_v_with_sign(rl_v_abs(rest), x), is_inexact(q, y), fmod, x, y);
}

rl_f32x4 rl_v_floored_remainder(rl_f32x4 x, rl_f32x4 y) {
  rl_f32x4 rest = rl_v_fmod(x, y);
  return rl_v_select((rest != 0) & ((rest < 0) ^ (y < 0)), rest + y, rest);
}

// Going through the remainder keeps a quotient that rounds up to a whole number right.
double rl_floored_quotient(double x, double y) {
  if (y == 0) return x / y;
  double rest = fmod(x, y), quotient = (x - rest) / y;
  if (rest != 0 && (rest < 0) != (y < 0)) quotient -= 1;
  return quotient == 0 ? copysign(0, x / y) : nearbyint(quotient);
}

rl_f32x4 rl_v_floored_quotient(rl_f32x4 x, rl_f32x4 y) {
  rl_f32x4 q = whole_quotient(x, y, rl_d_floor);
  return patched(q, is_inexact(q, y), rl_floored_quotient, x, y);
}

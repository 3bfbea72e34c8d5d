#include "kernels/vector_math.h"

#include <math.h>

#include "kernels/loops.h"

// The polynomials are minimax fits, made by tests/reference/fit_polynomials.py.
const rl_math_constants rl_math = {
    .one = 1,
    .infinity = __builtin_inff(),
    .smallest_normal = 0x1p-126f,
    .sign_bit = -0.0f,
    .ln2 = 0x1.62e43p-1f,
    .half_pi = 0x1.921fb6p0f,
    .log2_e = 0x1.715476p0f,
    .minus_ln2_high = -0x1.62e4p-1f, // Short enough that its product with an exponent is exact.
    .minus_ln2_low = -0x1.7f7d1cp-20f,
    .round_with_bias = 0x1.8p23f + 127,
    .round_with_two_biases = 0x1.8p23f + 254,
    .exp_lowest = -104,
    .exp_lowest_normal = -0x1.5d589ep6f,
    .exp_highest = 89,
    .exp2_lowest = -151,
    // (exp(r) - 1) / r and (exp(r) - 1 - r) / r^2, for |r| <= ln(2) / 2.
    .exp = {0.999999702f, 0.499991447f, 0.166676477f, 0.04189853f, 0.00828983728f},
    .expm1 = {0.49999997f, 0.166665465f, 0.0416674353f, 0.00836627185f, 0.00138706958f},
    // (2^r - 1) / r, for |r| <= 1/2.
    .exp2 = {0.693147004f, 0.240222469f, 0.0555071123f, 0.00967129413f, 0.0013269406f},
    // (log(1 + f) - f) / f^2.
    .log = {-0.499999881f, 0.333333254f, -0.250016004f, 0.20002f, -0.166087627f, 0.14181219f,
            -0.132446885f, 0.129084989f, -0.0762286186f},
    // erf(t) / t - 1 in t^2 up to 1, and log(erfc(t)) / t from 1 to 4.
    .erf = {0.128379121f, -0.37612325f, 0.112801753f, -0.0267112274f, 0.00491748378f,
            -0.000563121634f},
    .erfc = {-1.12847555f, -0.635846496f, -0.105096549f, 0.0227860119f, -0.00318309432f,
             0.000210179205f},
    // log2(erfc(t / sqrt(2))) / t, up to 6.
    .normal_tail = {-1.15110886f, -0.459167123f, -0.0526436269f, 0.00730187166f, -0.00033402312f,
                    -0.000100240228f, 2.06729219e-05f, -1.24327607e-06f},
    // (sin(r) / r - 1) / r^2 and (cos(r) - 1) / r^2 in r^2, for |r| <= pi / 4.
    .sin = {-0.166666538f, 0.00833210163f, -0.000195067973f},
    .cos = {-0.5f, 0.0416666456f, -0.00138873025f, 2.44308812e-05f},
    // (atan(t) / t - 1) / t^2 in t^2 up to 1, and the same of atanh up to 1/9.
    .atan = {-0.333331525f, 0.199937686f, -0.142110243f, 0.106658928f, -0.0755199343f,
             0.0432094261f, -0.0163665209f, 0.00292035984f},
    .atanh = {0.333332062f, 0.200108677f, 0.139993146f, 0.1401335f},
};

// These series are Taylor's.
const rl_math_f64_constants rl_math_f64 = {
    .one = 1,
    .infinity = __builtin_inf(),
    .smallest_normal = 0x1p-1022,
    .sign_bit = -0.0,
    .root_half = 0x1.6a09e667f3bcdp-1,
    .log2_e = 0x1.71547652b82fep0,
    .minus_ln2_high = -0x1.62e42feep-1,
    .minus_ln2_low = -0x1.a39ef35793c76p-33,
    .rounder = 0x1.8p52,
    .round_with_bias = 0x1.8p52 + 1023,
    .exp_reach = 700,
    .expm1 = {1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040, 1. / 40320, 1. / 362880,
              1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800},
    // (2 atanh(s) / s - 2) / s^2, in s^2.
    .log = {2. / 3, 2. / 5, 2. / 7, 2. / 9, 2. / 11, 2. / 13, 2. / 15, 2. / 17, 2. / 19, 2. / 21},
};

rl_f32x4 rl_v_expm1(rl_f32x4 x) {
  rl_f32x4 moderate = rl_v_expm1_moderate(rl_v_pmax(x, rl_v_splat(-20)));
  return rl_v_any(x > 80) ? rl_v_select(x > 80, rl_v_exp(x), moderate) : moderate;
}

__attribute__((noinline)) rl_f32x4 rl_v_log1p(rl_f32x4 x) {
  rl_f32x4 sum = x + RL_V(one), lost = (x - (sum - RL_V(one))) / sum;
  return rl_v_select(sum == RL_V(one), x, rl_v_log(sum) + rl_v_drop(rl_v_is_nan(lost), lost));
}

rl_f32x4 rl_v_logaddexp(rl_f32x4 x, rl_f32x4 y) {
  // The difference of equal infinities would be NaN.
  rl_f32x4 gap = rl_v_drop(x == y, rl_v_minus_abs(x - y));
  return rl_v_pmax(x, y) + rl_v_log1p_of_unit(rl_v_exp(gap));
}

// x - n pi / 2. Float64 keeps its leading digits even next to a multiple of pi / 2.
RL_INLINE rl_f64x2 reduce_angle(rl_f64x2 x, rl_f64x2 n) {
  return x - n * 0x1.921fb5p0 - n * 0x1.110b4611a6263p-26;
}

// Finds the sine and cosine of x - n pi / 2, and returns n in the low bits.
RL_INLINE rl_u32x4 sine_and_cosine(rl_f32x4 x, rl_f32x4 *sine, rl_f32x4 *cosine) {
  const rl_f32x4 rounder = rl_v_splat(0x1.8p23f);
  rl_f32x4 rounded = x * 0x1.45f306p-1f + rounder, n = rounded - rounder;
  rl_f32x4 r =
      rl_v_narrow(reduce_angle(rl_d_low(x), rl_d_low(n)), reduce_angle(rl_d_high(x), rl_d_high(n)));
  rl_f32x4 square = r * r;
  *sine = rl_v_madd(RL_V_POLYNOMIAL(rl_math.sin, square) * square, r, r);
  *cosine = rl_v_madd(RL_V_POLYNOMIAL(rl_math.cos, square), square, RL_V(one));
  return (rl_u32x4)rounded;
}

// Beyond this, the float32 product above may pick the wrong quadrant.
RL_INLINE rl_i32x4 is_huge_angle(rl_f32x4 x) { return rl_v_abs(x) > 0x1p15f; }

static __attribute__((noinline)) rl_f32x4 with_huge_angles(rl_f32x4 result, rl_f32x4 x,
                                                           double function(double), double sign) {
  RL_COMPACT
  for (int k = 0; k < 4; k++)
    if (is_huge_angle(x)[k]) result[k] = (float)(function(x[k]) * sign);
  return result;
}

rl_f32x4 rl_v_sin_turned(rl_f32x4 x, int quarter_turns) {
  rl_f32x4 sine, cosine;
  rl_u32x4 quadrant = sine_and_cosine(x, &sine, &cosine) + (uint32_t)quarter_turns;
  rl_f32x4 result = rl_v_select((rl_i32x4)(quadrant << 31) >> 31, cosine, sine);
  result = (rl_f32x4)((rl_u32x4)result ^ (quadrant >> 1 << 31));
  if (!rl_v_any(is_huge_angle(x))) return result;
  return with_huge_angles(result, x, quarter_turns & 1 ? cos : sin, quarter_turns & 2 ? -1 : 1);
}

rl_f32x4 rl_v_tan(rl_f32x4 x) {
  rl_f32x4 sine, cosine;
  rl_i32x4 is_odd = (rl_i32x4)(sine_and_cosine(x, &sine, &cosine) << 31) >> 31;
  rl_f32x4 result = rl_v_select(is_odd, -cosine, sine) / rl_v_select(is_odd, sine, cosine);
  result = rl_v_select(x == 0, x, result);
  return rl_v_any(is_huge_angle(x)) ? with_huge_angles(result, x, tan, 1) : result;
}

double rl_sigmoid_f64(double x) {
  double e = exp(-fabs(x));
  return (x < 0 ? e : 1) / (1 + e);
}

double rl_logaddexp_f64(double x, double y) {
  return (x < y ? y : x) + log1p(exp(x == y ? 0 : -fabs(x - y)));
}

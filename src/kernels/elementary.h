// The rarer functions of four floats, which treat infinities, NaN and denormals as the C library
// does. docs/numerics.md has their bounds.
#pragma once

#include "kernels/simd.h"

rl_f32x4 rl_v_exp2(rl_f32x4 x);
rl_f32x4 rl_v_log2(rl_f32x4 x);
rl_f32x4 rl_v_log10(rl_f32x4 x);
rl_f32x4 rl_v_pow(rl_f32x4 x, rl_f32x4 y);

rl_f32x4 rl_v_atan2(rl_f32x4 y, rl_f32x4 x);
rl_f32x4 rl_v_asin(rl_f32x4 x);
rl_f32x4 rl_v_acos(rl_f32x4 x);

rl_f32x4 rl_v_sinh(rl_f32x4 x);
rl_f32x4 rl_v_cosh(rl_f32x4 x);
rl_f32x4 rl_v_atanh(rl_f32x4 x);

// These are exact. The last two round the quotient down, as Python does.
rl_f32x4 rl_v_fmod(rl_f32x4 x, rl_f32x4 y);
rl_f32x4 rl_v_floored_remainder(rl_f32x4 x, rl_f32x4 y);
rl_f32x4 rl_v_floored_quotient(rl_f32x4 x, rl_f32x4 y);

double rl_floored_quotient(double x, double y);

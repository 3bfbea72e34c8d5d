// Elementary functions of two doubles. Infinities, NaN and denormals go to the C library.
#pragma once

#include "kernels/simd.h"

// Within 1 ulp.
rl_f64x2 rl_d_exp(rl_f64x2 x);
rl_f64x2 rl_d_log(rl_f64x2 x);

// The sum of rl_d_exp(x[i] - shift). The terms go to `out`, which may be `x`, unless it is NULL.
double rl_exp_run_f64(double *out, const double *x, size_t n, double shift);

// Within 3 ulp.
rl_f64x2 rl_d_tanh(rl_f64x2 x);
rl_f64x2 rl_d_sigmoid(rl_f64x2 x);

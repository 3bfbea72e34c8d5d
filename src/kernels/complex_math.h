// Elementwise loops on complex numbers. Those without a complex64 loop work in complex128.
#pragma once

#include "kernels/loops.h"

// The sum is x + p0 * y.
extern const rl_loops rl_complex_sum_loops, rl_complex_product_loops, rl_complex_quotient_loops;
extern const rl_loops rl_conjugate_loops;

typedef enum {
  RL_COMPLEX_EXP,
  RL_COMPLEX_LOG,
  RL_COMPLEX_SQRT,
  RL_COMPLEX_SIN,
  RL_COMPLEX_COS,
  RL_COMPLEX_TAN,
  RL_COMPLEX_SINH,
  RL_COMPLEX_COSH,
  RL_COMPLEX_TANH,
} rl_analytic_function;

// The function that p0 names, with the branch cuts of C.
extern const rl_loops rl_analytic_loops;

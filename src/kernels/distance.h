// The p-norm of the difference of two dense float64 rows, and its gradient.
#pragma once

#include <stddef.h>

// `p` is at least 0, and may be infinite.
double rl_row_distance(const double *a, const double *b, size_t n, double p);

// Adds `grad` times the derivative of their distance by `a` to `sums`. At a kink it is 0.
void rl_add_distance_grad(double *sums, const double *a, const double *b, size_t n, double p,
                          double grad);

// Sums whose error does not grow with their length: short float32 blocks, added up in float64.
#pragma once

#include <stddef.h>

double rl_sum_f32(const float *x, size_t n);
double rl_sum_f64(const double *x, size_t n);

// out[r] = the sum of row r of a dense matrix.
void rl_sum_rows_f32(float *out, const float *x, size_t rows, size_t n);

enum { RL_SUM_MAX_COLUMNS = 256 };

// sums[c] = the sum of x[r * row_stride + c] over the rows, for at most RL_SUM_MAX_COLUMNS columns.
void rl_sum_columns_f32(double *sums, const float *x, size_t rows, size_t columns,
                        size_t row_stride);

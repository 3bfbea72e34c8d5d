// Softmax and its parts, on dense rows. `out` may be `x`.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Skips NaN, which the exponentials then bring back. An empty row gives -inf.
float rl_row_max_f32(const float *x, size_t n);
double rl_row_max_f64(const double *x, size_t n);

// The sum of exp(x[i] - top), where no x[i] is above `top`. The terms go to `out` unless it is
// NULL.
double rl_row_exp_sum_f32(float *out, const float *x, size_t n, float top);
double rl_row_exp_sum_f64(double *out, const double *x, size_t n, double top);

// out[i] = x[i] * factor.
void rl_row_scale_f32(float *out, const float *x, size_t n, float factor);

// As in PyTorch, a row with NaN, with +inf or with nothing but -inf gives NaN throughout.
void rl_row_softmax_f32(float *out, const float *x, size_t n);
void rl_row_softmax_f64(double *out, const double *x, size_t n);
void rl_row_log_softmax_f32(float *out, const float *x, size_t n);
void rl_row_log_softmax_f64(double *out, const double *x, size_t n);

// Right for infinities too: an empty row, or one of -inf, gives -inf.
double rl_row_logsumexp_f32(const float *x, size_t n);
double rl_row_logsumexp_f64(const double *x, size_t n);

// The gradient of a row of softmax, from its result `y`: out = y * (grad - sum(grad * y)).
void rl_row_softmax_grad_f32(float *out, const float *grad, const float *y, size_t n);

// Softmax, or its logarithm, of each row of a dense matrix. Short rows are done several at a time.
void rl_softmax_rows_f32(float *out, const float *x, size_t rows, size_t n, bool logarithm);

enum { RL_SOFTMAX_MAX_COLUMNS = 128 };

// The same down each of at most RL_SOFTMAX_MAX_COLUMNS columns.
void rl_softmax_columns_f32(float *out, const float *x, size_t rows, size_t columns,
                            size_t row_stride, bool logarithm);

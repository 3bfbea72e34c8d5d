// Sums, products, maxima and minima of rows and columns. A NaN makes the result NaN.
//
// The result's dtype is float64 or int64, to which the input is cast as it is read; or both are
// float32 and the fold is not a product. Nothing is empty, and strides count elements.
#pragma once

#include <stdint.h>

#include "core/dtype.h"

typedef enum { RL_FOLD_SUM, RL_FOLD_PRODUCT, RL_FOLD_MAX, RL_FOLD_MIN } rl_fold;

enum { RL_FOLD_MAX_COLUMNS = 256 };

// One result for each row of a dense matrix.
void rl_fold_rows(rl_fold fold, void *out, rl_dtype out_dtype, const void *x, rl_dtype dtype,
                  size_t rows, size_t n);

// One result for each of at most RL_FOLD_MAX_COLUMNS columns.
void rl_fold_columns(rl_fold fold, void *out, rl_dtype out_dtype, const void *x, rl_dtype dtype,
                     size_t rows, size_t columns, size_t row_stride);

// Replaces each element by the sum or product of its column up to it. Float32 sums run in float64.
void rl_scan_columns(rl_fold fold, void *x, rl_dtype dtype, size_t rows, size_t columns,
                     ptrdiff_t row_stride);

// The first row of each column that is NaN or holds that column's entry in `values`, as one must.
// The dtype is float32, float64 or int64.
void rl_find_in_columns(int64_t *found, const void *values, const void *x, rl_dtype dtype,
                        size_t rows, size_t columns, size_t row_stride);

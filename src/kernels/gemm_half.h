// One dense float32 row times a matrix of half precision, which is read once, where it lies.
#pragma once

#include <stdint.h>

#include "core/dtype.h"

// Its rows are dense, and `stride` elements apart.
typedef struct {
  const uint16_t *data;
  rl_dtype dtype;
  ptrdiff_t stride;
  size_t rows, columns;
} rl_half_matrix;

// out[i] is the dot product of `x` with row i.
void rl_dot_half_rows(float *out, const float *x, const rl_half_matrix *w);

// Adds x[i] times row i to `out`, for every i.
void rl_add_half_rows(float *out, const float *x, const rl_half_matrix *w);

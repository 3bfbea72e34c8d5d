// Matrix products on one thread. ops/matmul/product.h spreads them over several.
#pragma once

#include "kernels/simd.h"

// Maps an index to an offset in elements. A plain axis sets only `stride`. A nested one stands for
// three dimensions, which is how a convolution's patches become a matrix without being copied.
typedef struct {
  ptrdiff_t stride;
  size_t inner, middle; // The sizes of the two inner dimensions. `inner` is 0 in a plain axis.
  ptrdiff_t middle_stride, outer_stride;
  size_t first; // Added to every index of a nested axis.
} rl_matrix_axis;

typedef struct {
  float *data;
  rl_matrix_axis rows, columns;
} rl_matrix;

static inline rl_matrix rl_strided_matrix(const float *data, ptrdiff_t row_stride,
                                          ptrdiff_t column_stride) {
  return (rl_matrix){(float *)data, {row_stride}, {column_stride}};
}

static inline rl_matrix rl_transposed_matrix(const rl_matrix *m) {
  return (rl_matrix){m->data, m->columns, m->rows};
}

// c[m, n] = a[m, k] b[k, n]. The rows of `c` are a plain axis, and `c` overlaps neither input.
typedef struct {
  size_t m, n, k;
  rl_matrix a, b, c;
  // At most one of these three.
  const float *row_bias;    // m values.
  const float *column_bias; // n values.
  bool accumulate;          // Adds to `c`, which is otherwise never read.
} rl_gemm;

// The floats of scratch memory that a product of at most these sizes needs: under 400 kB.
size_t rl_gemm_scratch(size_t m, size_t n, size_t k);

void rl_gemm_f32(const rl_gemm *g, float *scratch);

// Rows [row, row + m) and columns [column, column + n) of the result, from terms [term, term + k).
rl_gemm rl_gemm_part(const rl_gemm *g, size_t row, size_t m, size_t column, size_t n, size_t term,
                     size_t k);

// Whether rl_gemm_f32 reads the larger operand where it lies, so that splitting repeats no packing.
bool rl_gemm_is_skinny(const rl_gemm *g);

// The same product of int64, which wraps, with a dense `b` and `c`.
void rl_gemm_i64(size_t m, size_t n, size_t k, const int64_t *a, ptrdiff_t a_row_stride,
                 ptrdiff_t a_column_stride, const int64_t *b, int64_t *c);

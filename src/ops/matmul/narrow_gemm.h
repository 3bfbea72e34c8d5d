// Float32 products with a matrix that is stored in fewer bits, and is widened a block at a time.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// A block starts at multiples of 8.
typedef struct {
  size_t row, rows, column, columns;
} rl_block_range;

typedef struct {
  size_t rows, columns;
  void (*widen)(const void *source, float *to, const rl_block_range *block); // Into dense rows.
  const void *source;
} rl_narrow_matrix;

// `c` is `a` times `w` or its transpose. Both have `m` dense rows, and nothing is empty.
void rl_narrow_gemm(float *c, const float *a, size_t m, const rl_narrow_matrix *w, bool transposed);

// Products of integers, written for size.
#include "kernels/gemm.h"

void rl_gemm_i64(size_t m, size_t n, size_t k, const int64_t *a, ptrdiff_t a_row_stride,
                 ptrdiff_t a_column_stride, const int64_t *b, int64_t *c) {
  __builtin_memset(c, 0, m * n * sizeof *c);
  // Rows of `b` are the outer loop, so that they stay in the cache.
  for (size_t t = 0; t < k; t++, b += n) {
    for (size_t i = 0; i < m; i++) {
      uint64_t factor = (uint64_t)a[(ptrdiff_t)i * a_row_stride + (ptrdiff_t)t * a_column_stride];
      uint64_t *row = (uint64_t *)c + i * n;
      for (size_t j = 0; j < n; j++) row[j] += factor * (uint64_t)b[j];
    }
  }
}

// Products of float64 and int64, written for size.
#include "kernels/gemm.h"

typedef double f64_pair __attribute__((vector_size(16), aligned(8), may_alias));

// Adds four rows of `b`, each times its element of `a`, to `c`.
static void add_4_rows(double *c, size_t n, const double *a, ptrdiff_t step, const double *b) {
  const double *b1 = b + n, *b2 = b1 + n, *b3 = b2 + n;
  double a0 = a[0], a1 = a[step], a2 = a[2 * step], a3 = a[3 * step];
  size_t j = 0;
  for (; j + 2 <= n; j += 2)
    *(f64_pair *)(c + j) += (a0 * *(const f64_pair *)(b + j) + a1 * *(const f64_pair *)(b1 + j)) +
                            (a2 * *(const f64_pair *)(b2 + j) + a3 * *(const f64_pair *)(b3 + j));
  if (j < n) c[j] += (a0 * b[j] + a1 * b1[j]) + (a2 * b2[j] + a3 * b3[j]);
}

static void add_f64_row(double *c, size_t n, const double *a, ptrdiff_t step, const double *b) {
  for (size_t j = 0; j < n; j++) c[j] += *a * b[j];
}

static void add_i64_row(uint64_t *c, size_t n, uint64_t factor, const uint64_t *b) {
  for (size_t j = 0; j < n; j++) c[j] += factor * b[j];
}

void rl_gemm_wide(bool is_float, size_t m, size_t n, size_t k, const void *a,
                  ptrdiff_t a_row_stride, ptrdiff_t a_column_stride, const void *b, void *c) {
  __builtin_memset(c, 0, m * n * 8);
  // Rows of `b` are the outer loop, so that they stay in the cache.
  for (size_t t = 0, terms; t < k; t += terms) {
    terms = is_float && k - t >= 4 ? 4 : 1;
    for (size_t i = 0; i < m; i++) {
      ptrdiff_t at = (ptrdiff_t)i * a_row_stride + (ptrdiff_t)t * a_column_stride;
      if (is_float)
        (terms == 4 ? add_4_rows : add_f64_row)((double *)c + i * n, n, (const double *)a + at,
                                                a_column_stride, (const double *)b + t * n);
      else
        add_i64_row((uint64_t *)c + i * n, n, ((const uint64_t *)a)[at],
                    (const uint64_t *)b + t * n);
    }
  }
}

#include "kernels/gemm_skinny.h"

#include "kernels/gemm_tile.h"

// The dot products of one or two rows with four columns.
RL_INLINE void dots(rl_f32x4 *out, const float *a, ptrdiff_t a_stride, const float *const *columns,
                    size_t k, int rows) {
  rl_f32x4 sums[2][4] = {0};
  const float *b[4] = {columns[0], columns[1], columns[2], columns[3]};
  size_t at = 0;
  for (; at + 4 <= k; at += 4) {
    rl_f32x4 x[2];
    RL_UNROLLED(r, rows) x[r] = rl_v_load(a + r * a_stride + at);
    RL_UNROLLED(j, 4) {
      rl_f32x4 y = rl_v_load(b[j] + at);
      RL_UNROLLED(r, rows) sums[r][j] = rl_v_madd(x[r], y, sums[r][j]);
    }
  }
  RL_UNROLLED(r, rows) {
    rl_v_transpose(&sums[r][0], &sums[r][1], &sums[r][2], &sums[r][3]);
    out[r] = (sums[r][0] + sums[r][1]) + (sums[r][2] + sums[r][3]);
  }
  for (; at < k; at++) {
    rl_f32x4 y = {b[0][at], b[1][at], b[2][at], b[3][at]};
    RL_UNROLLED(r, rows) out[r] = rl_v_madd(rl_v_splat((a + r * a_stride)[at]), y, out[r]);
  }
}

static void dots_1x4(rl_f32x4 *out, const float *a, ptrdiff_t stride, const float *const *b,
                     size_t k) {
  dots(out, a, stride, b, k, 1);
}

static void dots_2x4(rl_f32x4 *out, const float *a, ptrdiff_t stride, const float *const *b,
                     size_t k) {
  dots(out, a, stride, b, k, 2);
}

rl_f32x4 rl_four_dots(const float *a, const float *const *b, size_t k) {
  rl_f32x4 sums;
  dots_1x4(&sums, a, 0, b, k);
  return sums;
}

void rl_gemm_by_dots(const rl_gemm *g, float *scratch) {
  size_t most = rl_even_block(g->k, RL_SKINNY_DEPTH, 4);
  for (size_t term = 0, k; term < g->k; term += k) {
    k = rl_min_size(most, g->k - term);
    const float *a = g->a.data + (ptrdiff_t)term * g->a.columns.stride;
    ptrdiff_t a_stride = g->a.rows.stride;
    if (g->a.columns.stride != 1) {
      for (size_t i = 0; i < g->m; i++)
        for (size_t t = 0; t < k; t++)
          scratch[i * k + t] = a[(ptrdiff_t)i * a_stride + (ptrdiff_t)t * g->a.columns.stride];
      a = scratch;
      a_stride = (ptrdiff_t)k;
    }
    // The four columns are far apart, so that each is a long stream through memory.
    size_t spacing = rl_ceil_div(g->n, 4);
    for (size_t j = 0; j < spacing; j++) {
      const float *b[4];
      RL_UNROLLED(q, 4)
      b[q] = g->b.data + term +
             (ptrdiff_t)rl_min_size(j + q * spacing, g->n - 1) * g->b.columns.stride;
      for (size_t i = 0; i < g->m; i += 2) {
        rl_f32x4 sums[2];
        size_t rows = rl_min_size(2, g->m - i);
        (rows == 2 ? dots_2x4 : dots_1x4)(sums, a + (ptrdiff_t)i * a_stride, a_stride, b, k);
        for (size_t r = 0; r < rows; r++) {
          float *c = g->c.data + (ptrdiff_t)(i + r) * g->c.rows.stride;
          const float *sum = (const float *)&sums[r];
          for (size_t column = j; column < g->n; column += spacing)
            c[(ptrdiff_t)column * g->c.columns.stride] += *sum++;
        }
      }
    }
  }
}

enum { TERMS = RL_BY_ROWS_TERMS, LINE = RL_BY_ROWS_COLUMNS };

// Adds four rows of `b` to one or two rows of `c`, a cache line at a time.
RL_INLINE void add_rows(float *c, ptrdiff_t c_stride, size_t lines, const float *factors,
                        const float *const *b_rows, int rows) {
  rl_f32x4 x[2][TERMS];
  RL_UNROLLED(r, rows) RL_UNROLLED(t, TERMS) x[r][t] = rl_v_splat(factors[r * TERMS + t]);
  const float *b[TERMS] = {b_rows[0], b_rows[1], b_rows[2], b_rows[3]};
  float *out[2] = {c, c + c_stride * (rows - 1)};
  for (; lines; lines--) {
    RL_UNROLLED(v, LINE / 4) {
      rl_f32x4 y[TERMS];
      RL_UNROLLED(t, TERMS) y[t] = rl_v_load(b[t] + 4 * v);
      RL_UNROLLED(r, rows) {
        rl_f32x4 sum = x[r][0] * y[0];
        RL_UNROLLED(t, TERMS - 1) sum = rl_v_madd(x[r][t + 1], y[t + 1], sum);
        rl_v_store(out[r] + 4 * v, sum + rl_v_load(out[r] + 4 * v));
      }
    }
    RL_UNROLLED(t, TERMS) b[t] += LINE;
    RL_UNROLLED(r, rows) out[r] += LINE;
  }
}

static void add_to_1_row(float *c, ptrdiff_t stride, size_t lines, const float *factors,
                         const float *const *b) {
  add_rows(c, stride, lines, factors, b, 1);
}

static void add_to_2_rows(float *c, ptrdiff_t stride, size_t lines, const float *factors,
                          const float *const *b) {
  add_rows(c, stride, lines, factors, b, 2);
}

void rl_gemm_by_rows(const rl_gemm *g) {
  ptrdiff_t c_stride = g->c.rows.stride;
  // As above, the four rows are far apart.
  size_t spacing = g->k / TERMS;
  for (size_t term = 0; term < spacing; term++) {
    const float *b[TERMS];
    RL_UNROLLED(t, TERMS) b[t] = g->b.data + (ptrdiff_t)(term + t * spacing) * g->b.rows.stride;
    for (size_t i = 0; i < g->m; i += 2) {
      size_t rows = rl_min_size(2, g->m - i);
      float factors[2 * TERMS];
      for (size_t r = 0; r < rows; r++) {
        const float *a = g->a.data + (ptrdiff_t)(i + r) * g->a.rows.stride;
        RL_UNROLLED(t, TERMS)
        factors[r * TERMS + t] = a[(ptrdiff_t)(term + t * spacing) * g->a.columns.stride];
      }
      (rows == 2 ? add_to_2_rows : add_to_1_row)(g->c.data + (ptrdiff_t)i * c_stride, c_stride,
                                                 g->n / LINE, factors, b);
    }
  }
}

// Up to four elements. The other lanes repeat the first.
RL_INLINE rl_f32x4 gather(const float *from, ptrdiff_t step, size_t n) {
  return (rl_f32x4){from[0], from[n > 1 ? step : 0], from[n > 2 ? 2 * step : 0],
                    from[n > 3 ? 3 * step : 0]};
}

void rl_gemm_tiny(const rl_gemm *g) {
  size_t n = g->n, k = g->k;
  ptrdiff_t a_step = g->a.columns.stride;
  rl_f32x4 b[RL_MAX_TINY_TERMS],
      bias = g->column_bias ? gather(g->column_bias, 1, n) : rl_v_splat(0);
  for (size_t t = 0; t < k; t++)
    b[t] = gather(g->b.data + (ptrdiff_t)t * g->b.rows.stride, g->b.columns.stride, n);
  for (size_t i = 0; i < g->m; i++) {
    const float *a = g->a.data + (ptrdiff_t)i * g->a.rows.stride;
    float *c = g->c.data + (ptrdiff_t)i * g->c.rows.stride;
    rl_f32x4 sum = g->accumulate ? gather(c, 1, n)
                   : g->row_bias ? rl_v_splat(g->row_bias[i])
                                 : bias;
    for (size_t t = 0; t < k; t++) sum = rl_v_madd(rl_v_splat(a[(ptrdiff_t)t * a_step]), b[t], sum);
    if (n == 4) rl_v_store(c, sum);
    else rl_v_store_part(c, sum, n);
  }
}

void rl_gemm_outer(const rl_gemm *g) {
  const float *b = g->b.data;
  size_t last = g->n - 8;
  for (ptrdiff_t i = 0; i < (ptrdiff_t)g->m; i++) {
    rl_f32x4 factor = rl_v_splat(g->a.data[i * g->a.rows.stride]);
    float *c = g->c.data + i * g->c.rows.stride;
    for (size_t j = 0; j < last; j += 8)
      RL_UNROLLED(v, 2) rl_v_store(c + j + 4 * v, factor * rl_v_load(b + j + 4 * v));
    RL_UNROLLED(v, 2) rl_v_store(c + last + 4 * v, factor * rl_v_load(b + last + 4 * v));
  }
}

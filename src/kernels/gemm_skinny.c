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

// Adds `terms` rows of `b`, each times its element of `a`, to `c`.
RL_INLINE void add_rows(float *c, size_t n, const float *a, ptrdiff_t a_step, const float *b,
                        ptrdiff_t b_stride, int terms) {
  rl_f32x4 factors[8];
  RL_UNROLLED(t, terms) factors[t] = rl_v_splat(a[t * a_step]);
  size_t j = 0;
  for (; j + 8 <= n; j += 8) {
    rl_f32x4 left = factors[0] * rl_v_load(b + j), right = factors[0] * rl_v_load(b + j + 4);
    RL_UNROLLED(t, terms - 1) {
      const float *row = b + j + (t + 1) * b_stride;
      left = rl_v_madd(factors[t + 1], rl_v_load(row), left);
      right = rl_v_madd(factors[t + 1], rl_v_load(row + 4), right);
    }
    rl_v_store(c + j, rl_v_load(c + j) + left);
    rl_v_store(c + j + 4, rl_v_load(c + j + 4) + right);
  }
  for (; j < n; j++) {
    float sum = 0;
    RL_UNROLLED(t, terms) sum += factors[t][0] * (b + t * b_stride)[j];
    c[j] += sum;
  }
}

static void add_8_rows(float *c, size_t n, const float *a, ptrdiff_t a_step, const float *b,
                       ptrdiff_t b_stride) {
  add_rows(c, n, a, a_step, b, b_stride, 8);
}

static void add_1_row(float *c, size_t n, const float *a, ptrdiff_t a_step, const float *b,
                      ptrdiff_t b_stride) {
  add_rows(c, n, a, a_step, b, b_stride, 1);
}

void rl_gemm_by_rows(const rl_gemm *g) {
  ptrdiff_t a_step = g->a.columns.stride, b_stride = g->b.rows.stride;
  // As above, the eight rows are far apart.
  ptrdiff_t spacing = (ptrdiff_t)(g->k / 8);
  for (ptrdiff_t t = 0; t < spacing + (ptrdiff_t)(g->k % 8); t++)
    for (ptrdiff_t i = 0; i < (ptrdiff_t)g->m; i++) {
      bool is_rest = t >= spacing;
      ptrdiff_t term = is_rest ? t + 7 * spacing : t;
      (is_rest ? add_1_row : add_8_rows)(
          g->c.data + i * g->c.rows.stride, g->n, g->a.data + i * g->a.rows.stride + term * a_step,
          spacing * a_step, g->b.data + term * b_stride, spacing * b_stride);
    }
}

// The factor is packed as strips of columns, each of them as blocks of terms.
#include "ops/matmul/repeated_product.h"

#include <string.h>

#include "core/object.h"
#include "kernels/gemm_pack.h"
#include "ops/matmul/parallel_gemm.h"
#include "parallel/parallel.h"

enum { STRIP = 4 * RL_TILE_COLUMNS, LEAST_PACKED_ROWS = 4 };

static void pack_strips(void *context, size_t begin, size_t end, int thread) {
  const rl_repeated_product *p = context;
  const rl_gemm *g = &p->product;
  for (size_t column = begin * STRIP; column < end * STRIP; column += STRIP)
    for (size_t term = 0; term < g->k; term += RL_MAX_PACKED)
      rl_pack_panels(p->panels + column * g->k + term * STRIP, &g->b, term,
                     rl_min_size(RL_MAX_PACKED, g->k - term), column,
                     rl_min_size(STRIP, g->n - column));
}

static void multiply_strips(void *context, size_t begin, size_t end, int thread) {
  const rl_repeated_product *p = context;
  const rl_gemm *g = &p->product;
  for (size_t column = begin * STRIP; column < end * STRIP; column += STRIP)
    for (size_t term = 0; term < g->k; term += RL_MAX_PACKED)
      for (size_t row = 0, rows; row < g->m; row += rows) {
        rows = rl_tile_rows(g->m - row);
        float *c = rl_product_row(p, row) + column;
        rl_tile_run run = {.k = rl_min_size(RL_MAX_PACKED, g->k - term),
                           .a = g->a.data + row * g->k + term,
                           .a_stride = (ptrdiff_t)g->k,
                           .b = p->panels + column * g->k + term * STRIP,
                           .c = c,
                           .c_stride = g->c.rows.stride,
                           .addend = term ? c : p->bias + column,
                           .addend_stride = term ? g->c.rows.stride : 0,
                           .addend_step = RL_TILE_COLUMNS};
        rl_multiply_tiles(&run, rows,
                          rl_ceil_div(rl_min_size(STRIP, g->n - column), RL_TILE_COLUMNS));
      }
}

bool rl_plan_repeated_product(rl_repeated_product *p, size_t m, size_t n, size_t k, rl_matrix b,
                              const float *bias, size_t uses) {
  size_t padded = rl_round_up(n, STRIP);
  float *c = rl_scratch((uint64_t)(m + 1) * padded, sizeof(float));
  if (!c) return false;
  memset(c, 0, (m + 1) * padded * sizeof(float));
  *p = (rl_repeated_product){{m, n, k, rl_strided_matrix(NULL, (ptrdiff_t)k, 1), b,
                              rl_strided_matrix(c, (ptrdiff_t)padded, 1), .column_bias = bias},
                             .bias = c + m * padded};
  if (uses < 2 || m < LEAST_PACKED_ROWS) return true;
  if (bias) memcpy(p->bias, bias, n * sizeof(float));
  p->panels = rl_scratch((uint64_t)padded * k, sizeof(float));
  if (p->panels) rl_parallel_for(padded / STRIP, rl_grain(STRIP * k), pack_strips, p);
  return p->panels;
}

bool rl_repeat_product(rl_repeated_product *p, const float *a) {
  rl_gemm *g = &p->product;
  g->a.data = (float *)a;
  if (!p->panels) return rl_parallel_gemm(g, 1, NULL, NULL);
  rl_parallel_for(rl_ceil_div(g->n, STRIP), rl_grain(rl_min_size(g->m * g->k, 1 << 20) * STRIP / 8),
                  multiply_strips, p);
  return true;
}

// A block of `b` is packed to stay in the L2 cache. A few rows of `a` then stay in L1 while a run
// of tiles crosses that block.
#include "kernels/gemm.h"

#include "kernels/gemm_pack.h"
#include "kernels/gemm_skinny.h"

enum { BLOCK_ROWS = 48, BLOCK_COLUMNS = RL_MAX_PACKED, BLOCK_DEPTH = RL_MAX_PACKED };

static size_t packed_floats(size_t m, size_t n, size_t k) {
  size_t width = rl_round_up(rl_min_size(n, BLOCK_COLUMNS), RL_TILE_COLUMNS);
  return rl_round_up(rl_min_size(k, BLOCK_DEPTH), 8) * (width + rl_min_size(m, BLOCK_ROWS));
}

// A skinny product may be transposed.
size_t rl_gemm_scratch(size_t m, size_t n, size_t k) {
  size_t few = rl_min_size(rl_min_size(m, n), RL_MAX_SKINNY_ROWS);
  size_t skinny =
      rl_max_size(few * rl_min_size(k, RL_SKINNY_DEPTH), packed_floats(few, rl_max_size(m, n), k));
  return rl_round_up(rl_max_size(packed_floats(m, n, k), skinny), 16);
}

static void skip(float **data, rl_matrix_axis *axis, size_t count) {
  if (axis->inner) axis->first += count;
  else *data += (ptrdiff_t)count * axis->stride;
}

rl_gemm rl_gemm_part(const rl_gemm *g, size_t row, size_t m, size_t column, size_t n, size_t term,
                     size_t k) {
  rl_gemm part = *g;
  part.m = m;
  part.n = n;
  part.k = k;
  skip(&part.a.data, &part.a.rows, row);
  skip(&part.a.data, &part.a.columns, term);
  skip(&part.b.data, &part.b.rows, term);
  skip(&part.b.data, &part.b.columns, column);
  skip(&part.c.data, &part.c.rows, row);
  skip(&part.c.data, &part.c.columns, column);
  if (part.row_bias) part.row_bias += row;
  if (part.column_bias) part.column_bias += column;
  return part;
}

// Some columns of the result, and the terms that are being added to them.
typedef struct {
  size_t columns, depth;
  bool adds; // Whether `c` already holds a part of the sum.
  const float *panels;
  ptrdiff_t c_offsets[BLOCK_COLUMNS];
  float column_bias[BLOCK_COLUMNS];
  unsigned char dense_tiles[BLOCK_COLUMNS / RL_TILE_COLUMNS]; // How many in a row, from each tile.
} block;

static void start_block(block *b, const rl_gemm *g, size_t column, size_t columns) {
  b->columns = columns;
  rl_axis_offsets(b->c_offsets, &g->c.columns, column, columns);
  if (g->column_bias)
    for (size_t j = 0; j < rl_round_up(columns, RL_TILE_COLUMNS); j++)
      b->column_bias[j] = j < columns ? g->column_bias[column + j] : 0;
  bool all_dense = rl_axis_is_dense(&g->c.columns);
  size_t run = 0;
  for (size_t tile = rl_ceil_div(columns, RL_TILE_COLUMNS); tile--;) {
    const ptrdiff_t *offsets = b->c_offsets + tile * RL_TILE_COLUMNS;
    bool dense = (tile + 1) * RL_TILE_COLUMNS <= columns;
    if (!all_dense)
      for (int j = 1; j < RL_TILE_COLUMNS; j++) dense &= offsets[j] == offsets[0] + j;
    bool joins = run && offsets[RL_TILE_COLUMNS] == offsets[0] + RL_TILE_COLUMNS;
    run = dense ? 1 + (joins ? run : 0) : 0;
    b->dense_tiles[tile] = (unsigned char)run;
  }
}

// A tile whose columns are too few, or not side by side in `c`, goes through a buffer.
static void multiply_ragged(rl_tile_run *run, size_t rows, float *c, ptrdiff_t c_stride,
                            const ptrdiff_t *offsets, size_t columns, bool adds) {
  float tile[RL_MAX_TILE_ROWS * RL_TILE_COLUMNS];
  run->c = tile;
  run->c_stride = RL_TILE_COLUMNS;
  if (columns <= RL_TILE_COLUMNS / 2) rl_multiply_half_tile(run, rows);
  else rl_multiply_tiles(run, rows, 1);
  for (size_t j = 0; j < columns; j++)
    for (size_t r = 0; r < rows; r++) {
      float *to = c + offsets[j] + (ptrdiff_t)r * c_stride, sum = tile[r * RL_TILE_COLUMNS + j];
      *to = adds ? *to + sum : sum;
    }
}

static void multiply_rows(const rl_gemm *g, const block *b, size_t row, size_t rows, const float *a,
                          ptrdiff_t a_stride) {
  float row_bias[RL_MAX_TILE_ROWS * RL_TILE_COLUMNS];
  bool has_row_bias = g->row_bias && !b->adds, has_column_bias = g->column_bias && !b->adds;
  if (has_row_bias)
    for (size_t i = 0; i < 2 * rows; i++)
      rl_v_store(row_bias + 4 * i, rl_v_splat(g->row_bias[row + i / 2]));
  ptrdiff_t c_stride = g->c.rows.stride;
  float *c = g->c.data + (ptrdiff_t)row * c_stride;
  for (size_t j = 0; j < b->columns;) {
    rl_tile_run run = {
        b->depth,     a, a_stride, b->panels + j * b->depth, c + b->c_offsets[j], c_stride,
        rl_tile_zeros};
    size_t tiles = b->dense_tiles[j / RL_TILE_COLUMNS];
    if (has_row_bias) {
      run.addend = row_bias;
      run.addend_stride = RL_TILE_COLUMNS;
    } else if (has_column_bias) {
      run.addend = b->column_bias + j;
      run.addend_step = RL_TILE_COLUMNS;
    } else if (b->adds && tiles) {
      run.addend = run.c;
      run.addend_stride = c_stride;
      run.addend_step = RL_TILE_COLUMNS;
    }
    if (tiles) rl_multiply_tiles(&run, rows, tiles);
    else
      multiply_ragged(&run, rows, c, c_stride, b->c_offsets + j,
                      rl_min_size(RL_TILE_COLUMNS, b->columns - j), b->adds);
    j += rl_max_size(tiles, 1) * RL_TILE_COLUMNS;
  }
}

// Whether the rows of `a` are made of dense runs that are long enough to be read where they lie.
static bool has_dense_runs(const rl_gemm *g) {
  return !g->a.rows.inner && g->a.columns.stride == 1 &&
         (!g->a.columns.inner || g->a.columns.inner >= 48);
}

// A block of terms stops at the end of such a run.
static size_t block_depth(const rl_gemm *g, size_t term) {
  const rl_matrix_axis *axis = &g->a.columns;
  size_t left = g->k - term;
  if (axis->inner && has_dense_runs(g))
    left = rl_min_size(left, axis->inner - (axis->first + term) % axis->inner);
  return rl_min_size(left, rl_even_block(left, BLOCK_DEPTH, 8));
}

static void multiply_block(const rl_gemm *g, const block *b, size_t term, float *scratch) {
  bool packs = !has_dense_runs(g) && b->depth;
  ptrdiff_t start[8];
  rl_axis_offsets(start, &g->a.columns, term, 1);
  size_t most = packs ? rl_even_block(g->m, BLOCK_ROWS, 12) : g->m;
  ptrdiff_t stride = packs ? (ptrdiff_t)rl_round_up(b->depth, 8) : g->a.rows.stride;
  for (size_t top = 0, height; top < g->m; top += height) {
    height = rl_min_size(most, g->m - top);
    if (packs) rl_pack_rows(scratch, &g->a, top, height, term, b->depth);
    const float *a = packs ? scratch : g->a.data + *start;
    for (size_t i = 0, rows; i < height; i += rows) {
      rows = rl_tile_rows(height - i);
      multiply_rows(g, b, top + i, rows, a + (ptrdiff_t)i * stride, stride);
    }
  }
}

static void multiply_packed(const rl_gemm *g, float *scratch) {
  size_t width = rl_even_block(g->n, BLOCK_COLUMNS, RL_TILE_COLUMNS);
  block b;
  b.panels = scratch;
  for (size_t column = 0; column < g->n; column += b.columns) {
    start_block(&b, g, column, rl_min_size(width, g->n - column));
    size_t term = 0;
    do {
      b.depth = block_depth(g, term);
      b.adds = term || g->accumulate;
      if (b.depth) rl_pack_panels(scratch, &g->b, term, b.depth, column, b.columns);
      multiply_block(g, &b, term, scratch + width * b.depth);
      term += b.depth;
    } while (term < g->k);
  }
}

typedef enum { PACKED, BY_DOTS, BY_ROWS, TINY, OUTER, SCALED_COLUMN } method;

// A skinny product with more rows than columns is computed as its transpose.
static method choose_method(const rl_gemm *g) {
  if (!g->k || g->a.rows.inner || g->a.columns.inner || g->b.rows.inner || g->b.columns.inner ||
      g->c.columns.inner)
    return PACKED;
  bool has_addend = g->row_bias || g->column_bias || g->accumulate;
  if (g->k == 1 && g->n == 1 && g->m >= 8 && g->a.rows.stride == 1 && g->c.rows.stride == 1 &&
      !has_addend)
    return SCALED_COLUMN;
  if (g->n <= 4 && g->k <= RL_MAX_TINY_TERMS && g->c.columns.stride == 1) return TINY;
  if (g->k == 1 && g->n >= 8 && g->b.columns.stride == 1 && g->c.columns.stride == 1 && !has_addend)
    return OUTER;
  bool transposes = g->n < g->m;
  size_t few = transposes ? g->n : g->m, many = transposes ? g->m : g->n;
  if (few > RL_MAX_SKINNY_ROWS) return PACKED;
  ptrdiff_t along = transposes ? g->a.columns.stride : g->b.rows.stride;
  ptrdiff_t across = transposes ? g->a.rows.stride : g->b.columns.stride;
  ptrdiff_t c_step = transposes ? g->c.rows.stride : g->c.columns.stride;
  // Each dot product ends with a sum across lanes, which a short one does not repay.
  if (along == 1 && g->k >= 16 * few) return BY_DOTS;
  return across == 1 && c_step == 1 && few <= 12 && many >= 32 * few && g->k >= 16 ? BY_ROWS
                                                                                   : PACKED;
}

bool rl_gemm_is_skinny(const rl_gemm *g) {
  method chosen = choose_method(g);
  return chosen == BY_DOTS || chosen == BY_ROWS;
}

static void fill_with_bias(const rl_gemm *g) {
  for (size_t i = 0; i < g->m; i++) {
    float *c = g->c.data + (ptrdiff_t)i * g->c.rows.stride,
          value = g->row_bias ? g->row_bias[i] : 0;
    for (size_t j = 0; j < g->n; j++)
      c[(ptrdiff_t)j * g->c.columns.stride] = g->column_bias ? g->column_bias[j] : value;
  }
}

// The last few terms and columns are packed.
static void multiply_by_rows(rl_gemm *g, float *scratch) {
  size_t n = g->n - g->n % RL_BY_ROWS_COLUMNS, k = g->k - g->k % RL_BY_ROWS_TERMS;
  g->row_bias = g->column_bias = NULL;
  g->accumulate = true;
  rl_gemm part = rl_gemm_part(g, 0, g->m, 0, n, 0, k);
  rl_gemm_by_rows(&part);
  part = rl_gemm_part(g, 0, g->m, 0, n, k, g->k - k);
  if (part.k) multiply_packed(&part, scratch);
  part = rl_gemm_part(g, 0, g->m, n, g->n - n, 0, g->k);
  if (part.n) multiply_packed(&part, scratch);
}

static rl_gemm transposed(const rl_gemm *g) {
  return (rl_gemm){g->n,
                   g->m,
                   g->k,
                   rl_transposed_matrix(&g->b),
                   rl_transposed_matrix(&g->a),
                   rl_transposed_matrix(&g->c)};
}

static void scale_column(const rl_gemm *g) {
  rl_gemm row = transposed(g);
  rl_gemm_outer(&row);
}

static void multiply_skinny(const rl_gemm *g, method chosen, float *scratch) {
  if (!g->accumulate) fill_with_bias(g);
  rl_gemm wide = g->n < g->m ? transposed(g) : *g;
  if (chosen == BY_DOTS) rl_gemm_by_dots(&wide, scratch);
  else multiply_by_rows(&wide, scratch);
}

void rl_gemm_f32(const rl_gemm *g, float *scratch) {
  if (!g->m || !g->n) return;
  method chosen = choose_method(g);
  if (chosen == PACKED) multiply_packed(g, scratch);
  else if (chosen == TINY) rl_gemm_tiny(g);
  else if (chosen == OUTER) rl_gemm_outer(g);
  else if (chosen == SCALED_COLUMN) scale_column(g);
  else multiply_skinny(g, chosen, scratch);
}

// The result is cut into pieces, one for each task. A piece packs a block of `b` for the second
// cache, and a few rows of `a` at a time for the first; a tile of sums then stays in registers.
#include "kernels/linalg/gemm_f64.h"

// x86 has 15 vector registers to spare, and without FMA each product needs one of them.
enum { TILE_ROWS = RL_HAS_FMA ? 6 : 4, TILE_COLUMNS = 4 };
enum { MOST_ROWS = 384, MOST_COLUMNS = 256, MOST_TERMS = 128 };
enum { WANTED_PIECES = 8, LEAST_WORK = 1 << 19, MOST_UNPACKED_WORK = 128 };

typedef struct {
  rl_mat c, a, b;
  bool subtracts;
  size_t rows, columns, column_pieces; // The size of a piece, and how many lie side by side.
  double *scratch;
  size_t scratch_per_thread;
} product;

static size_t packing_space(size_t columns, size_t terms) {
  return rl_round_up((columns + TILE_COLUMNS + TILE_ROWS) * rl_min_size(terms, MOST_TERMS), 8);
}

size_t rl_gemm_f64_space(size_t size) {
  return packing_space(rl_round_up(rl_min_size(size, MOST_COLUMNS), TILE_COLUMNS), size);
}

// Lays out `height` rows of `m` column by column, times `sign`. Rows past its end repeat the last.
RL_INLINE void pack(double *to, const rl_mat *m, size_t row, int height, double sign) {
  const double *from[TILE_ROWS];
  RL_UNROLLED(r, height) from[r] = &RL_AT(*m, rl_min_size(row + r, m->rows - 1), 0);
  ptrdiff_t step = m->across, at = 0;
  for (size_t k = m->columns; k; k--, at += step, to += height) {
    RL_UNROLLED(r, height / 2) {
      rl_d_store(to + 2 * r, (rl_f64x2){from[2 * r][at], from[2 * r + 1][at]} * sign);
    }
  }
}

RL_INLINE void add_term(rl_f64x2 sums[][2], const double *a, const double *b, int term) {
  rl_f64x2 left = rl_d_load(b + term * TILE_COLUMNS),
           right = rl_d_load(b + term * TILE_COLUMNS + 2);
  RL_UNROLLED(r, TILE_ROWS) {
    rl_f64x2 factor = rl_d_splat(a[term * TILE_ROWS + r]);
    sums[r][0] = rl_d_madd(factor, left, sums[r][0]);
    sums[r][1] = rl_d_madd(factor, right, sums[r][1]);
  }
}

// An engine optimises a function only between calls, so this one is never inlined.
__attribute__((noinline)) static void multiply_tile(double *c, ptrdiff_t down, bool adds,
                                                    const double *a, const double *b, size_t k) {
  rl_f64x2 sums[TILE_ROWS][2];
  RL_UNROLLED(r, TILE_ROWS) sums[r][0] = sums[r][1] = rl_d_splat(0);
  // A way out after each term keeps compilers from interleaving the terms, which would spill sums.
  for (; k; k -= 4, a += 4 * TILE_ROWS, b += 4 * TILE_COLUMNS) {
    add_term(sums, a, b, 0);
    if (k < 2) break;
    add_term(sums, a, b, 1);
    if (k < 3) break;
    add_term(sums, a, b, 2);
    if (k < 4) break;
    add_term(sums, a, b, 3);
  }
  if (adds) {
    RL_UNROLLED(r, TILE_ROWS) RL_UNROLLED(v, 2) sums[r][v] += rl_d_load(c + r * down + 2 * v);
  }
  RL_UNROLLED(r, TILE_ROWS) RL_UNROLLED(v, 2) rl_d_store(c + r * down + 2 * v, sums[r][v]);
}

static void multiply_block(rl_mat c, rl_mat a, rl_mat b, double sign, bool adds, double *scratch) {
  size_t k = a.columns;
  double *packed_a = scratch, *packed_b = scratch + TILE_ROWS * k;
  b = rl_mat_t(b);
  for (size_t j = 0; j < c.columns; j += TILE_COLUMNS)
    pack(packed_b + j * k, &b, j, TILE_COLUMNS, sign);
  for (size_t i = 0; i < c.rows; i += TILE_ROWS) {
    pack(packed_a, &a, i, TILE_ROWS, 1);
    size_t rows = rl_min_size(TILE_ROWS, c.rows - i);
    for (size_t j = 0; j < c.columns; j += TILE_COLUMNS) {
      size_t columns = rl_min_size(TILE_COLUMNS, c.columns - j);
      double *to = &RL_AT(c, i, j), edge[TILE_ROWS][TILE_COLUMNS];
      if (rows == TILE_ROWS && columns == TILE_COLUMNS) {
        multiply_tile(to, c.down, adds, packed_a, packed_b + j * k, k);
        continue;
      }
      multiply_tile((double *)edge, TILE_COLUMNS, false, packed_a, packed_b + j * k, k);
      for (size_t r = 0; r < rows; r++, to += c.down)
        for (size_t s = 0; s < columns; s++) to[s] = adds ? edge[r][s] + to[s] : edge[r][s];
    }
  }
}

static void multiply_pieces(void *context, size_t begin, size_t end, int thread) {
  const product *p = context;
  size_t k = p->a.columns, terms = rl_ceil_div(k, rl_ceil_div(k, MOST_TERMS));
  for (size_t piece = begin; piece < end; piece++) {
    size_t i = piece / p->column_pieces * p->rows, j = piece % p->column_pieces * p->columns;
    size_t m = rl_min_size(p->rows, p->c.rows - i), n = rl_min_size(p->columns, p->c.columns - j);
    for (size_t t = 0; t < k; t += terms) {
      size_t depth = rl_min_size(terms, k - t);
      multiply_block(rl_mat_part(p->c, i, j, m, n), rl_mat_part(p->a, i, t, m, depth),
                     rl_mat_part(p->b, t, j, depth, n), p->subtracts ? -1 : 1, p->subtracts || t,
                     p->scratch + thread * p->scratch_per_thread);
    }
  }
}

// Packing would not repay a tiny product, or one with a vector. In these two, an item is a row of
// the result.
static void multiply_by_dots(void *context, size_t begin, size_t end, int thread) {
  const product *p = context;
  rl_mat a = p->a, b = p->b, c = p->c;
  size_t k = a.columns;
  bool dense = a.across == 1 && b.down == 1 && k >= 8;
  for (size_t i = begin; i < end; i++) {
    for (size_t j = 0; j < c.columns; j++) {
      double sum = dense ? rl_dot_f64(&RL_AT(a, i, 0), &RL_AT(b, 0, j), k) : 0;
      for (size_t t = 0; !dense && t < k; t++) sum += RL_AT(a, i, t) * RL_AT(b, t, j);
      RL_AT(c, i, j) = p->subtracts ? RL_AT(c, i, j) - sum : sum;
    }
  }
}

static void add_up_columns(void *context, size_t begin, size_t end, int thread) {
  const product *p = context;
  for (size_t i = begin; !p->subtracts && i < end; i++) p->c.data[i] = 0;
  for (size_t t = 0; t < p->a.columns; t++)
    rl_axpy_f64(p->c.data + begin, p->subtracts ? -RL_AT(p->b, t, 0) : RL_AT(p->b, t, 0),
                &RL_AT(p->a, begin, t), end - begin);
}

void rl_gemm_f64(rl_workspace w, rl_mat c, rl_product_use use, rl_mat a, rl_mat b) {
  product p = {c, a, b, use == RL_SUBTRACT_PRODUCT};
  size_t k = a.columns;
  if (!c.rows || !c.columns || (!k && p.subtracts)) return;
  if (c.columns > 1 && (c.rows == 1 || c.across != 1))
    p = (product){rl_mat_t(c), rl_mat_t(b), rl_mat_t(a), p.subtracts};
  size_t m = p.c.rows, n = p.c.columns;
  double work = (double)m * (double)n * (double)k;
  if (n == 1 && m >= 8 && p.a.down == 1 && p.c.down == 1)
    return rl_share_work(w, m, rl_round_up(rl_grain(k), 256), add_up_columns, &p);
  if (n == 1 || work <= MOST_UNPACKED_WORK)
    return rl_share_work(w, m, rl_grain(k), multiply_by_dots, &p);
  // More pieces repeat more packing. No sum depends on how the result is cut.
  size_t row_pieces = rl_ceil_div(m, MOST_ROWS), column_pieces = rl_ceil_div(n, MOST_COLUMNS);
  size_t threads = w.threaded ? (size_t)rl_thread_count() : 1;
  for (size_t pieces = row_pieces * column_pieces;
       threads > 1 && pieces < WANTED_PIECES && work >= 2.0 * LEAST_WORK * (double)pieces;
       pieces *= 2) {
    if (m / row_pieces >= n / column_pieces) row_pieces *= 2;
    else column_pieces *= 2;
  }
  p.rows = rl_round_up(rl_ceil_div(m, row_pieces), TILE_ROWS);
  p.columns = rl_round_up(rl_ceil_div(n, column_pieces), TILE_COLUMNS);
  p.column_pieces = rl_ceil_div(n, p.columns);
  p.scratch_per_thread = packing_space(p.columns, k);
  p.scratch = rl_take_doubles(&w, threads * p.scratch_per_thread);
  rl_share_work(w, rl_ceil_div(m, p.rows) * p.column_pieces, 1, multiply_pieces, &p);
}

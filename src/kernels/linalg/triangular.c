#include "kernels/linalg/triangular.h"

#include <math.h>

#include "kernels/linalg/gemm_f64.h"

enum { NARROW = 8, WIDE = 64 };

// About half, in whole tiles of the product.
static size_t first_half(size_t n) { return n < 24 ? rl_ceil_div(n, 8) * 4 : (n + 12) / 24 * 12; }

void rl_substitute(rl_workspace w, rl_mat t, bool upper, bool unit, rl_mat b) {
  size_t n = t.rows;
  if (n <= NARROW) {
    for (size_t step = 0; step < n; step++) {
      size_t i = upper ? n - 1 - step : step;
      for (size_t j = upper ? i + 1 : 0; j < (upper ? n : i); j++)
        rl_axpy_f64(&RL_AT(b, i, 0), -RL_AT(t, i, j), &RL_AT(b, j, 0), b.columns);
      if (!unit) rl_divide_f64(&RL_AT(b, i, 0), RL_AT(t, i, i), b.columns);
    }
    return;
  }
  // The rows that are solved first, and the rest.
  size_t count = first_half(n), others = n - count;
  size_t first = upper ? others : 0, rest = upper ? 0 : count;
  rl_mat solved = rl_mat_part(b, first, 0, count, b.columns);
  rl_mat unsolved = rl_mat_part(b, rest, 0, others, b.columns);
  rl_substitute(w, rl_mat_part(t, first, first, count, count), upper, unit, solved);
  rl_gemm_f64(w, unsolved, RL_SUBTRACT_PRODUCT, rl_mat_part(t, rest, first, others, count), solved);
  rl_substitute(w, rl_mat_part(t, rest, rest, others, others), upper, unit, unsolved);
}

// Each panel of columns is brought up to date by those to its left, and then factored in narrower
// ones.
size_t rl_factor_cholesky(rl_workspace w, rl_mat a) {
  size_t step = a.columns > WIDE ? WIDE : a.columns > NARROW ? NARROW : 1;
  for (size_t j = 0; j < a.columns; j += step) {
    size_t rows = a.rows - j, width = rl_min_size(step, a.columns - j);
    rl_mat panel = rl_mat_part(a, j, j, rows, width);
    if (step == 1) {
      for (size_t k = 0; k < j; k++)
        rl_axpy_f64(panel.data, -RL_AT(a, j, k), &RL_AT(a, j, k), rows);
      if (!(*panel.data > 0)) return j + 1;
      *panel.data = sqrt(*panel.data);
      rl_divide_f64(panel.data + 1, *panel.data, rows - 1);
      continue;
    }
    rl_gemm_f64(w, panel, RL_SUBTRACT_PRODUCT, rl_mat_part(a, j, 0, rows, j),
                rl_mat_t(rl_mat_part(a, j, 0, width, j)));
    size_t failed = rl_factor_cholesky(w, panel);
    if (failed) return j + failed;
  }
  return 0;
}

// Eliminates columns [begin, end), and changes the others only by swapping whole rows.
static void eliminate_narrow(rl_mat a, size_t begin, size_t end, bool pivoting, int32_t *pivots) {
  for (size_t j = begin; j < end; j++) {
    size_t best = j + (pivoting ? rl_largest_f64(&RL_AT(a, j, j), a.down, a.rows - j) : 0);
    pivots[j] = (int32_t)best;
    if (best != j) rl_swap_f64(&RL_AT(a, j, 0), &RL_AT(a, best, 0), a.columns);
    const double *top = &RL_AT(a, j, 0);
    for (size_t i = j + 1; top[j] != 0 && i < a.rows; i++) {
      double *row = &RL_AT(a, i, 0), factor = row[j] /= top[j];
      for (size_t k = j + 1; k < end; k++) row[k] -= factor * top[k];
    }
  }
}

// Brings columns [middle, end) up to date with the eliminated columns [begin, middle).
static void update_right(rl_workspace w, rl_mat a, size_t begin, size_t middle, size_t end) {
  size_t done = middle - begin, below = a.rows - middle;
  rl_mat top = rl_mat_part(a, begin, middle, done, end - middle);
  rl_substitute(w, rl_mat_part(a, begin, begin, done, done), false, true, top);
  if (!below) return;
  rl_gemm_f64(w, rl_mat_part(a, middle, middle, below, end - middle), RL_SUBTRACT_PRODUCT,
              rl_mat_part(a, middle, begin, below, done), top);
}

static void eliminate(rl_workspace w, rl_mat a, size_t begin, size_t end, bool pivoting,
                      int32_t *pivots) {
  if (end - begin <= NARROW) return eliminate_narrow(a, begin, end, pivoting, pivots);
  size_t middle = begin + first_half(end - begin);
  eliminate(w, a, begin, middle, pivoting, pivots);
  update_right(w, a, begin, middle, end);
  eliminate(w, a, middle, end, pivoting, pivots);
}

void rl_factor_lu(rl_workspace w, rl_mat a, bool pivoting, int32_t *pivots) {
  size_t steps = rl_min_size(a.rows, a.columns);
  eliminate(w, a, 0, steps, pivoting, pivots);
  if (steps < a.columns) update_right(w, a, 0, steps, a.columns);
}

#include "kernels/linalg/mat.h"

#include <math.h>
#include <string.h>

#include "core/error.h"

double *rl_take_doubles(rl_workspace *w, size_t count) {
  double *taken = w->free;
  count = rl_round_up(count, 8);
  RL_ASSERT(count <= (size_t)(w->end - taken));
  w->free += count;
  return taken;
}

rl_mat rl_take_columns(rl_workspace *w, size_t rows, size_t columns) {
  size_t padded = rows > 1 ? (rl_ceil_div(rows, 8) | 1) * 8 : 1;
  return (rl_mat){rl_take_doubles(w, padded * columns), rows, columns, 1, (ptrdiff_t)padded};
}

void rl_share_work(rl_workspace w, size_t count, size_t grain, rl_task *task, void *context) {
  if (w.threaded) rl_parallel_for(count, grain, task, context);
  else task(context, 0, count, 0);
}

void rl_mat_copy(rl_mat to, rl_mat from) {
  for (size_t j = 0; j < to.columns; j++)
    for (size_t i = 0; i < to.rows; i++) RL_AT(to, i, j) = RL_AT(from, i, j);
}

void rl_mat_zero_below_diagonal(rl_mat m) {
  for (size_t j = 0; j < m.columns; j++)
    for (size_t i = j + 1; i < m.rows; i++) RL_AT(m, i, j) = 0;
}

void rl_mat_identity(rl_mat m) {
  memset(m.data, 0, (size_t)m.across * m.columns * sizeof(double));
  for (size_t i = 0; i < rl_min_size(m.rows, m.columns); i++) RL_AT(m, i, i) = 1;
}

double rl_mat_normalize(rl_mat m) {
  double largest = 0x1p-1000;
  for (size_t j = 0; j < m.columns; j++) {
    for (size_t i = 0; i < m.rows; i++) {
      double size = fabs(RL_AT(m, i, j));
      if (size <= largest) continue;
      if (!isfinite(size)) return NAN;
      largest = size;
    }
  }
  double scale = ldexp(1, ilogb(largest));
  for (size_t j = 0; j < m.columns; j++) rl_scale_f64(&RL_AT(m, 0, j), 1 / scale, m.rows);
  return scale;
}

double rl_dot_f64(const double *x, const double *y, size_t n) {
  rl_f64x2 sums[4] = {0};
  for (; n >= 8; n -= 8, x += 8, y += 8)
    RL_UNROLLED(v, 4) sums[v] = rl_d_madd(rl_d_load(x + 2 * v), rl_d_load(y + 2 * v), sums[v]);
  rl_f64x2 pair = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  for (; n >= 2; n -= 2, x += 2, y += 2) pair = rl_d_madd(rl_d_load(x), rl_d_load(y), pair);
  return pair[0] + pair[1] + (n ? *x * *y : 0);
}

void rl_axpy_f64(double *y, double factor, const double *x, size_t n) {
  rl_f64x2 f = rl_d_splat(factor);
  for (; n >= 8; n -= 8, x += 8, y += 8) {
    RL_UNROLLED(v, 4) {
      rl_d_store(y + 2 * v, rl_d_madd(f, rl_d_load(x + 2 * v), rl_d_load(y + 2 * v)));
    }
  }
  for (; n >= 2; n -= 2, x += 2, y += 2) rl_d_store(y, rl_d_madd(f, rl_d_load(x), rl_d_load(y)));
  if (n) *y += factor * *x;
}

void rl_scale_f64(double *x, double factor, size_t n) {
  for (; n >= 2; n -= 2, x += 2) rl_d_store(x, rl_d_load(x) * factor);
  if (n) *x *= factor;
}

void rl_divide_f64(double *x, double divisor, size_t n) {
  for (; n >= 2; n -= 2, x += 2) rl_d_store(x, rl_d_load(x) / divisor);
  if (n) *x /= divisor;
}

void rl_swap_f64(double *x, double *y, size_t n) {
  for (size_t i = 0; i < n; i++) {
    double kept = x[i];
    x[i] = y[i];
    y[i] = kept;
  }
}

size_t rl_largest_f64(const double *x, ptrdiff_t stride, size_t n) {
  size_t place = 0;
  double largest = 0;
  for (size_t i = 0; i < n; i++) {
    double size = fabs(x[(ptrdiff_t)i * stride]);
    if (size <= largest) continue;
    if (isnan(size)) return i;
    largest = size;
    place = i;
  }
  return place;
}

#include "kernels/linalg/householder.h"

#include <math.h>

#include "kernels/linalg/gemm_f64.h"
#include "kernels/linalg/triangular.h"

enum { NARROW = 8, LEAST_BLOCKED = 1 << 11 };

double rl_make_reflection(double *x, size_t n) {
  double tail = rl_dot_f64(x + 1, x + 1, n - 1), squares = *x * *x + tail, scale = 1;
  if (tail < 0x1p-900 && (n == 1 || x[1 + rl_largest_f64(x + 1, 1, n - 1)] == 0)) return 0;
  if (squares < 0x1p-900 || squares > 0x1p900) {
    scale = squares < 1 ? 0x1p600 : 0x1p-600;
    rl_scale_f64(x, scale, n);
    squares = rl_dot_f64(x, x, n);
  }
  double image = -copysign(sqrt(squares), *x), tau = (image - *x) / image;
  rl_scale_f64(x + 1, 1 / (*x - image), n - 1);
  *x = image / scale;
  return tau;
}

typedef struct {
  rl_mat c;
  const double *v;
  double tau, *sums;
} reflection;

static void reflect_column_range(void *context, size_t begin, size_t end, int thread) {
  const reflection *r = context;
  for (size_t j = begin, tail = r->c.rows - 1; j < end; j++) {
    double *x = &RL_AT(r->c, 0, j), amount = r->tau * (*x + rl_dot_f64(r->v + 1, x + 1, tail));
    *x -= amount;
    rl_axpy_f64(x + 1, -amount, r->v + 1, tail);
  }
}

static void reflect_row_range(void *context, size_t begin, size_t end, int thread) {
  const reflection *r = context;
  double *sums = r->sums + begin;
  for (size_t i = begin; i < end; i++) r->sums[i] = RL_AT(r->c, i, 0);
  for (size_t j = 1; j < r->c.columns; j++)
    rl_axpy_f64(sums, r->v[j], &RL_AT(r->c, begin, j), end - begin);
  for (size_t j = 0; j < r->c.columns; j++)
    rl_axpy_f64(&RL_AT(r->c, begin, j), -r->tau * (j ? r->v[j] : 1), sums, end - begin);
}

static void reflect_columns(rl_workspace w, rl_mat c, const double *v, double tau) {
  if (tau == 0) return;
  rl_share_work(w, c.columns, rl_grain(c.rows), reflect_column_range, &(reflection){c, v, tau});
}

static void reflect_rows(rl_workspace w, rl_mat c, const double *v, double tau) {
  if (tau == 0) return;
  reflection r = {c, v, tau, rl_take_doubles(&w, c.rows)};
  rl_share_work(w, c.rows, rl_round_up(rl_grain(c.columns), 128), reflect_row_range, &r);
}

// A product of reflections is I - V T V', where the inverse of T is the upper triangle of V' V with
// 1 / tau on its diagonal (Joffrain et al., "Accumulating Householder transformations, revisited").
static void apply_block(rl_workspace w, rl_mat stored, const double *tau, bool transposed,
                        rl_mat c) {
  size_t k = stored.columns;
  rl_mat v = rl_take_columns(&w, stored.rows, k);
  rl_mat_copy(v, stored);
  if (c.rows * c.columns < LEAST_BLOCKED || k < 4) {
    for (size_t step = 0; step < k; step++) {
      size_t j = transposed ? step : k - 1 - step;
      reflect_columns(w, rl_mat_from(c, j, 0), &RL_AT(v, j, j), tau[j]);
    }
    return;
  }
  rl_mat_zero_below_diagonal(rl_mat_t(v));
  for (size_t j = 0; j < k; j++) RL_AT(v, j, j) = 1;
  rl_mat t = rl_take_rows(&w, k, k), amounts = rl_take_rows(&w, k, c.columns);
  rl_gemm_f64(w, t, RL_SET_PRODUCT, rl_mat_t(v), v);
  for (size_t j = 0; j < k; j++) RL_AT(t, j, j) = 1 / tau[j];
  rl_gemm_f64(w, amounts, RL_SET_PRODUCT, rl_mat_t(v), c);
  rl_substitute(w, t, !transposed, false, amounts);
  rl_gemm_f64(w, c, RL_SUBTRACT_PRODUCT, v, amounts);
}

void rl_apply_reflections(rl_workspace w, rl_mat v, const double *tau, rl_mat c,
                          bool from_identity) {
  size_t count = rl_min_size(v.rows, v.columns);
  for (size_t block = rl_ceil_div(count, RL_REFLECTION_BLOCK); block--;) {
    size_t j = block * RL_REFLECTION_BLOCK, width = rl_min_size(RL_REFLECTION_BLOCK, count - j);
    apply_block(w, rl_mat_part(v, j, j, v.rows - j, width), tau + j, false,
                rl_mat_from(c, j, from_identity ? j : 0));
  }
}

void rl_form_lower_reflections(rl_workspace w, rl_mat a, const double *tau, rl_mat q) {
  rl_mat_identity(q);
  if (q.rows > 1) rl_apply_reflections(w, rl_mat_from(a, 1, 0), tau, rl_mat_from(q, 1, 1), true);
}

void rl_factor_qr(rl_workspace w, rl_mat a, double *tau) {
  size_t count = rl_min_size(a.rows, a.columns);
  size_t step = a.columns > RL_REFLECTION_BLOCK          ? RL_REFLECTION_BLOCK
                : a.columns > NARROW && a.rows > 1 << 11 ? NARROW
                                                         : 1;
  for (size_t j = 0; j < count; j += step) {
    size_t width = rl_min_size(step, count - j);
    rl_mat panel = rl_mat_part(a, j, j, a.rows - j, width);
    if (step == 1) tau[j] = rl_make_reflection(panel.data, panel.rows);
    else rl_factor_qr(w, panel, tau + j);
    if (j + width == a.columns) break;
    if (step == 1) reflect_columns(w, rl_mat_from(a, j, j + 1), panel.data, tau[j]);
    else apply_block(w, panel, tau + j, true, rl_mat_from(a, j, j + width));
  }
}

// One pass over a column of a symmetric matrix, from its diagonal down. It subtracts v q' + q v',
// and adds the column's share of the product with `u` to `p`.
static void update_and_multiply(double *a, size_t n, const double *v, const double *q,
                                const double *u, double *p) {
  rl_f64x2 minus_v = rl_d_splat(-*v), minus_q = rl_d_splat(-*q), first_u = rl_d_splat(*u);
  rl_f64x2 sum = {0};
  *a -= 2 * *v * *q;
  size_t i = 1;
  for (; i + 2 <= n; i += 2) {
    rl_f64x2 x = rl_d_madd(minus_v, rl_d_load(q + i), rl_d_load(a + i));
    x = rl_d_madd(minus_q, rl_d_load(v + i), x);
    rl_d_store(a + i, x);
    rl_d_store(p + i, rl_d_madd(first_u, x, rl_d_load(p + i)));
    sum += x * rl_d_load(u + i);
  }
  if (i < n) {
    a[i] -= *v * q[i] + *q * v[i];
    p[i] += *u * a[i];
    sum[0] += a[i] * u[i];
  }
  *p += *a * *u + sum[0] + sum[1];
}

// Reflecting both sides subtracts v q' + q v'. That waits for the next step's pass over the matrix.
void rl_tridiagonalize(rl_workspace w, rl_mat a, double *d, double *e, double *tau) {
  size_t n = a.rows;
  double *q = rl_take_doubles(&w, n), *p = rl_take_doubles(&w, n);
  const double *v = q;
  for (size_t i = 0; i < n; i++) q[i] = 0;
  for (size_t j = 0; j < n; j++) {
    double *u = &RL_AT(a, 0, j);
    rl_axpy_f64(u + j, -v[j], q + j, n - j);
    rl_axpy_f64(u + j, -q[j], v + j, n - j);
    d[j] = u[j];
    size_t next = j + 1, rest = n - next;
    if (!rest) break;
    tau[j] = rl_make_reflection(u + next, rest);
    e[j] = u[next];
    u[next] = 1;
    for (size_t i = next; i < n; i++) p[i] = 0;
    for (size_t i = next; i < n; i++)
      update_and_multiply(&RL_AT(a, i, i), n - i, v + i, q + i, u + i, p + i);
    double along = tau[j] / 2 * rl_dot_f64(p + next, u + next, rest);
    for (size_t i = next; i < n; i++) q[i] = tau[j] * (p[i] - along * u[i]);
    v = u;
  }
}

void rl_reduce_to_hessenberg(rl_workspace w, rl_mat a, double *tau) {
  for (size_t j = 0; j + 1 < a.rows; j++) {
    double *v = &RL_AT(a, j + 1, j);
    tau[j] = rl_make_reflection(v, a.rows - j - 1);
    reflect_columns(w, rl_mat_from(a, j + 1, j + 1), v, tau[j]);
    reflect_rows(w, rl_mat_from(a, 0, j + 1), v, tau[j]);
  }
}

void rl_bidiagonalize(rl_workspace w, rl_mat a, double *d, double *e, double *q_tau,
                      double *p_tau) {
  double *v = rl_take_doubles(&w, a.columns);
  for (size_t j = 0; j < a.columns; j++) {
    q_tau[j] = rl_make_reflection(&RL_AT(a, j, j), a.rows - j);
    d[j] = RL_AT(a, j, j);
    size_t rest = a.columns - j - 1;
    if (!rest) break;
    reflect_columns(w, rl_mat_from(a, j, j + 1), &RL_AT(a, j, j), q_tau[j]);
    for (size_t i = 0; i < rest; i++) v[i] = RL_AT(a, j, j + 1 + i);
    p_tau[j] = rl_make_reflection(v, rest);
    e[j] = *v;
    for (size_t i = 0; i < rest; i++) RL_AT(a, j, j + 1 + i) = v[i];
    reflect_rows(w, rl_mat_from(a, j + 1, j + 1), v, p_tau[j]);
  }
}

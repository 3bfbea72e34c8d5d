#include "kernels/linalg/spectral.h"

#include <math.h>

#include "kernels/linalg/householder.h"
#include "kernels/linalg/implicit_qr.h"

// Selection moves each column at most once. `direction` is 1 for ascending order, or -1.
static void sort(double *values, size_t n, double direction, rl_mat first, rl_mat second) {
  for (size_t i = 0; i < n; i++) {
    size_t best = i;
    for (size_t j = i + 1; j < n; j++)
      if (values[j] * direction < values[best] * direction) best = j;
    rl_swap_f64(values + i, values + best, 1);
    rl_swap_f64(&RL_AT(first, 0, i), &RL_AT(first, 0, best), first.rows);
    rl_swap_f64(&RL_AT(second, 0, i), &RL_AT(second, 0, best), second.rows);
  }
}

void rl_choose_signs(rl_mat first, rl_mat second, size_t count) {
  for (size_t j = 0; first.rows && j < count; j++) {
    double *column = &RL_AT(first, 0, j);
    if (column[rl_largest_f64(column, 1, first.rows)] > 0) continue;
    rl_scale_f64(column, -1, first.rows);
    rl_scale_f64(&RL_AT(second, 0, j), -1, second.rows);
  }
}

rl_convergence rl_symmetric_eigen(rl_workspace w, rl_mat a, double *values, rl_mat vectors) {
  size_t n = a.rows;
  rl_mat_zero_below_diagonal(rl_mat_t(a));
  double scale = rl_mat_normalize(a), *e = rl_take_doubles(&w, n), *tau = rl_take_doubles(&w, n);
  if (isnan(scale)) return RL_NOT_FINITE;
  rl_tridiagonalize(w, a, values, e, tau);
  if (vectors.rows) rl_form_lower_reflections(w, a, tau, vectors);
  rl_mat none = {a.data};
  if (!rl_diagonalize(w, false, values, e, n, vectors, none)) return RL_NOT_CONVERGED;
  sort(values, n, 1, vectors, none);
  rl_choose_signs(vectors, none, n);
  rl_scale_f64(values, scale, n);
  return RL_CONVERGED;
}

// The left vectors of `a` start as those of a square matrix, in the corner of the identity `u`.
static bool decompose(rl_workspace w, rl_mat a, double *values, rl_mat u, rl_mat v) {
  size_t m = a.rows, n = a.columns;
  double *tau = rl_take_doubles(&w, n);
  rl_mat corner = rl_mat_part(u, 0, 0, u.rows ? n : 0, n);
  if (m > n + n / 2) {
    // Most of a tall matrix's work then goes to the blocked QR.
    rl_factor_qr(w, a, tau);
    rl_mat r = rl_take_columns(&w, n, n);
    rl_mat_copy(r, a);
    rl_mat_zero_below_diagonal(r);
    if (!decompose(w, r, values, corner, v)) return false;
  } else {
    double *e = rl_take_doubles(&w, n), *right_tau = rl_take_doubles(&w, n);
    rl_bidiagonalize(w, a, values, e, tau, right_tau);
    if (v.rows) rl_form_lower_reflections(w, rl_mat_t(rl_mat_part(a, 0, 0, n, n)), right_tau, v);
    if (!rl_diagonalize(w, true, values, e, n, corner, v)) return false;
  }
  if (u.rows) rl_apply_reflections(w, a, tau, u, false);
  return true;
}

rl_convergence rl_singular_values(rl_workspace w, rl_mat a, double *values, rl_mat u, rl_mat v) {
  double scale = rl_mat_normalize(a);
  if (isnan(scale)) return RL_NOT_FINITE;
  if (u.rows) rl_mat_identity(u);
  if (a.columns && !decompose(w, a, values, u, v)) return RL_NOT_CONVERGED;
  for (size_t j = 0; j < a.columns; j++) {
    if (values[j] < 0) rl_scale_f64(&RL_AT(v, 0, j), -1, v.rows);
    values[j] = fabs(values[j]) * scale;
  }
  sort(values, a.columns, -1, u, v);
  return RL_CONVERGED;
}

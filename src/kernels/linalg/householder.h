// Reflections I - tau v v', and the reductions made of them. A matrix of reflections has each v
// below the diagonal of a column; its first element is 1 and is not stored. Unless a comment says
// otherwise, matrices have dense columns.
#pragma once

#include "kernels/linalg/mat.h"

// How many reflections are applied as one product.
enum { RL_REFLECTION_BLOCK = 32 };

// Finds the reflection that takes `x` to a multiple of the first axis, and returns its tau. That
// multiple replaces x[0], and v the rest. The signs are LAPACK's.
double rl_make_reflection(double *x, size_t n);

// Replaces `c` by Q c, where Q is the product of the reflections in `v`, whose strides are free.
// `from_identity` says that `c` is the identity, which saves a third of the work.
void rl_apply_reflections(rl_workspace w, rl_mat v, const double *tau, rl_mat c,
                          bool from_identity);

// Replaces `a` by R and the reflections of Q.
void rl_factor_qr(rl_workspace w, rl_mat a, double *tau);

// a = Q T Q', from the lower triangle. T has the diagonal `d`, with `e` beside it. The reflections
// of Q start at row 1.
void rl_tridiagonalize(rl_workspace w, rl_mat a, double *d, double *e, double *tau);

// a = Q H Q', where H is zero below its subdiagonal. The reflections of Q start at row 1.
void rl_reduce_to_hessenberg(rl_workspace w, rl_mat a, double *tau);

// a = Q B P', for no more columns than rows. B has the diagonal `d`, with `e` above it. The
// reflections of P start at row 1 of the transpose.
void rl_bidiagonalize(rl_workspace w, rl_mat a, double *d, double *e, double *q_tau, double *p_tau);

// Sets `q`, from rl_take_columns, to the product of reflections that start at row 1 of square `a`.
void rl_form_lower_reflections(rl_workspace w, rl_mat a, const double *tau, rl_mat q);

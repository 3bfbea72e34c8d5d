// Substitution, and the factorisations into triangles. Nearly all their work is in products.
#pragma once

#include "kernels/linalg/mat.h"

// Replaces `b`, whose rows are dense, by the solution of t x = b. Only one triangle of `t` is read,
// and with `unit` its diagonal counts as ones.
void rl_substitute(rl_workspace w, rl_mat t, bool upper, bool unit, rl_mat b);

// Replaces the lower triangle of `a`, whose columns are dense, by its Cholesky factor, and spoils
// the upper one. Returns 0, or the order of the first leading minor that is not positive definite.
size_t rl_factor_cholesky(rl_workspace w, rl_mat a);

// Replaces `a`, whose rows are dense, by U and the part of L below its unit diagonal. Step i
// swapped row i with row pivots[i]. A column with nothing to pivot on leaves a zero on the
// diagonal.
void rl_factor_lu(rl_workspace w, rl_mat a, bool pivoting, int32_t *pivots);

// Eigenvalues and singular values. Each function spoils `a`. Matrices are from rl_take_columns, and
// vectors that are not wanted have no rows.
#pragma once

#include "kernels/linalg/mat.h"

typedef enum { RL_CONVERGED, RL_NOT_FINITE, RL_NOT_CONVERGED } rl_convergence;

// From the lower triangle, in ascending order.
rl_convergence rl_symmetric_eigen(rl_workspace w, rl_mat a, double *values, rl_mat vectors);

// a = u diag(values) v', in descending order, for no more columns than rows. `u` may have more
// columns than `a`, which complete the basis. It takes a matrix the size of `v`.
rl_convergence rl_singular_values(rl_workspace w, rl_mat a, double *values, rl_mat u, rl_mat v);

// For any square matrix. Results are complex, as pairs: 2n values, and vectors as the n rows of 2n
// elements of a matrix from rl_take_rows. It takes two matrices the size of `a` to find vectors.
rl_convergence rl_general_eigen(rl_workspace w, rl_mat a, double *values, rl_mat vectors);

// Makes the largest element in each of the first `count` columns of `first` positive, and gives
// the columns of `second` the same factors.
void rl_choose_signs(rl_mat first, rl_mat second, size_t count);

// The implicitly shifted QR iteration on tridiagonal and bidiagonal matrices.
#pragma once

#include "kernels/linalg/mat.h"

// The doubles that it takes for each row of the matrix.
enum { RL_ITERATION_SPACE = 2 * 96 };

// Drives `e` to zero, which leaves the eigenvalues in `d`, or for an upper bidiagonal matrix the
// singular values with any signs. The elements are finite, and the largest is not far from 1. The
// rotations are applied to the columns of `left` and, if bidiagonal, of `right`; each is from
// rl_take_columns or has no rows. False if it does not converge.
bool rl_diagonalize(rl_workspace w, bool bidiagonal, double *d, double *e, size_t n, rl_mat left,
                    rl_mat right);

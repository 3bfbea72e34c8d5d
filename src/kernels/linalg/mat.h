// Float64 matrices, their temporary memory, and the loops over vectors that the factorisations
// share.
#pragma once

#include "kernels/gemm_tile.h"
#include "parallel/parallel.h"

// A view. The strides count elements.
typedef struct {
  double *data;
  size_t rows, columns;
  ptrdiff_t down, across;
} rl_mat;

#define RL_AT(m, row, column) \
  ((m).data[(ptrdiff_t)(row) * (m).down + (ptrdiff_t)(column) * (m).across])

static inline rl_mat rl_mat_t(rl_mat m) {
  return (rl_mat){m.data, m.columns, m.rows, m.across, m.down};
}

static inline rl_mat rl_mat_part(rl_mat m, size_t row, size_t column, size_t rows, size_t columns) {
  return (rl_mat){&RL_AT(m, row, column), rows, columns, m.down, m.across};
}

// All from [row, column] on.
static inline rl_mat rl_mat_from(rl_mat m, size_t row, size_t column) {
  return rl_mat_part(m, row, column, m.rows - row, m.columns - column);
}

static inline rl_mat rl_mat_row(double *data, size_t n) { return (rl_mat){data, 1, n, 0, 1}; }

// A stack of temporaries. Functions get it by value, so what they take is free when they return.
typedef struct {
  double *free, *end;
  bool threaded; // The work is not itself a task, and may use the pool.
} rl_workspace;

double *rl_take_doubles(rl_workspace *w, size_t count);

// A matrix whose columns are dense. Unless they have one element, they are padded to an odd
// multiple of 8, so that a row does not crowd into a few sets of the cache.
rl_mat rl_take_columns(rl_workspace *w, size_t rows, size_t columns);

static inline rl_mat rl_take_rows(rl_workspace *w, size_t rows, size_t columns) {
  return rl_mat_t(rl_take_columns(w, columns, rows));
}

// At least what either of those takes.
static inline uint64_t rl_mat_space(uint64_t rows, uint64_t columns) {
  return (rows + 16) * (columns + 16);
}

// rl_parallel_for if the workspace allows, and otherwise one call for all the items.
void rl_share_work(rl_workspace w, size_t count, size_t grain, rl_task *task, void *context);

void rl_mat_copy(rl_mat to, rl_mat from);
void rl_mat_zero_below_diagonal(rl_mat m);

// For a matrix from rl_take_columns. It clears the padding too.
void rl_mat_identity(rl_mat m);

// Divides dense columns by a power of two that brings the largest element near 1, so that squares
// are safe, and returns it. NaN if an element is not finite.
double rl_mat_normalize(rl_mat m);

double rl_dot_f64(const double *x, const double *y, size_t n);
void rl_axpy_f64(double *y, double factor, const double *x, size_t n); // y += factor * x
void rl_scale_f64(double *x, double factor, size_t n);
void rl_divide_f64(double *x, double divisor, size_t n);
void rl_swap_f64(double *x, double *y, size_t n);

// The first place of the largest magnitude, or of a NaN.
size_t rl_largest_f64(const double *x, ptrdiff_t stride, size_t n);

// Balancing, reduction to Hessenberg form, Francis's double-shift QR iteration to the real Schur
// form and back substitution: Golub and Van Loan, "Matrix Computations", 7.4 to 7.6.
#include <complex.h>
#include <float.h>
#include <math.h>

#include "kernels/linalg/gemm_f64.h"
#include "kernels/linalg/householder.h"
#include "kernels/linalg/spectral.h"

enum { MOST_BALANCING_PASSES = 100, PATIENT_SWEEPS = 30, MOST_SWEEPS = 1000 };

#define H(row, column) RL_AT(h, row, column)

// Scales each column by a power of two and its row by the inverse, until their sizes are alike.
// Small ones are left alone: they would not lower the norm, and undoing it magnifies errors.
static void balance(rl_mat h, double *scales) {
  size_t n = h.rows;
  for (size_t i = 0; i < n; i++) scales[i] = 1;
  for (int pass = 0, changed = 1; changed && pass < MOST_BALANCING_PASSES; pass++) {
    changed = 0;
    double total = 0;
    for (size_t j = 0; j < n; j++)
      for (size_t i = 0; i < n; i++) total += fabs(H(i, j));
    for (size_t i = 0; i < n; i++) {
      double column = 0, row = 0;
      for (size_t j = 0; j < n; j++) {
        column += fabs(H(j, i));
        row += fabs(H(i, j));
      }
      if (column == 0 || row == 0 || (column + row) * (double)n < total / 4) continue;
      double factor = ldexp(1, (ilogb(row) - ilogb(column)) / 2), scale = scales[i] * factor;
      if (column * factor + row / factor >= 0.95 * (column + row)) continue;
      if (scale < 0x1p-300 || scale > 0x1p300) continue;
      for (size_t j = 0; j < n; j++) {
        if (j == i) continue;
        H(j, i) *= factor;
        H(i, j) /= factor;
      }
      scales[i] = scale;
      changed = 1;
    }
  }
}

// Reflects columns [begin, end) of the 2 or 3 rows of `m` from `row` on.
static void reflect(rl_mat m, size_t row, size_t count, size_t begin, size_t end, const double *v,
                    double tau) {
  double v1 = v[1], v2 = v[2];
  for (size_t j = begin; j < end; j++) {
    double *x = &RL_AT(m, row, j), *y = x + m.down;
    double amount = tau * (*x + v1 * *y + (count > 2 ? v2 * y[m.down] : 0));
    *x -= amount;
    *y -= amount * v1;
    if (count > 2) y[m.down] -= amount * v2;
  }
}

// Applies the reflection of `v` at place k, to both sides of the block [low, high]. With vectors,
// the rest of the matrix must follow.
static void transform(rl_mat h, rl_mat z, size_t low, size_t high, size_t k, double *v) {
  size_t count = rl_min_size(3, high - k + 1);
  double tau = rl_make_reflection(v, count);
  for (size_t i = 0; k > low && i < count; i++) H(k + i, k - 1) = i ? 0 : *v;
  reflect(h, k, count, k, z.rows ? h.rows : high + 1, v, tau);
  reflect(rl_mat_t(h), k, count, z.rows ? 0 : low, rl_min_size(k + 3, high) + 1, v, tau);
  reflect(rl_mat_t(z), k, count, 0, z.rows, v, tau);
}

// The shifts are the eigenvalues of the last 2x2 block. Now and then others break a cycle.
static void sweep(rl_mat h, rl_mat z, size_t low, size_t high, bool exceptional) {
  double a = H(high - 1, high - 1), d = H(high, high), bc = H(high - 1, high) * H(high, high - 1);
  if (exceptional) {
    double size = fabs(H(high, high - 1)) + fabs(H(high - 1, high - 2));
    a = d += 0.75 * size;
    bc = -0.4375 * size * size;
  }
  double first = H(low, low);
  double v[3] = {((first - a) * (first - d) - bc) / H(low + 1, low) + H(low, low + 1),
                 (first - a) + (H(low + 1, low + 1) - d), H(low + 2, low + 1)};
  for (size_t k = low; k < high; k++) {
    for (size_t i = 0; k > low && i < 3 && k + i <= high; i++) v[i] = H(k + i, k - 1);
    transform(h, z, low, high, k, v);
  }
}

// A 2x2 block stays only if its eigenvalues are complex.
static void finish_pair(rl_mat h, rl_mat z, size_t k, double *values) {
  double half_gap = (H(k, k) - H(k + 1, k + 1)) / 2;
  double discriminant = half_gap * half_gap + H(k, k + 1) * H(k + 1, k);
  double root = sqrt(fabs(discriminant));
  if (discriminant < 0) {
    values[0] = values[2] = H(k + 1, k + 1) + half_gap;
    values[1] = root;
    values[3] = -root;
    return;
  }
  transform(h, z, k, k + 1, k, (double[3]){half_gap + copysign(root, half_gap), H(k + 1, k)});
  H(k + 1, k) = values[1] = values[3] = 0;
  values[0] = H(k, k);
  values[2] = H(k + 1, k + 1);
}

static bool reduce_to_schur(rl_mat h, rl_mat z, double *values) {
  for (size_t end = h.rows, sweeps = 0; end;) {
    size_t high = end - 1, low = high;
    double least = sweeps < PATIENT_SWEEPS ? DBL_EPSILON * DBL_EPSILON : DBL_EPSILON;
    while (low && fabs(H(low, low - 1)) >
                      DBL_EPSILON * (fabs(H(low - 1, low - 1)) + fabs(H(low, low))) + least)
      low--;
    if (low) H(low, low - 1) = 0;
    if (high - low >= 2) {
      if (++sweeps > MOST_SWEEPS) return false;
      sweep(h, z, low, high, sweeps % 10 == 0);
      continue;
    }
    values[2 * low] = H(low, low);
    values[2 * low + 1] = 0;
    if (low < high) finish_pair(h, z, low, values + 2 * low);
    end = low;
    sweeps = 0;
  }
  return true;
}

static double size_of(double complex x) { return fabs(creal(x)) + fabs(cimag(x)); }

// A repeated eigenvalue gives a zero divisor, which is nudged by a rounding error.
static double complex quotient(double complex x, double complex y, double least) {
  if (size_of(y) < least) y = least;
  return x * conj(y) / (creal(y) * creal(y) + cimag(y) * cimag(y));
}

// The eigenvector of the Schur form for the value at place k, in `re` and `im`, which start as
// zeros.
static void substitute(rl_mat h, size_t k, double complex value, double *re, double *im) {
  size_t length = k + 1 + (cimag(value) != 0);
  double least = DBL_EPSILON * (size_of(value) + DBL_EPSILON);
  for (size_t end = length, i; end; end = i) {
    bool pair = end > 1 && H(end - 1, end - 2) != 0;
    i = end - 1 - pair;
    double complex x[2] = {1}, a = H(i, i) - value, first = re[i] + im[i] * I;
    if (end == length && pair) {
      x[0] = H(i, i + 1);
      x[1] = -a;
    } else if (pair) {
      double complex d = H(i + 1, i + 1) - value, second = re[i + 1] + im[i + 1] * I;
      double b = H(i, i + 1), c = H(i + 1, i), least_det = least * (fabs(b) + fabs(c));
      // Elimination with the larger pivot keeps the residual small if the block is singular.
      x[1] = quotient(second * a - first * c, a * d - b * c, least_det);
      x[0] = size_of(a) > fabs(c) ? quotient(first - b * x[1], a, 0) : (second - d * x[1]) / c;
    } else if (end < length) x[0] = quotient(first, a, least);
    for (size_t j = i; j < end; j++) {
      rl_axpy_f64(re, -(re[j] = creal(x[j - i])), &H(0, j), i);
      rl_axpy_f64(im, -(im[j] = cimag(x[j - i])), &H(0, j), i);
    }
    double size = size_of(x[0]) + size_of(x[1]);
    if (size < 0x1p100) continue;
    rl_divide_f64(re, size, length);
    rl_divide_f64(im, size, length);
  }
}

// Stores a vector of length 1 whose largest element is real and positive, and its conjugate if any.
static void store_vector(rl_mat vectors, size_t k, rl_mat parts, const double *scales) {
  double *re = parts.data, *im = &RL_AT(parts, 0, 1), squares = 0, largest = 0;
  double complex turn = 1;
  bool pair = parts.columns > 1;
  for (size_t i = 0; i < parts.rows; i++) {
    double complex x = (re[i] + (pair ? im[i] : 0) * I) * scales[i];
    double square = creal(x) * creal(x) + cimag(x) * cimag(x);
    squares += square;
    if (square <= largest) continue;
    largest = square;
    turn = conj(x) / sqrt(square);
  }
  turn /= sqrt(squares);
  for (size_t i = 0; i < parts.rows; i++) {
    double complex x = (re[i] + (pair ? im[i] : 0) * I) * scales[i] * turn;
    for (size_t j = 0; j < parts.columns; j++) {
      RL_AT(vectors, i, 2 * (k + j)) = creal(x);
      RL_AT(vectors, i, 2 * (k + j) + 1) = !pair ? 0 : j ? -cimag(x) : cimag(x);
    }
  }
}

// A complex pair of vectors is held as two real columns. The products replace `h`.
static void find_vectors(rl_workspace w, rl_mat h, rl_mat z, const double *values,
                         const double *scales, rl_mat vectors) {
  size_t n = h.rows;
  rl_mat x = rl_take_columns(&w, n, n + 1);
  for (size_t k = 0; k < n; k += 1 + (values[2 * k + 1] != 0)) {
    double *re = &RL_AT(x, 0, k), *im = &RL_AT(x, 0, k + 1);
    for (size_t i = 0; i < n; i++) re[i] = im[i] = 0;
    substitute(h, k, values[2 * k] + values[2 * k + 1] * I, re, im);
  }
  rl_gemm_f64(w, h, RL_SET_PRODUCT, z, rl_mat_part(x, 0, 0, n, n));
  for (size_t k = 0, width; k < n; k += width) {
    width = 1 + (values[2 * k + 1] != 0);
    store_vector(vectors, k, rl_mat_part(h, 0, k, n, width), scales);
  }
}

rl_convergence rl_general_eigen(rl_workspace w, rl_mat a, double *values, rl_mat vectors) {
  size_t n = a.rows;
  double *scales = rl_take_doubles(&w, n), *tau = rl_take_doubles(&w, n);
  double scale = rl_mat_normalize(a);
  if (isnan(scale)) return RL_NOT_FINITE;
  balance(a, scales);
  scale *= rl_mat_normalize(a);
  rl_reduce_to_hessenberg(w, a, tau);
  rl_mat z = rl_take_columns(&w, vectors.rows, n);
  if (z.rows) rl_form_lower_reflections(w, a, tau, z);
  rl_mat_zero_below_diagonal(rl_mat_from(a, 1, 0));
  if (!reduce_to_schur(a, z, values)) return RL_NOT_CONVERGED;
  if (z.rows) find_vectors(w, a, z, values, scales, vectors);
  rl_scale_f64(values, scale, 2 * n);
  return RL_CONVERGED;
}

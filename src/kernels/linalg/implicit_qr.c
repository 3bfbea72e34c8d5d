// Golub and Van Loan, "Matrix Computations", 8.3 and 8.6. Rotating the vectors is nearly all the
// work, so rotations are logged, and then applied to one strip of rows at a time, in the cache.
#include "kernels/linalg/implicit_qr.h"

#include <float.h>
#include <math.h>

enum { STRIP = 8, LOGGED_SWEEPS = 32, MOST_SWEEPS_PER_VALUE = 60 };

// Anything smaller counts as zero.
static const double NEGLIGIBLE = DBL_EPSILON * DBL_EPSILON;

typedef struct {
  double c, s;
  int32_t first, second; // Where the two columns start.
} rotation;

_Static_assert(sizeof(rotation) * LOGGED_SWEEPS * 2 <= RL_ITERATION_SPACE * sizeof(double), "");

typedef struct {
  rl_mat vectors;
  rotation *items;
  size_t count;
} rotation_log;

// Rotations come in runs in which the second column of one is the first of the next.
__attribute__((noinline)) static void rotate_strip(double *strip, const rotation *r,
                                                   const rotation *end) {
  while (r < end) {
    int32_t at = r->first;
    rl_f64x2 carried[STRIP / 2];
    RL_UNROLLED(v, STRIP / 2) carried[v] = rl_d_load(strip + at + 2 * v);
    do {
      rl_f64x2 c = rl_d_splat(r->c), s = rl_d_splat(r->s), minus_s = -s;
      double *first = strip + at, *second = strip + r->second;
      at = r->second;
      RL_UNROLLED(v, STRIP / 2) {
        rl_f64x2 next = rl_d_load(second + 2 * v);
        rl_d_store(first + 2 * v, rl_d_madd(c, carried[v], s * next));
        carried[v] = rl_d_madd(minus_s, carried[v], c * next);
      }
    } while (++r < end && r->first == at);
    RL_UNROLLED(v, STRIP / 2) rl_d_store(strip + at + 2 * v, carried[v]);
  }
}

static void rotate_strips(void *context, size_t begin, size_t end, int thread) {
  const rotation_log *log = context;
  for (size_t i = begin; i < end; i++)
    rotate_strip(log->vectors.data + i * STRIP, log->items, log->items + log->count);
}

static void flush(rl_workspace w, rotation_log *log) {
  rl_share_work(w, rl_ceil_div(log->vectors.rows, STRIP), rl_grain(log->count * STRIP * 2),
                rotate_strips, log);
  log->count = 0;
}

// A part of the matrix with no zero in `e`, read from the end at which sweeps start.
typedef struct {
  double *d, *e;
  ptrdiff_t step, start, last;
  rotation_log *left, *right;
} block;

#define D(k) b->d[(k)*b->step]
#define E(k) b->e[(k)*b->step]

typedef struct {
  double c, s, length;
} givens;

// The rotation of places k and k + 1 that takes (x, y) to (length, 0).
RL_INLINE givens rotate(const block *b, rotation_log *log, ptrdiff_t k, double x, double y) {
  double squares = x * x + y * y, scale = 1;
  if (squares < 0x1p-900) {
    scale = 0x1p-600;
    x /= scale;
    y /= scale;
    squares = x * x + y * y;
  }
  double length = sqrt(squares);
  givens g = length == 0 ? (givens){1, 0, 0} : (givens){x / length, y / length, length * scale};
  ptrdiff_t across = log->vectors.across, at = (b->start + k * b->step) * across;
  log->items[log->count++] = (rotation){g.c, g.s, (int32_t)at, (int32_t)(at + b->step * across)};
  return g;
}

// Wilkinson's shift is the eigenvalue of the last 2x2 block that is nearer to its last element.
static void sweep_tridiagonal(const block *b) {
  ptrdiff_t last = b->last;
  double half_gap = (D(last - 1) - D(last)) / 2, coupling = E(last - 1) * E(last - 1);
  double root = copysign(sqrt(half_gap * half_gap + coupling), half_gap);
  double x = D(0) - (D(last) - coupling / (half_gap + root)), bulge = E(0);
  for (ptrdiff_t k = 0; k < last; k++) {
    givens g = rotate(b, b->left, k, x, bulge);
    if (k) E(k - 1) = g.length;
    double t = (D(k + 1) - D(k)) * g.s + 2 * g.c * E(k);
    D(k) += g.s * t;
    D(k + 1) -= g.s * t;
    x = E(k) = g.c * t - E(k);
    if (k + 1 == last) break;
    bulge = g.s * E(k + 1);
    E(k + 1) *= g.c;
  }
}

// Demmel and Kahan's sweep, which moves a zero on the diagonal to the end and splits it off.
static void sweep_without_shift(const block *b) {
  givens right = {1}, left = {1};
  for (ptrdiff_t k = 0; k < b->last; k++) {
    right = rotate(b, b->right, k, D(k) * right.c, E(k));
    if (k) E(k - 1) = left.s * right.length;
    left = rotate(b, b->left, k, left.c * right.length, D(k + 1) * right.s);
    D(k) = left.length;
  }
  E(b->last - 1) = D(b->last) * right.c * left.s;
  D(b->last) *= right.c * left.c;
}

// The shift is the smaller singular value of the last 2x2 block.
static void sweep_bidiagonal(const block *b) {
  ptrdiff_t last = b->last;
  for (ptrdiff_t k = 0; k <= last; k++) {
    if (fabs(D(k)) > NEGLIGIBLE) continue;
    D(k) = 0;
    return sweep_without_shift(b);
  }
  double p = fabs(D(last - 1)), q = fabs(D(last)), coupling = E(last - 1) * E(last - 1);
  double shift =
      2 * p * q / (sqrt((p + q) * (p + q) + coupling) + sqrt((p - q) * (p - q) + coupling));
  double x = (fabs(D(0)) - shift) * (copysign(1, D(0)) + shift / D(0)), bulge = E(0);
  for (ptrdiff_t k = 0; k < last; k++) {
    givens g = rotate(b, b->right, k, x, bulge);
    if (k) E(k - 1) = g.length;
    double above = g.c * E(k) - g.s * D(k), below = g.c * D(k + 1);
    g = rotate(b, b->left, k, g.c * D(k) + g.s * E(k), g.s * D(k + 1));
    D(k) = g.length;
    D(k + 1) = g.c * below - g.s * above;
    x = E(k) = g.c * above + g.s * below;
    if (k + 1 == last) break;
    bulge = g.s * E(k + 1);
    E(k + 1) *= g.c;
  }
}

bool rl_diagonalize(rl_workspace w, bool bidiagonal, double *d, double *e, size_t n, rl_mat left,
                    rl_mat right) {
  rotation_log logs[2] = {{left}, {right}};
  for (int i = 0; i < 2; i++)
    logs[i].items = (rotation *)rl_take_doubles(&w, n * RL_ITERATION_SPACE / 2);
  size_t sweeps = 0, block_start = n;
  bool upwards = false;
  for (size_t end = n; end > 1;) {
    size_t high = end - 1, low = high;
    while (low &&
           fabs(e[low - 1]) > 2 * DBL_EPSILON * (fabs(d[low - 1]) + fabs(d[low])) + NEGLIGIBLE)
      low--;
    if (low) e[low - 1] = 0;
    if (low == high) {
      end--;
      continue;
    }
    if (++sweeps > MOST_SWEEPS_PER_VALUE * n) return false;
    // A graded block converges at its small end. Read backwards, a bidiagonal one is transposed.
    if (high < block_start) upwards = fabs(d[low]) < fabs(d[high]);
    block_start = low;
    ptrdiff_t last = (ptrdiff_t)(high - low);
    block b = upwards ? (block){d + high, e + high - 1, -1, (ptrdiff_t)high, last}
                      : (block){d + low, e + low, 1, (ptrdiff_t)low, last};
    b.left = &logs[upwards && bidiagonal];
    b.right = &logs[!upwards];
    if (bidiagonal) sweep_bidiagonal(&b);
    else sweep_tridiagonal(&b);
    for (int i = 0; i < 2; i++)
      if (logs[i].count > (LOGGED_SWEEPS - 1) * n) flush(w, &logs[i]);
  }
  for (int i = 0; i < 2; i++) flush(w, &logs[i]);
  return true;
}

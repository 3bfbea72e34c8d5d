#include "kernels/softmax.h"

#include <math.h>

#include "kernels/cast.h"
#include "kernels/loops.h"
#include "kernels/vector_math.h"
#include "kernels/vector_math_f64.h"

// Kept out of line, since the row functions below would each get a copy.
#define SHARED __attribute__((noinline))

SHARED float rl_row_max_f32(const float *x, size_t n) {
  rl_f32x4 a = -RL_V(infinity), b = a, c = a, d = a;
  RL_COMPACT
  for (; n >= 16; n -= 16, x += 16) {
    a = rl_v_pmax(a, rl_v_load(x));
    b = rl_v_pmax(b, rl_v_load(x + 4));
    c = rl_v_pmax(c, rl_v_load(x + 8));
    d = rl_v_pmax(d, rl_v_load(x + 12));
  }
  RL_COMPACT
  for (; n >= 4; n -= 4, x += 4) a = rl_v_pmax(a, rl_v_load(x));
  if (n) b = rl_v_pmax(b, rl_v_load_part(x, n, -INFINITY));
  a = rl_v_pmax(rl_v_pmax(a, b), rl_v_pmax(c, d));
  a = rl_v_pmax(a, __builtin_shufflevector(a, a, 2, 3, 0, 1));
  return rl_v_pmax(a, __builtin_shufflevector(a, a, 1, 0, 3, 2))[0];
}

enum { EXP_BLOCK = 256 };

SHARED double rl_row_exp_sum_f32(float *out, const float *x, size_t n, float top) {
  float discarded[EXP_BLOCK];
  const rl_f32x4 shift = rl_v_splat(top);
  double total = 0;
  size_t done = 0;
  while (n - done >= 8) {
    size_t count = rl_min_size(EXP_BLOCK, (n - done) & ~(size_t)7);
    float *to = out ? out + done : discarded;
    rl_f32x4 sum = {0};
    RL_COMPACT
    for (const float *from = x + done, *end = from + count; from != end; from += 8, to += 8) {
      rl_f32x4 low = rl_v_exp_nonpositive(rl_v_load(from) - shift);
      rl_f32x4 high = rl_v_exp_nonpositive(rl_v_load(from + 4) - shift);
      rl_v_store(to, low);
      rl_v_store(to + 4, high);
      sum += low + high;
    }
    total += rl_v_sum(sum);
    done += count;
  }
  RL_COMPACT
  for (; done < n; done += 4) {
    rl_f32x4 terms = rl_v_exp_nonpositive(rl_v_load_up_to(x + done, n - done, -INFINITY) - shift);
    if (out) rl_v_store_up_to(out + done, terms, n - done);
    total += rl_v_sum(terms);
  }
  return total;
}

SHARED void rl_row_scale_f32(float *out, const float *x, size_t n, float factor) {
  const rl_f32x4 by = rl_v_splat(factor);
  RL_COMPACT
  for (; n >= 16; n -= 16, x += 16, out += 16)
    for (int k = 0; k < 16; k += 4) rl_v_store(out + k, rl_v_load(x + k) * by);
  RL_COMPACT
  for (size_t i = 0; i < n; i += 4)
    rl_v_store_up_to(out + i, rl_v_load_up_to(x + i, n - i, 0) * by, n - i);
}

void rl_row_softmax_f32(float *out, const float *x, size_t n) {
  rl_row_scale_f32(out, out, n, (float)(1 / rl_row_exp_sum_f32(out, x, n, rl_row_max_f32(x, n))));
}

SHARED void rl_row_log_softmax_f32(float *out, const float *x, size_t n) {
  float top = rl_row_max_f32(x, n), log_sum = (float)log(rl_row_exp_sum_f32(NULL, x, n, top));
  size_t i = 0;
  RL_COMPACT
  for (; i + 4 <= n; i += 4) rl_v_store(out + i, rl_v_load(x + i) - top - log_sum);
  if (i < n) rl_v_store_part(out + i, rl_v_load_part(x + i, n - i, 0) - top - log_sum, n - i);
}

// With an infinite maximum the sum is NaN, and the answer is that maximum unless the row has a NaN.
double rl_row_logsumexp_f32(const float *x, size_t n) {
  float top = rl_row_max_f32(x, n);
  if (!isinf(top)) return top + log(rl_row_exp_sum_f32(NULL, x, n, top));
  RL_COMPACT
  for (size_t i = 0; i < n; i++)
    if (isnan(x[i])) return NAN;
  return top;
}

void rl_row_softmax_grad_f32(float *out, const float *grad, const float *y, size_t n) {
  double dot = 0;
  for (size_t start = 0; start < n; start += EXP_BLOCK) {
    rl_f32x4 sum = {0};
    RL_COMPACT
    for (size_t i = start; i < rl_min_size(start + EXP_BLOCK, n); i += 4)
      sum += rl_v_load_up_to(grad + i, n - i, 0) * rl_v_load_up_to(y + i, n - i, 0);
    dot += rl_v_sum(sum);
  }
  RL_COMPACT
  for (size_t i = 0; i < n; i += 4) {
    rl_f32x4 centred = rl_v_load_up_to(grad + i, n - i, 0) - (float)dot;
    rl_v_store_up_to(out + i, centred * rl_v_load_up_to(y + i, n - i, 0), n - i);
  }
}

SHARED double rl_row_max_f64(const double *x, size_t n) {
  double tops[4] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
  RL_COMPACT
  for (; n >= 4; n -= 4, x += 4)
    for (int k = 0; k < 4; k++) tops[k] = x[k] > tops[k] ? x[k] : tops[k];
  double top = fmax(fmax(tops[0], tops[1]), fmax(tops[2], tops[3]));
  RL_COMPACT
  for (size_t i = 0; i < n; i++) top = x[i] > top ? x[i] : top;
  return top;
}

double rl_row_exp_sum_f64(double *out, const double *x, size_t n, double top) {
  return rl_exp_run_f64(out, x, n, top);
}

void rl_row_softmax_f64(double *out, const double *x, size_t n) {
  double share = 1 / rl_row_exp_sum_f64(out, x, n, rl_row_max_f64(x, n));
  size_t i = 0;
  RL_COMPACT
  for (; i + 2 <= n; i += 2) rl_d_store(out + i, rl_d_load(out + i) * share);
  if (i < n) out[i] *= share;
}

void rl_row_log_softmax_f64(double *out, const double *x, size_t n) {
  double top = rl_row_max_f64(x, n), log_sum = log(rl_row_exp_sum_f64(NULL, x, n, top));
  RL_COMPACT
  for (size_t i = 0; i < n; i++) out[i] = x[i] - top - log_sum;
}

double rl_row_logsumexp_f64(const double *x, size_t n) {
  double top = rl_row_max_f64(x, n), shift = isinf(top) ? 0 : top;
  return shift + log(rl_row_exp_sum_f64(NULL, x, n, shift));
}

SHARED void rl_softmax_columns_f32(float *out, const float *x, size_t rows, size_t columns,
                                   size_t row_stride, bool logarithm) {
  enum { VECTORS = RL_SOFTMAX_MAX_COLUMNS / 4, BLOCK = 64 };
  // Sums go through `block` to `total`, which keeps long columns accurate.
  struct {
    rl_f32x4 top, block, total;
  } lanes[VECTORS];
  RL_COMPACT
  for (size_t c = 0; c < columns; c += 4) {
    lanes[c / 4].top = -RL_V(infinity);
    lanes[c / 4].block = lanes[c / 4].total = rl_v_splat(0);
  }
  for (size_t r = 0, at = 0; r < rows; r++, at += row_stride) {
    RL_COMPACT
    for (size_t c = 0; c < columns; c += 4)
      lanes[c / 4].top = rl_v_pmax(lanes[c / 4].top, rl_v_load_up_to(x + at + c, columns - c, 0));
  }
  for (size_t r = 0, at = 0; r < rows; r++, at += row_stride) {
    RL_COMPACT
    for (size_t c = 0; c < columns; c += 4) {
      rl_f32x4 shifted = rl_v_load_up_to(x + at + c, columns - c, 0) - lanes[c / 4].top;
      rl_f32x4 terms = rl_v_exp_nonpositive(shifted);
      lanes[c / 4].block += terms;
      rl_v_store_up_to(out + at + c, logarithm ? shifted : terms, columns - c);
    }
    if ((r + 1) % BLOCK && r + 1 < rows) continue;
    RL_COMPACT
    for (size_t c = 0; c < columns; c += 4) {
      lanes[c / 4].total += lanes[c / 4].block;
      lanes[c / 4].block = rl_v_splat(0);
    }
  }
  // The last pass is out * block + total.
  RL_COMPACT
  for (size_t c = 0; c < columns; c += 4) {
    rl_f32x4 total = lanes[c / 4].total;
    lanes[c / 4].block = logarithm ? RL_V(one) : RL_V(one) / total;
    lanes[c / 4].total = logarithm ? -rl_v_log(total) : rl_v_splat(0);
  }
  for (size_t r = 0; r < rows; r++, out += row_stride) {
    RL_COMPACT
    for (size_t c = 0; c < columns; c += 4) {
      rl_f32x4 v = rl_v_load_up_to(out + c, columns - c, 0);
      rl_v_store_up_to(out + c, rl_v_madd(v, lanes[c / 4].block, lanes[c / 4].total), columns - c);
    }
  }
}

void rl_softmax_rows_f32(float *out, const float *x, size_t rows, size_t n, bool logarithm) {
  enum { SHORT_ROW = 24, GROUP = RL_SOFTMAX_MAX_COLUMNS };
  if (n >= SHORT_ROW) {
    for (size_t r = 0; r < rows; r++)
      (logarithm ? rl_row_log_softmax_f32 : rl_row_softmax_f32)(out + r * n, x + r * n, n);
    return;
  }
  // Short rows become columns, which fill every lane and need no sums across lanes.
  float turned[SHORT_ROW][GROUP];
  for (size_t r = 0; r < rows; r += GROUP) {
    size_t count = rl_min_size(GROUP, rows - r);
    rl_transpose_4byte(turned, sizeof turned[0], x + r * n, (ptrdiff_t)n * 4, n, count);
    rl_softmax_columns_f32((float *)turned, (float *)turned, n, count, GROUP, logarithm);
    rl_transpose_4byte(out + r * n, (ptrdiff_t)n * 4, turned, sizeof turned[0], count, n);
  }
}

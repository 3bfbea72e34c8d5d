#include "kernels/sum.h"

#include "kernels/simd.h"

double rl_sum_f32(const float *x, size_t n) {
  enum { LANES = 8, STEP = LANES * 4, BLOCK = STEP * 32 };
  double total = 0;
  while (n >= STEP) {
    size_t block = rl_min_size(BLOCK, n - n % STEP);
    rl_f32x4 s[LANES] = {0};
    for (const float *end = x + block; x < end; x += STEP)
      for (int k = 0; k < LANES; k++) s[k] += rl_v_load(x + 4 * k);
    total += rl_v_sum(((s[0] + s[1]) + (s[2] + s[3])) + ((s[4] + s[5]) + (s[6] + s[7])));
    n -= block;
  }
  rl_f32x4 rest = {0};
  for (; n >= 4; n -= 4, x += 4) rest += rl_v_load(x);
  if (n) rest += rl_v_load_part(x, n, 0);
  return total + rl_v_sum(rest);
}

double rl_sum_f64(const double *x, size_t n) {
  if (n > 128) return rl_sum_f64(x, n / 2) + rl_sum_f64(x + n / 2, n - n / 2);
  double even = 0, odd = 0;
  for (; n >= 2; n -= 2, x += 2) {
    even += x[0];
    odd += x[1];
  }
  return even + odd + (n ? x[0] : 0);
}

void rl_sum_columns_f32(double *sums, const float *x, size_t rows, size_t columns,
                        size_t row_stride) {
  enum { BLOCK = 32 };
  for (size_t c = 0; c < columns; c++) sums[c] = 0;
  for (size_t top = 0; top < rows; top += BLOCK) {
    float block[RL_SUM_MAX_COLUMNS];
    for (size_t c = 0; c < columns; c++) block[c] = x[top * row_stride + c];
    for (size_t r = top + 1; r < rl_min_size(top + BLOCK, rows); r++)
      for (size_t c = 0; c < columns; c++) block[c] += x[r * row_stride + c];
    for (size_t c = 0; c < columns; c++) sums[c] += block[c];
  }
}

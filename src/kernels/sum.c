#include "kernels/sum.h"

#include "kernels/loops.h"

__attribute__((noinline)) double rl_sum_f32(const float *x, size_t n) {
  enum { LANES = 8, STEP = LANES * 4, BLOCK = STEP * 32 };
  double total = 0;
  while (n >= STEP) {
    size_t block = rl_min_size(BLOCK, n - n % STEP);
    rl_f32x4 s[LANES] = {0};
    RL_COMPACT
    for (const float *end = x + block; x < end; x += STEP)
      for (int k = 0; k < LANES; k++) s[k] += rl_v_load(x + 4 * k);
    total += rl_v_sum(((s[0] + s[1]) + (s[2] + s[3])) + ((s[4] + s[5]) + (s[6] + s[7])));
    n -= block;
  }
  rl_f32x4 rest = {0};
  RL_COMPACT
  for (; n >= 4; n -= 4, x += 4) rest += rl_v_load(x);
  if (n) rest += rl_v_load_part(x, n, 0);
  return total + rl_v_sum(rest);
}

double rl_sum_f64(const double *x, size_t n) {
  if (n > 128) return rl_sum_f64(x, n / 2) + rl_sum_f64(x + n / 2, n - n / 2);
  double even = 0, odd = 0;
  RL_COMPACT
  for (; n >= 2; n -= 2, x += 2) {
    even += x[0];
    odd += x[1];
  }
  return even + odd + (n ? x[0] : 0);
}

void rl_sum_rows_f32(float *out, const float *x, size_t rows, size_t n) {
  enum { SHORT_ROW = 64 };
  size_t r = 0;
  // Four short rows at a time share the work of adding across lanes.
  RL_COMPACT
  for (; n <= SHORT_ROW && r + 4 <= rows; r += 4, x += 4 * n) {
    rl_f32x4 s[4] = {0}, rest = {0};
    size_t i = 0;
    RL_COMPACT
    for (; i + 4 <= n; i += 4)
      for (size_t k = 0; k < 4; k++) s[k] += rl_v_load(x + k * n + i);
    RL_COMPACT
    for (; i < n; i++) rest += (rl_f32x4){x[i], x[n + i], x[2 * n + i], x[3 * n + i]};
    rl_v_transpose(&s[0], &s[1], &s[2], &s[3]);
    rl_v_store(out + r, ((s[0] + s[1]) + (s[2] + s[3])) + rest);
  }
  // The order of the additions is the same either way, so equal rows give equal sums.
  RL_COMPACT
  for (; r < rows; r++, x += n) {
    size_t whole = n <= SHORT_ROW ? n & ~(size_t)3 : 0;
    rl_f32x4 sum = {0};
    float rest = 0;
    RL_COMPACT
    for (size_t i = 0; i < whole; i += 4) sum += rl_v_load(x + i);
    RL_COMPACT
    for (size_t i = whole; n <= SHORT_ROW && i < n; i++) rest += x[i];
    out[r] = n <= SHORT_ROW ? rl_v_sum(sum) + rest : (float)rl_sum_f32(x, n);
  }
}

void rl_sum_columns_f32(double *sums, const float *x, size_t rows, size_t columns,
                        size_t row_stride) {
  enum { BLOCK = 64 };
  static const float zeros[RL_SUM_MAX_COLUMNS];
  rl_f32x4 block[RL_SUM_MAX_COLUMNS / 4];
  size_t top = 0;
  do {
    size_t bottom = rl_min_size(top + BLOCK, rows), r = top;
    do {
      const float *row[4], *before = r == top ? zeros : (const float *)block;
      for (size_t k = 0; k < 4; k++) row[k] = r + k < bottom ? x + (r + k) * row_stride : zeros;
      size_t c = 0;
      RL_COMPACT
      for (; c + 4 <= columns; c += 4)
        block[c / 4] = rl_v_load(before + c) + ((rl_v_load(row[0] + c) + rl_v_load(row[1] + c)) +
                                                (rl_v_load(row[2] + c) + rl_v_load(row[3] + c)));
      RL_COMPACT
      for (; c < columns; c++)
        ((float *)block)[c] = before[c] + ((row[0][c] + row[1][c]) + (row[2][c] + row[3][c]));
    } while ((r += 4) < bottom);
    RL_COMPACT
    for (size_t c = 0; c < columns; c++) sums[c] = (top ? sums[c] : 0) + ((float *)block)[c];
  } while ((top += BLOCK) < rows);
}

// Reading one key of each neighbouring head in turn follows the memory, where reading all of one
// head's would jump through it.
#include "kernels/attention_block.h"
#include "kernels/gemm_tile.h"
#include "kernels/softmax.h"

RL_INLINE float dot(const float *x, const float *y, size_t n) {
  rl_f32x4 sums[4] = {0};
  RL_COMPACT
  for (; n >= 16; n -= 16, x = rl_opaque(x + 16), y = rl_opaque(y + 16))
    RL_UNROLLED(i, 4) sums[i] = rl_v_madd(rl_v_load(x + 4 * i), rl_v_load(y + 4 * i), sums[i]);
  float sum = rl_v_sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
  RL_COMPACT
  for (size_t j = 0; j < n; j++) sum += x[j] * y[j];
  return sum;
}

RL_INLINE void add_scaled(float *sum, float weight, const float *x, size_t n) {
  RL_COMPACT
  for (; n >= 16; n -= 16, x = rl_opaque(x + 16), sum = rl_opaque(sum + 16)) {
    RL_UNROLLED(i, 4) {
      rl_v_store(sum + 4 * i,
                 rl_v_madd(rl_v_splat(weight), rl_v_load(x + 4 * i), rl_v_load(sum + 4 * i)));
    }
  }
  RL_COMPACT
  for (size_t j = 0; j < n; j++) sum[j] += weight * x[j];
}

RL_INLINE const float *row_at(const rl_head_matrices *m, size_t head, size_t row) {
  return (const float *)m->heads[head] + (ptrdiff_t)row * m->row_stride;
}

static void score_keys(const rl_attention *a, const block *blocks, size_t count) {
  for (size_t key = 0; key < a->keys; key++) {
    RL_COMPACT
    for (const block *b = blocks; b < blocks + count; b++)
      ((float *)b->scores.data)[key] =
          dot(b->scaled_query.data, row_at(&a->key, b->head, key), a->width);
  }
}

static void add_values(const rl_attention *a, const block *blocks, size_t count) {
  for (size_t key = 0; key < a->keys; key++) {
    RL_COMPACT
    for (const block *b = blocks; b < blocks + count; b++)
      add_scaled((float *)a->output + b->head * a->value_width, ((float *)b->scores.data)[key],
                 row_at(&a->value, b->head, key), a->value_width);
  }
}

void rl_attend_interleaved(void *attention, size_t begin, size_t end, int thread) {
  const rl_attention *a = attention;
  size_t n = a->value_width;
  for (size_t group = begin; group < end; group++) {
    size_t first = group * RL_NEIGHBOURING_HEADS,
           count = rl_min_size(RL_NEIGHBOURING_HEADS, a->heads - first);
    block blocks[RL_NEIGHBOURING_HEADS];
    float factors[RL_NEIGHBOURING_HEADS], *out = (float *)a->output + first * n;
    RL_COMPACT
    for (size_t h = 0; h < count; h++)
      rl_start_attention_block(&blocks[h], a, first + h, 0,
                               (size_t)thread * RL_NEIGHBOURING_HEADS + h);
    score_keys(a, blocks, count);
    RL_COMPACT
    for (size_t h = 0; h < count; h++) factors[h] = (float)rl_exponentiate_scores(&blocks[h], 0);
    __builtin_memset(out, 0, count * n * sizeof(float));
    add_values(a, blocks, count);
    RL_COMPACT
    for (size_t h = 0; h < count; h++) rl_row_scale_f32(out + h * n, out + h * n, n, factors[h]);
  }
}

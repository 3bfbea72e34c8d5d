// What the attention kernels share: a block of one head's queries.
#pragma once

#include "kernels/attention.h"
#include "kernels/simd.h"

typedef struct {
  void *data;
  ptrdiff_t row_stride, column_stride;
} matrix;

// Some queries of one head, and a thread's memory for them.
typedef struct {
  const rl_attention *a;
  size_t head, first, rows;
  size_t columns; // The keys that any of these queries may see.
  float *gemm_scratch;
  uint32_t *words;
  matrix scaled_query, scores, score_grads;
} block;

RL_INLINE size_t item_size(const rl_attention *a) {
  return a->wide ? sizeof(double) : sizeof(float);
}

RL_INLINE double get(bool wide, const void *data, ptrdiff_t i) {
  return wide ? ((const double *)data)[i] : ((const float *)data)[i];
}

RL_INLINE void put(bool wide, void *data, size_t i, double value) {
  if (wide) ((double *)data)[i] = value;
  else ((float *)data)[i] = (float)value;
}

RL_INLINE void *row_of(const rl_attention *a, matrix m, size_t row) {
  return (void *)((uintptr_t)m.data + row * (size_t)m.row_stride * item_size(a));
}

RL_INLINE matrix transposed(matrix m) { return (matrix){m.data, m.column_stride, m.row_stride}; }

RL_INLINE matrix head_of(const rl_head_matrices *m, size_t head) {
  return (matrix){m->heads[head], m->row_stride, m->column_stride};
}

// A dense matrix, from `row` on.
RL_INLINE matrix dense_rows(const rl_attention *a, void *data, size_t row, size_t width) {
  return (matrix){(char *)data + row * width * item_size(a), (ptrdiff_t)width, 1};
}

// Lays out the block in one share of the scratch memory, and scales its queries.
void rl_start_attention_block(block *b, const rl_attention *a, size_t head, size_t index,
                              size_t share);

// Turns a row of scores into weights, and returns the factor that makes them add up to 1. A query
// that may see no key gets zeros.
double rl_exponentiate_scores(const block *b, size_t i);

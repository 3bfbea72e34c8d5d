// Attention, a block of queries at a time, so that only that block's scores exist. Backward works
// them out again, and dropout's decisions too, from the seed.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A strided matrix for each head. Strides count elements.
typedef struct {
  void *const *heads;
  ptrdiff_t row_stride, column_stride;
} rl_head_matrices;

typedef struct {
  size_t queries, keys, width, value_width;
  bool wide; // float64.
  bool causal;
  bool mask_is_bool; // Otherwise it is added to the scores.
  double scale, dropout;
  uint64_t seed;
  rl_head_matrices query, key, value;
  rl_head_matrices mask; // `heads` may be NULL.

  // All dense, and for all heads.
  void *output;                             // In backward, its gradient.
  void *query_grad, *key_grad, *value_grad; // Start as zeros.
  void *mask_grad;                          // Starts as zeros. May be NULL.

  // Set by rl_plan_attention, but for `scratch`.
  size_t block_rows, blocks;
  size_t scratch_bytes; // For each thread.
  char *scratch;
} rl_attention;

// Returns the bytes of scratch memory that each thread needs.
uint64_t rl_plan_attention(rl_attention *a, bool backward);

// An rl_task over the blocks of all heads.
void rl_attend(void *attention, size_t begin, size_t end, int thread);

// An rl_task over the heads.
void rl_attend_backward(void *attention, size_t begin, size_t end, int thread);

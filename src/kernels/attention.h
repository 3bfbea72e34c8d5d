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
  size_t heads, queries, keys, width, value_width;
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
  bool interleaved; // See rl_attend_interleaved.
  size_t block_rows, blocks;
  size_t scratch_bytes; // For each share.
  char *scratch;
} rl_attention;

// Returns the bytes of scratch memory in a share. A thread needs one, unless heads are interleaved.
uint64_t rl_plan_attention(rl_attention *a, bool backward);

// An rl_task over the blocks of all heads.
void rl_attend(void *attention, size_t begin, size_t end, int thread);

// One query against a cache that is laid out by time, where each head's keys lie between those of
// the others. Neighbouring heads then go through it together, each with a share of scratch memory.
enum { RL_NEIGHBOURING_HEADS = 16 };

// An rl_task over such groups of heads.
void rl_attend_interleaved(void *attention, size_t begin, size_t end, int thread);

// An rl_task over the heads.
void rl_attend_backward(void *attention, size_t begin, size_t end, int thread);

// Writes to `output` what dropout multiplies each of these rows of scores by, counted over all
// heads. `words` has room for a row, rounded up to four.
void rl_attention_dropout_factors(const rl_attention *a, size_t rows, uint32_t *words);

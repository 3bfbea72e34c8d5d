// Exact products of 8-bit matrices with zero points, and the rounding of floats to 8 bits.
#pragma once

#include "kernels/simd.h"

// A task multiplies a block of this size, a panel of columns at a time.
enum { RL_INTEGER_ROWS = 128, RL_INTEGER_COLUMNS = 64, RL_INTEGER_PANEL = 4 };

// Flipping the top bit makes a signed byte an unsigned one that is 128 larger.
typedef struct {
  const uint8_t *bytes;
  uint8_t flip;
  const int32_t *zeros; // Of each row.
} rl_byte_matrix;

typedef struct {
  rl_byte_matrix a, b;        // Dense, m by k and, transposed, n by k.
  size_t m, k, n, padded_k;   // The last is k, rounded up to a multiple of 8.
  const float *scales, *bias; // For each column. With scales the result is float, and else int32.
  void *c;
  int16_t *wide_a; // m * padded_k.
  int16_t *panels; // RL_INTEGER_PANEL * padded_k for each thread.
} rl_integer_product;

// Tasks. The first fills `wide_a` row by row. The second then does blocks, row of blocks by row.
void rl_widen_integer_rows(void *product, size_t begin, size_t end, int thread);
void rl_multiply_integer_blocks(void *product, size_t begin, size_t end, int thread);

// Widens [*least, *most] to hold the values. NaN is passed over.
void rl_widen_range(const float *values, size_t count, float *least, float *most);

// round(value / scale) + zero, saturated.
void rl_round_to_bytes(const float *values, size_t count, float scale, float zero, uint8_t *bytes);

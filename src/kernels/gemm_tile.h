// The register tiles at the bottom of every float32 product.
#pragma once

#include "kernels/simd.h"

// A loop with a small constant count, whose arrays then live in registers.
#define RL_UNROLLED(i, count) _Pragma("GCC unroll 16") for (int i = 0; i < (count); i++)

static inline size_t rl_round_up(size_t n, size_t unit) { return rl_ceil_div(n, unit) * unit; }

// The size of the fewest equal blocks of at most `most` that cover n > 0, as a multiple of `unit`.
static inline size_t rl_even_block(size_t n, size_t most, size_t unit) {
  return rl_round_up(n <= most ? n : rl_ceil_div(n, rl_ceil_div(n, most)), unit);
}

// Elements 0, 2, 4 and 6, without reading past the last of them.
RL_INLINE rl_f32x4 rl_load_every_other(const float *from) {
  return __builtin_shufflevector(rl_v_load(from), rl_v_load(from + 3), 0, 2, 5, 7);
}

enum { RL_TILE_COLUMNS = 8, RL_MAX_TILE_ROWS = 6 };

// A run of tiles side by side: c = a b + addend.
typedef struct {
  size_t k;
  const float *a; // Each row is dense, so most left operands need no packing.
  ptrdiff_t a_stride;
  const float *b; // One panel for each tile, of k rows of RL_TILE_COLUMNS.
  float *c;
  ptrdiff_t c_stride;
  const float *addend;                  // May be `c`.
  ptrdiff_t addend_stride, addend_step; // From row to row, and from tile to tile.
} rl_tile_run;

// An addend for strides of 0.
extern const float rl_tile_zeros[RL_TILE_COLUMNS];

// How many of the `remaining` rows the next run should take on this CPU.
size_t rl_tile_rows(size_t remaining);

void rl_multiply_tiles(const rl_tile_run *run, size_t rows, size_t tiles);

// One tile, of which only the left half need be computed.
void rl_multiply_half_tile(const rl_tile_run *run, size_t rows);

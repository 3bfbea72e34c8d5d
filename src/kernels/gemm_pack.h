// Copies blocks of a matrix into the layouts that the tiles read.
#pragma once

#include "kernels/gemm.h"
#include "kernels/gemm_tile.h"

enum { RL_MAX_PACKED = 256 }; // The most rows or columns in a block.

static inline bool rl_axis_is_dense(const rl_matrix_axis *axis) {
  return !axis->inner && axis->stride == 1;
}

// The offsets of `count` > 0 indices from `start`. The last is repeated up to a multiple of 8.
void rl_axis_offsets(ptrdiff_t *offsets, const rl_matrix_axis *axis, size_t start, size_t count);

// Panels of `rows` by RL_TILE_COLUMNS. The last is filled up with copies of the last column.
void rl_pack_panels(float *to, const rl_matrix *from, size_t row, size_t rows, size_t column,
                    size_t columns);

// Dense rows that start rl_round_up(columns, 8) apart.
void rl_pack_rows(float *to, const rl_matrix *from, size_t row, size_t rows, size_t column,
                  size_t columns);

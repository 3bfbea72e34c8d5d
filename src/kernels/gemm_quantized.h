// Float32 rows times the transpose of a quantised weight, in integers.
//
// The input is rounded too, in short runs of columns that each have a scale: to 16 bits beside
// 8-bit weights, and to 8 beside 4-bit ones. Either error is small beside that of the weights.
#pragma once

#include "kernels/quantized.h"

// Input rows are rounded and multiplied in tiles, of this many or of one.
enum { RL_QUANTIZED_TILE_ROWS = 4 };

// The size of a rounded tile, for each of its rows.
size_t rl_rounded_row_bytes(const rl_quantized *w);

// `x` has `rows` dense rows.
void rl_round_tile(uint8_t *tile, const float *x, size_t rows, const rl_quantized *w);

// The columns of the result that belong to panels [begin, end). `out` has `rows` dense, whole rows.
void rl_multiply_rounded_tile(float *out, const uint8_t *tile, size_t rows, const rl_quantized *w,
                              size_t begin, size_t end);

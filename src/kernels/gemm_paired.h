// Tiles of two panels at once, for engines that pair neighbouring 128-bit operations into 256-bit
// ones. They add the same terms in the same order as the plain tiles, so results do not change.
#pragma once

#include "kernels/gemm_tile.h"

// Set by the host. Without pairing these tiles have too few registers, and are slower.
extern bool rl_vectors_are_paired;

// The depth is not 0.
void rl_multiply_tile_pairs(const rl_tile_run *run, size_t rows, size_t pairs);

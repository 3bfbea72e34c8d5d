// Products with few rows, which read `b` once, where it lies. All axes are plain, and k > 0.
#pragma once

#include "kernels/gemm.h"

enum { RL_MAX_SKINNY_ROWS = 24, RL_SKINNY_DEPTH = 4096 };

// Adds a b to `c`. The columns of `b` are dense. `scratch` has room for m rows of RL_SKINNY_DEPTH
// terms, or of k if that is less.
void rl_gemm_by_dots(const rl_gemm *g, float *scratch);

enum { RL_BY_ROWS_TERMS = 4, RL_BY_ROWS_COLUMNS = 16 };

// Adds a b to `c`. The rows of `b` and `c` are dense, and k and n are multiples of the sizes above.
void rl_gemm_by_rows(const rl_gemm *g);

// The dot products of `a` with four dense vectors.
rl_f32x4 rl_four_dots(const float *a, const float *const *b, size_t k);

enum { RL_MAX_TINY_TERMS = 16 };

// The whole product, for a result of at most four dense columns, where packing costs more than the
// sums.
void rl_gemm_tiny(const rl_gemm *g);

// The whole product, for k = 1 and no addend. The rows of `b` and `c` are dense, and n >= 8.
void rl_gemm_outer(const rl_gemm *g);

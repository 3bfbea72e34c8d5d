// For js/runtime/wide-vectors.ts.
#include "boundary.h"
#include "kernels/gemm_paired.h"

RL_EXPORT(usePairedVectors) void use_paired_vectors(void) { rl_vectors_are_paired = true; }

// Runs the main paired tile on zeros, with its results at `c`. It is long enough to grow hot soon.
RL_EXPORT(runPairedTile) void run_paired_tile(float *c) {
  enum { TERMS = 1024 };
  float zeros[2 * TERMS * RL_TILE_COLUMNS] = {0};
  rl_tile_run run = {.k = TERMS, .a = zeros, .b = zeros, .c = c, .addend = zeros};
  rl_multiply_tile_pairs(&run, rl_tile_rows(SIZE_MAX), 1);
}

// Spreads float32 products over the threads.
#pragma once

#include "kernels/gemm.h"

// Moves the matrices and row bias of `g`, a copy of the first product, to those of product `index`.
typedef void rl_gemm_locator(const void *context, size_t index, rl_gemm *g);

// Runs `count` products of one shape. False if there is no memory.
bool rl_parallel_gemm(const rl_gemm *first, size_t count, rl_gemm_locator *locate,
                      const void *context);

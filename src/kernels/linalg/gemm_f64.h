// The float64 matrix product, behind `matmul` and the blocked factorisations.
#pragma once

#include "kernels/linalg/mat.h"

typedef enum { RL_SET_PRODUCT, RL_SUBTRACT_PRODUCT } rl_product_use;

// c = a b, or c -= a b. The rows or the columns of `c` are dense, and it overlaps neither factor.
void rl_gemm_f64(rl_workspace w, rl_mat c, rl_product_use use, rl_mat a, rl_mat b);

// The doubles that each thread takes for a product in which no size is over `size`.
size_t rl_gemm_f64_space(size_t size);

// Many float32 products with one right factor, which is packed once if that pays.
#pragma once

#include "kernels/gemm.h"

typedef struct {
  rl_gemm product; // `c` is scratch memory that the running call owns, with padded rows.
  float *panels, *bias;
} rl_repeated_product;

// For `uses` products of dense [m, k] matrices with `b`, plus `bias`, which may be NULL.
bool rl_plan_repeated_product(rl_repeated_product *p, size_t m, size_t n, size_t k, rl_matrix b,
                              const float *bias, size_t uses);

bool rl_repeat_product(rl_repeated_product *p, const float *a);

static inline float *rl_product_row(const rl_repeated_product *p, size_t row) {
  return p->product.c.data + (ptrdiff_t)row * p->product.c.rows.stride;
}

// What the matrix product ops share.
#pragma once

#include "core/call.h"

// `a` times `b` by matmul's rules, plus `bias`, which is NULL or broadcasts to the result.
rl_tensor *rl_matrix_product(rl_tensor *a, rl_tensor *b, rl_tensor *bias);

// Whether an operand of that product, which may be NULL, is of half precision.
static inline bool rl_has_halves(const rl_tensor *a, const rl_tensor *b, const rl_tensor *bias) {
  return rl_is_half(a->dtype) || rl_is_half(b->dtype) || (bias && rl_is_half(bias->dtype));
}

// The product in that case, once the inner sizes are checked. Its operands' dtypes are promoted.
rl_tensor *rl_half_product(rl_tensor *a, rl_tensor *b, rl_tensor *bias);

// Fails unless `bias` is NULL or broadcasts to the `shape` of a product.
bool rl_check_addend(const rl_tensor *bias, rl_ints shape);

// The gradients of a product. Each reads only the layout of the operand that it is for.
rl_tensor *rl_left_factor_grad(rl_tensor *grad, const rl_tensor *a, rl_tensor *b);
rl_tensor *rl_right_factor_grad(rl_tensor *grad, rl_tensor *a, const rl_tensor *b);

// A view with the last two dimensions swapped. A vector stays as it is.
rl_tensor *rl_swap_matrix_dims(rl_tensor *t);

// The same without an op call, for a `forward`.
rl_tensor *rl_swapped_layout(rl_tensor *t);

// The rows of all the matrices in `t`, as one matrix.
rl_tensor *rl_stacked_rows(rl_tensor *t);

// Fails unless the argument called `name` has `ndim` dimensions.
// Fails unless both are 3-d and hold as many matrices.
bool rl_check_batches(const rl_tensor *a, const rl_tensor *b);

static inline double rl_product_flops(const rl_call *c, const rl_tensor *a) {
  return 2 * (double)c->result->numel * (double)a->shape[a->ndim - 1];
}

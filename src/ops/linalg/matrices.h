// Shapes, checks and small compositions for batches of matrices.
#pragma once

#include "core/call.h"

static inline int64_t rl_rows(const rl_tensor *a) { return a->shape[a->ndim - 2]; }
static inline int64_t rl_columns(const rl_tensor *a) { return a->shape[a->ndim - 1]; }

static inline int64_t rl_shorter_side(const rl_tensor *a) {
  return rl_rows(a) < rl_columns(a) ? rl_rows(a) : rl_columns(a);
}

static inline int64_t rl_longer_side(const rl_tensor *a) {
  return rl_rows(a) < rl_columns(a) ? rl_columns(a) : rl_rows(a);
}

// The batch dimensions of `a`, and then at most two `sizes`.
rl_dims rl_batch_and(const rl_tensor *a, rl_ints sizes);

// Each fails unless the argument called `name` is what it asks for.
bool rl_check_matrices(const rl_tensor *a, const char *name);
bool rl_check_square(const rl_tensor *a, const char *name);

// Fails unless a x = b, or x a = b if not `left`, makes sense. Both have been checked as matrices.
bool rl_check_system(const rl_tensor *a, const rl_tensor *b, bool left);

// Whether the right side `b` is a vector for each matrix of `a`, by PyTorch's rule.
bool rl_holds_vectors(const rl_tensor *a, const rl_tensor *b);

// `t`, expanded to the broadcast of its batch dimensions and those of `other`.
rl_tensor *rl_expand_batch(rl_tensor *t, const rl_tensor *other);

rl_tensor *rl_mt(rl_tensor *a);
rl_tensor *rl_mt_if(bool condition, rl_tensor *a);
rl_tensor *rl_matmul_tn(rl_tensor *a, rl_tensor *b); // a' b
rl_tensor *rl_matmul_nt(rl_tensor *a, rl_tensor *b); // a b'
rl_tensor *rl_sum_of(rl_tensor *a, rl_tensor *b);
rl_tensor *rl_difference(rl_tensor *a, rl_tensor *b);
rl_tensor *rl_diagonals(rl_tensor *a);
rl_tensor *rl_as_dtype(rl_tensor *t, rl_dtype dtype);

// One identity matrix with the sizes and dtype of those in `a`.
rl_tensor *rl_identity_like(const rl_tensor *a);

// A number for each matrix, or a vector, shaped to broadcast against the matrices.
rl_tensor *rl_per_matrix(rl_tensor *numbers);
rl_tensor *rl_per_column(rl_tensor *vectors);
rl_tensor *rl_per_row(rl_tensor *vectors);

// The symmetric matrices that have the lower triangles of `a`.
rl_tensor *rl_mirror_lower(rl_tensor *a);

// In a `grad`: the gradient of result `i`, or zeros like that result, which is saved.
rl_tensor *rl_grad_or_zeros(const rl_call *c, int i);

// For `flops`: `factor` times the longer side and the square of the shorter, for each matrix.
double rl_cubic_flops(const rl_call *c, double factor);

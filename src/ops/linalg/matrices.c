#include "ops/linalg/matrices.h"

#include "ops/op.h"

rl_dims rl_batch_and(const rl_tensor *a, rl_ints sizes) {
  rl_dims shape = rl_copy_shape(a);
  shape.n -= 2;
  for (int i = 0; i < sizes.n; i++) shape.v[shape.n++] = sizes.v[i];
  return shape;
}

bool rl_check_matrices(const rl_tensor *a, const char *name) {
  RL_REQUIRE(a->ndim >= 2, RL_ERR_SHAPE, "%s must be a matrix or a batch of them, but has shape %s",
             name, rl_shape_text(a));
  return true;
}

bool rl_check_square(const rl_tensor *a, const char *name) {
  RL_REQUIRE(a->ndim >= 2 && rl_rows(a) == rl_columns(a), RL_ERR_SHAPE,
             "%s must be a square matrix or a batch of them, but has shape %s", name,
             rl_shape_text(a));
  return true;
}

bool rl_check_system(const rl_tensor *a, const rl_tensor *b, bool left) {
  RL_REQUIRE(left ? rl_rows(a) == rl_rows(b) : rl_columns(a) == rl_columns(b), RL_ERR_SHAPE,
             "the matrix and the right side must have equally many %s, but have shapes %s and %s",
             left ? "rows" : "columns", rl_shape_text(a), rl_shape_text(b));
  return rl_check_same_dtype(a, b, "the right side");
}

bool rl_holds_vectors(const rl_tensor *a, const rl_tensor *b) {
  return b->ndim == 1 || rl_ints_equal(rl_shape(b), (rl_ints){a->shape, a->ndim - 1});
}

rl_tensor *rl_expand_batch(rl_tensor *t, const rl_tensor *other) {
  if (rl_failed()) return NULL;
  rl_dims shape = rl_batch_and(t, RL_EMPTY_INTS);
  if (!rl_broadcast_shape(&shape, (rl_ints){other->shape, other->ndim - 2})) return NULL;
  shape.v[shape.n++] = rl_rows(t);
  shape.v[shape.n++] = rl_columns(t);
  return rl_ints_equal(rl_shape(t), rl_list(&shape)) ? t : rl_expand(t, rl_list(&shape));
}

rl_tensor *rl_mt(rl_tensor *a) { return rl_transpose(a, -2, -1); }
rl_tensor *rl_mt_if(bool condition, rl_tensor *a) { return condition ? rl_mt(a) : a; }
rl_tensor *rl_matmul_tn(rl_tensor *a, rl_tensor *b) { return rl_matmul(rl_mt(a), b); }
rl_tensor *rl_matmul_nt(rl_tensor *a, rl_tensor *b) { return rl_matmul(a, rl_mt(b)); }
rl_tensor *rl_sum_of(rl_tensor *a, rl_tensor *b) { return rl_add(a, b, 1); }
rl_tensor *rl_difference(rl_tensor *a, rl_tensor *b) { return rl_sub(a, b, 1); }
rl_tensor *rl_diagonals(rl_tensor *a) { return rl_diagonal(a, 0, -2, -1); }

rl_tensor *rl_as_dtype(rl_tensor *t, rl_dtype dtype) {
  return t && t->dtype != dtype ? rl_cast(t, dtype) : t;
}

rl_tensor *rl_identity_like(const rl_tensor *a) {
  return a ? rl_eye(rl_rows(a), rl_columns(a), a->dtype) : NULL;
}

rl_tensor *rl_per_matrix(rl_tensor *numbers) { return rl_per_row(rl_per_row(numbers)); }
rl_tensor *rl_per_column(rl_tensor *vectors) { return rl_unsqueeze(vectors, -2); }
rl_tensor *rl_per_row(rl_tensor *vectors) { return rl_unsqueeze(vectors, -1); }

rl_tensor *rl_mirror_lower(rl_tensor *a) { return rl_sum_of(rl_tril(a, 0), rl_mt(rl_tril(a, -1))); }

rl_tensor *rl_grad_or_zeros(const rl_call *c, int i) {
  return c->grads.v[i] ? c->grads.v[i] : rl_zero_grad(c->results.v[i]);
}

double rl_cubic_flops(const rl_call *c, double factor) {
  const rl_tensor *a = rl_input(c, 0);
  return factor * (double)a->numel * (double)rl_shorter_side(a);
}

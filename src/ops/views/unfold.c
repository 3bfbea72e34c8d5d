// Views that make more dimensions out of one.
#include "ops/op.h"

static rl_tensor *unfold(rl_call *c) {
  rl_unfold_args *a = c->args;
  const rl_tensor *input = a->input;
  int ndim = input->ndim;
  if (!rl_wrap_dim(&a->dimension, ndim) || !rl_check_rank(ndim + 1)) return NULL;
  int64_t dim = a->dimension, length = rl_dim_size(input, dim);
  RL_REQUIRE(a->size >= 0 && a->size <= length, RL_ERR_SHAPE,
             "a window of size %lld does not fit dim %d, which has size %lld", (long long)a->size,
             (int)dim, (long long)length);
  RL_REQUIRE(a->step > 0, RL_ERR_INVALID_ARGUMENT, "step must be positive, not %lld",
             (long long)a->step);
  rl_dims shape = rl_copy_shape(input), strides = rl_copy_strides(input);
  int64_t stride = ndim ? input->strides[dim] : 1;
  shape.v[dim] = (length - a->size) / a->step + 1;
  if (shape.v[dim] > 1) strides.v[dim] *= a->step;
  shape.v[ndim] = a->size;
  strides.v[ndim] = stride;
  return rl_restride(input, (rl_ints){shape.v, ndim + 1}, strides.v, input->offset);
}

static void unfold_grad(rl_call *c) {
  rl_unfold_args *a = c->args;
  const rl_tensor *input = a->input;
  rl_dims strides = {.v = {1}, .n = input->ndim + 1};
  rl_dense_strides(rl_shape(input), strides.v);
  strides.v[input->ndim] = strides.v[a->dimension];
  if (input->ndim && c->grad->shape[a->dimension] > 1) strides.v[a->dimension] *= a->step;
  rl_give_grad(
      c, input,
      rl_view(rl_spread_strided(c->grad, rl_list(&strides), 0, input->numel), rl_shape(input)));
}

RL_OP(unfold, "unfold(Tensor input, int dimension, int size, int step) -> Tensor",
      "A view of the windows of `size` along `dimension`, `step` apart. Each lies along a new last "
      "dimension.",
      .forms = RL_METHOD, .flags = RL_VIEW | RL_MOVES, .forward = unfold, .grad = unfold_grad);

static rl_tensor *unflatten(rl_call *c) {
  rl_unflatten_args *a = c->args;
  const rl_tensor *input = a->input;
  RL_REQUIRE(input->ndim > 0 && a->sizes.n > 0, RL_ERR_SHAPE, "shape %s cannot be split into %s",
             rl_shape_text(input), rl_ints_text(a->sizes));
  if (!rl_wrap_dim(&a->dim, input->ndim) || !rl_check_rank(input->ndim - 1 + a->sizes.n))
    return NULL;
  // A stand-in for the dimension resolves a size of -1, also when the input is empty.
  rl_tensor *line = rl_expand(rl_boolean(false), RL_INTS(input->shape[a->dim]));
  const rl_tensor *parts = rl_view(line, a->sizes);
  if (!parts) return NULL;
  rl_dims shape = {.n = 0};
  for (int d = 0; d < input->ndim; d++) {
    if (d != a->dim) shape.v[shape.n++] = input->shape[d];
    for (int k = 0; d == a->dim && k < parts->ndim; k++) shape.v[shape.n++] = parts->shape[k];
  }
  return rl_view(a->input, rl_list(&shape));
}

RL_OP(unflatten, "unflatten(Tensor input, int dim, int[] sizes) -> Tensor",
      "A view with `dim` split into `sizes`, one of which may be -1.", .forms = RL_USUAL,
      .flags = RL_MOVES, .compose = unflatten);

#include "ops/op.h"

static rl_tensor *permute(rl_call *c) {
  rl_permute_args *a = c->args;
  const rl_tensor *input = a->input;
  uint32_t seen;
  RL_REQUIRE(a->dims.n == input->ndim, RL_ERR_SHAPE, "%s is not an order for %d dimensions",
             rl_ints_text(a->dims), input->ndim);
  if (!rl_dim_mask(a->dims, input->ndim, &seen)) return NULL;
  int64_t shape[RL_MAX_DIMS], strides[RL_MAX_DIMS];
  for (int d = 0; d < input->ndim; d++) {
    int64_t from = (a->dims.v[d] + input->ndim) % input->ndim;
    shape[d] = input->shape[from];
    strides[d] = input->strides[from];
  }
  return rl_restride(input, (rl_ints){shape, input->ndim}, strides, input->offset);
}

static void permute_grad(rl_call *c) {
  rl_permute_args *a = c->args;
  rl_dims inverse = {.n = a->dims.n};
  for (int d = 0; d < inverse.n; d++) inverse.v[(a->dims.v[d] + inverse.n) % inverse.n] = d;
  RL_GRAD(c, a->input, rl_permute(c->grad, rl_list(&inverse)));
}

RL_OP(permute, "permute(Tensor input, int... dims) -> Tensor",
      "A view with the dimensions in the given order.", .forms = RL_USUAL,
      .flags = RL_VIEW | RL_MOVES, .forward = permute, .grad = permute_grad);

static rl_tensor *transpose(rl_call *c) {
  rl_transpose_args *a = c->args;
  const rl_tensor *input = a->input;
  if (!rl_wrap_dim(&a->dim0, input->ndim) || !rl_wrap_dim(&a->dim1, input->ndim)) return NULL;
  int64_t shape[RL_MAX_DIMS], strides[RL_MAX_DIMS];
  for (int d = 0; d < input->ndim; d++) {
    int64_t from = d == a->dim0 ? a->dim1 : d == a->dim1 ? a->dim0 : d;
    shape[d] = input->shape[from];
    strides[d] = input->strides[from];
  }
  return rl_restride(input, (rl_ints){shape, input->ndim}, strides, input->offset);
}

static void transpose_grad(rl_call *c) {
  rl_transpose_args *a = c->args;
  RL_GRAD(c, a->input, rl_transpose(c->grad, a->dim0, a->dim1));
}

RL_OP(transpose, "transpose(Tensor input, int dim0, int dim1) -> Tensor",
      "A view with two dimensions swapped.", .forms = RL_USUAL, .flags = RL_VIEW | RL_MOVES,
      .forward = transpose, .grad = transpose_grad);

static rl_tensor *transpose_matrix(rl_call *c) {
  rl_t_args *a = c->args;
  RL_REQUIRE(a->input->ndim <= 2, RL_ERR_SHAPE,
             "shape %s has more than 2 dimensions; use transpose", rl_shape_text(a->input));
  return rl_transpose(a->input, 0, -1);
}

RL_OP(t, "t(Tensor input) -> Tensor", "A transposed view of a matrix.", .forms = RL_USUAL,
      .flags = RL_MOVES, .compose = transpose_matrix);

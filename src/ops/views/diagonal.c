#include <stdlib.h>

#include "ops/op.h"

static rl_tensor *diagonal(rl_call *c) {
  rl_diagonal_args *a = c->args;
  const rl_tensor *input = a->input;
  if (!rl_wrap_dim(&a->dim1, input->ndim) || !rl_wrap_dim(&a->dim2, input->ndim)) return NULL;
  RL_REQUIRE(a->dim1 != a->dim2, RL_ERR_INVALID_ARGUMENT, "dim1 and dim2 are both %d",
             (int)a->dim1);
  int64_t shape[RL_MAX_DIMS], strides[RL_MAX_DIMS];
  int ndim = 0;
  for (int d = 0; d < input->ndim; d++) {
    if (d == a->dim1 || d == a->dim2) continue;
    shape[ndim] = input->shape[d];
    strides[ndim++] = input->strides[d];
  }
  int64_t shifted = a->offset < 0 ? a->dim1 : a->dim2, other = a->dim1 + a->dim2 - shifted;
  int64_t length = input->shape[shifted] - llabs(a->offset), offset = input->offset;
  if (length > 0 && input->numel) offset += llabs(a->offset) * input->strides[shifted];
  shape[ndim] = length < 0 ? 0 : length < input->shape[other] ? length : input->shape[other];
  strides[ndim++] = input->strides[shifted] + input->strides[other];
  return rl_restride(input, (rl_ints){shape, ndim}, strides, offset);
}

RL_OP(
    diagonal, "diagonal(Tensor input, int offset=0, int dim1=0, int dim2=1) -> Tensor",
    "A view of a diagonal of two dimensions, which becomes the last. A positive `offset` is above "
    "the main one.",
    .forms = RL_USUAL, .flags = RL_VIEW | RL_MOVES, .forward = diagonal,
    .grad = rl_picking_view_grad);

static rl_tensor *diag(rl_call *c) {
  rl_diag_args *a = c->args;
  if (a->input->ndim == 2) return rl_clone(rl_diagonal(a->input, a->diagonal, 0, 1));
  RL_REQUIRE(a->input->ndim == 1, RL_ERR_SHAPE, "expected a vector or a matrix, not shape %s",
             rl_shape_text(a->input));
  int64_t size = a->input->numel + llabs(a->diagonal);
  rl_tensor *matrix = rl_zeros(RL_INTS(size, size), a->input->dtype);
  rl_copy_(rl_diagonal(matrix, a->diagonal, 0, 1), a->input);
  return matrix;
}

RL_OP(diag, "diag(Tensor input, int diagonal=0) -> Tensor",
      "A matrix with a vector on its diagonal, or a copy of the diagonal of a matrix.",
      .forms = RL_USUAL | RL_OUT, .flags = RL_MOVES, .compose = diag);

static rl_tensor *trace(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  RL_REQUIRE(input->ndim == 2, RL_ERR_SHAPE, "expected a matrix, not shape %s",
             rl_shape_text(input));
  return rl_sum(rl_diagonal(input, 0, 0, 1), RL_NO_INTS, false, RL_NO_DTYPE);
}

RL_OP(trace, "trace(Tensor input) -> Tensor", "The sum of the diagonal of a matrix.",
      .forms = RL_USUAL, .compose = trace, .dtypes = RL_UNWIDENED);

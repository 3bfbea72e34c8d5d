#include "ops/op.h"

static rl_tensor *squeeze(rl_call *c) {
  rl_squeeze_args *a = c->args;
  const rl_tensor *input = a->input;
  uint32_t chosen = UINT32_MAX;
  if (a->dim.n >= 0 && !rl_dim_mask(a->dim, input->ndim, &chosen)) return NULL;
  int64_t shape[RL_MAX_DIMS], strides[RL_MAX_DIMS];
  int ndim = 0;
  for (int d = 0; d < input->ndim; d++) {
    if (input->shape[d] == 1 && chosen >> d & 1) continue;
    shape[ndim] = input->shape[d];
    strides[ndim++] = input->strides[d];
  }
  return rl_restride(input, (rl_ints){shape, ndim}, strides, input->offset);
}

RL_OP(squeeze, "squeeze(Tensor input, int...? dim=null) -> Tensor",
      "A view without the dimensions of size 1, or without those among `dim`.", .forms = RL_USUAL,
      .flags = RL_VIEW | RL_MOVES, .forward = squeeze, .grad = rl_reshaping_grad);

static rl_tensor *unsqueeze(rl_call *c) {
  rl_unsqueeze_args *a = c->args;
  const rl_tensor *input = a->input;
  int ndim = input->ndim + 1;
  if (!rl_check_rank(ndim) || !rl_wrap_dim(&a->dim, ndim)) return NULL;
  int64_t shape[RL_MAX_DIMS], strides[RL_MAX_DIMS];
  for (int d = 0; d < input->ndim; d++) {
    shape[d + (d >= a->dim)] = input->shape[d];
    strides[d + (d >= a->dim)] = input->strides[d];
  }
  shape[a->dim] = 1;
  strides[a->dim] = a->dim < input->ndim ? input->shape[a->dim] * input->strides[a->dim] : 1;
  return rl_restride(input, (rl_ints){shape, ndim}, strides, input->offset);
}

RL_OP(unsqueeze, "unsqueeze(Tensor input, int dim) -> Tensor",
      "A view with a new dimension of size 1.", .forms = RL_USUAL, .flags = RL_VIEW | RL_MOVES,
      .forward = unsqueeze, .grad = rl_reshaping_grad);

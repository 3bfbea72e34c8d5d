#include "ops/op.h"

static rl_tensor *expand(rl_call *c) {
  rl_expand_args *a = c->args;
  const rl_tensor *input = a->input;
  if (!rl_check_rank(a->size.n)) return NULL;
  int64_t shape[RL_MAX_DIMS], strides[RL_MAX_DIMS];
  for (int d = 0; d < a->size.n; d++) {
    int own = d - (a->size.n - input->ndim);
    shape[d] = own >= 0 && a->size.v[d] == -1 ? input->shape[own] : a->size.v[d];
    strides[d] = own >= 0 && input->shape[own] == shape[d] ? input->strides[own] : 0;
  }
  RL_REQUIRE(rl_broadcasts_to(rl_shape(input), (rl_ints){shape, a->size.n}), RL_ERR_SHAPE,
             "shape %s cannot be expanded to %s", rl_shape_text(input), rl_ints_text(a->size));
  return rl_restride(input, (rl_ints){shape, a->size.n}, strides, input->offset);
}

RL_OP(expand, "expand(Tensor input, int... size) -> Tensor",
      "A view that repeats dimensions of size 1. A size of -1 is kept.", .forms = RL_METHOD,
      .flags = RL_VIEW | RL_MOVES, .forward = expand, .grad = rl_identity_grad);

RL_OP(broadcast_to, "broadcastTo(Tensor input, int... size) -> Tensor",
      "A view broadcast to `size`.", .forms = RL_USUAL, .flags = RL_VIEW | RL_MOVES,
      .forward = expand, .grad = rl_identity_grad);

#include "ops/op.h"

static rl_tensor *meshgrid(rl_call *c) {
  rl_meshgrid_args *a = c->args;
  int count = a->tensors.n;
  RL_REQUIRE(count > 0, RL_ERR_INVALID_ARGUMENT, "there are no tensors");
  if (!rl_check_rank(count)) return NULL;
  int swap = a->indexing == RL_INDEXING_XY && count > 1;
  int64_t shape[RL_MAX_DIMS], line[RL_MAX_DIMS];
  for (int i = 0; i < count; i++) {
    const rl_tensor *t = a->tensors.v[i];
    RL_REQUIRE(t->ndim <= 1, RL_ERR_SHAPE, "tensor %d has shape %s, but must be 0-d or 1-d", i,
               rl_shape_text(t));
    shape[i < 2 ? i ^ swap : i] = t->numel;
  }
  rl_tensor *grids[RL_MAX_DIMS];
  for (int i = 0; i < count; i++) {
    for (int d = 0; d < count; d++) line[d] = d == (i < 2 ? i ^ swap : i) ? shape[d] : 1;
    grids[i] = rl_expand(rl_view(a->tensors.v[i], (rl_ints){line, count}), (rl_ints){shape, count});
  }
  return rl_return_list(c, (rl_tensors){grids, count});
}

RL_OP(meshgrid, "meshgrid(Tensor... tensors, *, {ij|xy} indexing='ij') -> Tensor[]",
      "Views of each vector, expanded over the grid of all of them. `'xy'` swaps the first two "
      "dimensions.",
      .forms = RL_FUNCTION, .flags = RL_MOVES, .compose = meshgrid);

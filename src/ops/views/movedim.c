#include "ops/op.h"

static rl_tensor *movedim(rl_call *c) {
  rl_movedim_args *a = c->args;
  int ndim = a->input->ndim;
  uint32_t moved, filled;
  RL_REQUIRE(a->source.n == a->destination.n, RL_ERR_INVALID_ARGUMENT,
             "source %s and destination %s differ in length", rl_ints_text(a->source),
             rl_ints_text(a->destination));
  if (!rl_dim_mask(a->source, ndim, &moved) || !rl_dim_mask(a->destination, ndim, &filled))
    return NULL;
  int64_t order[RL_MAX_DIMS];
  for (int i = 0; ndim && i < a->source.n; i++)
    order[(a->destination.v[i] + ndim) % ndim] = a->source.v[i];
  for (int d = 0, next = 0; d < ndim; d++) {
    if (filled >> d & 1) continue;
    while (moved >> next & 1) next++;
    order[d] = next++;
  }
  return rl_permute(a->input, (rl_ints){order, ndim});
}

RL_OP(movedim, "movedim(Tensor input, int[] source, int[] destination) -> Tensor",
      "A view with the `source` dimensions at `destination`, and the others in their old order.",
      .forms = RL_USUAL, .flags = RL_MOVES, .compose = movedim);

// Views that give tensors a least rank or a common shape.
#include "ops/shorthand.h"

static rl_tensor *raised(rl_tensor *t, int rank) {
  while (t && t->ndim < rank) t = rl_unsqueeze(t, t->ndim == 2 ? 2 : 0);
  return t;
}

// Serves the ops on one tensor and those on a list.
static rl_tensor *raise_all(rl_call *c, int rank) {
  rl_tensors given = rl_arg_tensors(c, 0);
  rl_tensor **views = rl_scratch((uint64_t)given.n, sizeof *views);
  for (int i = 0; views && i < given.n; i++) views[i] = raised(given.v[i], rank);
  return rl_failed() ? NULL : rl_return_list(c, (rl_tensors){views, given.n});
}

static rl_tensor *atleast1d(rl_call *c) { return raise_all(c, 1); }
static rl_tensor *atleast2d(rl_call *c) { return raise_all(c, 2); }
static rl_tensor *atleast3d(rl_call *c) { return raise_all(c, 3); }

RL_OP(atleast1d, "atleast1d(Tensor input) -> Tensor",
      "A 0-d tensor as `[1]`, and any other as it is.", .forms = RL_FUNCTION, .flags = RL_MOVES,
      .compose = atleast1d);

RL_OP(atleast1d_list, "atleast1d(Tensor... tensors) -> Tensor[]", "The same for each.",
      .forms = RL_FUNCTION, .flags = RL_MOVES, .compose = atleast1d);

RL_OP(atleast2d, "atleast2d(Tensor input) -> Tensor",
      "A tensor of fewer than 2 dimensions as a row.", .forms = RL_FUNCTION, .flags = RL_MOVES,
      .compose = atleast2d);

RL_OP(atleast2d_list, "atleast2d(Tensor... tensors) -> Tensor[]", "The same for each.",
      .forms = RL_FUNCTION, .flags = RL_MOVES, .compose = atleast2d);

RL_OP(atleast3d, "atleast3d(Tensor input) -> Tensor",
      "A vector as `[1, n, 1]`, and a matrix as `[m, n, 1]`.", .forms = RL_FUNCTION,
      .flags = RL_MOVES, .compose = atleast3d);

RL_OP(atleast3d_list, "atleast3d(Tensor... tensors) -> Tensor[]", "The same for each.",
      .forms = RL_FUNCTION, .flags = RL_MOVES, .compose = atleast3d);

static rl_tensor *broadcast_tensors(rl_call *c) {
  rl_tensors given = rl_arg_tensors(c, 0);
  rl_dims shape = {.n = 0};
  for (int i = 0; i < given.n; i++)
    if (!rl_broadcast_shape(&shape, rl_shape(given.v[i]))) return NULL;
  rl_tensor **views = rl_scratch((uint64_t)given.n, sizeof *views);
  for (int i = 0; views && i < given.n; i++) views[i] = rl_expand(given.v[i], rl_list(&shape));
  return rl_failed() ? NULL : rl_return_list(c, (rl_tensors){views, given.n});
}

RL_OP(broadcast_tensors, "broadcastTensors(Tensor... tensors) -> Tensor[]",
      "Views of the tensors in their common shape.", .forms = RL_FUNCTION, .flags = RL_MOVES,
      .compose = broadcast_tensors);

static rl_tensor *ravel(rl_call *c) {
  return rl_view(rl_contiguous(rl_input(c, 0)), RL_INTS(rl_input(c, 0)->numel));
}

RL_OP(ravel, "ravel(Tensor input) -> Tensor",
      "The elements as a dense vector: a view if the tensor is contiguous.", .forms = RL_USUAL,
      .flags = RL_MOVES, .compose = ravel);

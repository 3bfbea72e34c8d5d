#include "ops/indexing/selection.h"

static rl_selection taken(rl_call *c, rl_tensor *target) {
  rl_take_args *a = c->args;
  int64_t axis = a->axis == RL_NO_INT ? 0 : a->axis;
  if (a->axis == RL_NO_INT) target = rl_reshape(target, RL_INTS(target->numel));
  return rl_select_entries(target, RL_TENSORS(a->indices), RL_INTS(axis), axis,
                           (rl_index_rule)a->mode);
}

static rl_tensor *take(rl_call *c) {
  rl_take_args *a = c->args;
  if (a->axis != RL_NO_INT && !rl_wrap_dim(&a->axis, a->input->ndim)) return NULL;
  if (a->indices->dtype != RL_BOOL && !rl_check_index_dtype(a->indices)) return NULL;
  return rl_read_selected(c, taken, a->input);
}

static void take_grad(rl_call *c) { rl_read_selected_grad(c, taken); }

RL_OP(
    take,
    "take(Tensor input, Tensor indices, int? axis=null, *, {raise|wrap|clip} mode='raise') -> "
    "Tensor",
    "NumPy's `take`: the shape of `indices` replaces `axis`, or without one indexes the flattened "
    "input. `mode` says what becomes of an index out of range.",
    .forms = RL_USUAL | RL_OUT, .flags = RL_MOVES, .forward = take, .grad = take_grad,
    .saves = "indices");

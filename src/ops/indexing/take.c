#include "ops/indexing/selection.h"

static rl_selection taken(rl_call *c, rl_tensor *target) {
  rl_take_args *a = c->args;
  int64_t axis = a->axis == RL_NO_INT ? 0 : a->axis;
  // Flattening may copy, which pays only if most elements are taken.
  if (a->axis == RL_NO_INT && !target->contiguous && a->indices->numel < target->numel &&
      target->numel <= RL_MAX_NUMEL)
    return rl_select_flat(target, a->indices, (rl_index_rule)a->mode);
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

static void take_grad(rl_call *c) {
  rl_take_args *a = c->args;
  int64_t axis = a->axis == RL_NO_INT ? 0 : a->axis;
  rl_tensor *zeros = rl_zero_grad(a->input), *indices = rl_to(a->indices, RL_I64, false);
  if (a->axis == RL_NO_INT) zeros = rl_flatten(zeros, 0, -1);
  if (!zeros) return;
  int64_t size = rl_dim_size(zeros, axis);
  if (a->mode == RL_MODE_WRAP) indices = rl_remainder(indices, rl_int(size));
  if (a->mode == RL_MODE_CLIP) indices = rl_clamp(indices, rl_int(0), rl_int(size - 1));
  rl_tensor *sums = rl_put(zeros, RL_TENSORS(indices), RL_INTS(axis), axis, c->grad, true);
  RL_GRAD(c, a->input, rl_reshape(sums, rl_shape(a->input)));
}

RL_OP(
    take,
    "take(Tensor input, Operand indices, int? axis=null, *, {raise|wrap|clip} mode='raise') -> "
    "Tensor",
    "NumPy's `take`: the shape of `indices` replaces `axis`, or without one indexes the flattened "
    "input. `mode` says what becomes of an index out of range.",
    .forms = RL_USUAL | RL_OUT, .flags = RL_MOVES, .forward = take, .grad = take_grad,
    .saves = "indices", .dtypes = RL_ANY_DTYPE);

RL_OP(take_list,
      "take(Tensor input, Lengths indices, int? axis=null, *, {raise|wrap|clip} mode='raise') -> "
      "Tensor",
      "The same, with the indices in an array.", .forms = RL_USUAL | RL_OUT, .flags = RL_MOVES,
      .dtypes = RL_ANY_DTYPE, .forward = take, .grad = take_grad, .saves = "indices");

static rl_tensor *take_flat(rl_call *c) {
  return rl_take(rl_input(c, 0), rl_input(c, 1), RL_NO_INT, RL_MODE_RAISE);
}

RL_OP(take_flat, "take(Tensor input, Tensor index) -> Tensor",
      "The same, under PyTorch's name for the indices.", .forms = RL_USUAL | RL_OUT,
      .flags = RL_MOVES, .compose = take_flat);

static rl_tensor *take_along_dim(rl_call *c) {
  rl_take_along_dim_args *a = c->args;
  if (a->dim == RL_NO_INT) return rl_flatten(take_flat(c), 0, -1);
  RL_REQUIRE(a->indices->ndim == a->input->ndim, RL_ERR_SHAPE,
             "indices of shape %s must have the rank of shape %s", rl_shape_text(a->indices),
             rl_shape_text(a->input));
  if (!rl_wrap_dim(&a->dim, a->input->ndim) || !rl_check_index_dtype(a->indices)) return NULL;
  int64_t size = rl_dim_size(a->input, a->dim);
  rl_dims shape = rl_copy_shape(a->input);
  shape.v[a->dim] = 1;
  if (!rl_broadcast_shape(&shape, rl_shape(a->indices))) return NULL;
  // An index that is too far below 0 stays as it is, for gather to report.
  rl_tensor *given = rl_to(a->indices, RL_I64, false), *from_end = rl_add(given, rl_int(size), 1);
  rl_tensor *wraps = rl_logical_and(rl_lt(given, rl_int(0)), rl_le(rl_int(0), from_end));
  rl_tensor *indices = rl_expand(rl_where(wraps, from_end, given), rl_list(&shape));
  shape.v[a->dim] = size;
  return rl_gather(rl_expand(a->input, rl_list(&shape)), a->dim, indices);
}

RL_OP(take_along_dim, "takeAlongDim(Tensor input, Tensor indices, int? dim=null) -> Tensor",
      "`gather`, with the other dimensions broadcast and negative indices counted from the end.",
      .forms = RL_USUAL | RL_OUT, .flags = RL_MOVES, .compose = take_along_dim);

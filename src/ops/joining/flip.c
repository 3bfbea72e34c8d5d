// Copies with the entries of some dimensions in another order.
#include "ops/op.h"

static rl_tensor *flip(rl_call *c) {
  rl_flip_args *a = c->args;
  const rl_tensor *input = a->input;
  uint32_t flipped;
  if (!rl_dim_mask(a->dims, input->ndim, &flipped)) return NULL;
  rl_dims strides = rl_copy_strides(input);
  int64_t offset = input->offset;
  for (int d = 0; d < input->ndim && input->numel; d++) {
    if (!(flipped >> d & 1)) continue;
    offset += (input->shape[d] - 1) * strides.v[d];
    strides.v[d] = -strides.v[d];
  }
  return rl_dense_copy(rl_restride(input, rl_shape(input), strides.v, offset), input->dtype);
}

static void flip_grad(rl_call *c) {
  rl_flip_args *a = c->args;
  RL_GRAD(c, a->input, rl_flip(c->grad, a->dims));
}

RL_OP(flip, "flip(Tensor input, int... dims) -> Tensor",
      "A copy with `dims` reversed. For a view, use `index('::-1')`.", .forms = RL_USUAL,
      .flags = RL_MOVES, .dtypes = RL_ANY_DTYPE, .forward = flip, .grad = flip_grad);

static rl_tensor *roll_along(rl_tensor *t, int64_t shift, int64_t dim) {
  if (!t) return NULL;
  RL_REQUIRE(t->ndim > 0, RL_ERR_INDEX, "a 0-d tensor has no dim %lld", (long long)dim);
  if (!rl_wrap_dim(&dim, t->ndim)) return NULL;
  int64_t size = t->shape[dim], tail = size ? (shift % size + size) % size : 0;
  rl_tensors parts = rl_split_sections(t, RL_INTS(size - tail, tail), dim);
  return rl_cat(RL_TENSORS(rl_nth(parts, 1), rl_nth(parts, 0)), dim);
}

static rl_tensor *roll(rl_call *c) {
  rl_roll_args *a = c->args;
  RL_REQUIRE(a->shifts.n == (a->dims.n > 0 ? a->dims.n : 1), RL_ERR_INVALID_ARGUMENT,
             "expected one shift for each dim, or one and no dims, but shifts is %s",
             rl_ints_text(a->shifts));
  if (a->dims.n <= 0)
    return rl_view(roll_along(rl_flatten(a->input, 0, -1), a->shifts.v[0], 0), rl_shape(a->input));
  rl_tensor *result = a->input;
  for (int i = 0; i < a->dims.n; i++) result = roll_along(result, a->shifts.v[i], a->dims.v[i]);
  return result;
}

RL_OP(
    roll, "roll(Tensor input, int[] shifts, int[]? dims=null) -> Tensor",
    "Shifts entries along `dims`, or along the flattened tensor. Those that leave one end come in "
    "at the other.",
    .forms = RL_USUAL, .flags = RL_MOVES, .compose = roll);

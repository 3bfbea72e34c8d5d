#include "ops/op.h"

static rl_tensor *nonzero(rl_call *c) {
  const rl_tensor *mask = rl_dense_as(rl_input(c, 0), RL_BOOL);
  if (!mask) return NULL;
  const uint8_t *flags = mask->data;
  size_t numel = (size_t)mask->numel, count = 0;
  for (size_t i = 0; i < numel; i++) count += flags[i] != 0;
  rl_tensor *result = rl_new_tensor(RL_I64, RL_INTS((int64_t)count, mask->ndim));
  if (!result || result->numel == 0) return result;

  int last = mask->ndim - 1;
  int64_t *next = result->data, position[RL_MAX_DIMS] = {0};
  size_t width = (size_t)mask->shape[last];
  for (const uint8_t *row = flags; row < flags + numel; row += width) {
    for (size_t i = 0; i < width; i++) {
      if (!row[i]) continue;
      for (int d = 0; d < last; d++) *next++ = position[d];
      *next++ = (int64_t)i;
    }
    for (int d = last - 1; d >= 0 && ++position[d] == mask->shape[d]; d--) position[d] = 0;
  }
  return result;
}

RL_OP(argwhere, "argwhere(Tensor input) -> Tensor",
      "The indices of the elements that are not zero, one in each row.", .forms = RL_USUAL | RL_OUT,
      .flags = RL_MOVES, .forward = nonzero);

RL_OP(nonzero, "nonzero(Tensor input) -> Tensor",
      "`argwhere` under the name that js/tensor/search.ts gives an `asTuple` option.",
      .flags = RL_MOVES, .forward = nonzero);

static rl_tensor *masked_select(rl_call *c) {
  rl_masked_select_args *a = c->args;
  RL_REQUIRE(a->mask->dtype == RL_BOOL, RL_ERR_DTYPE, "mask must be bool, not %s",
             rl_dtype_name(a->mask->dtype));
  rl_dims shape = rl_copy_shape(a->input);
  if (!rl_broadcast_shape(&shape, rl_shape(a->mask))) return NULL;
  rl_tensor *mask = rl_flatten(rl_expand(a->mask, rl_list(&shape)), 0, -1);
  rl_tensor *places = rl_select(rl_nonzero(mask), 1, 0);
  return rl_take(rl_expand(a->input, rl_list(&shape)), places, RL_NO_INT, RL_MODE_RAISE);
}

RL_OP(masked_select, "maskedSelect(Tensor input, Tensor mask) -> Tensor",
      "The elements where `mask` is true, in one dimension. The two broadcast together.",
      .forms = RL_USUAL | RL_OUT, .flags = RL_MOVES, .compose = masked_select);

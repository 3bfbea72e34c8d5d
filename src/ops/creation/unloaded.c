#include "ops/op.h"

// All its elements are one, so that even code which overlooks the mark stays in bounds.
static rl_tensor *unloaded(rl_call *c) {
  rl_unloaded_args *a = c->args;
  static const int64_t strides[RL_MAX_DIMS];
  rl_tensor *element = rl_new_zeros(a->dtype, RL_EMPTY_INTS);
  if (!element || !rl_check_shape(a->size)) return NULL;
  element->storage->unloaded = true;
  return rl_restride(element, a->size, strides, 0);
}

RL_OP(unloaded, "unloaded(int[] size, dtype dtype) -> Tensor",
      "A shape and a dtype without memory, which every op refuses.", .flags = RL_MOVES,
      .dtypes = RL_ANY_DTYPE, .forward = unloaded);

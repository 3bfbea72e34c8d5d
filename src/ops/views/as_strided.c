#include "ops/op.h"
#include "ops/views/history.h"

static rl_tensor *as_strided(rl_call *c) {
  rl_as_strided_args *a = c->args;
  RL_REQUIRE(a->size.n == a->stride.n, RL_ERR_SHAPE, "size %s and stride %s differ in length",
             rl_ints_text(a->size), rl_ints_text(a->stride));
  if (a->storage_offset == RL_NO_INT) a->storage_offset = a->input->offset;
  return rl_restride(a->input, a->size, a->stride.v, a->storage_offset);
}

static void as_strided_grad(rl_call *c) {
  rl_as_strided_args *a = c->args;
  rl_tensor layout = *c->grad;
  layout.offset = a->storage_offset;
  layout.contiguous = false;
  for (int d = 0; d < layout.ndim; d++)
    layout.strides[d] = layout.shape[d] > 1 ? a->stride.v[d] : 0;
  RL_GRAD(c, a->input, rl_strided_grad(c->grad, a->input, &layout));
}

RL_OP(as_strided,
      "asStrided(Tensor input, int[] size, int[] stride, int? storageOffset=null) -> Tensor",
      "A view with any layout inside the storage. Strides may be negative.", .forms = RL_USUAL,
      .flags = RL_VIEW | RL_MOVES, .forward = as_strided, .grad = as_strided_grad);

static rl_tensor *spread_strided(rl_call *c) {
  rl_spread_strided_args *a = c->args;
  rl_tensor *flat = rl_new_zeros(a->input->dtype, RL_INTS(a->length));
  rl_tensor *view = rl_restride(flat, rl_shape(a->input), a->stride.v, a->storage_offset);
  if (!view || !rl_may_repeat_elements(view)) rl_copy_elements(view, a->input);
  else if (rl_check_dtype(view->dtype, RL_FLOATS | RL_COMPLEXES))
    rl_accumulate_elements(view, a->input);
  return flat;
}

static void spread_strided_grad(rl_call *c) {
  rl_spread_strided_args *a = c->args;
  RL_GRAD(c, a->input,
          rl_as_strided(rl_clone(c->grad), rl_shape(a->input), a->stride, a->storage_offset));
}

RL_OP(spread_strided,
      "spreadStrided(Tensor input, int[] stride, int storageOffset, int length) -> Tensor",
      "The transpose of `asStrided`: `length` zeros, with `input` added where that layout lies.",
      .forward = spread_strided, .grad = spread_strided_grad, .dtypes = RL_UNWIDENED);

static rl_tensor *detach(rl_call *c) { return rl_alias(rl_input(c, 0)); }

RL_OP(detach, "detach(Tensor input) -> Tensor", "The same memory, without history.",
      .forms = RL_USUAL, .flags = RL_MOVES, .dtypes = RL_ANY_DTYPE, .forward = detach);

#include "ops/creation/fill_value.h"
#include "ops/op.h"

static rl_tensor *clone(rl_call *c) { return rl_dense_copy(rl_input(c, 0), rl_input(c, 0)->dtype); }

RL_OP(clone, "clone(Tensor input) -> Tensor", "A contiguous copy.", .forms = RL_USUAL,
      .flags = RL_MOVES, .dtypes = RL_ANY_DTYPE, .forward = clone, .grad = rl_identity_grad);

static rl_tensor *contiguous(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  return input->contiguous ? input : rl_clone(input);
}

RL_OP(contiguous, "contiguous(Tensor input) -> Tensor",
      "The tensor itself if it is row-major and dense, and otherwise a copy that is.",
      .forms = RL_METHOD, .flags = RL_MOVES, .compose = contiguous);

static rl_tensor *cast(rl_call *c) {
  rl_cast_args *a = c->args;
  return rl_dense_copy(a->input, a->dtype);
}

RL_OP(cast, "cast(Tensor input, dtype dtype) -> Tensor", "A copy as another dtype.",
      .flags = RL_MOVES, .dtypes = RL_ANY_DTYPE, .forward = cast, .grad = rl_identity_grad,
      .casts = "input");

static rl_tensor *to(rl_call *c) {
  rl_to_args *a = c->args;
  return a->dtype == a->input->dtype && !a->copy ? a->input : rl_cast(a->input, a->dtype);
}

RL_OP(to, "to(Tensor input, dtype dtype, *, bool copy=false) -> Tensor",
      "The tensor as `dtype`. A float cast to an integer truncates and saturates, and NaN gives 0.",
      .forms = RL_METHOD, .flags = RL_MOVES, .compose = to, .casts = "input");

static rl_tensor *to_other(rl_call *c) {
  rl_to_other_args *a = c->args;
  return rl_to(a->input, a->other->dtype, a->copy);
}

RL_OP(to_other, "to(Tensor input, Tensor other, *, bool copy=false) -> Tensor",
      "The tensor as the dtype of `other`.", .forms = RL_METHOD, .flags = RL_MOVES,
      .compose = to_other, .casts = "input");

static rl_tensor *copy(rl_call *c) {
  rl_copy_args *a = c->args;
  RL_REQUIRE(rl_broadcasts_to(rl_shape(a->src), rl_shape(a->input)), RL_ERR_SHAPE,
             "shape %s does not broadcast to %s", rl_shape_text(a->src), rl_shape_text(a->input));
  if (!rl_check_storable(a->src, a->input->dtype)) return NULL;
  rl_tensor *result = rl_direct_result(c, a->input->dtype, rl_shape(a->input));
  rl_copy_elements(result, rl_unaliased(a->src, result));
  return result;
}

static void overwrite_grad(rl_call *c) {
  RL_GRAD(c, rl_input(c, 0), rl_zero_grad(rl_input(c, 0)));
  RL_GRAD(c, rl_input(c, 1), c->grad);
}

RL_OP(copy, "copy(Tensor input, Operand src) -> Tensor",
      "Broadcasts and casts `src` into the tensor.", .forms = RL_IN_PLACE, .flags = RL_MOVES,
      .dtypes = RL_ANY_DTYPE, .forward = copy, .grad = overwrite_grad, .casts = "src");

// Leaves out the repeats of a broadcast view.
static rl_tensor *distinct_elements(rl_tensor *t) {
  if (!t || t->contiguous) return t;
  rl_dims shape = rl_copy_shape(t);
  for (int d = 0; d < t->ndim; d++)
    if (t->strides[d] == 0) shape.v[d] = 1;
  return rl_restride(t, rl_list(&shape), t->strides, t->offset);
}

static rl_tensor *fill(rl_call *c) {
  rl_fill_args *a = c->args;
  if (!rl_check_fill_value(a->value, a->input->dtype)) return NULL;
  rl_tensor *result = rl_direct_result(c, a->input->dtype, rl_shape(a->input));
  rl_tensor *value = rl_dense_copy(a->value, a->input->dtype);
  rl_copy_elements(distinct_elements(result), value);
  return result;
}

RL_OP(fill, "fill(Tensor input, Operand value) -> Tensor", "Sets every element to `value`.",
      .forms = RL_IN_PLACE, .flags = RL_MOVES | RL_FILLS, .dtypes = RL_ANY_DTYPE, .forward = fill,
      .grad = overwrite_grad, .casts = "value");

static rl_tensor *zero(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  rl_tensor *result = rl_direct_result(c, input->dtype, rl_shape(input));
  rl_tensor *value = rl_int(0);
  rl_copy_elements(distinct_elements(result), value);
  return result;
}

static void zero_grad(rl_call *c) { RL_GRAD(c, rl_input(c, 0), rl_zero_grad(rl_input(c, 0))); }

RL_OP(zero, "zero(Tensor input) -> Tensor", "Sets every element to 0.", .forms = RL_IN_PLACE,
      .flags = RL_MOVES | RL_FILLS, .dtypes = RL_ANY_DTYPE, .forward = zero, .grad = zero_grad);

#include "ops/creation/fill_value.h"
#include "ops/op.h"

static rl_tensor *filled(rl_dtype dtype, rl_ints shape, rl_tensor *value) {
  if (!value || !rl_check_fill_value(value, dtype)) return NULL;
  rl_tensor *result = rl_new_tensor(dtype, shape);
  rl_copy_elements(result, value);
  return result;
}

static rl_tensor *empty(rl_call *c) {
  rl_empty_args *a = c->args;
  return rl_new_tensor(rl_dtype_or(a->dtype, RL_F32), a->size);
}

RL_OP(empty, "empty(int... size, *, dtype? dtype=null) -> Tensor",
      "A tensor whose elements are not initialised.", .forms = RL_FUNCTION | RL_FACTORY,
      .flags = RL_MOVES | RL_UNINITIALIZED, .dtypes = RL_ANY_DTYPE, .forward = empty);

static rl_tensor *zeros(rl_call *c) {
  rl_zeros_args *a = c->args;
  return rl_new_zeros(rl_dtype_or(a->dtype, RL_F32), a->size);
}

RL_OP(zeros, "zeros(int... size, *, dtype? dtype=null) -> Tensor", "A tensor of zeros.",
      .forms = RL_FUNCTION | RL_FACTORY, .flags = RL_MOVES, .dtypes = RL_ANY_DTYPE,
      .forward = zeros);

static rl_tensor *ones(rl_call *c) {
  rl_ones_args *a = c->args;
  return filled(rl_dtype_or(a->dtype, RL_F32), a->size, rl_int(1));
}

RL_OP(ones, "ones(int... size, *, dtype? dtype=null) -> Tensor", "A tensor of ones.",
      .forms = RL_FUNCTION | RL_FACTORY, .flags = RL_MOVES, .dtypes = RL_ANY_DTYPE,
      .forward = ones);

static rl_tensor *full(rl_call *c) {
  rl_full_args *a = c->args;
  rl_dtype natural = rl_result_dtype(RL_TENSORS(a->fill_value));
  return filled(rl_dtype_or(a->dtype, natural), a->size, a->fill_value);
}

RL_OP(full, "full(int[] size, Datum fillValue, *, dtype? dtype=null) -> Tensor",
      "A tensor of one value: float32 for a number, int64 for a bigint and bool for a boolean.",
      .forms = RL_FUNCTION | RL_FACTORY, .flags = RL_MOVES, .dtypes = RL_ANY_DTYPE, .forward = full,
      .casts = "fillValue");

static rl_tensor *empty_like(rl_call *c) {
  rl_empty_like_args *a = c->args;
  return rl_new_tensor(rl_dtype_or(a->dtype, a->input->dtype), rl_shape(a->input));
}

RL_OP(empty_like, "emptyLike(Tensor input, *, dtype? dtype=null) -> Tensor",
      "An uninitialised tensor with the shape and dtype of `input`.",
      .forms = RL_FUNCTION | RL_FACTORY, .flags = RL_MOVES | RL_UNINITIALIZED,
      .dtypes = RL_ANY_DTYPE, .forward = empty_like);

static rl_tensor *zeros_like(rl_call *c) {
  rl_zeros_like_args *a = c->args;
  return rl_new_zeros(rl_dtype_or(a->dtype, a->input->dtype), rl_shape(a->input));
}

RL_OP(zeros_like, "zerosLike(Tensor input, *, dtype? dtype=null) -> Tensor",
      "Zeros with the shape and dtype of `input`.", .forms = RL_FUNCTION | RL_FACTORY,
      .flags = RL_MOVES, .dtypes = RL_ANY_DTYPE, .forward = zeros_like);

static rl_tensor *ones_like(rl_call *c) {
  rl_ones_like_args *a = c->args;
  return filled(rl_dtype_or(a->dtype, a->input->dtype), rl_shape(a->input), rl_int(1));
}

RL_OP(ones_like, "onesLike(Tensor input, *, dtype? dtype=null) -> Tensor",
      "Ones with the shape and dtype of `input`.", .forms = RL_FUNCTION | RL_FACTORY,
      .flags = RL_MOVES, .dtypes = RL_ANY_DTYPE, .forward = ones_like);

static rl_tensor *full_like(rl_call *c) {
  rl_full_like_args *a = c->args;
  return filled(rl_dtype_or(a->dtype, a->input->dtype), rl_shape(a->input), a->fill_value);
}

RL_OP(full_like, "fullLike(Tensor input, Operand fillValue, *, dtype? dtype=null) -> Tensor",
      "One value, with the shape and dtype of `input`.", .forms = RL_FUNCTION | RL_FACTORY,
      .flags = RL_MOVES, .dtypes = RL_ANY_DTYPE, .forward = full_like, .casts = "fillValue");

static rl_tensor *empty_as(rl_call *c) {
  rl_empty_as_args *a = c->args;
  return rl_empty(a->size, rl_dtype_or(a->dtype, a->input->dtype));
}

RL_OP(empty_as, "newEmpty(Tensor input, int... size, *, dtype? dtype=null) -> Tensor",
      "An uninitialised tensor with the dtype of `input`.", .forms = RL_METHOD | RL_FACTORY,
      .flags = RL_MOVES | RL_UNINITIALIZED, .dtypes = RL_ANY_DTYPE, .forward = empty_as);

static rl_tensor *zeros_as(rl_call *c) {
  rl_zeros_as_args *a = c->args;
  return rl_zeros(a->size, rl_dtype_or(a->dtype, a->input->dtype));
}

RL_OP(zeros_as, "newZeros(Tensor input, int... size, *, dtype? dtype=null) -> Tensor",
      "Zeros with the dtype of `input`.", .forms = RL_METHOD | RL_FACTORY, .flags = RL_MOVES,
      .dtypes = RL_ANY_DTYPE, .forward = zeros_as);

static rl_tensor *ones_as(rl_call *c) {
  rl_ones_as_args *a = c->args;
  return rl_ones(a->size, rl_dtype_or(a->dtype, a->input->dtype));
}

RL_OP(ones_as, "newOnes(Tensor input, int... size, *, dtype? dtype=null) -> Tensor",
      "Ones with the dtype of `input`.", .forms = RL_METHOD | RL_FACTORY, .flags = RL_MOVES,
      .dtypes = RL_ANY_DTYPE, .forward = ones_as);

static rl_tensor *full_as(rl_call *c) {
  rl_full_as_args *a = c->args;
  return filled(rl_dtype_or(a->dtype, a->input->dtype), a->size, a->fill_value);
}

RL_OP(full_as,
      "newFull(Tensor input, int[] size, Operand fillValue, *, dtype? dtype=null) -> Tensor",
      "One value, with the dtype of `input`.", .forms = RL_METHOD | RL_FACTORY, .flags = RL_MOVES,
      .dtypes = RL_ANY_DTYPE, .forward = full_as, .casts = "fillValue");

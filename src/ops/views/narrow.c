#include "ops/op.h"

static bool wrap_existing_dim(int64_t *dim, const rl_tensor *input) {
  RL_REQUIRE(input->ndim > 0, RL_ERR_INDEX, "a 0-d tensor has no dimension to index");
  return rl_wrap_dim(dim, input->ndim);
}

static rl_tensor *narrow(rl_call *c) {
  rl_narrow_args *a = c->args;
  const rl_tensor *input = a->input;
  if (!wrap_existing_dim(&a->dim, input)) return NULL;
  int64_t size = input->shape[a->dim], start = a->start < 0 ? a->start + size : a->start;
  RL_REQUIRE(start >= 0 && a->length >= 0 && a->length <= size - start, RL_ERR_INDEX,
             "start %lld and length %lld leave dim %d, which has size %lld", (long long)a->start,
             (long long)a->length, (int)a->dim, (long long)size);
  rl_dims shape = rl_copy_shape(input);
  shape.v[a->dim] = a->length;
  int64_t offset = input->offset + start * input->strides[a->dim];
  return rl_restride(input, rl_list(&shape), input->strides, offset < 0 ? 0 : offset);
}

RL_OP(narrow, "narrow(Tensor input, int dim, int start, int length) -> Tensor",
      "A view of `length` entries of `dim`, from `start`.", .forms = RL_USUAL,
      .flags = RL_VIEW | RL_MOVES, .forward = narrow, .grad = rl_picking_view_grad);

static rl_tensor *select_entry(rl_call *c) {
  rl_select_args *a = c->args;
  const rl_tensor *input = a->input;
  if (!wrap_existing_dim(&a->dim, input)) return NULL;
  int64_t size = input->shape[a->dim], shape[RL_MAX_DIMS], strides[RL_MAX_DIMS];
  RL_REQUIRE(a->index >= -size && a->index < size, RL_ERR_INDEX,
             "index %lld is out of range for dim %d, which has size %lld", (long long)a->index,
             (int)a->dim, (long long)size);
  for (int d = 0; d < input->ndim - 1; d++) {
    shape[d] = input->shape[d + (d >= a->dim)];
    strides[d] = input->strides[d + (d >= a->dim)];
  }
  int64_t offset = input->offset + (a->index + size) % size * input->strides[a->dim];
  return rl_restride(input, (rl_ints){shape, input->ndim - 1}, strides, offset < 0 ? 0 : offset);
}

RL_OP(select, "select(Tensor input, int dim, int index) -> Tensor",
      "A view of one entry of `dim`, without that dimension.", .forms = RL_USUAL,
      .flags = RL_VIEW | RL_MOVES, .forward = select_entry, .grad = rl_picking_view_grad);

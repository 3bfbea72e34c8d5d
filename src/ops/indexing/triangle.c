#include "kernels/cast.h"
#include "ops/op.h"

static rl_tensor *triangle(rl_call *c) {
  rl_tril_args *a = c->args;
  rl_tensor *input = a->input;
  RL_REQUIRE(input->ndim >= 2, RL_ERR_SHAPE, "shape %s has fewer than 2 dimensions",
             rl_shape_text(input));
  rl_tensor *result = rl_dense_copy(input, input->dtype);
  if (!result) return NULL;
  bool lower = c->op == &rl_op_tril;
  size_t rows = (size_t)input->shape[input->ndim - 2], size = rl_item_size(input);
  size_t width = (size_t)input->shape[input->ndim - 1];
  const uint64_t zero[2] = {0};
  for (size_t row = 0; input->numel && row < (size_t)input->numel / width; row++) {
    int64_t edge = (int64_t)(row % rows) + a->diagonal + lower;
    size_t left = edge < 0 ? 0 : edge > (int64_t)width ? width : (size_t)edge;
    size_t start = row * width + (lower ? left : 0), count = lower ? width - left : left;
    if (count)
      rl_cast_run((char *)result->data + start * size, input->dtype, (ptrdiff_t)size, zero,
                  input->dtype, 0, count);
  }
  return result;
}

RL_OP(tril, "tril(Tensor input, int diagonal=0) -> Tensor",
      "Each matrix with zeros above the given diagonal.", .forms = RL_ALL_FORMS, .flags = RL_MOVES,
      .dtypes = RL_ANY_DTYPE, .forward = triangle, .grad = rl_symmetric_grad);

RL_OP(triu, "triu(Tensor input, int diagonal=0) -> Tensor",
      "Each matrix with zeros below the given diagonal.", .forms = RL_ALL_FORMS, .flags = RL_MOVES,
      .dtypes = RL_ANY_DTYPE, .forward = triangle, .grad = rl_symmetric_grad);

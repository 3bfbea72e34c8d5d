#include "kernels/cast.h"
#include "ops/op.h"

static rl_tensor *keep_triangle(const rl_op *op, rl_tensor *input, int64_t diagonal) {
  RL_REQUIRE(input->ndim >= 2, RL_ERR_SHAPE, "shape %s has fewer than 2 dimensions",
             rl_shape_text(input));
  rl_tensor *result = rl_dense_copy(input, input->dtype);
  if (!result) return NULL;
  bool lower = op == &rl_op_tril;
  size_t rows = (size_t)input->shape[input->ndim - 2], size = rl_item_size(input);
  size_t width = (size_t)input->shape[input->ndim - 1];
  const uint64_t zero = 0;
  for (size_t row = 0; input->numel && row < (size_t)input->numel / width; row++) {
    int64_t edge = (int64_t)(row % rows) + diagonal + lower;
    size_t left = edge < 0 ? 0 : edge > (int64_t)width ? width : (size_t)edge;
    size_t start = row * width + (lower ? left : 0), count = lower ? width - left : left;
    if (count)
      rl_cast_run((char *)result->data + start * size, input->dtype, (ptrdiff_t)size, &zero,
                  input->dtype, 0, count);
  }
  return result;
}

static rl_tensor *triangle(rl_call *c) {
  rl_tril_args *a = c->args;
  return keep_triangle(c->op, a->input, a->diagonal);
}

static void triangle_grad(rl_call *c) {
  rl_tril_args *a = c->args;
  RL_GRAD(c, a->input, keep_triangle(c->op, c->grad, a->diagonal));
}

RL_OP(tril, "tril(Tensor input, int diagonal=0) -> Tensor",
      "Each matrix with zeros above the given diagonal.", .forms = RL_ALL_FORMS, .flags = RL_MOVES,
      .forward = triangle, .grad = triangle_grad);

RL_OP(triu, "triu(Tensor input, int diagonal=0) -> Tensor",
      "Each matrix with zeros below the given diagonal.", .forms = RL_ALL_FORMS, .flags = RL_MOVES,
      .forward = triangle, .grad = triangle_grad);

// Adaptive max pooling, and the way back from max pooling.
#include "ops/pooling/windows.h"
#include "ops/shorthand.h"

static rl_tensor *adaptive_max(rl_call *c) {
  rl_adaptive_max_pool2d_args *a = c->args;
  rl_pooling pool;
  rl_dims shape;
  if (!rl_plan_adaptive_windows(&pool, &shape, a->input, a->output_size)) return NULL;
  rl_tensor *x = rl_dense(a->input), *values = rl_new_tensor(a->input->dtype, rl_list(&shape));
  rl_tensor *indices = rl_new_tensor(RL_I64, rl_list(&shape));
  if (rl_failed()) return NULL;
  pool.rows.dilation = pool.columns.dilation = 1;
  pool.x = x->data;
  pool.y = values->data;
  pool.indices = indices->data;
  rl_run_max_pool(&pool);
  return rl_return_list(c, RL_TENSORS(values, indices));
}

static void adaptive_max_grad(rl_call *c) {
  rl_adaptive_max_pool2d_args *a = c->args;
  int first = -a->output_size.n;
  rl_tensor *sums =
      rl_scatter_add(rl_flatten(rl_zero_grad(a->input), first, -1), -1,
                     rl_flatten(c->results.v[1], first, -1), rl_flatten(c->grad, first, -1));
  RL_GRAD(c, a->input, rl_reshape(sums, rl_shape(a->input)));
}

static rl_tensor *adaptive_max_values(rl_call *c) {
  rl_adaptive_max_pool2d_args *a = c->args;
  return rl_nth(
      (a->output_size.n == 1 ? rl_adaptive_max_pool1d_with_indices
                             : rl_adaptive_max_pool2d_with_indices)(a->input, a->output_size, true),
      0);
}

RL_OP(adaptive_max_pool1d,
      "adaptiveMaxPool1d(Tensor input, int[1] outputSize, false returnIndices=false) -> Tensor",
      "The maxima of `[batch, channels, length]`, in windows that give this length.",
      .forms = RL_FUNCTIONAL, .compose = adaptive_max_values);

RL_OP(adaptive_max_pool2d,
      "adaptiveMaxPool2d(Tensor input, int?[2] outputSize, false returnIndices=false) -> Tensor",
      "The maxima of `[batch, channels, height, width]`, in windows that give this size; null "
      "keeps a dimension.",
      .forms = RL_FUNCTIONAL, .compose = adaptive_max_values);

RL_OP(adaptive_max_pool1d_with_indices,
      "adaptiveMaxPool1d(Tensor input, int[1] outputSize, true returnIndices=true) -> (Tensor "
      "values, Tensor indices)",
      "The same, with the place of each value in its channel.", .forms = RL_FUNCTIONAL,
      .dtypes = RL_FLOATS, .flags = RL_MOVES, .forward = adaptive_max, .grad = adaptive_max_grad,
      .saves = "indices");

RL_OP(adaptive_max_pool2d_with_indices,
      "adaptiveMaxPool2d(Tensor input, int?[2] outputSize, true returnIndices=true) -> (Tensor "
      "values, Tensor indices)",
      "The same, with the place of each value in its flattened channel.", .forms = RL_FUNCTIONAL,
      .dtypes = RL_FLOATS, .flags = RL_MOVES, .forward = adaptive_max, .grad = adaptive_max_grad,
      .saves = "indices");

static rl_tensor *max_unpool2d(rl_call *c) {
  rl_max_unpool2d_args *a = c->args;
  if (!rl_check_dims(a->input, "input", 3, 4)) return NULL;
  RL_REQUIRE(rl_ints_equal(rl_shape(a->indices), rl_shape(a->input)), RL_ERR_SHAPE,
             "indices has shape %s, but input has shape %s", rl_shape_text(a->indices),
             rl_shape_text(a->input));
  rl_dims shape = rl_copy_shape(a->input);
  rl_ints wanted = a->output_size;
  RL_REQUIRE(wanted.n < 0 || wanted.n == 2 || wanted.n == 4 || wanted.n == shape.n,
             RL_ERR_INVALID_ARGUMENT,
             "outputSize must be a height and a width, or a whole shape, not %s",
             rl_ints_text(wanted));
  for (int axis = 0; axis < 2; axis++) {
    int64_t *size = &shape.v[shape.n - 2 + axis];
    double stride = (double)(a->stride.n > 0 ? a->stride : a->kernel_size).v[axis];
    double usual = (double)(*size - 1) * stride + (double)a->kernel_size.v[axis] -
                   2 * (double)a->padding.v[axis];
    double given = wanted.n < 0 ? usual : (double)wanted.v[wanted.n - 2 + axis];
    RL_REQUIRE(given >= 0 && given <= INT32_MAX && fabs(given - usual) < stride, RL_ERR_SHAPE,
               "pooling with these options does not take a size of %.0f to %lld", given,
               (long long)*size);
    *size = (int64_t)given;
  }
  rl_tensor *blank =
      rl_flatten(rl_expand(rl_zeros(RL_EMPTY_INTS, a->input->dtype), rl_list(&shape)), -2, -1);
  return rl_view(
      rl_scatter(blank, -1, rl_flatten(a->indices, -2, -1), rl_flatten(a->input, -2, -1)),
      rl_list(&shape));
}

RL_OP(max_unpool2d,
      "maxUnpool2d(Tensor input, Tensor indices, int[2] kernelSize, int[2]? stride=null, "
      "int[2] padding=0, int[]? outputSize=null) -> Tensor",
      "Zeros, with each pooled value back at the place that `maxPool2d` gave.",
      .forms = RL_FUNCTIONAL, .flags = RL_MOVES, .compose = max_unpool2d);

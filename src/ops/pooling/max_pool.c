#include "ops/op.h"
#include "ops/pooling/windows.h"

// All the ops here start with the same parameters.
static bool plan(rl_pooling *pool, rl_dims *shape, const rl_call *c, int dims) {
  const rl_max_pool2d_args *a = c->args;
  rl_window_options options = {a->kernel_size, a->stride, a->padding, a->dilation, a->ceil_mode};
  if (!rl_plan_windows(pool, shape, a->input, dims, &options)) return false;
  rl_tensor *x = rl_dense(a->input);
  if (x) pool->x = x->data;
  return x;
}

static rl_tensor *max_pool(rl_call *c, int dims) {
  const rl_max_pool2d_args *a = c->args;
  rl_pooling pool;
  rl_dims shape;
  if (!plan(&pool, &shape, c, dims)) return NULL;
  rl_tensor *out = rl_new_tensor(a->input->dtype, rl_list(&shape));
  rl_tensor *indices = a->return_indices ? rl_new_tensor(RL_I64, rl_list(&shape)) : NULL;
  if (rl_failed()) return NULL;
  pool.y = out->data;
  pool.indices = indices ? indices->data : NULL;
  rl_run_max_pool(&pool);
  return indices ? rl_return_list(c, RL_TENSORS(out, indices)) : out;
}

static rl_tensor *max_pool_backward(rl_call *c) {
  rl_max_pool_backward_args *a = c->args;
  rl_pooling pool;
  rl_dims shape;
  if (!plan(&pool, &shape, c, (int)a->dims)) return NULL;
  rl_tensor *dy = rl_dense(a->grad), *dx = rl_new_tensor(a->input->dtype, rl_shape(a->input));
  if (rl_failed()) return NULL;
  pool.dy = dy->data;
  pool.dx = dx->data;
  rl_run_max_pool(&pool);
  return dx;
}

static rl_tensor *read_at_maxima(const rl_max_pool_backward_args *a, rl_tensor *t) {
  rl_tensors pooled = (a->dims == 1 ? rl_max_pool1d_with_indices : rl_max_pool2d_with_indices)(
      rl_detach(a->input), a->kernel_size, a->stride, a->padding, a->dilation, a->ceil_mode, true);
  rl_tensor *places = rl_flatten(rl_nth(pooled, 1), -a->dims, -1);
  return rl_reshape(rl_gather(rl_flatten(t, -a->dims, -1), -1, places), rl_shape(a->grad));
}

static void max_pool_backward_grad(rl_call *c) {
  rl_max_pool_backward_args *a = c->args;
  RL_GRAD(c, a->input, rl_zero_grad(a->input));
  RL_GRAD(c, a->grad, read_at_maxima(a, c->grad));
}

RL_OP(
    max_pool_backward,
    "maxPoolBackward(Tensor input, int[] kernelSize, int[]? stride, int[] padding, int[] dilation, "
    "bool ceilMode, int dims, Tensor grad) -> Tensor",
    "The gradient of max pooling.", .forward = max_pool_backward, .grad = max_pool_backward_grad,
    .saves = "input:grad");

static void max_pool_grad(rl_call *c, int dims) {
  rl_max_pool2d_args *a = c->args;
  RL_GRAD(c, a->input,
          rl_max_pool_backward(a->input, a->kernel_size, a->stride, a->padding, a->dilation,
                               a->ceil_mode, dims, c->grad));
}

static rl_tensor *forward_1d(rl_call *c) { return max_pool(c, 1); }
static rl_tensor *forward_2d(rl_call *c) { return max_pool(c, 2); }
static void grad_1d(rl_call *c) { max_pool_grad(c, 1); }
static void grad_2d(rl_call *c) { max_pool_grad(c, 2); }

RL_OP(max_pool1d,
      "maxPool1d(Tensor input, int[] kernelSize, int[]? stride=null, int[] padding=0, "
      "int[] dilation=1, bool ceilMode=false, false returnIndices=false) -> Tensor",
      "The largest value in each window of `[batch, channels, length]`. A NaN wins.",
      .forms = RL_FUNCTIONAL, .dtypes = RL_FLOATS, .flags = RL_MOVES, .forward = forward_1d,
      .grad = grad_1d, .saves = "input");

RL_OP(max_pool2d,
      "maxPool2d(Tensor input, int[] kernelSize, int[]? stride=null, int[] padding=0, "
      "int[] dilation=1, bool ceilMode=false, false returnIndices=false) -> Tensor",
      "The largest value in each window of `[batch, channels, height, width]`. A NaN wins.",
      .forms = RL_FUNCTIONAL, .dtypes = RL_FLOATS, .flags = RL_MOVES, .forward = forward_2d,
      .grad = grad_2d, .saves = "input");

RL_OP(max_pool1d_with_indices,
      "maxPool1d(Tensor input, int[] kernelSize, int[]? stride=null, int[] padding=0, "
      "int[] dilation=1, bool ceilMode=false, true returnIndices=true) "
      "-> (Tensor values, Tensor indices)",
      "The same, with the place of each value in its flattened channel.", .forms = RL_FUNCTIONAL,
      .dtypes = RL_FLOATS, .flags = RL_MOVES, .forward = forward_1d, .grad = grad_1d,
      .saves = "input");

RL_OP(max_pool2d_with_indices,
      "maxPool2d(Tensor input, int[] kernelSize, int[]? stride=null, int[] padding=0, "
      "int[] dilation=1, bool ceilMode=false, true returnIndices=true) "
      "-> (Tensor values, Tensor indices)",
      "The same, with the place of each value in its flattened channel.", .forms = RL_FUNCTIONAL,
      .dtypes = RL_FLOATS, .flags = RL_MOVES, .forward = forward_2d, .grad = grad_2d,
      .saves = "input");

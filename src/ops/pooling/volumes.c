// Pooling is separable, so a volume takes two 2-d passes: over each plane, and then through the
// depth, with each plane as a row.
#include "ops/shorthand.h"

// Makes one pass. `depthwise` says which. The indices are optional.
typedef rl_tensors pooling_pass(const rl_call *c, rl_tensor *t, bool depthwise);

// The part of an option that a pass needs. Depthwise, the columns get `neutral`.
static rl_ints part(rl_ints option, bool depthwise, int64_t neutral, int64_t *pair) {
  if (option.n < 0) return option;
  pair[0] = option.v[!depthwise];
  pair[1] = depthwise ? neutral : option.v[2];
  return (rl_ints){pair, 2};
}

#define PART(option, neutral) part(option, depthwise, neutral, (int64_t[2]){0})

// Pooled planes as [batch, channels, depth, area].
static rl_tensor *as_rows(rl_tensor *planes, const rl_tensor *input) {
  return rl_flatten(rl_unflatten(planes, -3, (rl_ints){input->shape + input->ndim - 4, 2}), -2, -1);
}

static rl_tensor *pool_volumes(rl_call *c, pooling_pass *pass) {
  rl_tensor *input = rl_input(c, 0);
  if (!rl_check_dims(input, "input", 4, 5)) return NULL;
  rl_tensors planes = pass(c, rl_flatten(input, -4, -3), false);
  rl_tensors rows = pass(c, as_rows(rl_nth(planes, 0), input), true);
  if (rl_failed()) return NULL;
  rl_ints plane = {planes.v[0]->shape + input->ndim - 3, 2};
  rl_tensor *values = rl_unflatten(rows.v[0], -1, plane);
  if (rows.n == 1) return values;
  // A place among the rows gives the depth, and leads to the place within that plane.
  rl_tensor *among_rows = rl_flatten(rows.v[1], -2, -1);
  rl_tensor *within = rl_gather(rl_flatten(as_rows(planes.v[1], input), -2, -1), -1, among_rows);
  rl_tensor *depths = rl_floor_divide(among_rows, rl_int(rl_product(plane, 0, 2)));
  rl_tensor *area = rl_int(rl_product(rl_shape(input), input->ndim - 2, input->ndim));
  if (rl_failed()) return NULL;
  return rl_return_list(
      c, RL_TENSORS(values, rl_view(rl_add(within, rl_mul(depths, area), 1), rl_shape(values))));
}

// A list that outlives the pass.
static rl_tensors only(rl_tensor *t) {
  rl_tensor **item = rl_scratch(1, sizeof *item);
  if (item) *item = t;
  return (rl_tensors){item, item != NULL};
}

static rl_tensors max_pass(const rl_call *c, rl_tensor *t, bool depthwise) {
  const rl_max_pool3d_args *a = c->args;
  rl_ints kernel = PART(a->kernel_size, 1), stride = PART(a->stride, 1);
  rl_ints padding = PART(a->padding, 0), dilation = PART(a->dilation, 1);
  if (a->return_indices)
    return rl_max_pool2d_with_indices(t, kernel, stride, padding, dilation, a->ceil_mode, true);
  return only(rl_max_pool2d(t, kernel, stride, padding, dilation, a->ceil_mode, false));
}

static rl_tensors average_pass(const rl_call *c, rl_tensor *t, bool depthwise) {
  const rl_avg_pool3d_args *a = c->args;
  int64_t divisor = depthwise && a->divisor_override != RL_NO_INT ? 1 : a->divisor_override;
  return only(rl_avg_pool2d(t, PART(a->kernel_size, 1), PART(a->stride, 1), PART(a->padding, 0),
                            a->ceil_mode, a->count_include_pad, divisor));
}

static rl_tensors adaptive_max_pass(const rl_call *c, rl_tensor *t, bool depthwise) {
  const rl_adaptive_max_pool3d_args *a = c->args;
  rl_tensors results =
      rl_adaptive_max_pool2d_with_indices(t, PART(a->output_size, RL_NO_INT), true);
  return a->return_indices ? results : only(rl_nth(results, 0));
}

static rl_tensors adaptive_average_pass(const rl_call *c, rl_tensor *t, bool depthwise) {
  return only(rl_adaptive_avg_pool2d(t, PART(rl_args(c)[1].ints, RL_NO_INT)));
}

static rl_tensor *max_pool3d(rl_call *c) { return pool_volumes(c, max_pass); }
static rl_tensor *avg_pool3d(rl_call *c) { return pool_volumes(c, average_pass); }
static rl_tensor *adaptive_max_pool3d(rl_call *c) { return pool_volumes(c, adaptive_max_pass); }
static rl_tensor *adaptive_avg_pool3d(rl_call *c) { return pool_volumes(c, adaptive_average_pass); }

RL_OP(max_pool3d,
      "maxPool3d(Tensor input, int[3] kernelSize, int[3]? stride=null, int[3] padding=0, "
      "int[3] dilation=1, bool ceilMode=false, false returnIndices=false) -> Tensor",
      "The largest value in each window of `[batch, channels, depth, height, width]`. A NaN wins.",
      .forms = RL_FUNCTIONAL, .compose = max_pool3d);

RL_OP(max_pool3d_with_indices,
      "maxPool3d(Tensor input, int[3] kernelSize, int[3]? stride=null, int[3] padding=0, "
      "int[3] dilation=1, bool ceilMode=false, true returnIndices=true) -> (Tensor values, Tensor "
      "indices)",
      "The same, with the place of each value in its flattened channel.", .forms = RL_FUNCTIONAL,
      .compose = max_pool3d);

RL_OP(avg_pool3d,
      "avgPool3d(Tensor input, int[3] kernelSize, int[3]? stride=null, int[3] padding=0, "
      "bool ceilMode=false, bool countIncludePad=true, int? divisorOverride=null) -> Tensor",
      "The mean of each window of `[batch, channels, depth, height, width]`.",
      .forms = RL_FUNCTIONAL, .compose = avg_pool3d);

RL_OP(adaptive_max_pool3d,
      "adaptiveMaxPool3d(Tensor input, int?[3] outputSize, false returnIndices=false) -> Tensor",
      "The maxima of `[batch, channels, depth, height, width]`, in windows that give this size; "
      "null keeps a dimension.",
      .forms = RL_FUNCTIONAL, .compose = adaptive_max_pool3d);

RL_OP(adaptive_max_pool3d_with_indices,
      "adaptiveMaxPool3d(Tensor input, int?[3] outputSize, true returnIndices=true) -> (Tensor "
      "values, Tensor indices)",
      "The same, with the place of each value in its flattened channel.", .forms = RL_FUNCTIONAL,
      .compose = adaptive_max_pool3d);

RL_OP(adaptive_avg_pool3d, "adaptiveAvgPool3d(Tensor input, int?[3] outputSize) -> Tensor",
      "Averages `[batch, channels, depth, height, width]` down to the given size; null keeps a "
      "dimension.",
      .forms = RL_FUNCTIONAL, .compose = adaptive_avg_pool3d);

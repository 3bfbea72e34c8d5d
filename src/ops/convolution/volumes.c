// A 3-d convolution is one 2-d convolution: the result's depth joins the batch, and the kernel's
// depth joins the channels. That costs one copy of the input for each layer of the kernel.
#include "ops/complex/complex.h"
#include "ops/convolution/sliding.h"

static rl_ints in_plane(rl_ints option) { return (rl_ints){option.v + 1, 2}; }

// The input with a batch dimension, once it is known to suit the weight.
static rl_tensor *batch_of(rl_tensor *input, const rl_tensor *weight, int64_t groups,
                           bool transposed) {
  if (!rl_check_dims(input, "input", 4, 5) || !rl_check_dims(weight, "weight", 5, 5)) return NULL;
  int64_t channels = input->shape[input->ndim - 4];
  RL_REQUIRE(groups > 0, RL_ERR_INVALID_ARGUMENT, "groups must be positive, but is %lld",
             (long long)groups);
  RL_REQUIRE(
      channels % groups == 0 && weight->shape[0] % groups == 0 &&
          (transposed ? channels == weight->shape[0] : channels / groups == weight->shape[1]),
      RL_ERR_SHAPE, "with groups=%lld, a weight of shape %s does not suit an input of shape %s",
      (long long)groups, rl_shape_text(weight), rl_shape_text(input));
  return input->ndim == 4 ? rl_unsqueeze(input, 0) : input;
}

static rl_tensor *pad_depth(rl_tensor *t, int64_t before, int64_t after) {
  return rl_pad(t, RL_INTS(0, 0, 0, 0, before, after), RL_MODE_CONSTANT, 0);
}

// The strides that show dense volumes as [batch, windows, channels, kernel depth, height, width].
static rl_dims slab_strides(rl_ints volumes, const rl_slide *s, int64_t windows) {
  int64_t dense[5];
  rl_dense_strides(volumes, dense);
  return (rl_dims){{dense[0], rl_window_step(s, windows, dense[2]), dense[1],
                    rl_tap_step(s, dense[2]), dense[3], 1},
                   6};
}

static rl_tensor *convolve_volumes(rl_call *c, rl_ints padding, bool same) {
  rl_conv3d_args *a = c->args;
  rl_tensor *x = batch_of(a->input, a->weight, a->groups, false);
  if (!x) return NULL;
  rl_slide s = {a->weight->shape[2], a->stride.v[0], a->dilation.v[0], padding.v[0], padding.v[0]};
  if (!rl_check_slide(&s)) return NULL;
  if (same) {
    RL_REQUIRE(s.stride == 1, RL_ERR_INVALID_ARGUMENT,
               "padding 'same' needs a stride of 1, but it is %s", rl_ints_text(a->stride));
    int64_t reach = (s.kernel - 1) * s.dilation;
    s.after = reach - reach / 2;
    x = pad_depth(x, reach / 2, s.after);
  } else x = pad_depth(x, s.before, s.after);
  s.before = s.after = 0;
  int64_t depth = x ? rl_count_windows(&s, x->shape[2]) : 0;
  if (!depth) return NULL;
  rl_dims strides = slab_strides(rl_shape(x), &s, depth);
  rl_tensor *slabs =
      rl_as_strided(x, RL_INTS(x->shape[0], depth, x->shape[1], s.kernel, x->shape[3], x->shape[4]),
                    rl_list(&strides), 0);
  rl_tensor *images = rl_flatten(rl_flatten(rl_contiguous(slabs), 2, 3), 0, 1),
            *weight = rl_flatten(a->weight, 1, 2);
  rl_tensor *planes = same ? rl_conv2d_named(images, weight, a->bias, in_plane(a->stride),
                                             RL_PADDING_SAME, in_plane(a->dilation), a->groups)
                           : rl_conv2d(images, weight, a->bias, in_plane(a->stride),
                                       in_plane(padding), in_plane(a->dilation), a->groups);
  rl_tensor *result = rl_transpose(rl_unflatten(planes, 0, RL_INTS(x->shape[0], depth)), 1, 2);
  return rl_contiguous(a->input->ndim == 4 ? rl_select(result, 0, 0) : result);
}

static rl_tensor *conv3d(rl_call *c) {
  return convolve_volumes(c, ((rl_conv3d_args *)c->args)->padding, false);
}

static rl_tensor *conv3d_named(rl_call *c) {
  return convolve_volumes(c, RL_INTS(0, 0, 0),
                          ((rl_conv3d_named_args *)c->args)->padding == RL_PADDING_SAME);
}

RL_OP(conv3d,
      "conv3d(Tensor input, Tensor weight, Tensor? bias=null, int[3] stride=1, "
      "int[3] padding=0, int[3] dilation=1, int groups=1) -> Tensor",
      "Convolves `[batch, in, depth, height, width]` with `[out, in / groups, depth, height, "
      "width]`. "
      "The batch is optional.",
      .forms = RL_FUNCTIONAL, .dtypes = RL_FLOATS, .compose = conv3d,
      .on_complex = rl_bilinear_in_factors);

RL_OP(conv3d_named,
      "conv3d(Tensor input, Tensor weight, Tensor? bias=null, int[3] stride=1, "
      "{valid|same} padding='valid', int[3] dilation=1, int groups=1) -> Tensor",
      "The same with no padding, or with as much as keeps the size.", .forms = RL_FUNCTIONAL,
      .dtypes = RL_FLOATS, .compose = conv3d_named, .on_complex = rl_bilinear_in_factors);

static rl_tensor *conv_transpose3d(rl_call *c) {
  rl_conv_transpose3d_args *a = c->args;
  rl_tensor *x = batch_of(a->input, a->weight, a->groups, true);
  if (!x || !rl_check_same_dtype(x, a->bias, "bias")) return NULL;
  rl_slide s = {a->weight->shape[2], a->stride.v[0], a->dilation.v[0], a->padding.v[0],
                a->padding.v[0]};
  if (!rl_check_slide(&s)) return NULL;
  int64_t depth = x->shape[2], extra = a->output_padding.v[0];
  RL_REQUIRE(extra >= 0 && (extra < s.stride || extra < s.dilation), RL_ERR_INVALID_ARGUMENT,
             "outputPadding %s must be from 0 and less than the stride %s or the dilation %s",
             rl_ints_text(a->output_padding), rl_ints_text(a->stride), rl_ints_text(a->dilation));
  int64_t full = depth > 0 && depth <= INT32_MAX
                     ? (depth - 1) * s.stride + (s.kernel - 1) * s.dilation + 1 + extra
                     : 0;
  RL_REQUIRE(full > 2 * s.before, RL_ERR_SHAPE,
             "padding %s leaves no output for an input of shape %s", rl_ints_text(a->padding),
             rl_shape_text(a->input));
  rl_tensor *planes =
      rl_conv_transpose2d(rl_flatten(rl_transpose(x, 1, 2), 0, 1), rl_flatten(a->weight, 1, 2),
                          NULL, in_plane(a->stride), in_plane(a->padding),
                          in_plane(a->output_padding), a->groups, in_plane(a->dilation));
  if (!planes) return NULL;
  int64_t channels = planes->shape[1] / s.kernel, height = planes->shape[2],
          width = planes->shape[3];
  RL_REQUIRE(!a->bias || rl_ints_equal(rl_shape(a->bias), RL_INTS(channels)), RL_ERR_SHAPE,
             "bias must have shape [%lld], but has shape %s", (long long)channels,
             rl_shape_text(a->bias));
  rl_ints shape = RL_INTS(x->shape[0], channels, full, height, width);
  if (!rl_check_shape(shape)) return NULL;
  rl_dims strides = slab_strides(shape, &s, depth);
  rl_tensor *slabs =
      rl_reshape(planes, RL_INTS(x->shape[0], depth, channels, s.kernel, height, width));
  rl_tensor *result =
      rl_view(rl_spread_strided(slabs, rl_list(&strides), 0, rl_product(shape, 0, 5)), shape);
  if (s.before) result = pad_depth(result, -s.before, -s.after);
  if (a->bias) result = rl_add(result, rl_lying_along(a->bias, 0, 4), 1);
  return a->input->ndim == 4 ? rl_select(result, 0, 0) : result;
}

RL_OP(conv_transpose3d,
      "convTranspose3d(Tensor input, Tensor weight, Tensor? bias=null, int[3] stride=1, "
      "int[3] padding=0, int[3] outputPadding=0, int groups=1, int[3] dilation=1) -> Tensor",
      "The transpose of `conv3d`, with a weight of `[in, out / groups, depth, height, width]`.",
      .forms = RL_FUNCTIONAL, .dtypes = RL_FLOATS, .compose = conv_transpose3d,
      .on_complex = rl_bilinear_in_factors);

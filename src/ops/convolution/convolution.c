#include "ops/complex/complex.h"
#include "ops/convolution/passes.h"
#include "ops/op.h"

// The arguments of any of the ops below. The tensors, `stride` and `groups` lie in the same slots
// in all.
typedef struct {
  rl_tensor *input, *weight, *bias;
  rl_ints stride, padding, output_padding, dilation; // A list that the op lacks is empty.
  int64_t groups;
  bool transposed, same;
} arguments;

// Only a transposed convolution has an eighth argument, and only `padding` may be a name.
static arguments read_arguments(const rl_call *c) {
  const rl_conv2d_args *a = c->args;
  arguments read = {a->input, a->weight, a->bias, a->stride, .groups = a->groups};
  if (c->op->kinds[7] == RL_KIND_INTS) {
    const rl_conv_transpose2d_args *t = c->args;
    read.transposed = true;
    read.output_padding = t->output_padding;
    read.dilation = t->dilation;
  } else read.dilation = a->dilation;
  if (c->op->kinds[4] == RL_KIND_CHOICE)
    read.same = ((rl_conv2d_named_args *)c->args)->padding == RL_PADDING_SAME;
  else read.padding = a->padding;
  return read;
}

static bool check_range(const char *name, rl_ints values, int least) {
  for (int i = 0; i < values.n; i++)
    RL_REQUIRE(values.v[i] >= least && values.v[i] <= INT32_MAX, RL_ERR_INVALID_ARGUMENT,
               "%s must be from %d to %d, but is %s", name, least, INT32_MAX, rl_ints_text(values));
  return true;
}

// Describes spatial dimension `i`, and gives the result's size along it.
static bool describe_dim(rl_conv_dim *d, const arguments *a, int i, int64_t *size) {
  int64_t given = *size;
  *d = (rl_conv_dim){.kernel = a->weight->shape[2 + i],
                     .stride = a->stride.v[i],
                     .padding = a->padding.n ? a->padding.v[i] : 0,
                     .dilation = a->dilation.v[i]};
  RL_REQUIRE(
      d->kernel > 0 && d->kernel <= INT32_MAX && given <= INT32_MAX && (given || !a->transposed),
      RL_ERR_SHAPE, "the spatial sizes of the input %s and the weight %s must be from 1 to %d",
      rl_shape_text(a->input), rl_shape_text(a->weight), INT32_MAX);
  int64_t reach = (d->kernel - 1) * d->dilation;
  if (a->transposed) {
    int64_t extra = a->output_padding.v[i];
    RL_REQUIRE(extra < d->stride || extra < d->dilation, RL_ERR_INVALID_ARGUMENT,
               "outputPadding %s must be less than the stride %s or the dilation %s",
               rl_ints_text(a->output_padding), rl_ints_text(a->stride), rl_ints_text(a->dilation));
    d->output = given;
    *size = d->input = (given - 1) * d->stride - 2 * d->padding + reach + extra + 1;
    RL_REQUIRE(*size > 0, RL_ERR_SHAPE, "padding %s leaves no output for an input of shape %s",
               rl_ints_text(a->padding), rl_shape_text(a->input));
    return true;
  }
  RL_REQUIRE(!a->same || d->stride == 1, RL_ERR_INVALID_ARGUMENT,
             "padding 'same' needs a stride of 1, but it is %s", rl_ints_text(a->stride));
  int64_t padded = given + (a->same ? reach : 2 * d->padding);
  RL_REQUIRE(padded > reach, RL_ERR_SHAPE,
             "the kernel spans %lld, but an input of shape %s has only %lld there after padding",
             (long long)reach + 1, rl_shape_text(a->input), (long long)padded);
  if (a->same) d->padding = reach / 2;
  d->input = given;
  *size = d->output = (padded - reach - 1) / d->stride + 1;
  return true;
}

// Checks the call, and gives its geometry and the shape of its result.
static bool describe(const arguments *a, rl_convolution *v, rl_dims *shape) {
  const rl_tensor *input = a->input, *weight = a->weight;
  int spatial = a->stride.n, channel_dim = input->ndim - spatial - 1;
  RL_REQUIRE(channel_dim == 0 || channel_dim == 1, RL_ERR_SHAPE,
             "input must be %d-d, or %d-d without a batch, but has shape %s", spatial + 2,
             spatial + 1, rl_shape_text(input));
  RL_REQUIRE(weight->ndim == spatial + 2, RL_ERR_SHAPE, "weight must be %d-d, but has shape %s",
             spatial + 2, rl_shape_text(weight));
  if (!rl_check_same_dtype(input, weight, "weight") ||
      !rl_check_same_dtype(input, a->bias, "bias") || !check_range("stride", a->stride, 1) ||
      !check_range("padding", a->padding, 0) ||
      !check_range("outputPadding", a->output_padding, 0) ||
      !check_range("dilation", a->dilation, 1))
    return false;
  RL_REQUIRE(a->groups > 0, RL_ERR_INVALID_ARGUMENT, "groups must be positive, but is %lld",
             (long long)a->groups);
  RL_REQUIRE(weight->shape[0] >= a->groups && weight->shape[0] % a->groups == 0, RL_ERR_SHAPE,
             "a weight of shape %s cannot be split into %lld groups", rl_shape_text(weight),
             (long long)a->groups);
  const rl_conv_dim one = {.input = 1, .output = 1, .kernel = 1, .stride = 1, .dilation = 1};
  *v = (rl_convolution){channel_dim ? input->shape[0] : 1, a->groups, weight->shape[1],
                        weight->shape[0] / a->groups,      one,       one};
  int64_t takes = a->groups * (a->transposed ? v->outputs : v->inputs),
          gives = a->groups * (a->transposed ? v->inputs : v->outputs);
  RL_REQUIRE(input->shape[channel_dim] == takes, RL_ERR_SHAPE,
             "with groups=%lld, a weight of shape %s takes %lld channels, but the input of shape "
             "%s has %lld",
             (long long)a->groups, rl_shape_text(weight), (long long)takes, rl_shape_text(input),
             (long long)input->shape[channel_dim]);
  RL_REQUIRE(!a->bias || rl_ints_equal(rl_shape(a->bias), RL_INTS(gives)), RL_ERR_SHAPE,
             "bias must have shape [%lld], but has shape %s", (long long)gives,
             rl_shape_text(a->bias));
  *shape = rl_copy_shape(input);
  shape->v[channel_dim] = gives;
  for (int i = 0; i < spatial; i++)
    if (!describe_dim(i == spatial - 1 ? &v->x : &v->y, a, i, &shape->v[channel_dim + 1 + i]))
      return false;
  return rl_check_shape(rl_list(shape));
}

static rl_tensor *convolve(rl_call *c) {
  arguments a = read_arguments(c);
  rl_convolution v;
  rl_dims shape;
  if (!describe(&a, &v, &shape)) return NULL;
  if (a.transposed)
    return rl_run_conv_pass(&v, RL_CONV_INPUT, rl_list(&shape), a.weight, a.input, a.bias);
  return rl_run_conv_pass(&v, RL_CONV_OUTPUT, rl_list(&shape), a.input, a.weight, a.bias);
}

static void convolve_grad(rl_call *c) {
  arguments a = read_arguments(c);
  rl_convolution v;
  rl_dims shape;
  if (!describe(&a, &v, &shape)) return;
  rl_ints geometry = {(const int64_t *)&v, sizeof v / sizeof(int64_t)};
  rl_tensor *grad = rl_contiguous(c->grad);
  RL_GRAD(c, a.input,
          rl_conv_input_grad(grad, a.weight, geometry, rl_shape(a.input), a.transposed));
  RL_GRAD(c, a.weight,
          rl_conv_weight_grad(grad, a.input, geometry, rl_shape(a.weight), a.transposed));
  rl_ints by_channel = RL_INTS(v.images, a.bias ? a.bias->numel : 0,
                               rl_product(rl_list(&shape), shape.n - a.stride.n, shape.n));
  RL_GRAD(c, a.bias, rl_sum(rl_reshape(grad, by_channel), RL_INTS(0, 2), false, RL_NO_DTYPE));
}

static double convolve_flops(const rl_call *c) {
  arguments a = read_arguments(c);
  rl_convolution v;
  rl_dims shape;
  return describe(&a, &v, &shape) ? rl_conv_flops(&v) : 0;
}

RL_OP(conv1d,
      "conv1d(Tensor input, Tensor weight, Tensor? bias=null, int[1] stride=1, "
      "int[1] padding=0, int[1] dilation=1, int groups=1) -> Tensor",
      "Convolves `[batch, in, length]` with `[out, in / groups, width]`. The batch is optional.",
      .forms = RL_FUNCTIONAL, .dtypes = RL_FLOATS, .forward = convolve, .grad = convolve_grad,
      .saves = "input:weight weight:input", .flops = convolve_flops,
      .on_complex = rl_bilinear_in_factors);

RL_OP(conv1d_named,
      "conv1d(Tensor input, Tensor weight, Tensor? bias=null, int[1] stride=1, "
      "{valid|same} padding='valid', int[1] dilation=1, int groups=1) -> Tensor",
      "The same with no padding, or with as much as keeps the size.", .forms = RL_FUNCTIONAL,
      .dtypes = RL_FLOATS, .forward = convolve, .grad = convolve_grad,
      .saves = "input:weight weight:input", .flops = convolve_flops,
      .on_complex = rl_bilinear_in_factors);

RL_OP(conv_transpose1d,
      "convTranspose1d(Tensor input, Tensor weight, Tensor? bias=null, int[1] stride=1, "
      "int[1] padding=0, int[1] outputPadding=0, int groups=1, int[1] dilation=1) -> Tensor",
      "The transpose of `conv1d`, with a weight of `[in, out / groups, width]`.",
      .forms = RL_FUNCTIONAL, .dtypes = RL_FLOATS, .forward = convolve, .grad = convolve_grad,
      .saves = "input:weight weight:input", .flops = convolve_flops,
      .on_complex = rl_bilinear_in_factors);

RL_OP(conv2d,
      "conv2d(Tensor input, Tensor weight, Tensor? bias=null, int[2] stride=1, "
      "int[2] padding=0, int[2] dilation=1, int groups=1) -> Tensor",
      "Convolves `[batch, in, height, width]` with `[out, in / groups, height, width]`. The batch "
      "is optional.",
      .forms = RL_FUNCTIONAL, .dtypes = RL_FLOATS, .forward = convolve, .grad = convolve_grad,
      .saves = "input:weight weight:input", .flops = convolve_flops,
      .on_complex = rl_bilinear_in_factors);

RL_OP(conv2d_named,
      "conv2d(Tensor input, Tensor weight, Tensor? bias=null, int[2] stride=1, "
      "{valid|same} padding='valid', int[2] dilation=1, int groups=1) -> Tensor",
      "The same with no padding, or with as much as keeps the size.", .forms = RL_FUNCTIONAL,
      .dtypes = RL_FLOATS, .forward = convolve, .grad = convolve_grad,
      .saves = "input:weight weight:input", .flops = convolve_flops,
      .on_complex = rl_bilinear_in_factors);

RL_OP(conv_transpose2d,
      "convTranspose2d(Tensor input, Tensor weight, Tensor? bias=null, int[2] stride=1, "
      "int[2] padding=0, int[2] outputPadding=0, int groups=1, int[2] dilation=1) -> Tensor",
      "The transpose of `conv2d`, with a weight of `[in, out / groups, height, width]`.",
      .forms = RL_FUNCTIONAL, .dtypes = RL_FLOATS, .forward = convolve, .grad = convolve_grad,
      .saves = "input:weight weight:input", .flops = convolve_flops,
      .on_complex = rl_bilinear_in_factors);

#include "ops/convolution/passes.h"

#include "ops/convolution/correlation.h"
#include "ops/op.h"

static int64_t padded_size(const rl_conv_dim *d) {
  int64_t extent = (d->output - 1) * d->stride + (d->kernel - 1) * d->dilation + 1;
  return extent > d->input + d->padding ? extent : d->input + d->padding;
}

// Whether a padded plane would be far larger than the data and the work.
static bool is_mostly_padding(const rl_convolution *v) {
  double padded = (double)padded_size(&v->y) * (double)padded_size(&v->x);
  double useful = (double)(v->y.input * v->x.input) + (double)(v->y.output * v->x.output) +
                  (double)(v->y.kernel * v->x.kernel);
  return padded > 16 * useful + 4096 || padded > 1 << 30;
}

static rl_window forward_window(const rl_conv_dim *d, int64_t weight_stride,
                                int64_t target_stride) {
  return (rl_window){.size = d->input,
                     .count = d->output,
                     .taps = d->kernel,
                     .origin = -d->padding,
                     .step = d->output > 1 ? d->stride : 1,
                     .tap_step = d->kernel > 1 ? d->dilation : 1,
                     .weight_stride = weight_stride,
                     .target_stride = target_stride};
}

// Inputs phase, phase + stride, ... all meet the same evenly spaced taps, so their gradient is a
// correlation of the output's with those taps, last first. `*last_tap` says where they start.
static rl_window backward_window(const rl_conv_dim *d, int64_t phase, int64_t weight_stride,
                                 int64_t target_stride, int64_t *last_tap) {
  rl_window w = {.size = d->output,
                 .count = (d->input - phase + d->stride - 1) / d->stride,
                 .step = 1,
                 .tap_step = 1,
                 .weight_stride = -weight_stride,
                 .target_stride = (d->stride < d->input ? d->stride : 1) * target_stride};
  *last_tap = 0;
  for (int64_t tap = d->kernel - 1; tap >= 0; tap--) {
    int64_t position = phase + d->padding - tap * d->dilation;
    if (position % d->stride) continue;
    if (w.taps == 0) {
      *last_tap = tap;
      w.origin = position / d->stride;
    } else if (w.taps == 1) {
      w.tap_step = position / d->stride - w.origin;
      w.weight_stride *= *last_tap - tap;
    }
    w.taps++;
  }
  return w;
}

static void run_f32(const rl_convolution *v, rl_conv_pass pass, const rl_conv_tensors data,
                    const float *bias) {
  size_t kernel = v->y.kernel * v->x.kernel;
  rl_correlation c = {.images = v->images,
                      .groups = v->groups,
                      .weight = data[RL_CONV_WEIGHT],
                      .weight_per_group = v->outputs * v->inputs * kernel,
                      .bias = bias};
  bool backward = pass == RL_CONV_INPUT;
  if (backward && rl_input_pass_by_scatter(v, data, bias)) return;
  c.sources = backward ? v->outputs : v->inputs;
  c.targets = backward ? v->inputs : v->outputs;
  c.source = data[backward ? RL_CONV_OUTPUT : RL_CONV_INPUT];
  c.target_plane = backward ? v->y.input * v->x.input : v->y.output * v->x.output;
  c.weight_per_target = backward ? kernel : v->inputs * kernel;
  c.weight_per_source = backward ? v->inputs * kernel : kernel;
  if (!backward) {
    c.y = forward_window(&v->y, v->x.kernel, v->x.output);
    c.x = forward_window(&v->x, 1, 1);
    c.target = data[RL_CONV_OUTPUT];
    (pass == RL_CONV_WEIGHT ? rl_correlation_weight_grad : rl_correlate)(&c);
    return;
  }
  for (int64_t y = 0, row; y < v->y.stride && y < v->y.input; y++) {
    c.y = backward_window(&v->y, y, v->x.kernel, v->x.input, &row);
    for (int64_t x = 0, column; x < v->x.stride && x < v->x.input && !rl_failed(); x++) {
      c.x = backward_window(&v->x, x, 1, 1, &column);
      c.weight = (float *)data[RL_CONV_WEIGHT] + row * v->x.kernel + column;
      c.target = (float *)data[RL_CONV_INPUT] + y * v->x.input + x;
      rl_correlate(&c);
    }
  }
}

rl_tensor *rl_run_conv_pass(const rl_convolution *v, rl_conv_pass pass, rl_ints shape,
                            rl_tensor *first, rl_tensor *second, rl_tensor *bias) {
  rl_dtype given = first->dtype;
  bool is_plain = given == RL_F64 || !first->numel || !second->numel || is_mostly_padding(v);
  rl_dtype dtype = is_plain ? RL_F64 : RL_F32;
  rl_tensor *result = is_plain ? rl_new_zeros(dtype, shape) : rl_new_tensor(dtype, shape);
  first = rl_dense_as(first, dtype);
  second = rl_dense_as(second, dtype);
  bias = rl_dense_as(bias, dtype);
  if (rl_failed()) return NULL;
  rl_conv_tensors data;
  data[pass] = result->data;
  data[pass == RL_CONV_INPUT ? RL_CONV_WEIGHT : RL_CONV_INPUT] = first->data;
  data[pass == RL_CONV_OUTPUT ? RL_CONV_WEIGHT : RL_CONV_OUTPUT] = second->data;
  if (result->numel && is_plain) rl_conv_pass_f64(v, pass, data, bias ? bias->data : NULL);
  else if (result->numel) run_f32(v, pass, data, bias ? bias->data : NULL);
  return rl_failed() ? NULL : rl_dense_as(result, given);
}

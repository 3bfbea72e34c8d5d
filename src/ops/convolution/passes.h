// The three passes of a convolution. A transposed convolution is the same with the roles swapped.
#pragma once

#include "core/tensor.h"

// One spatial dimension. `padding` comes before the input; any that is needed after it is implied.
typedef struct {
  int64_t input, output, kernel, stride, padding, dilation;
} rl_conv_dim;

// Holds only int64_t, so that it can be an op's `int[]` argument. A 1-d convolution has one row.
typedef struct {
  int64_t images, groups;
  int64_t inputs, outputs; // Channels in one group.
  rl_conv_dim y, x;
} rl_convolution;

// Also the place of what the pass computes in rl_conv_tensors.
typedef enum { RL_CONV_INPUT, RL_CONV_WEIGHT, RL_CONV_OUTPUT } rl_conv_pass;

// Dense data: the input, the weight and the output, or their gradients.
typedef void *rl_conv_tensors[3];

// Computes what `pass` names, as a tensor of `shape`, from the other two in their order above.
// `bias` may be NULL, and is added to each channel of an input or output.
rl_tensor *rl_run_conv_pass(const rl_convolution *v, rl_conv_pass pass, rl_ints shape,
                            rl_tensor *first, rl_tensor *second, rl_tensor *bias);

// The float32 input pass by kernels/conv_scatter.h. It declines shapes that correlations suit
// better.
bool rl_input_pass_by_scatter(const rl_convolution *v, const rl_conv_tensors data,
                              const float *bias);

// Any pass by plain loops over float64, which adds to zeros and needs no padded copy.
void rl_conv_pass_f64(const rl_convolution *v, rl_conv_pass pass, const rl_conv_tensors data,
                      const double *bias);

static inline double rl_conv_flops(const rl_convolution *v) {
  return 2 * (double)v->images * (double)(v->groups * v->outputs) * (double)v->inputs *
         (double)v->y.output * (double)v->x.output * (double)v->y.kernel * (double)v->x.kernel;
}

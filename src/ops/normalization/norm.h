// What the normalisations share.
#pragma once

#include "core/call.h"
#include "kernels/normalize.h"

// The arrays of one pass, all dense and of one dtype. Those that it does not have are NULL.
typedef struct {
  bool f64;
  const void *x, *weight, *bias, *dy;
  void *y, *dx, *dweight, *dbias;
  rl_standardizer *sets; // One for each set of values that is normalised together.
} rl_norm_arrays;

// The elements of `t` in row-major order. NULL for NULL, or on failure.
void *rl_norm_data(rl_tensor *t);

// Makes room for the standardizers, and leaves them in c->saved[0] for the gradient.
rl_standardizer *rl_new_standardizers(rl_call *c, size_t count);

// The gradients of a norm. Those that are not wanted are NULL.
typedef struct {
  rl_tensor *input, *weight, *bias;
} rl_norm_grads;

// The first arguments of the norms' backward ops. `wanted` is that of the three tensors.
typedef struct {
  _Alignas(16) rl_tensor *input;
  _Alignas(16) rl_tensor *weight;
  _Alignas(16) rl_tensor *bias;
  _Alignas(16) rl_tensor *grad;
  _Alignas(16) rl_tensor *standardizers;
  _Alignas(16) int64_t wanted;
  _Alignas(16) double eps;
} rl_norm_backward_args;

// For a `grad`: whether the input is empty, in which case it has given zeros.
bool rl_give_empty_norm_grads(rl_call *c);

// Makes the wanted gradients, and fills in all the arrays but `x` and `dy`.
rl_norm_grads rl_new_norm_grads(const rl_norm_backward_args *a, rl_norm_arrays *arrays);

rl_tensor *rl_return_norm_grads(rl_call *c, rl_norm_grads grads);

// A norm, for its backward op's `compose`. Seen in `shape`, the input is normalised over `dims`,
// and the weight and the bias have `parameter_shape`.
typedef struct {
  rl_ints shape, dims, parameter_shape;
  bool centered;
  rl_tensor *mean, *scale; // Given if they are constants, which the input does not decide.
} rl_norm_form;

rl_tensor *rl_compose_norm_backward(rl_call *c, const rl_norm_form *form);

static inline rl_standardizer rl_standardizer_of(rl_moments moments, double eps) {
  return (rl_standardizer){moments.mean, 1 / sqrt(moments.variance + eps)};
}

static inline double rl_real_or(const void *data, size_t i, bool f64, double fallback) {
  return data ? rl_get_real(data, i, f64) : fallback;
}

// dx = (g - mean(g) - h * mean(g * h)) * scale, given the sums of g over `count` values.
static inline rl_grad_terms rl_standardized_grad(rl_standardizer set, rl_grad_sums sums,
                                                 double count) {
  return (rl_grad_terms){.mean = set.mean,
                         .gain = 1,
                         .level = sums.plain / count,
                         .slope = sums.centered * set.scale * set.scale / count,
                         .scale = set.scale};
}

bool rl_check_has_channels(const rl_tensor *input);

// Fails unless `t`, the argument called `name`, is NULL or has an element per channel of `input`.
bool rl_check_per_channel(const rl_tensor *input, const rl_tensor *t, const char *name);

double rl_norm_flops(const rl_call *c);

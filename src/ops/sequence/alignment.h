// What the losses that sum over alignments share.
#pragma once

#include "core/call.h"

// log(exp(a) + exp(b)), also for -inf.
static inline double rl_log_add(double a, double b) {
  double top = a > b ? a : b, other = a > b ? b : a;
  return other == -INFINITY ? top : top + log1p(exp(other - top));
}

// The values of an integer tensor, in row-major order, or NULL.
const int64_t *rl_read_integers(rl_tensor *t, const char *name);

// One length per sequence, each in [least, most], or NULL.
const int64_t *rl_read_lengths(rl_tensor *t, const char *name, int64_t batch, int64_t least,
                               int64_t most);

// The labels of one sequence must be classes other than the blank.
bool rl_check_labels(const int64_t *labels, int64_t count, int64_t sequence, int64_t classes,
                     int64_t blank);

// The result, from a float64 loss per sequence.
rl_tensor *rl_reduce_losses(rl_tensor *losses, int64_t reduction, rl_dtype dtype);

// The gradient of each of those losses, or NULL.
double *rl_loss_grads(rl_tensor *grad, int64_t reduction, int64_t batch);

static inline double rl_load_float(const rl_tensor *t, const void *address) {
  return t->dtype == RL_F32 ? *(const float *)address : *(const double *)address;
}

static inline void rl_store_float(const rl_tensor *t, void *address, double value) {
  if (t->dtype == RL_F32) *(float *)address = (float)value;
  else *(double *)address = value;
}

// The address of the element that is `offset` elements from the first.
static inline char *rl_element_at(const rl_tensor *t, int64_t offset) {
  return (char *)((uintptr_t)t->data + (size_t)offset * rl_item_size(t));
}

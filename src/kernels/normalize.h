// The passes that normalisation and variance are made of.
//
// Each tries float32 vectors, with the mean subtracted before anything is multiplied. If a
// coefficient or an intermediate leaves float32's range, it does that one block again in float64,
// so a result is right whenever it fits. Float64 data always takes the second way.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// `runs` dense runs of `length` elements, `stride` apart, from element `first` of each array.
typedef struct {
  size_t first, runs, length, stride;
  bool f64;
} rl_block;

static inline double rl_get_real(const void *data, size_t i, bool f64) {
  return f64 ? ((const double *)data)[i] : ((const float *)data)[i];
}

static inline void rl_set_real(void *data, size_t i, bool f64, double value) {
  if (f64) ((double *)data)[i] = value;
  else ((float *)data)[i] = (float)value;
}

typedef struct {
  double mean, variance; // The variance is divided by the count.
} rl_moments;

// Of a block that is not empty. Unless `centered`, the mean is taken to be 0. The caller will add
// `eps` to the variance, so anything much smaller may be lost.
rl_moments rl_block_moments(const rl_block *block, const void *x, bool centered, double eps);

// Below, `weight` and `bias` have one element per position in a run, or are NULL.

// y = ((x - mean) * scale + shift) * weight + bias
typedef struct {
  double mean, scale, shift;
  const void *weight, *bias; // Both or neither.
} rl_rescaling;

void rl_block_rescale(const rl_block *block, void *y, const void *x, const rl_rescaling *by);

// The sums of g and of g * (x - mean), where g = dy * weight.
typedef struct {
  double plain, centered;
} rl_grad_sums;

rl_grad_sums rl_block_grad_sums(const rl_block *block, const void *x, const void *dy,
                                const void *weight, double mean);

// dx = (dy * (weight ? weight : gain) - level - (x - mean) * slope) * scale
typedef struct {
  double mean, gain, level, slope, scale;
  const void *weight;
} rl_grad_terms;

void rl_block_input_grad(const rl_block *block, void *dx, const void *x, const void *dy,
                         const rl_grad_terms *terms);

// What a normalisation keeps of each set of values: h = (x - mean) * scale.
typedef struct {
  double mean, scale;
} rl_standardizer;

enum { RL_NORM_BAND = 64 };

// Sums dy * h and dy down the runs, each of which has its own standardizer and at most RL_NORM_BAND
// elements. The sums go to elements [first, first + length) of the results that are not NULL.
void rl_block_column_grads(const rl_block *block, void *dweight, void *dbias, const void *x,
                           const void *dy, const rl_standardizer *rows);

// What the float32 convolution kernels share. A convolution and its input gradient are both made of
// correlations: sums over a window that slides across zero-padded planes.
#pragma once

#include "kernels/gemm_tile.h"

// Along one dimension, target[j] is the sum over t of weight[t] * source[origin + j * step + t *
// tap_step], where the source is zero outside [0, size).
typedef struct {
  size_t size, count, taps;
  ptrdiff_t origin;
  size_t step, tap_step;
  ptrdiff_t weight_stride, target_stride;
} rl_window;

typedef struct {
  size_t images, groups;
  size_t sources, targets; // Channels in one group.
  rl_window y, x;
  const float *source; // Dense: [images, groups * sources, y.size, x.size].
  float *target;       // One plane for each image and channel, `target_plane` apart.
  size_t target_plane;
  float *weight;
  size_t weight_per_group, weight_per_target, weight_per_source; // Strides.
  const float *bias;                                             // NULL, or one for each channel.
} rl_correlation;

// How much of the padded source the windows cover.
static inline size_t rl_window_extent(const rl_window *w) {
  return (w->count - 1) * w->step + (w->taps - 1) * w->tap_step + 1;
}

// Of the positions origin + i * step for i below `count`, those from `first` on lie in [0, size).
typedef struct {
  size_t first, count;
} rl_span;

// One of the spans of `size` that cover [0, total).
static inline rl_span rl_nth_span(size_t index, size_t size, size_t total) {
  return (rl_span){index * size, rl_min_size(size, total - index * size)};
}

rl_span rl_span_inside(int64_t origin, int64_t step, size_t count, size_t size);

// Where the elements of a plane lie, relative to the first.
typedef struct {
  size_t pitch, step;
} rl_grid;

void rl_copy_grid(float *to, rl_grid to_grid, const float *from, rl_grid from_grid, size_t rows,
                  size_t columns);

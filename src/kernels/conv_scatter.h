// A convolution's input gradient, or a transposed convolution, where the source has far fewer
// positions than the target. One product gives what each position adds to its window of the target,
// and the windows are then added up. No multiplication meets a zero.
#pragma once

#include "kernels/conv.h"

// Along one dimension, source j adds to `taps` neighbouring targets from origin + j * step.
typedef struct {
  size_t sources, targets, taps, step;
  ptrdiff_t origin;
} rl_scatter_window;

// All the data is dense. The target is at least four wide.
typedef struct {
  size_t images, groups;
  size_t sources, targets; // Channels in one group.
  rl_scatter_window y, x;
  const float *source;
  const float *weight; // [groups * sources, targets, y.taps, x.taps]
  const float *bias;   // NULL, or one for each channel.
  float *target;
} rl_scattering;

enum { RL_MAX_SCATTER_TERMS = 256 }; // Channels times taps, in one call.

// In floats.
size_t rl_scatter_scratch(const rl_scattering *s);

// Computes some channels of one group, in some images.
void rl_scatter_windows(const rl_scattering *s, size_t group, rl_span images, rl_span channels,
                        float *scratch);

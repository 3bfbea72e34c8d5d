// What Winograd's correlation and its weight gradient share.
#pragma once

#include "kernels/conv_winograd.h"

enum { POINTS = 16 };

// The distance between the matrices of two points, which must not share cache sets.
static inline size_t point_stride(size_t floats) { return rl_round_up(floats, 32) + 16; }

typedef struct {
  size_t source, target;     // Offsets in the first channel.
  bool has_right, has_lower; // A patch at an odd edge is cut.
  bool starts_run;           // Whether this and the next three are whole and side by side.
} patch;

// The list is filled up to whole tiles with copies of the last patch.
void rl_list_winograd_patches(patch *list, const rl_correlation *c, rl_span span);

// Transforms the windows of one tile's patches, in every channel. The results are `stride` apart
// from point to point, and `step` from channel to channel.
void rl_transform_winograd_windows(float *to, size_t stride, size_t step, const float *source,
                                   size_t pitch, size_t plane, size_t channels,
                                   const patch *patches);

// Reads planes or volumes at arbitrary points, or adds to them there.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// In the order of gridSample's choices.
typedef enum { RL_GRID_LINEAR, RL_GRID_NEAREST, RL_GRID_CUBIC } rl_grid_filter;
typedef enum { RL_GRID_ZEROS, RL_GRID_BORDER, RL_GRID_REFLECTION } rl_grid_padding;

// All three arrays are dense. Axis 0 is the last dimension of the image, as in the grid.
typedef struct {
  void *image;      // [batch, channels, ...sizes reversed]
  void *samples;    // [batch, channels, points]
  const void *grid; // [batch, points, axes]
  size_t batch, channels, points, sizes[3];
  int axes;
  int64_t orders[3]; // How often the filter is differentiated by each coordinate.
  rl_grid_filter filter;
  rl_grid_padding padding;
  bool align_corners, f64;
  bool transposed; // Adds the samples to the image.
} rl_grid_sampling;

// The work is this many items, no two of which write to the same place.
size_t rl_grid_items(const rl_grid_sampling *job);

// An rl_task.
void rl_run_grid_items(void *job, size_t begin, size_t end, int thread);

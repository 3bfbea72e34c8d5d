// Resizes the middle axis of dense [outer, from, inner] to [outer, to, inner]. Each new entry is a
// weighted sum of a few neighbouring old ones.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  size_t first, count;
} rl_taps;

typedef struct {
  size_t from, to, inner;
  const rl_taps *taps;   // For each new entry.
  const double *weights; // `width` for each new entry.
  size_t width;
  bool wide;       // float64.
  bool transposed; // Adds `resized` into `original` with the same weights, as backward needs.
  void *original, *resized;
} rl_resampling;

// An rl_task over `outer`.
void rl_resample(void *resampling, size_t begin, size_t end, int thread);

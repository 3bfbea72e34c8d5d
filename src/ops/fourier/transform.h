// The Fourier transform along one dimension, for any length in O(n log n).
#pragma once

#include "kernels/fft.h"
#include "ops/op.h"

typedef struct {
  rl_fft_kind kind;
  size_t length; // Of the signal. The spectrum of a real one has length / 2 + 1 entries.
  bool inverse;
  double scale;
} rl_transform;

// Fills `out`, which is contiguous and not empty. Both are in the same precision.
void rl_run_transform(rl_tensor *out, rl_tensor *in, int dim, rl_transform transform);

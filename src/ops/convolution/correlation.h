// Runs float32 correlations on all threads, by the method that suits their shape. A failure to
// allocate leaves the error set.
#pragma once

#include "kernels/conv.h"

extern bool rl_winograd_allowed; // Unless the user wants every term summed directly.

void rl_correlate(const rl_correlation *c);

// Writes the gradient of the weights, which are dense, to `weight`. `target` holds its own
// gradient.
void rl_correlation_weight_grad(const rl_correlation *c);

// The rest is for the methods themselves. Those that return a bool may decline.
void rl_correlate_by_gemm(const rl_correlation *c, bool for_weight_grad);
bool rl_correlate_by_stencil(const rl_correlation *c, bool for_weight_grad);
bool rl_correlate_by_winograd(const rl_correlation *c, bool for_weight_grad);
bool rl_weight_grad_by_winograd(const rl_correlation *c); // Once the windows are known to fit.

// Some images of `c` from `first` on, with a source that holds the padding for these extents. The
// running call owns any copy, which takes a few megabytes or one image.
bool rl_padded_images(rl_correlation *part, const rl_correlation *c, size_t first, size_t rows,
                      size_t columns);

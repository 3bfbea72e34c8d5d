// Winograd's F(2x2, 3x3): each 2x2 patch of a 3x3 correlation takes 16 multiplications, not 36. Its
// transforms only add, subtract and halve, so it is about as accurate as the plain sum.
#pragma once

#include "kernels/conv.h"

// Patches are numbered along rows, then images.
static inline size_t rl_winograd_patches(const rl_correlation *c) {
  return c->images * rl_ceil_div(c->y.count, 2) * rl_ceil_div(c->x.count, 2);
}

enum { RL_MAX_WINOGRAD_PATCHES = 128 };

// The floats of scratch memory for a block of this many patches.
size_t rl_winograd_scratch(size_t sources, size_t patches);

typedef struct {
  size_t group;
  rl_span patches, targets;
} rl_winograd_block;

// The source must hold the padding for whole patches. Returns false if a result is not finite: the
// transforms turn an infinity into NaN, so the caller must then use another method.
bool rl_winograd(const rl_correlation *c, const rl_winograd_block *block, float *scratch);

size_t rl_winograd_grad_scratch(size_t sources, size_t targets);

// Adds the block's share of the gradient of some sources' weights to `weight`, which is laid out
// like that of `c`, with dense kernels. It needs the same padding, and returns the same.
bool rl_add_winograd_grad(const rl_correlation *c, const rl_winograd_block *block, rl_span sources,
                          float *weight, float *scratch);

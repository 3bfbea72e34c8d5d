// Correlations with few targets in a group, such as depthwise ones, where packing for a matrix
// product would cost more than the arithmetic.
//
// A band of each source plane is copied, padded, and split by position modulo the step. A tap is
// then one offset into that copy, and all the band's rows are one long run of vectors.
#pragma once

#include "kernels/conv.h"

enum { RL_MAX_STENCIL_STEP = 4 };

typedef struct {
  const rl_correlation *c;
  size_t terms;            // Sources times taps.
  size_t band_rows, bands; // Of the target.
  size_t pitch, rows;      // Of each part of the copy.
  size_t copy_floats, band_floats;
  size_t *offsets;           // Of each term in the copy.
  ptrdiff_t *weight_offsets; // And in the weights.
} rl_stencil;

// Fills in all but the offsets. Returns false if even one row would need too much scratch memory.
bool rl_plan_stencil(rl_stencil *s, const rl_correlation *c);

// Fills in the offsets, once they have room for `terms` items.
void rl_list_stencil_terms(const rl_stencil *s);

// In floats.
static inline size_t rl_stencil_scratch(const rl_stencil *s) {
  return rl_round_up(s->copy_floats + s->band_floats + s->terms, 16);
}

// Computes one band of some groups, which are numbered through all the images.
void rl_apply_stencil(const rl_stencil *s, size_t band, rl_span groups, float *scratch);

// Adds to the weights of some groups their gradient, given the target's. Returns false if that is
// not finite, since the padding between rows may have turned an infinity into NaN.
bool rl_add_stencil_weight_grad(const rl_stencil *s, rl_span groups, float *scratch);

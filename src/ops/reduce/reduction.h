// What reductions share.
#pragma once

#include "core/iter.h"
#include "kernels/fold.h"

// The bits of the dimensions that `dims` names. An absent or empty list names them all.
bool rl_reduced_dims(const rl_tensor *input, rl_ints dims, uint32_t *mask);

rl_dims rl_reduced_shape(const rl_tensor *input, uint32_t mask, bool keepdim);

// How many elements go into each result.
int64_t rl_reduced_count(const rl_tensor *input, uint32_t mask);

// A result or its gradient, viewed with size 1 in the reduced dimensions so that it broadcasts.
rl_tensor *rl_unreduce(rl_tensor *reduced, const rl_tensor *input, uint32_t mask);

// A dense block whose middle axis is reduced.
typedef struct {
  size_t outer, length, inner;
} rl_axis;

// The block for dimensions [from, to) of a contiguous tensor of this shape.
static inline rl_axis rl_axis_of(rl_ints shape, int from, int to) {
  return (rl_axis){(size_t)rl_product(shape, 0, from), (size_t)rl_product(shape, from, to),
                   (size_t)rl_product(shape, to, shape.n)};
}

// The first element of one of the block's `outer * inner` lines. The rest follow `inner` apart.
static inline size_t rl_line_start(rl_axis axis, size_t line) {
  return line / axis.inner * axis.length * axis.inner + line % axis.inner;
}

// The block for a wrapped `dim`. A 0-d tensor has one element along dim 0.
rl_axis rl_axis_along(const rl_tensor *t, int64_t dim);

// The lines of any layout along a wrapped `dim`, in row-major order.
typedef struct {
  rl_iter starts;
  ptrdiff_t stride; // In bytes.
  size_t length;
} rl_lines;

void rl_lines_along(rl_lines *lines, rl_tensor *t, int64_t dim);

// The most elements that a reduction or a search copies at a time.
enum { RL_PIECE_NUMEL = 1 << 18 };

// Folds the dimensions in `mask` into a new contiguous tensor of `dtype`, to which the elements are
// cast first. Over no elements, a sum or maximum is 0 and a product or minimum is 1.
rl_tensor *rl_reduce(rl_tensor *input, uint32_t mask, bool keepdim, rl_fold fold, rl_dtype dtype);

// The same, of what `terms` makes of the elements.
typedef struct rl_reduction {
  uint32_t mask;
  bool keepdim;
  rl_fold fold;
  rl_dtype dtype;
  // Elementwise, or NULL. It gets pieces of the input, and the matching pieces of `beside`.
  rl_tensor *(*terms)(const struct rl_reduction *r, rl_tensor *piece, rl_tensor *beside);
  void *context;
} rl_reduction;

// `beside` is NULL, or an earlier reduction of `input` that kept the same dimensions with size 1.
rl_tensor *rl_reduce_terms(const rl_reduction *r, rl_tensor *input, rl_tensor *beside);

// What both rest on. It may copy all of `input`, and gives its result as `stored`.
rl_tensor *rl_fold_at_once(rl_tensor *input, uint32_t mask, bool keepdim, rl_fold fold,
                           rl_dtype dtype, rl_dtype stored);

// The dtype of the running results.
static inline rl_dtype rl_folding_dtype(rl_fold fold, rl_dtype dtype) {
  return dtype == RL_F32 && fold == RL_FOLD_PRODUCT ? RL_F64 : rl_compute_dtype(dtype);
}

// The first places of `values`, the extremes of `input` along a wrapped `dim` or, with RL_NO_INT,
// of all of it.
rl_tensor *rl_locate(rl_tensor *values, rl_tensor *input, int64_t dim);

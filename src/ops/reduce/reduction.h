// What reductions share.
#pragma once

#include "core/tensor.h"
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

// The block for a wrapped `dim`. A 0-d tensor has one element along dim 0.
rl_axis rl_axis_along(const rl_tensor *t, int64_t dim);

// Folds the dimensions in `mask` into a new contiguous tensor of `dtype`, to which the elements are
// cast first. Over no elements, a sum or maximum is 0 and a product or minimum is 1.
rl_tensor *rl_reduce(rl_tensor *input, uint32_t mask, bool keepdim, rl_fold fold, rl_dtype dtype);

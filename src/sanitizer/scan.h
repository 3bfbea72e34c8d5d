// The sanitizer's searches through the elements of tensors.
#pragma once

#include "core/tensor.h"

// Sets of values that are not finite.
enum { RL_HAS_NAN = 1, RL_HAS_INF = 2, RL_HAS_EITHER = 3 };

unsigned rl_classify(double value);

// What `t` holds of them, where a NaN counts as both. It may be NULL, of any dtype, or a snapshot
// without data.
unsigned rl_scan(rl_tensor *t);

// An element, counted in row-major order.
typedef struct {
  size_t position;
  double value;
} rl_element;

// Finds the first value of `result` in the set `wanted` that is new: a NaN that is not in the
// matching element of any of `sources`, or an infinity where they are all finite. There are fewer
// than RL_MAX_OPERANDS sources, and they are floats that broadcast to the result.
bool rl_find_new_value(rl_element *found, rl_tensor *result, unsigned wanted, rl_tensors sources);

// Finds the first element of a float tensor that a cast to `dtype` would put out of range.
bool rl_find_cast_overflow(rl_element *found, rl_tensor *t, rl_dtype dtype);

typedef struct {
  double least, greatest; // Of the finite elements. Without any, least > greatest.
  double nans, infinities;
} rl_summary;

// Of complex numbers, it summarises all the parts.
rl_summary rl_summarize(rl_tensor *whole);

// Whether a finite value is too large for `dtype`, which is a real float.
bool rl_rounds_to_infinity(double value, rl_dtype dtype);

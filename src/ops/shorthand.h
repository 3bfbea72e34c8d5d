// Short forms of common calls, for ops that are composed of others. Like ops, they pass NULL on.
#pragma once

#include "ops/elementwise/elementwise.h"

// `t` itself if it is a float, and otherwise as float32.
rl_tensor *rl_floated(rl_tensor *t);

// `t` in the dtype of `like`. A plain number becomes a tensor, since a function of it alone would
// be float32.
rl_tensor *rl_typed_like(rl_tensor *t, const rl_tensor *like);

// The int64 numbers below `count`.
rl_tensor *rl_count_to(int64_t count);

rl_tensor *rl_sum_along(rl_tensor *t, int64_t dim, bool keepdim);
rl_tensor *rl_is_zero(rl_tensor *t);

// `t`, with `value` where `mask` holds.
rl_tensor *rl_replaced(rl_tensor *t, rl_tensor *mask, double value);

// `t` with infinity for 0, so that dividing by it gives 0 there, with a gradient of 0 too.
rl_tensor *rl_as_divisor(rl_tensor *t);

// Whether any element is nonzero. False after a failure.
bool rl_holds_anywhere(rl_tensor *mask);

// A vector, viewed so that it lies along `dim` of `ndim` dimensions.
rl_tensor *rl_lying_along(rl_tensor *vector, int64_t dim, int ndim);

// Fails unless `t`, the argument called `name`, has from `least` to `most` dimensions.
bool rl_check_dims(const rl_tensor *t, const char *name, int least, int most);

// Copies and dtype checks that autograd and observers do not see.
#pragma once

#include "core/tensor.h"

// Broadcasts and casts `from` into `to`. They must not overlap.
void rl_copy_elements(rl_tensor *to, rl_tensor *from);

// Adds `from` to `to`, a float or complex tensor of the same dtype that may overlap itself.
void rl_accumulate_elements(rl_tensor *to, rl_tensor *from);

// A contiguous copy as `dtype`.
rl_tensor *rl_dense_copy(rl_tensor *t, rl_dtype dtype);

// `t` itself if it is contiguous and of `dtype`, and otherwise a copy that is. NULL gives NULL.
rl_tensor *rl_dense_as(rl_tensor *t, rl_dtype dtype);

static inline rl_tensor *rl_dense(rl_tensor *t) { return t ? rl_dense_as(t, t->dtype) : NULL; }

// The first element.
double rl_read_float(const rl_tensor *t);
int64_t rl_read_int(const rl_tensor *t);

// The value of a plain number, which has no gradient to lose.
double rl_number_value(const rl_tensor *number);

// Fails unless `t`, the argument called `name`, is NULL or has the dtype of `like`.
bool rl_check_same_dtype(const rl_tensor *like, const rl_tensor *t, const char *name);

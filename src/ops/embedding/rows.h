// What the ops that look up rows share.
#pragma once

#include "core/tensor.h"

// Dense int64 indices, each of them checked to be in [0, limit).
rl_tensor *rl_checked_indices(rl_tensor *input, int64_t limit, const char *what);

// A row of `width` for each element of `input`.
rl_tensor *rl_new_rows(rl_dtype dtype, const rl_tensor *input, int64_t width, bool zeroed);

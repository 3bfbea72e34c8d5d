// In-place and `out` calls. By default an op computes a new tensor, which is then copied to the
// destination, so aliasing cannot go wrong. An op can save that copy through the helpers below.
#pragma once

#include "core/call.h"

// Refuses a tensor that overlaps itself.
bool rl_check_writable(const rl_tensor *t);

bool rl_prepare_destination(rl_call *c);
void rl_finish_destination(rl_call *c);

// The destination, if the op may write a result of this dtype and shape straight to it. Otherwise a
// new tensor. The op must pass whatever it reads through rl_unaliased, and allocate before writing.
rl_tensor *rl_direct_result(rl_call *c, rl_dtype dtype, rl_ints shape);

// For an op that changes some elements of its first argument: that argument if the call is in place
// and unrecorded, and otherwise a copy of it. The same duties apply.
rl_tensor *rl_result_to_update(rl_call *c);

// `input`, or a copy of it if it may share memory with `written`.
rl_tensor *rl_unaliased(rl_tensor *input, const rl_tensor *written);

// The same for elementwise work, where reading the very element that is being written is safe.
rl_tensor *rl_unaliased_elementwise(rl_tensor *input, const rl_tensor *written);

// History through views and in-place writes. A write through a view becomes part of the history of
// its base, and the base's other views pick that up when they are next used.
#pragma once

#include "autograd/graph.h"

// Notes that `view` looks at the elements of `source`.
void rl_track_view(rl_tensor *view, rl_tensor *source, bool grad_enabled);

// Brings the history of `t` up to date with its base, if it has one.
bool rl_refresh_view(rl_tensor *t);

// Refuses a recorded write that autograd could not follow.
bool rl_check_recorded_write(const rl_tensor *destination);

// Records that `destination` is about to receive the values of `source`.
bool rl_record_write(rl_tensor *destination, rl_tensor *source);

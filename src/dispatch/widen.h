// Calls with dtypes that their op does not declare.
#pragma once

#include "core/call.h"

// Runs the op in float32 in place of half precision, and rounds its results once. Like a `compose`,
// it is made of recorded calls. Complex numbers in the set `undeclared` go to the op's
// `on_complex`, or are refused.
rl_tensor *rl_run_undeclared(rl_call *c, unsigned undeclared);

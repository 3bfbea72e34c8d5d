// Checks on a single value that an op stores in many elements.
#pragma once

#include "core/tensor.h"

// Refuses a plain integer that would wrap in `dtype`. As in PyTorch, uint8 takes -255 to 255.
bool rl_check_storable(const rl_tensor *value, rl_dtype dtype);

// The same, and that the value is a number or 0-d.
bool rl_check_fill_value(const rl_tensor *value, rl_dtype dtype);

// Conversions of dense runs, four elements at a time, with the results of rl_cast_run.
#pragma once

#include "core/dtype.h"

// For two different dtypes that are not complex or of half precision. Returns how many of the first
// elements it converted: none for a few rare pairs. It stops short of an int64, or a float on its
// way to one, that does not fit in 32 bits.
size_t rl_cast_dense(void *to, rl_dtype to_dtype, const void *from, rl_dtype from_dtype, size_t n);

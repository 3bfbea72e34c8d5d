// Copying and converting runs of elements. Strides are in bytes, and the two sides do not overlap.
#pragma once

#include "core/dtype.h"

// A float cast to an integer truncates and saturates, and NaN gives 0. Integers wrap.
void rl_cast_run(void *to, rl_dtype to_dtype, ptrdiff_t to_stride, const void *from,
                 rl_dtype from_dtype, ptrdiff_t from_stride, size_t n);

// to[r][c] = from[c][r], for 4-byte elements. Each stride is that between rows.
void rl_transpose_4byte(void *to, ptrdiff_t to_stride, const void *from, ptrdiff_t from_stride,
                        size_t rows, size_t columns);

// Copies dense rows. Strides count bytes.
void rl_copy_rows(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride,
                  size_t rows, size_t bytes);

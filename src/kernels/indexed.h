// Moving runs of elements to and from places that a list of offsets gives.
#pragma once

#include "core/dtype.h"

typedef enum { RL_GATHER, RL_SCATTER, RL_SCATTER_ADD } rl_indexed_move;

// In bytes.
typedef struct {
  ptrdiff_t values, walk, offsets;
} rl_indexed_strides;

// Pairs values[i] with the element that lies offsets[i] bytes after walk[i]. The offsets are
// ptrdiff_t. Adding wraps for integers, and is `or` for bool.
void rl_move_indexed(rl_indexed_move move, rl_dtype dtype, char *values, char *walk,
                     const char *offsets, const rl_indexed_strides *strides, size_t n);

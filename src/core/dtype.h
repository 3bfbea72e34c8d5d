#pragma once

#include <stdbool.h>
#include <stddef.h>

// In promotion order. js/runtime/dtypes.ts lists the same names in the same order.
typedef enum {
  RL_NO_DTYPE = -1,
  RL_BOOL,
  RL_U8,
  RL_I8,
  RL_I16,
  RL_I32,
  RL_I64,
  RL_F32,
  RL_F64,
} rl_dtype;

// Sets of dtypes.
enum {
  RL_BOOLS = 1 << RL_BOOL,
  RL_INTEGERS = 1 << RL_U8 | 1 << RL_I8 | 1 << RL_I16 | 1 << RL_I32 | 1 << RL_I64,
  RL_FLOATS = 1 << RL_F32 | 1 << RL_F64,
  RL_NUMBERS = RL_INTEGERS | RL_FLOATS,
};

static inline size_t rl_dtype_size(rl_dtype dtype) {
  static const unsigned char sizes[] = {1, 1, 1, 2, 4, 8, 4, 8};
  return sizes[dtype];
}

static inline bool rl_is_float(rl_dtype dtype) { return dtype >= RL_F32; }

// 0 for bool, 1 for integers, 2 for floats. A result may be stored in its own kind or a higher one.
static inline int rl_dtype_kind(rl_dtype dtype) { return (dtype > RL_BOOL) + rl_is_float(dtype); }

// Kernels exist for float32, float64 and int64. Other dtypes compute as int64 and wrap when stored.
static inline rl_dtype rl_compute_dtype(rl_dtype dtype) {
  return rl_is_float(dtype) ? dtype : RL_I64;
}

static inline rl_dtype rl_dtype_or(rl_dtype given, rl_dtype fallback) {
  return given == RL_NO_DTYPE ? fallback : given;
}

const char *rl_dtype_name(rl_dtype dtype);
rl_dtype rl_promote_dtypes(rl_dtype a, rl_dtype b);

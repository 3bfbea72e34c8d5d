// Everything that is known of a dtype is in its row of the table in dtype.c.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Core dumps store these numbers, so new ones go last. Their order means nothing else.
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
  RL_F16,
  RL_BF16,
  RL_C64,
  RL_C128,
  RL_DTYPE_COUNT,
} rl_dtype;

// Sets of dtypes.
enum {
  RL_BOOLS = 1 << RL_BOOL,
  RL_INTEGERS = 1 << RL_U8 | 1 << RL_I8 | 1 << RL_I16 | 1 << RL_I32 | 1 << RL_I64,
  RL_FLOATS = 1 << RL_F32 | 1 << RL_F64,
  RL_HALVES = 1 << RL_F16 | 1 << RL_BF16,
  RL_COMPLEXES = 1 << RL_C64 | 1 << RL_C128,
  RL_NUMBERS = RL_INTEGERS | RL_FLOATS,
  RL_BASIC_DTYPES = RL_BOOLS | RL_NUMBERS, // What an op sees unless it declares more.
  RL_REAL_DTYPES = RL_BASIC_DTYPES | RL_HALVES,
  RL_UNWIDENED = RL_BASIC_DTYPES | RL_COMPLEXES, // All but half precision, which is widened.
  RL_ANY_DTYPE = RL_REAL_DTYPES | RL_COMPLEXES,
};

// A result may be stored in its own kind or a later one.
typedef enum { RL_BOOLEAN, RL_INTEGRAL, RL_FLOATING, RL_COMPLEX } rl_kind;

typedef struct {
  const char *name;
  unsigned char size, kind;
  signed char computed; // What kernels work in. Integers wrap when they are stored again.
  unsigned absorbs;     // The other dtypes that are promoted to this one.
} rl_dtype_row;

// Starts with a row for RL_NO_DTYPE, so that a failed call's dtype is safe to ask about.
extern const rl_dtype_row rl_dtype_table[];

static inline const char *rl_dtype_name(rl_dtype dtype) { return rl_dtype_table[dtype + 1].name; }
static inline size_t rl_dtype_size(rl_dtype dtype) { return rl_dtype_table[dtype + 1].size; }
static inline rl_kind rl_dtype_kind(rl_dtype dtype) { return rl_dtype_table[dtype + 1].kind; }

static inline rl_dtype rl_compute_dtype(rl_dtype dtype) {
  return (rl_dtype)rl_dtype_table[dtype + 1].computed;
}

// Real floats, of half precision too.
static inline bool rl_is_float(rl_dtype dtype) { return rl_dtype_kind(dtype) == RL_FLOATING; }
static inline bool rl_is_complex(rl_dtype dtype) { return rl_dtype_kind(dtype) == RL_COMPLEX; }
static inline bool rl_is_half(rl_dtype dtype) { return dtype == RL_F16 || dtype == RL_BF16; }

static inline bool rl_is_differentiable(rl_dtype dtype) {
  return rl_dtype_kind(dtype) >= RL_FLOATING;
}

// The dtype of each part of a complex number. Any other dtype is its own.
static inline rl_dtype rl_real_dtype(rl_dtype dtype) {
  return dtype == RL_C64 ? RL_F32 : dtype == RL_C128 ? RL_F64 : dtype;
}

static inline rl_dtype rl_dtype_or(rl_dtype given, rl_dtype fallback) {
  return given == RL_NO_DTYPE ? fallback : given;
}

// The largest finite value of a real float.
double rl_largest_float(rl_dtype dtype);

// The first dtype that absorbs both. RL_NO_DTYPE gives way to any other.
rl_dtype rl_promote_dtypes(rl_dtype a, rl_dtype b);

// Fails unless `dtype` is in the set `allowed`.
bool rl_check_dtype(rl_dtype dtype, unsigned allowed);

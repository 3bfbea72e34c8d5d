// Elementwise loops over dense runs. An expression names its inputs x, y, z and w, and its scalar
// parameters p0 and p1. The output may be one of the inputs.
#pragma once

#include "kernels/simd.h"

typedef void rl_loop(void *out, const void *const *in, size_t n, const double *parameters);

typedef struct rl_loops {
  rl_loop *f32; // If NULL, float32 goes through the float64 loop, which suits rare functions.
  rl_loop *f64;
  rl_loop *i64;        // For all integers and bool.
  bool gives_bool;     // The loops write one byte per element.
  rl_loop *bools;      // If given, bool stays in bytes instead of going through the int64 loop.
  rl_loop *c64, *c128; // If the first is NULL, complex64 goes through the second.
  rl_loop *i32;        // If given, integers of up to 32 bits go through it instead.
  rl_loop *i8;         // And those of 8 bits, with or without a sign, through this.
} rl_loops;

enum { RL_MAX_LOOP_INPUTS = 4, RL_MAX_LOOP_PARAMETERS = 2 };

#define RL_UNUSED __attribute__((unused))

// Before a loop that is cold or already vectorised, where unrolling only costs download size.
#ifdef __clang__
#define RL_COMPACT _Pragma("clang loop unroll(disable) vectorize(disable)")
#else
#define RL_COMPACT
#endif

// For the last vector of a run, of which `available` elements (at least 1) are left.
RL_INLINE rl_f32x4 rl_v_load_up_to(const float *from, size_t available, float fill) {
  return available >= 4 ? rl_v_load(from) : rl_v_load_part(from, available, fill);
}

RL_INLINE void rl_v_store_up_to(float *to, rl_f32x4 v, size_t available) {
  if (available >= 4) rl_v_store(to, v);
  else rl_v_store_part(to, v, available);
}

// With fewer than four inputs, the other names stand for the first and cost nothing.
#define RL_LOOP_INPUTS(T, inputs)                                              \
  const T *xs = in[0], *ys = in[(inputs) > 1], *zs = in[(inputs) > 2 ? 2 : 0], \
          *ws = in[(inputs) > 3 ? 3 : 0]

#define RL_SCALAR_LOOP(name, Out, T, inputs, expression)                                   \
  static void name(void *out, const void *const *in, size_t n, const double *parameters) { \
    RL_LOOP_INPUTS(T, inputs);                                                             \
    RL_UNUSED const double p0 = parameters[0], p1 = parameters[1];                         \
    RL_COMPACT                                                                             \
    for (size_t i = 0; i < n; i++) {                                                       \
      RL_UNUSED const T x = xs[i], y = ys[i], z = zs[i], w = ws[i];                        \
      ((Out *)out)[i] = (Out)(expression);                                                 \
    }                                                                                      \
  }

#define RL_LOOP_F64(name, inputs, expression) \
  RL_SCALAR_LOOP(name, double, double, inputs, expression)
#define RL_LOOP_I64(name, inputs, expression) \
  RL_SCALAR_LOOP(name, int64_t, int64_t, inputs, expression)

// For arithmetic that must wrap.
#define RL_LOOP_U64(name, inputs, expression) \
  RL_SCALAR_LOOP(name, uint64_t, uint64_t, inputs, expression)

// Runs `loop` on the elements after the last whole vector, through padded buffers, so that each
// loop's body exists once. They are `size` bytes each.
void rl_vector_loop_tail(rl_loop *loop, int inputs, void *out, const void *const *in, size_t n,
                         size_t size, const double *parameters);

#define RL_VECTOR_STEP(at, expression)                                           \
  {                                                                              \
    RL_UNUSED const rl_f32x4 x = rl_v_load(xs + (at)), y = rl_v_load(ys + (at)), \
                             z = rl_v_load(zs + (at)), w = rl_v_load(ws + (at)); \
    rl_v_store((float *)out + (at), expression);                                 \
  }

#define RL_VECTOR_LOOP(name, inputs, unrolled, expression)                                 \
  static void name(void *out, const void *const *in, size_t n, const double *parameters) { \
    RL_LOOP_INPUTS(float, inputs);                                                         \
    RL_UNUSED const rl_f32x4 p0 = rl_v_splat((float)parameters[0]),                        \
                             p1 = rl_v_splat((float)parameters[1]);                        \
    size_t i = 0;                                                                          \
    for (; (unrolled) && i + 16 <= n; i += 16) {                                           \
      RL_VECTOR_STEP(i, expression)                                                        \
      RL_VECTOR_STEP(i + 4, expression)                                                    \
      RL_VECTOR_STEP(i + 8, expression)                                                    \
      RL_VECTOR_STEP(i + 12, expression)                                                   \
    }                                                                                      \
    for (; i + 4 <= n; i += 4) RL_VECTOR_STEP(i, expression)                               \
    if (i < n) rl_vector_loop_tail(name, inputs, out, in, n, 4, parameters);               \
  }

// Inputs, parameters and the expression are rl_f32x4. Unroll only short and common expressions.
#define RL_LOOP_F32(name, inputs, expression) RL_VECTOR_LOOP(name, inputs, false, expression)
#define RL_LOOP_F32_UNROLLED(name, inputs, expression) \
  RL_VECTOR_LOOP(name, inputs, true, expression)

// One or two inputs and the expression are of the vector type V. Parameters stay doubles.
#define RL_LOOP_OF(V, name, inputs, expression)                                            \
  static void name(void *out, const void *const *in, size_t n, const double *parameters) { \
    const char *xs = in[0], *ys = in[(inputs) > 1];                                        \
    RL_UNUSED const double p0 = parameters[0];                                             \
    size_t size = sizeof((V){0}[0]), at = 0;                                               \
    RL_COMPACT                                                                             \
    for (size_t end = n * size & ~(size_t)15; at < end; at += 16) {                        \
      RL_UNUSED const V x = (V)rl_v_load((const float *)(xs + at)),                        \
                        y = (V)rl_v_load((const float *)(ys + at));                        \
      rl_v_store((float *)((char *)out + at), (rl_f32x4)(expression));                     \
    }                                                                                      \
    if (at < n * size) rl_vector_loop_tail(name, inputs, out, in, n, size, parameters);    \
  }

typedef uint8_t rl_u8x16 __attribute__((vector_size(16)));
typedef int8_t rl_i8x16 __attribute__((vector_size(16)));

// How many bytes of a comparison's result are set.
RL_INLINE int rl_v_count_bytes(rl_i8x16 mask) {
#ifdef __wasm_simd128__
  return __builtin_popcount(wasm_i8x16_bitmask((v128_t)mask));
#else
  int count = 0;
  for (int k = 0; k < 16; k++) count -= mask[k];
  return count;
#endif
}

// Stores the results of four comparisons as 16 bools.
RL_INLINE void rl_v_store_bools(uint8_t *to, const rl_i32x4 *masks) {
#ifdef __wasm_simd128__
  v128_t low = wasm_i16x8_narrow_i32x4(masks[0], masks[1]),
         high = wasm_i16x8_narrow_i32x4(masks[2], masks[3]);
  wasm_v128_store(to, wasm_i8x16_abs(wasm_i8x16_narrow_i16x8(low, high)));
#else
  for (int k = 0; k < 16; k++) to[k] = masks[k / 4][k % 4] & 1;
#endif
}

// A comparison of one or two vectors of four elements of type T, stored as bool.
#define RL_TEST_OF(T, name, inputs, expression)                                            \
  static void name(void *out, const void *const *in, size_t n, const double *parameters) { \
    typedef T V __attribute__((vector_size(16), aligned(4)));                              \
    const T *xs = in[0], *ys = in[(inputs) > 1];                                           \
    size_t i = 0;                                                                          \
    for (; i + 16 <= n; i += 16) {                                                         \
      rl_i32x4 masks[4];                                                                   \
      _Pragma("GCC unroll 4") for (size_t k = 0; k < 4; k++) {                             \
        RL_UNUSED const V x = ((const V *)(xs + i))[k], y = ((const V *)(ys + i))[k];      \
        masks[k] = (expression);                                                           \
      }                                                                                    \
      rl_v_store_bools((uint8_t *)out + i, masks);                                         \
    }                                                                                      \
    for (; i < n; i++) {                                                                   \
      RL_UNUSED const V x = {xs[i]}, y = {ys[i]};                                          \
      ((uint8_t *)out)[i] = (expression)[0] & 1;                                           \
    }                                                                                      \
  }

#define RL_TEST_F32(name, inputs, expression) RL_TEST_OF(float, name, inputs, expression)

// Bitwise logic on two bools. Any byte but 0 is true, since `data` lets users write such bytes.
#define RL_LOOP_BOOL(name, expression)                                                     \
  static void name(void *out, const void *const *in, size_t n, const double *parameters) { \
    const char *xs = in[0], *ys = in[1];                                                   \
    size_t i = 0;                                                                          \
    for (; i + 16 <= n; i += 16) {                                                         \
      const rl_i8x16 x = (rl_i8x16)rl_v_load((const float *)(xs + i)) != 0,                \
                     y = (rl_i8x16)rl_v_load((const float *)(ys + i)) != 0;                \
      rl_v_store((float *)((char *)out + i), (rl_f32x4) - (expression));                   \
    }                                                                                      \
    for (; i < n; i++) {                                                                   \
      const bool x = xs[i], y = ys[i];                                                     \
      ((uint8_t *)out)[i] = (expression);                                                  \
    }                                                                                      \
  }

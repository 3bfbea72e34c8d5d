// Elementwise loops over dense runs. An expression names its inputs x, y, z and w, and its scalar
// parameters p0 and p1. The output may be one of the inputs.
#pragma once

#include "kernels/simd.h"

typedef void rl_loop(void *out, const void *const *in, size_t n, const double *parameters);

typedef struct rl_loops {
  rl_loop *f32; // If NULL, float32 goes through the float64 loop, which suits rare functions.
  rl_loop *f64;
  rl_loop *i64;    // For all integers and bool.
  bool gives_bool; // The loops write one byte per element.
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

// Runs `loop` on the last n % 4 elements through padded buffers, so each loop's body exists once.
void rl_vector_loop_tail(rl_loop *loop, int inputs, void *out, const void *const *in, size_t n,
                         const double *parameters);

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
    if (i < n) rl_vector_loop_tail(name, inputs, out, in, n, parameters);                  \
  }

// Inputs, parameters and the expression are rl_f32x4. Unroll only short and common expressions.
#define RL_LOOP_F32(name, inputs, expression) RL_VECTOR_LOOP(name, inputs, false, expression)
#define RL_LOOP_F32_UNROLLED(name, inputs, expression) \
  RL_VECTOR_LOOP(name, inputs, true, expression)

// 128-bit vectors as compiler vector types, so that the native test build runs the same code.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#endif

typedef float rl_f32x4 __attribute__((vector_size(16)));
typedef double rl_f64x2 __attribute__((vector_size(16)));
typedef int32_t rl_i32x4 __attribute__((vector_size(16)));
typedef uint32_t rl_u32x4 __attribute__((vector_size(16)));
typedef int64_t rl_i64x2 __attribute__((vector_size(16)));
typedef uint64_t rl_u64x2 __attribute__((vector_size(16)));
typedef float rl_unaligned_f32x4 __attribute__((vector_size(16), aligned(1), may_alias));

#define RL_INLINE static inline __attribute__((always_inline))

// Before a loop that is rare or bound by memory, where unrolling would only cost download size.
#ifdef __clang__
#define RL_COMPACT _Pragma("clang loop unroll(disable) vectorize(disable)")
#else
#define RL_COMPACT
#endif

#ifdef __wasm_relaxed_simd__
#define RL_HAS_FMA 1
#else
#define RL_HAS_FMA 0
#endif

RL_INLINE rl_f32x4 rl_v_load(const float *from) { return *(const rl_unaligned_f32x4 *)from; }
RL_INLINE void rl_v_store(float *to, rl_f32x4 v) { *(rl_unaligned_f32x4 *)to = v; }
RL_INLINE rl_f32x4 rl_v_splat(float x) { return (rl_f32x4){x, x, x, x}; }

// The same address, but the compiler forgets how it was made. Offsets from it then stay in the
// loads and stores, instead of becoming additions.
RL_INLINE float *rl_opaque(const float *address) {
  __asm__("" : "+r"(address));
  return (float *)address;
}

// The same value, worked out here and now. Keeping a kernel in its written order saves registers.
RL_INLINE rl_i32x4 rl_v_pinned(rl_i32x4 x) {
#ifdef __wasm_simd128__
  __asm__ volatile("" : "+r"(x));
#endif
  return x;
}

// A constant that stays in a register. An engine rebuilds a literal vector at every use.
RL_INLINE rl_u32x4 rl_v_held(const volatile uint32_t *bits) {
  uint32_t x = *bits;
  return (rl_u32x4){x, x, x, x};
}

// The first `n` lanes, 1 to 3 of them. Other lanes load as `fill`.
RL_INLINE rl_f32x4 rl_v_load_part(const float *from, size_t n, float fill) {
  return (rl_f32x4){from[0], n > 1 ? from[1] : fill, n > 2 ? from[2] : fill, fill};
}

RL_INLINE void rl_v_store_part(float *to, rl_f32x4 v, size_t n) {
  to[0] = v[0];
  if (n > 1) to[1] = v[1];
  if (n > 2) to[2] = v[2];
}

// a * b + c, fused in the relaxed build.
RL_INLINE rl_f32x4 rl_v_madd(rl_f32x4 a, rl_f32x4 b, rl_f32x4 c) {
#if RL_HAS_FMA
  return __builtin_wasm_relaxed_madd_f32x4(a, b, c);
#else
  return a * b + c;
#endif
}

// `mask` is the result of a comparison.
RL_INLINE rl_f32x4 rl_v_select(rl_i32x4 mask, rl_f32x4 yes, rl_f32x4 no) {
#if RL_HAS_FMA
  return (rl_f32x4)__builtin_wasm_relaxed_laneselect_i32x4((rl_i32x4)yes, (rl_i32x4)no, mask);
#else
  return (rl_f32x4)((mask & (rl_i32x4)yes) | (~mask & (rl_i32x4)no));
#endif
}

// `x` where the mask is set, and zero elsewhere.
RL_INLINE rl_f32x4 rl_v_keep(rl_i32x4 mask, rl_f32x4 x) { return (rl_f32x4)(mask & (rl_i32x4)x); }

// One instruction each on x86. When either operand is NaN they return the first.
RL_INLINE rl_f32x4 rl_v_pmax(rl_f32x4 a, rl_f32x4 b) {
#ifdef __wasm_simd128__
  return __builtin_wasm_pmax_f32x4(a, b);
#else
  return rl_v_select(a < b, b, a);
#endif
}

RL_INLINE rl_f32x4 rl_v_pmin(rl_f32x4 a, rl_f32x4 b) {
#ifdef __wasm_simd128__
  return __builtin_wasm_pmin_f32x4(a, b);
#else
  return rl_v_select(b < a, b, a);
#endif
}

RL_INLINE rl_i32x4 rl_v_max_ints(rl_i32x4 a, rl_i32x4 b) {
#ifdef __wasm_simd128__
  return (rl_i32x4)wasm_i32x4_max((v128_t)a, (v128_t)b);
#else
  return a ^ ((a ^ b) & (b > a));
#endif
}

// The sums of neighbouring products of 16-bit lanes.
RL_INLINE rl_i32x4 rl_v_dot_pairs(rl_i32x4 a, rl_i32x4 b) {
#ifdef __wasm_simd128__
  return (rl_i32x4)wasm_i32x4_dot_i16x8((v128_t)a, (v128_t)b);
#else
  rl_i32x4 low_a = (rl_i32x4)((rl_u32x4)a << 16) >> 16, low_b = (rl_i32x4)((rl_u32x4)b << 16) >> 16;
  return low_a * low_b + (a >> 16) * (b >> 16);
#endif
}

RL_INLINE rl_f32x4 rl_v_abs(rl_f32x4 x) { return (rl_f32x4)((rl_i32x4)x & INT32_MAX); }

RL_INLINE rl_f32x4 rl_v_sqrt(rl_f32x4 x) {
#ifdef __wasm_simd128__
  return __builtin_wasm_sqrt_f32x4(x);
#else
  return (rl_f32x4){__builtin_sqrtf(x[0]), __builtin_sqrtf(x[1]), __builtin_sqrtf(x[2]),
                    __builtin_sqrtf(x[3])};
#endif
}

RL_INLINE bool rl_v_any(rl_i32x4 mask) {
#ifdef __wasm_simd128__
  return wasm_v128_any_true((v128_t)mask);
#else
  return mask[0] | mask[1] | mask[2] | mask[3];
#endif
}

RL_INLINE float rl_v_sum(rl_f32x4 v) { return (v[0] + v[1]) + (v[2] + v[3]); }

RL_INLINE void rl_v_transpose(rl_f32x4 *a, rl_f32x4 *b, rl_f32x4 *c, rl_f32x4 *d) {
  rl_f32x4 ab_low = __builtin_shufflevector(*a, *b, 0, 4, 1, 5);
  rl_f32x4 ab_high = __builtin_shufflevector(*a, *b, 2, 6, 3, 7);
  rl_f32x4 cd_low = __builtin_shufflevector(*c, *d, 0, 4, 1, 5);
  rl_f32x4 cd_high = __builtin_shufflevector(*c, *d, 2, 6, 3, 7);
  *a = __builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5);
  *b = __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7);
  *c = __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5);
  *d = __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7);
}

// Vectors of two doubles.
RL_INLINE rl_f64x2 rl_d_splat(double x) { return (rl_f64x2){x, x}; }

RL_INLINE rl_f64x2 rl_d_load(const double *from) {
  return (rl_f64x2)rl_v_load((const float *)from);
}
RL_INLINE void rl_d_store(double *to, rl_f64x2 v) { rl_v_store((float *)to, (rl_f32x4)v); }

RL_INLINE rl_f64x2 rl_d_madd(rl_f64x2 a, rl_f64x2 b, rl_f64x2 c) {
#if RL_HAS_FMA
  return __builtin_wasm_relaxed_madd_f64x2(a, b, c);
#else
  return a * b + c;
#endif
}

RL_INLINE rl_f64x2 rl_d_low(rl_f32x4 x) {
  return __builtin_convertvector(__builtin_shufflevector(x, x, 0, 1), rl_f64x2);
}

RL_INLINE rl_f64x2 rl_d_high(rl_f32x4 x) {
#ifdef __wasm_simd128__
  return (rl_f64x2)wasm_f64x2_promote_low_f32x4(wasm_i64x2_shuffle((v128_t)x, (v128_t)x, 1, 1));
#else
  return (rl_f64x2){x[2], x[3]};
#endif
}

RL_INLINE rl_f32x4 rl_v_narrow(rl_f64x2 low, rl_f64x2 high) {
#ifdef __wasm_simd128__
  return (rl_f32x4)wasm_i64x2_shuffle(wasm_f32x4_demote_f64x2_zero((v128_t)low),
                                      wasm_f32x4_demote_f64x2_zero((v128_t)high), 0, 2);
#else
  return (rl_f32x4){(float)low[0], (float)low[1], (float)high[0], (float)high[1]};
#endif
}

RL_INLINE size_t rl_min_size(size_t a, size_t b) { return a < b ? a : b; }
RL_INLINE size_t rl_max_size(size_t a, size_t b) { return a > b ? a : b; }
RL_INLINE size_t rl_ceil_div(size_t a, size_t b) { return a / b + (a % b != 0); }

// Integers, and floats that become or were integers, go through int32.
#include "kernels/cast_dense.h"

#include "kernels/vector_math.h"

enum { CHUNK = 256 };

#define FOUR_OF(T) T __attribute__((vector_size(4 * sizeof(T)), aligned(1), may_alias))
typedef FOUR_OF(uint8_t) four_u8;
typedef FOUR_OF(int8_t) four_i8;
typedef FOUR_OF(int16_t) four_i16;
typedef FOUR_OF(int32_t) four_i32;
typedef FOUR_OF(int64_t) four_i64;
typedef FOUR_OF(float) four_f32;
typedef FOUR_OF(double) four_f64;

// Stores the expression of `x`, converted as C would.
#define CONVERT(To, From, expression)                        \
  RL_COMPACT                                                 \
  for (size_t i = 0; i < n / 4; i++) {                       \
    const From x = ((const From *)from)[i];                  \
    ((To *)to)[i] = __builtin_convertvector(expression, To); \
  }

// NaN gives 0.
RL_INLINE rl_i32x4 truncate(rl_f32x4 x) {
#ifdef __wasm_simd128__
  return (rl_i32x4)wasm_i32x4_trunc_sat_f32x4((v128_t)x);
#else
  rl_i32x4 whole;
  for (int k = 0; k < 4; k++)
    whole[k] = x[k] >= 0x1p31f   ? INT32_MAX
               : x[k] > -0x1p31f ? (int32_t)x[k]
               : x[k] < 0        ? INT32_MIN
                                 : 0;
  return whole;
#endif
}

static bool floats_to_int32(void *to, const void *from, size_t n, rl_dtype target) {
  if (target == RL_I32) {
    CONVERT(four_i32, four_f32, truncate(x))
    return true;
  }
  float limit = target == RL_I8 ? 128 : target == RL_I16 ? 32768 : 0x1p31f;
  const rl_f32x4 lowest = rl_v_splat(target == RL_U8 ? 0 : -limit),
                 highest = rl_v_splat(target == RL_U8 ? 255 : limit - 1);
  rl_f32x4 widest = {0};
  CONVERT(
      four_i32, four_f32,
      (widest = rl_v_pmax(widest, rl_v_abs(x)), truncate(rl_v_pmin(rl_v_pmax(x, lowest), highest))))
  return target != RL_I64 || !rl_v_any(widest >= limit);
}

static bool longs_to_int32(void *to, const void *from, size_t n, rl_dtype target) {
  rl_i32x4 lost = {0};
  RL_COMPACT
  for (size_t i = 0; i < n / 4; i++) {
    rl_i32x4 first = ((const four_i32 *)from)[2 * i], second = ((const four_i32 *)from)[2 * i + 1];
    rl_i32x4 low = __builtin_shufflevector(first, second, 0, 2, 4, 6);
    lost |= __builtin_shufflevector(first, second, 1, 3, 5, 7) ^ low >> 31;
    ((four_i32 *)to)[i] = low;
  }
  return !rl_is_float(target) || !rl_v_any(lost);
}

static __attribute__((noinline)) void bytes_to_int32(int32_t *restrict to,
                                                     const uint8_t *restrict from, size_t n,
                                                     uint8_t highest) {
  for (size_t i = 0; i < n; i++) to[i] = from[i] < highest ? from[i] : highest;
}

// Returns whether that lost nothing that `target` keeps.
static bool to_int32(void *to, const void *from, rl_dtype dtype, size_t n, rl_dtype target) {
  switch (dtype) {
    case RL_BOOL: bytes_to_int32(to, from, n, 1); return true;
    case RL_U8: bytes_to_int32(to, from, n, UINT8_MAX); return true;
    case RL_I8: CONVERT(four_i32, four_i8, x) return true;
    case RL_I16: CONVERT(four_i32, four_i16, x) return true;
    case RL_I64: return longs_to_int32(to, from, n, target);
    default: return floats_to_int32(to, from, n, target);
  }
}

static void from_int32(void *to, rl_dtype dtype, const void *from, size_t n) {
  switch (dtype) {
    case RL_U8:
    case RL_I8: CONVERT(four_u8, four_i32, x) break;
    case RL_I16: CONVERT(four_i16, four_i32, x) break;
    case RL_I64: CONVERT(four_i64, four_i32, x) break;
    case RL_F32: CONVERT(four_f32, four_i32, x) break;
    default: CONVERT(four_f64, four_i32, x)
  }
}

size_t rl_cast_dense(void *to, rl_dtype to_dtype, const void *from, rl_dtype from_dtype, size_t n) {
  n -= n % 4;
  if (rl_is_float(from_dtype) && rl_is_float(to_dtype)) {
    if (to_dtype == RL_F64) CONVERT(four_f64, four_f32, x)
    else CONVERT(four_f32, four_f64, x)
    return n;
  }
  if (to_dtype == RL_BOOL || from_dtype == RL_F64) return 0;
  if (from_dtype == RL_I32) from_int32(to, to_dtype, from, n);
  else if (to_dtype == RL_I32) to_int32(to, from, from_dtype, n, to_dtype);
  else
    for (size_t done = 0; done < n; done += CHUNK) {
      int32_t words[CHUNK];
      size_t count = rl_min_size(CHUNK, n - done);
      if (!to_int32(words, (const char *)from + done * rl_dtype_size(from_dtype), from_dtype, count,
                    to_dtype))
        return done;
      from_int32((char *)to + done * rl_dtype_size(to_dtype), to_dtype, words, count);
    }
  return n;
}

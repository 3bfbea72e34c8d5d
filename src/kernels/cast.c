#include "kernels/cast.h"

#include "core/iter.h"
#include "kernels/simd.h"

#define CONVERT(To, From, expression)                         \
  RL_COMPACT                                                  \
  for (size_t i = 0; i < n; i++) {                            \
    From x = *(const From *)rl_advance(from, i, from_stride); \
    *(To *)rl_advance(to, i, to_stride) = (To)(expression);   \
  }                                                           \
  return

static void repeat_pattern(char *to, uint64_t pattern, size_t bytes) {
  rl_f32x4 wide = (rl_f32x4)(uint64_t __attribute__((vector_size(16)))){pattern, pattern};
  size_t i = 0;
  for (; i + 16 <= bytes; i += 16) rl_v_store((float *)(to + i), wide);
  RL_COMPACT
  for (; i < bytes; i++) to[i] = (char)(pattern >> (i % 8 * 8));
}

static uint64_t pattern_of(const void *element, size_t size) {
  switch (size) {
    case 1: return *(const uint8_t *)element * 0x0101010101010101u;
    case 2: return *(const uint16_t *)element * 0x0001000100010001u;
    case 4: return *(const uint32_t *)element * (uint64_t)0x100000001u;
    default: return *(const uint64_t *)element;
  }
}

// memcpy is a call out of Wasm into the engine, which pays off only for long runs.
static void copy_bytes(char *to, const char *from, size_t bytes) {
  if (bytes < 16 || bytes > 2048) {
    __builtin_memcpy(to, from, bytes);
    return;
  }
  RL_COMPACT
  for (size_t i = 0; i + 16 < bytes; i += 16)
    rl_v_store((float *)(to + i), rl_v_load((const float *)(from + i)));
  rl_v_store((float *)(to + bytes - 16), rl_v_load((const float *)(from + bytes - 16)));
}

static void move(void *to, ptrdiff_t to_stride, const void *from, ptrdiff_t from_stride,
                 size_t size, size_t n) {
  if ((size_t)to_stride == size && n * size >= 16) {
    if (from_stride == to_stride) return copy_bytes(to, from, n * size);
    if (from_stride == 0) return repeat_pattern(to, pattern_of(from, size), n * size);
  }
  switch (size) {
    case 1: CONVERT(uint8_t, uint8_t, x);
    case 2: CONVERT(uint16_t, uint16_t, x);
    case 4: CONVERT(uint32_t, uint32_t, x);
    default: CONVERT(uint64_t, uint64_t, x);
  }
}

// Into float64 for floats, and int64 for the rest.
static void widen(void *to, const void *from, rl_dtype dtype, ptrdiff_t from_stride, size_t n) {
  const ptrdiff_t to_stride = 8;
  switch (dtype) {
    case RL_BOOL: CONVERT(int64_t, uint8_t, x != 0);
    case RL_U8: CONVERT(int64_t, uint8_t, x);
    case RL_I8: CONVERT(int64_t, int8_t, x);
    case RL_I16: CONVERT(int64_t, int16_t, x);
    case RL_I32: CONVERT(int64_t, int32_t, x);
    case RL_F32: CONVERT(double, float, x);
    default: CONVERT(int64_t, int64_t, x);
  }
}

static void from_int64(void *to, rl_dtype dtype, ptrdiff_t to_stride, const void *from,
                       ptrdiff_t from_stride, size_t n) {
  switch (dtype) {
    case RL_BOOL: CONVERT(uint8_t, int64_t, x != 0);
    case RL_U8:
    case RL_I8: CONVERT(uint8_t, int64_t, x);
    case RL_I16: CONVERT(uint16_t, int64_t, x);
    case RL_I32: CONVERT(uint32_t, int64_t, x);
    case RL_F32: CONVERT(float, int64_t, x);
    case RL_F64: CONVERT(double, int64_t, x);
    default: CONVERT(int64_t, int64_t, x);
  }
}

static inline int64_t saturate(double x, int64_t lowest, int64_t highest) {
  if (x >= (double)highest) return highest;
  if (x <= (double)lowest) return lowest;
  return x == x ? (int64_t)x : 0;
}

static void from_float64(void *to, rl_dtype dtype, ptrdiff_t to_stride, const void *from,
                         ptrdiff_t from_stride, size_t n) {
  switch (dtype) {
    case RL_BOOL: CONVERT(uint8_t, double, x != 0);
    case RL_U8: CONVERT(uint8_t, double, saturate(x, 0, UINT8_MAX));
    case RL_I8: CONVERT(int8_t, double, saturate(x, INT8_MIN, INT8_MAX));
    case RL_I16: CONVERT(int16_t, double, saturate(x, INT16_MIN, INT16_MAX));
    case RL_I32: CONVERT(int32_t, double, saturate(x, INT32_MIN, INT32_MAX));
    case RL_I64: CONVERT(int64_t, double, saturate(x, INT64_MIN, INT64_MAX));
    case RL_F32: CONVERT(float, double, x);
    default: CONVERT(double, double, x);
  }
}

// Images and masks.
static void bytes_to_float32(float *restrict to, const uint8_t *restrict from, size_t n,
                             uint8_t highest) {
  for (size_t i = 0; i < n; i++) to[i] = (float)(from[i] < highest ? from[i] : highest);
}

void rl_cast_run(void *to, rl_dtype to_dtype, ptrdiff_t to_stride, const void *from,
                 rl_dtype from_dtype, ptrdiff_t from_stride, size_t n) {
  size_t size = rl_dtype_size(to_dtype);
  if (to_dtype == from_dtype) return move(to, to_stride, from, from_stride, size, n);
  if (from_stride == 0 && n > 1) {
    uint64_t element;
    rl_cast_run(&element, to_dtype, 0, from, from_dtype, 0, 1);
    return move(to, to_stride, &element, 0, size, n);
  }
  if (from_dtype <= RL_U8 && from_stride == 1 && to_dtype == RL_F32 && to_stride == 4)
    return bytes_to_float32(to, from, n, from_dtype == RL_BOOL ? 1 : UINT8_MAX);

  void (*narrow)(void *, rl_dtype, ptrdiff_t, const void *, ptrdiff_t, size_t) =
      rl_is_float(from_dtype) ? from_float64 : from_int64;
  if (rl_dtype_size(from_dtype) == 8) return narrow(to, to_dtype, to_stride, from, from_stride, n);
  if (to_stride == 8 && to_dtype == (rl_is_float(from_dtype) ? RL_F64 : RL_I64))
    return widen(to, from, from_dtype, from_stride, n);
  enum { CHUNK = 256 };
  uint64_t wide[CHUNK];
  for (size_t done = 0; done < n; done += CHUNK) {
    size_t count = rl_min_size(CHUNK, n - done);
    widen(wide, rl_advance(from, done, from_stride), from_dtype, from_stride, count);
    narrow(rl_advance(to, done, to_stride), to_dtype, to_stride, wide, 8, count);
  }
}

RL_INLINE void transpose_4x4(char *to, ptrdiff_t to_stride, const char *from,
                             ptrdiff_t from_stride) {
  rl_f32x4 v[4];
  for (size_t i = 0; i < 4; i++) v[i] = rl_v_load((float *)rl_advance(from, i, from_stride));
  rl_v_transpose(&v[0], &v[1], &v[2], &v[3]);
  for (size_t i = 0; i < 4; i++) rl_v_store((float *)rl_advance(to, i, to_stride), v[i]);
}

// Tiles of 16 by 16 use whole cache lines on both sides.
void rl_transpose_4byte(void *to, ptrdiff_t to_stride, const void *from, ptrdiff_t from_stride,
                        size_t rows, size_t columns) {
  size_t whole_rows = rows & ~(size_t)3, whole_columns = columns & ~(size_t)3;
  for (size_t top = 0; top < whole_rows; top += 16)
    for (size_t left = 0; left < whole_columns; left += 16)
      for (size_t r = top; r < rl_min_size(top + 16, whole_rows); r += 4) RL_COMPACT
  for (size_t c = left; c < rl_min_size(left + 16, whole_columns); c += 4)
    transpose_4x4(rl_advance(to, r, to_stride) + c * 4, to_stride,
                  rl_advance(from, c, from_stride) + r * 4, from_stride);
  for (size_t r = 0; r < rows; r++) {
    size_t c = r < whole_rows ? whole_columns : 0;
    if (c < columns)
      move(rl_advance(to, r, to_stride) + c * 4, 4, rl_advance(from, c, from_stride) + r * 4,
           from_stride, 4, columns - c);
  }
}

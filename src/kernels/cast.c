#include "kernels/cast.h"

#include "core/iter.h"
#include "kernels/cast_dense.h"
#include "kernels/half.h"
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

// `from` is the address of the first element, which is the highest.
static void copy_reversed(char *to, const char *from, size_t size, size_t bytes) {
  RL_COMPACT
  for (size_t next = 0; next < bytes; next += 16) {
    size_t at = rl_min_size(next, bytes - 16);
    rl_f32x4 v = rl_v_load((const float *)(from + size - 16 - at));
    rl_v_store((float *)(to + at), size == 4 ? __builtin_shufflevector(v, v, 3, 2, 1, 0)
                                             : __builtin_shufflevector(v, v, 2, 3, 0, 1));
  }
}

static void move(void *to, ptrdiff_t to_stride, const void *from, ptrdiff_t from_stride,
                 size_t size, size_t n) {
  if ((size_t)to_stride == size && n * size >= 16) {
    if (from_stride == to_stride) return copy_bytes(to, from, n * size);
    if (from_stride == 0 && size <= 8) return repeat_pattern(to, pattern_of(from, size), n * size);
    if (from_stride == -to_stride && (size == 4 || size == 8))
      return copy_reversed(to, from, size, n * size);
  }
  switch (size) {
    case 1: CONVERT(uint8_t, uint8_t, x);
    case 2: CONVERT(uint16_t, uint16_t, x);
    case 4: CONVERT(uint32_t, uint32_t, x);
    case 8: CONVERT(uint64_t, uint64_t, x);
    default: CONVERT(rl_unaligned_f32x4, rl_unaligned_f32x4, x);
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
    case RL_I64: CONVERT(int64_t, int64_t, x);
    default: __builtin_trap();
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
    case RL_I64: CONVERT(int64_t, int64_t, x);
    default: __builtin_trap();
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
    case RL_F64: CONVERT(double, double, x);
    default: __builtin_trap();
  }
}

// Images and masks.
static void bytes_to_float32(float *restrict to, const uint8_t *restrict from, size_t n,
                             uint8_t highest) {
  for (size_t i = 0; i < n; i++) to[i] = (float)(from[i] < highest ? from[i] : highest);
}

enum { CHUNK = 256 };

// A real number gets an imaginary part of 0, and a complex one loses its own except to bool.
static void cast_parts(char *to, rl_dtype to_dtype, ptrdiff_t to_stride, const char *from,
                       rl_dtype from_dtype, ptrdiff_t from_stride, size_t n) {
  static const double zero;
  rl_dtype to_part = rl_real_dtype(to_dtype), from_part = rl_real_dtype(from_dtype);
  rl_cast_run(to, to_part, to_stride, from, from_part, from_stride, n);
  bool has_imaginary = from_part != from_dtype;
  from = has_imaginary ? from + rl_dtype_size(from_part) : (const char *)&zero;
  if (to_part != to_dtype)
    rl_cast_run(to + rl_dtype_size(to_part), to_part, to_stride, from, from_part,
                has_imaginary ? from_stride : 0, n);
  for (size_t i = 0; to_dtype == RL_BOOL && i < n; i++) {
    char *truth = rl_advance(to, i, to_stride);
    if (!*truth) rl_cast_run(truth, RL_BOOL, 0, rl_advance(from, i, from_stride), from_part, 0, 1);
  }
}

static void cast_through_float32(void *to, rl_dtype to_dtype, ptrdiff_t to_stride, const void *from,
                                 rl_dtype from_dtype, ptrdiff_t from_stride, size_t n) {
  if (to_dtype == RL_F32 && to_stride == 4)
    return rl_widen_halves(to, from, from_dtype, from_stride, n);
  if (from_dtype == RL_F32 && from_stride == 4)
    return rl_round_to_halves(to, to_dtype, to_stride, from, n);
  float wide[CHUNK];
  double exact[CHUNK];
  for (size_t done = 0; done < n; done += CHUNK) {
    size_t count = rl_min_size(CHUNK, n - done);
    const void *source = rl_advance(from, done, from_stride);
    void *target = rl_advance(to, done, to_stride);
    if (rl_is_half(from_dtype)) {
      rl_widen_halves(wide, source, from_dtype, from_stride, count);
    } else {
      rl_cast_run(exact, RL_F64, 8, source, from_dtype, from_stride, count);
      rl_narrow_to_odd(wide, exact, count);
    }
    if (rl_is_half(to_dtype)) rl_round_to_halves(target, to_dtype, to_stride, wide, count);
    else rl_cast_run(target, to_dtype, to_stride, wide, RL_F32, 4, count);
  }
}

void rl_cast_run(void *to, rl_dtype to_dtype, ptrdiff_t to_stride, const void *from,
                 rl_dtype from_dtype, ptrdiff_t from_stride, size_t n) {
  size_t size = rl_dtype_size(to_dtype);
  if (to_dtype == from_dtype) return move(to, to_stride, from, from_stride, size, n);
  if (from_stride == 0 && n > 1) {
    uint64_t element[2];
    rl_cast_run(element, to_dtype, 0, from, from_dtype, 0, 1);
    return move(to, to_stride, element, 0, size, n);
  }
  if (rl_is_complex(to_dtype) || rl_is_complex(from_dtype))
    return cast_parts(to, to_dtype, to_stride, from, from_dtype, from_stride, n);
  if (rl_is_half(to_dtype) || rl_is_half(from_dtype))
    return cast_through_float32(to, to_dtype, to_stride, from, from_dtype, from_stride, n);
  if ((from_dtype == RL_BOOL || from_dtype == RL_U8) && from_stride == 1 && to_dtype == RL_F32 &&
      to_stride == 4)
    return bytes_to_float32(to, from, n, from_dtype == RL_BOOL ? 1 : UINT8_MAX);
  if (n >= 8 && (size_t)to_stride == size && (size_t)from_stride == rl_dtype_size(from_dtype)) {
    size_t done = rl_cast_dense(to, to_dtype, from, from_dtype, n);
    to = rl_advance(to, done, to_stride);
    from = rl_advance(from, done, from_stride);
    n -= done;
  }

  void (*narrow)(void *, rl_dtype, ptrdiff_t, const void *, ptrdiff_t, size_t) =
      rl_is_float(from_dtype) ? from_float64 : from_int64;
  if (rl_dtype_size(from_dtype) == 8) return narrow(to, to_dtype, to_stride, from, from_stride, n);
  if (to_stride == 8 && to_dtype == (rl_is_float(from_dtype) ? RL_F64 : RL_I64))
    return widen(to, from, from_dtype, from_stride, n);
  uint64_t wide[CHUNK];
  for (size_t done = 0; done < n; done += CHUNK) {
    size_t count = rl_min_size(CHUNK, n - done);
    widen(wide, rl_advance(from, done, from_stride), from_dtype, from_stride, count);
    narrow(rl_advance(to, done, to_stride), to_dtype, to_stride, wide, 8, count);
  }
}

void rl_copy_rows(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride,
                  size_t rows, size_t bytes) {
  RL_COMPACT
  for (size_t r = 0; r < rows; r++)
    copy_bytes(rl_advance(to, r, to_stride), rl_advance(from, r, from_stride), bytes);
}

RL_INLINE void transpose_4x4(char *to, ptrdiff_t to_stride, const char *from,
                             ptrdiff_t from_stride) {
  rl_f32x4 v[4];
  for (size_t i = 0; i < 4; i++) v[i] = rl_v_load((float *)rl_advance(from, i, from_stride));
  rl_v_transpose(&v[0], &v[1], &v[2], &v[3]);
  for (size_t i = 0; i < 4; i++) rl_v_store((float *)rl_advance(to, i, to_stride), v[i]);
}

// Tiles of 16 by 16 use whole cache lines on both sides. At an edge, blocks overlap those before.
void rl_transpose_4byte(void *to, ptrdiff_t to_stride, const void *from, ptrdiff_t from_stride,
                        size_t rows, size_t columns) {
  if (rows < 4 || columns < 4) {
    for (size_t r = 0; r < rows; r++) {
      uint32_t *row = (uint32_t *)rl_advance(to, r, to_stride);
      RL_COMPACT
      for (size_t c = 0; c < columns; c++)
        row[c] = ((const uint32_t *)rl_advance(from, c, from_stride))[r];
    }
    return;
  }
  for (size_t top = 0; top < rows; top += 16)
    for (size_t left = 0; left < columns; left += 16)
      for (size_t down = top; down < rl_min_size(top + 16, rows); down += 4) {
        size_t r = rl_min_size(down, rows - 4), c = left, end = rl_min_size(left + 16, columns);
        char *row = rl_advance(to, r, to_stride);
        const char *column = (const char *)from + r * 4;
        RL_COMPACT
        for (; c + 4 <= end; c += 4)
          transpose_4x4(row + c * 4, to_stride, rl_advance(column, c, from_stride), from_stride);
        if (c < end)
          transpose_4x4(row + (end - 4) * 4, to_stride, rl_advance(column, end - 4, from_stride),
                        from_stride);
      }
}

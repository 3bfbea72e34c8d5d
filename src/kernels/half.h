// Conversions of half precision, which round to the nearest and ties to even. Strides are in bytes.
#pragma once

#include "core/dtype.h"
#include "kernels/simd.h"

typedef uint16_t rl_u16x8 __attribute__((vector_size(16)));

// `dtype` is float16 or bfloat16, and the float32 side is dense.
void rl_widen_halves(float *to, const void *from, rl_dtype dtype, ptrdiff_t from_stride, size_t n);
void rl_round_to_halves(void *to, rl_dtype dtype, ptrdiff_t to_stride, const float *from, size_t n);

// Narrows inexact values to the neighbour whose last bit is set. Rounding that to half precision
// gives what rounding the double would.
void rl_narrow_to_odd(float *to, const double *from, size_t n);

// The value of the half that is in the upper 16 bits of each lane. The lower ones are zero.
RL_INLINE rl_f32x4 rl_v_upper_halves(rl_u32x4 bits, rl_dtype dtype) {
  if (dtype == RL_BF16) return (rl_f32x4)bits;
  // An exponent of all ones stays so under the addition and the product, and any other gains 112.
  // A subnormal is read as the fraction of 0.5, since a subnormal factor is slow on some CPUs.
  rl_u32x4 size = (bits & INT32_MAX) >> 3;
  rl_f32x4 normal = (rl_f32x4)(size + (224u << 23)) * 0x1p-112f;
  rl_f32x4 subnormal = (rl_f32x4)(size >> 13 | 126u << 23) - 0.5f;
  rl_f32x4 value = rl_v_select((rl_i32x4)size < 1 << 23, subnormal, normal);
  return (rl_f32x4)((rl_u32x4)value | (bits & 1u << 31));
}

// Eight neighbours, in order.
RL_INLINE void rl_v_load_halves(rl_f32x4 *to, const uint16_t *from, rl_dtype dtype) {
  rl_u16x8 bits = (rl_u16x8)rl_v_load((const float *)from), zeros = {0};
  rl_u16x8 low = __builtin_shufflevector(zeros, bits, 0, 8, 1, 9, 2, 10, 3, 11);
  rl_u16x8 high = __builtin_shufflevector(zeros, bits, 4, 12, 5, 13, 6, 14, 7, 15);
  to[0] = rl_v_upper_halves((rl_u32x4)low, dtype);
  to[1] = rl_v_upper_halves((rl_u32x4)high, dtype);
}

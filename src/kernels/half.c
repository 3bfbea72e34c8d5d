#include "kernels/half.h"

#include <string.h>

#include "core/iter.h"

RL_INLINE rl_u32x4 choose(rl_i32x4 mask, rl_u32x4 yes, rl_u32x4 no) {
  return (rl_u32x4)rl_v_select(mask, (rl_f32x4)yes, (rl_f32x4)no);
}

// Below 2^-14, adding 0.5 makes the hardware round to a multiple of 2^-24.
RL_INLINE rl_u32x4 to_float16(rl_f32x4 x) {
  rl_f32x4 size = rl_v_abs(x);
  rl_u32x4 bits = (rl_u32x4)size;
  rl_u32x4 normal = (bits - (112u << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
  rl_u32x4 subnormal = (rl_u32x4)(size + 0.5f) - (126u << 23);
  rl_u32x4 beyond = 0x7c00 | ((rl_u32x4)(x != x) & 0x200);
  return choose(size < 0x1p-14f, subnormal, choose(size < 0x1p16f, normal, beyond)) |
         ((rl_u32x4)x & 1u << 31) >> 16;
}

RL_INLINE rl_u32x4 to_bfloat16(rl_f32x4 x) {
  rl_u32x4 bits = (rl_u32x4)x;
  return choose(x != x, bits | 1u << 22, bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

// Every lane fits 16 bits.
RL_INLINE rl_f32x4 join(rl_u32x4 low, rl_u32x4 high) {
#ifdef __wasm_simd128__
  return (rl_f32x4)wasm_u16x8_narrow_i32x4((v128_t)low, (v128_t)high);
#else
  return (rl_f32x4)__builtin_shufflevector((rl_u16x8)low, (rl_u16x8)high, 0, 2, 4, 6, 8, 10, 12,
                                           14);
#endif
}

enum { STEP = 8 };

// Here and below, `n` is a multiple of STEP.
__attribute__((noinline)) static void widen_dense(float *to, const uint16_t *from, rl_dtype dtype,
                                                  size_t n) {
  RL_COMPACT
  for (size_t i = 0; i < n; i += STEP) {
    rl_f32x4 values[2];
    if (dtype == RL_F16) rl_v_load_halves(values, from + i, RL_F16);
    else rl_v_load_halves(values, from + i, RL_BF16);
    rl_v_store(to + i, values[0]);
    rl_v_store(to + i + 4, values[1]);
  }
}

__attribute__((noinline)) static void round_dense(uint16_t *to, rl_dtype dtype, const float *from,
                                                  size_t n) {
  RL_COMPACT
  for (size_t i = 0; i < n; i += STEP) {
    rl_f32x4 low = rl_v_load(from + i), high = rl_v_load(from + i + 4);
    rl_v_store((float *)(to + i), dtype == RL_F16 ? join(to_float16(low), to_float16(high))
                                                  : join(to_bfloat16(low), to_bfloat16(high)));
  }
}

// What is strided, or left over, goes through a buffer of one step.
void rl_widen_halves(float *to, const void *from, rl_dtype dtype, ptrdiff_t from_stride, size_t n) {
  size_t done = from_stride == 2 ? n - n % STEP : 0;
  widen_dense(to, from, dtype, done);
  for (; done < n; done += STEP) {
    size_t count = rl_min_size(STEP, n - done);
    uint16_t bits[STEP] = {0};
    float values[STEP];
    RL_COMPACT
    for (size_t i = 0; i < count; i++)
      bits[i] = *(uint16_t *)rl_advance(from, done + i, from_stride);
    widen_dense(count == STEP ? to + done : values, bits, dtype, STEP);
    if (count < STEP) memcpy(to + done, values, count * sizeof *to);
  }
}

void rl_round_to_halves(void *to, rl_dtype dtype, ptrdiff_t to_stride, const float *from,
                        size_t n) {
  size_t done = to_stride == 2 ? n - n % STEP : 0;
  round_dense(to, dtype, from, done);
  for (; done < n; done += STEP) {
    size_t count = rl_min_size(STEP, n - done);
    uint16_t bits[STEP];
    float values[STEP] = {0};
    if (count < STEP) memcpy(values, from + done, count * sizeof *from);
    round_dense(bits, dtype, count == STEP ? from + done : values, STEP);
    RL_COMPACT
    for (size_t i = 0; i < count; i++) *(uint16_t *)rl_advance(to, done + i, to_stride) = bits[i];
  }
}

void rl_narrow_to_odd(float *to, const double *from, size_t n) {
  RL_COMPACT
  for (size_t i = 0; i < n; i++) {
    float nearest = (float)from[i];
    uint32_t bits;
    memcpy(&bits, &nearest, sizeof bits);
    if (nearest != from[i])
      bits = (bits - (__builtin_fabsf(nearest) > __builtin_fabs(from[i]))) | 1;
    memcpy(to + i, &bits, sizeof bits);
  }
}

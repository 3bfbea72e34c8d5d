#include "kernels/random.h"

#include <math.h>

#include "kernels/simd.h"

// Returns the low halves of the products.
RL_INLINE rl_u32x4 multiply_wide(rl_u32x4 x, rl_u32x4 factor, rl_u32x4 *high) {
#ifdef __wasm_simd128__
  rl_u32x4 first = (rl_u32x4)wasm_u64x2_extmul_low_u32x4((v128_t)x, (v128_t)factor);
  rl_u32x4 second = (rl_u32x4)wasm_u64x2_extmul_high_u32x4((v128_t)x, (v128_t)factor);
  *high = __builtin_shufflevector(first, second, 1, 3, 5, 7);
#else
  for (int k = 0; k < 4; k++) (*high)[k] = (uint32_t)((uint64_t)x[k] * factor[k] >> 32);
#endif
  return x * factor;
}

// Each lane is a block.
void rl_random_words(uint32_t *words, uint64_t seed, uint64_t first, size_t count) {
  // Read in each round. The compiler would otherwise widen them once, and then multiply in 64 bits.
  static const volatile rl_u32x4 factors[] = {{0xd2511f53u, 0xd2511f53u, 0xd2511f53u, 0xd2511f53u},
                                              {0xcd9e8d57u, 0xcd9e8d57u, 0xcd9e8d57u, 0xcd9e8d57u}};
  const rl_u32x4 zeros = {0};
  RL_COMPACT for (size_t i = 0; i < count; i += 4, first += 4) {
    rl_u32x4 a = (rl_u32x4){0, 1, 2, 3} + (uint32_t)first, c = zeros, d = zeros;
    rl_u32x4 b = (uint32_t)(first >> 32) - (rl_u32x4)(a < (uint32_t)first);
    uint32_t key0 = (uint32_t)seed, key1 = (uint32_t)(seed >> 32);
    RL_COMPACT for (int round = 0; round < 10; round++, key0 += 0x9e3779b9u, key1 += 0xbb67ae85u) {
      rl_u32x4 first_high, first_low = multiply_wide(a, factors[0], &first_high);
      rl_u32x4 second_high, second_low = multiply_wide(c, factors[1], &second_high);
      a = second_high ^ (b ^ key0);
      b = second_low;
      c = first_high ^ (d ^ key1);
      d = first_low;
    }
    rl_f32x4 blocks[] = {(rl_f32x4)a, (rl_f32x4)b, (rl_f32x4)c, (rl_f32x4)d};
    rl_v_transpose(&blocks[0], &blocks[1], &blocks[2], &blocks[3]);
    for (size_t k = 0; k < 4; k++)
      if (i + k < count) rl_v_store((float *)words + 4 * (i + k), blocks[k]);
  }
}

// In [0, 1).
RL_INLINE rl_f32x4 unit(const uint32_t *words) {
  rl_u32x4 bits = (rl_u32x4)rl_v_load((const float *)words);
  return __builtin_convertvector((rl_i32x4)(bits >> 8), rl_f32x4) * 0x1p-24f;
}

void rl_uniform_f32(float *out, const uint32_t *words, size_t n, float low, float high) {
  RL_COMPACT for (size_t i = 0; i < n; i += 4) {
    rl_f32x4 x = low + unit(words + i) * (high - low);
    // Rounding can reach the excluded end.
    rl_v_store(out + i, rl_v_select(x < high, x, rl_v_splat(low)));
  }
}

void rl_uniform_f64(double *out, const uint32_t *words, size_t n, double low, double high) {
  RL_COMPACT for (size_t i = 0; i < n; i++) {
    double x = low + rl_unit_f64(words + 2 * i) * (high - low);
    out[i] = x < high ? x : low;
  }
}

void rl_bernoulli_f32(float *out, const uint32_t *words, size_t n, float p, float value) {
  RL_COMPACT for (size_t i = 0; i < n; i += 4)
      rl_v_store(out + i, rl_v_keep(unit(words + i) < p, rl_v_splat(value)));
}

// For normal positive x = m * 2^e with m near 1: log(x) = e log(2) + 2 atanh((m - 1) / (m + 1)).
RL_INLINE rl_f32x4 logarithm(rl_f32x4 x) {
  const int32_t sqrt_half_bits = 0x3f3504f3;
  rl_i32x4 e = ((rl_i32x4)x - sqrt_half_bits) >> 23;
  rl_f32x4 m = (rl_f32x4)((rl_i32x4)x - e * (1 << 23)), s = (m - 1) / (m + 1), q = s * s;
  rl_f32x4 series = 1 + q * (1.f / 3 + q * (1.f / 5 + q * (1.f / 7 + q * (1.f / 9))));
  return __builtin_convertvector(e, rl_f32x4) * 0.69314718f + 2 * s * series;
}

// Box and Muller's transform. The angle is doubled from one within a quarter turn, where Taylor
// series are short.
void rl_normal_f32(float *out, const uint32_t *words, size_t n, float mean, float std) {
  RL_COMPACT for (size_t i = 0; i < n; i += 8) {
    rl_f32x4 radius = std * rl_v_sqrt(-2 * logarithm(1 - unit(words + i)));
    rl_f32x4 half = (unit(words + i + 4) - 0.5f) * 3.14159265f, q = half * half;
    rl_f32x4 sine = rl_v_splat(1), cosine = sine;
    for (int k = 12; k > 0; k -= 2) {
      sine = 1 - sine * q * (1.f / (float)(k * (k + 1)));
      cosine = 1 - cosine * q * (1.f / (float)(k * (k - 1)));
    }
    sine *= half;
    rl_v_store(out + i, mean + radius * (1 - 2 * sine * sine));
    rl_v_store(out + i + 4, mean + radius * (2 * sine * cosine));
  }
}

void rl_normal_f64(double *out, const uint32_t *words, size_t n, double mean, double std) {
  RL_COMPACT for (size_t i = 0; i < n; i += 2) {
    double radius = std * sqrt(-2 * log(1 - rl_unit_f64(words + 2 * i)));
    double angle = 6.283185307179586 * rl_unit_f64(words + 2 * i + 2);
    out[i] = mean + radius * cos(angle);
    out[i + 1] = mean + radius * sin(angle);
  }
}

// Random numbers from Philox4x32-10. Nothing here uses FMA, so every build gives the same numbers.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Writes four words for each of blocks [first, first + count) of the stream with this seed.
void rl_random_words(uint32_t *words, uint64_t seed, uint64_t first, size_t count);

// Each turns random words into `n` values. Both buffers must reach to a multiple of 8 values.
// float32 takes one word per value, and float64 two.
void rl_uniform_f32(float *out, const uint32_t *words, size_t n, float low, float high);
void rl_uniform_f64(double *out, const uint32_t *words, size_t n, double low, double high);
void rl_normal_f32(float *out, const uint32_t *words, size_t n, float mean, float std);
void rl_normal_f64(double *out, const uint32_t *words, size_t n, double mean, double std);

// `value` with probability `p`, and otherwise 0.
void rl_bernoulli_f32(float *out, const uint32_t *words, size_t n, float p, float value);

static inline uint64_t rl_join_words(const uint32_t *words) {
  return words[0] | (uint64_t)words[1] << 32;
}

// In [0, 1), from two words.
static inline double rl_unit_f64(const uint32_t *words) {
  return (double)(int64_t)(rl_join_words(words) >> 11) * 0x1p-53;
}

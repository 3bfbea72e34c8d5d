#include "kernels/fft.h"

// Radix 8 has too many values for the registers once it has twiddles, so it only comes first.
bool rl_fft_factorize(uint8_t *radices, size_t length) {
  int twos = __builtin_ctzll(length);
  length >>= twos;
  if (twos % 2) *radices++ = twos == 1 ? 2 : 8;
  for (int fours = twos / 2 - (twos % 2); fours > 0; fours--) *radices++ = 4;
  for (uint8_t radix = 3; radix <= RL_FFT_LARGEST_RADIX && length > 1; radix += 2)
    for (; length % radix == 0; length /= radix) *radices++ = radix;
  *radices = 0;
  return length == 1;
}

void rl_fft_fill_places(const rl_fft_plan *plan) {
  uint32_t *places = plan->places, done = 1;
  places[0] = 0;
  for (const uint8_t *radix = plan->radices; *radix; done *= *radix++)
    for (uint32_t j = done; j-- > 0;)
      for (uint32_t digit = *radix; digit-- > 0;)
        places[j * *radix + digit] = digit * done + places[j];
}

// An odd pass starts with the roots of its radix. The first pass, if even, has no twiddles.
static bool has_twiddles(size_t radix, size_t done) { return radix % 2 || done > 1; }

size_t rl_fft_twiddle_count(const rl_fft_plan *plan) {
  size_t count = 0, done = 1;
  for (const uint8_t *radix = plan->radices; *radix; done *= *radix++)
    if (has_twiddles(*radix, done)) count += (*radix % 2 ? *radix : 0) + done * (*radix - 1);
  return count;
}

void rl_fft_fill_twiddles(const rl_fft_plan *plan, const rl_roots *roots, rl_phasor *twiddles) {
  size_t done = 1;
  for (const uint8_t *radix = plan->radices; *radix; done *= *radix++) {
    size_t step = roots->order / (done * *radix);
    for (size_t j = 0; *radix % 2 && j < *radix; j++) *twiddles++ = rl_root(roots, j * done * step);
    for (size_t k = 0; has_twiddles(*radix, done) && k < done; k++)
      for (size_t j = 1; j < *radix; j++) *twiddles++ = rl_root(roots, j * k * step);
  }
  for (size_t k = 0; plan->kind != RL_FFT_COMPLEX && k <= plan->length / 2; k++) {
    rl_phasor root = rl_root(roots, k);
    *twiddles++ = (rl_phasor){root.im, -root.re};
  }
}

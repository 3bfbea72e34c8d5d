// Fourier transforms whose length has only small prime factors, by decimation in time.
//
// Each lane of a vector works on a line of its own, so the butterflies need no shuffles, any radix
// vectorises, and a line's result does not depend on its neighbours. The lines are gathered into a
// buffer in digit-reversed order, transformed there in place, and scattered to the result.
//
// A real line of even length n is read as n / 2 complex numbers. The spectra of its even and odd
// samples are then told apart by their symmetry, and joined.
#pragma once

#include "kernels/roots.h"

// A butterfly costs its radix for each element, and from here on a convolution is quicker.
enum { RL_FFT_LARGEST_RADIX = 61, RL_FFT_MOST_PASSES = 32 };

// The buffer holds a vector of real parts and one of imaginary parts for each element.
enum { RL_FFT_ELEMENT_BYTES = 32, RL_FFT_MOST_LANES = 4 };

typedef enum { RL_FFT_COMPLEX, RL_FFT_FROM_REAL, RL_FFT_TO_REAL } rl_fft_kind;

typedef struct {
  rl_fft_kind kind;
  bool inverse; // The exponent is positive.
  double scale;
  size_t length;               // In complex numbers. The spectrum of a real line has one more.
  ptrdiff_t in_step, out_step; // In bytes, between complex numbers or pairs of reals.
  uint8_t radices[RL_FFT_MOST_PASSES + 1]; // They end with 0.
  uint32_t *places;                        // Where each element goes in the buffer.
  const void *twiddles, *joins;            // Complex, in the precision of the lines.
} rl_fft_plan;

// Fills in the radices, and returns whether they make up `length`.
bool rl_fft_factorize(uint8_t *radices, size_t length);

void rl_fft_fill_places(const rl_fft_plan *plan);

// How many twiddles the passes read. The length / 2 + 1 joins of a real transform follow them.
size_t rl_fft_twiddle_count(const rl_fft_plan *plan);

// The order of `roots` is the length of a line: for a real one, twice the plan's.
void rl_fft_fill_twiddles(const rl_fft_plan *plan, const rl_roots *roots, rl_phasor *twiddles);

// Transforms 4 or 2 lines, which may repeat. A result may lie where its input does.
void rl_fft_f32(const rl_fft_plan *plan, char *const *out, char *const *in, void *buffer);
void rl_fft_f64(const rl_fft_plan *plan, char *const *out, char *const *in, void *buffer);

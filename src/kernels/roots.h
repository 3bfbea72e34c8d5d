// The roots of unity exp(-2 pi i k / order). Each is the product of an entry of two short tables,
// which is right to about one rounding and spares a sine and a cosine for every k.
#pragma once

#include "kernels/simd.h"

typedef struct {
  double re, im;
} rl_phasor;

typedef struct {
  size_t order;
  int shift; // The fine table covers this many low bits of k.
  const rl_phasor *fine, *coarse;
} rl_roots;

// How many phasors of memory rl_make_roots needs.
size_t rl_roots_size(size_t order);

rl_roots rl_make_roots(size_t order, rl_phasor *memory);

// `k` is below the order.
RL_INLINE rl_phasor rl_root(const rl_roots *roots, size_t k) {
  rl_phasor a = roots->coarse[k >> roots->shift];
  rl_phasor b = roots->fine[k & (((size_t)1 << roots->shift) - 1)];
  return (rl_phasor){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

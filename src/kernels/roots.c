#include "kernels/roots.h"

#include <math.h>

// Whole quarter turns are taken out in integers, so 1, -1, i and -i are exact.
static rl_phasor exact_root(size_t k, size_t order) {
  int64_t whole = (int64_t)order, quarters = (4 * (int64_t)k + whole / 2) / whole;
  double angle = 1.5707963267948966 * (double)(quarters * whole - 4 * (int64_t)k) / (double)order;
  rl_phasor root = {cos(angle), sin(angle)};
  RL_COMPACT
  for (; quarters > 0; quarters--) root = (rl_phasor){root.im, 0 - root.re};
  return root;
}

static int shift_for(size_t order) {
  int shift = 0;
  while (order >> shift >> shift > 1) shift++;
  return shift;
}

size_t rl_roots_size(size_t order) {
  return ((size_t)1 << shift_for(order)) + (order >> shift_for(order)) + 1;
}

rl_roots rl_make_roots(size_t order, rl_phasor *memory) {
  int shift = shift_for(order);
  size_t fine = (size_t)1 << shift, size = rl_roots_size(order);
  for (size_t i = 0; i < size; i++)
    memory[i] = exact_root(i < fine ? i : (i - fine) << shift, order);
  return (rl_roots){order, shift, memory, memory + fine};
}

#include "kernels/fft.h"

#define UNROLLED _Pragma("GCC unroll 4")

typedef double unaligned_double __attribute__((aligned(1), may_alias));

// Unsigned, since a tensor may span more than half of the address space.
RL_INLINE void *at(const char *line, size_t offset) { return (void *)((uintptr_t)line + offset); }

// A complex64 moves as one double.
RL_INLINE rl_f32x4 load_two(char *const *lines, size_t offset) {
  return (rl_f32x4)(rl_f64x2){*(unaligned_double *)at(lines[0], offset),
                              *(unaligned_double *)at(lines[1], offset)};
}

RL_INLINE void store_two(char *const *lines, size_t offset, rl_f32x4 two) {
  *(unaligned_double *)at(lines[0], offset) = ((rl_f64x2)two)[0];
  *(unaligned_double *)at(lines[1], offset) = ((rl_f64x2)two)[1];
}

RL_INLINE void gather_f32(char *const *lines, size_t offset, rl_f32x4 *re, rl_f32x4 *im) {
  rl_f32x4 a = load_two(lines, offset), b = load_two(lines + 2, offset);
  *re = __builtin_shufflevector(a, b, 0, 2, 4, 6);
  *im = __builtin_shufflevector(a, b, 1, 3, 5, 7);
}

RL_INLINE void scatter_f32(char *const *lines, size_t offset, rl_f32x4 re, rl_f32x4 im) {
  store_two(lines, offset, __builtin_shufflevector(re, im, 0, 4, 1, 5));
  store_two(lines + 2, offset, __builtin_shufflevector(re, im, 2, 6, 3, 7));
}

RL_INLINE void gather_f64(char *const *lines, size_t offset, rl_f64x2 *re, rl_f64x2 *im) {
  rl_f64x2 a = rl_d_load(at(lines[0], offset));
  rl_f64x2 b = rl_d_load(at(lines[1], offset));
  *re = __builtin_shufflevector(a, b, 0, 2);
  *im = __builtin_shufflevector(a, b, 1, 3);
}

RL_INLINE void scatter_f64(char *const *lines, size_t offset, rl_f64x2 re, rl_f64x2 im) {
  rl_d_store(at(lines[0], offset), __builtin_shufflevector(re, im, 0, 2));
  rl_d_store(at(lines[1], offset), __builtin_shufflevector(re, im, 1, 3));
}

#define T float
#define V rl_f32x4
#define LANES 4
#define FN(name) name##_f32
#include "kernels/fft.inc"

#define T double
#define V rl_f64x2
#define LANES 2
#define FN(name) name##_f64
#include "kernels/fft.inc"

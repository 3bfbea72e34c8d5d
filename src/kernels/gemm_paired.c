// V8 pairs a tree of operations that ends in two neighbouring stores. It needs one plain loop, and
// each pair of loads or stores at constant offsets from one pointer.
#include "kernels/gemm_paired.h"

bool rl_vectors_are_paired;

// Volatile keeps the lower store first, which the host's probe relies on.
RL_INLINE void store_pair(float *to, const rl_f32x4 *sums, const float *addend) {
  rl_f32x4 low = sums[0] + rl_v_load(addend), high = sums[1] + rl_v_load(addend + 4);
  volatile rl_unaligned_f32x4 *halves = (rl_unaligned_f32x4 *)to;
  halves[0] = low;
  halves[1] = high;
}

RL_INLINE void add_term(rl_f32x4 sums[][4], const float *const *a, const float *left,
                        const float *right, int term, int rows) {
  int at = term * RL_TILE_COLUMNS;
  rl_f32x4 b[] = {rl_v_load(left + at), rl_v_load(left + at + 4), rl_v_load(right + at),
                  rl_v_load(right + at + 4)};
  RL_UNROLLED(r, rows) {
    rl_f32x4 factor = rl_v_splat(a[r][term]);
    RL_UNROLLED(v, 4) {
      sums[r][v] = rl_v_madd(factor, b[v], sums[r][v]);
#ifdef __wasm_simd128__
      // Pins the order. Otherwise the compiler puts all the loads first, and sums spill.
      __asm__ volatile("" : "+r"(sums[r][v]) : : "memory");
#endif
    }
  }
}

// Each turn of the inner loop adds `terms` terms, which must divide the depth.
RL_INLINE void multiply(const rl_tile_run *given, size_t pairs, int rows, int terms) {
  rl_tile_run run = *given;
  size_t panel = run.k * RL_TILE_COLUMNS;
  for (; pairs; pairs--) {
    rl_f32x4 sums[RL_MAX_TILE_ROWS][4];
    RL_UNROLLED(r, rows) RL_UNROLLED(v, 4) sums[r][v] = rl_v_splat(0);
    const float *left = run.b, *right = left + panel, *a[RL_MAX_TILE_ROWS];
    RL_UNROLLED(r, rows) a[r] = run.a + r * run.a_stride;
    const float *end = right;
    do {
      RL_UNROLLED(term, terms) add_term(sums, a, left, right, term, rows);
      RL_UNROLLED(r, rows) a[r] = rl_opaque(a[r] + terms);
      left = rl_opaque(left + terms * RL_TILE_COLUMNS);
      right = rl_opaque(right + terms * RL_TILE_COLUMNS);
    } while (left != end);
    RL_UNROLLED(r, rows) RL_UNROLLED(half, 2) {
      store_pair(rl_opaque(run.c + r * run.c_stride + half * RL_TILE_COLUMNS), sums[r] + 2 * half,
                 rl_opaque(run.addend + r * run.addend_stride + half * run.addend_step));
    }
    run.b += 2 * panel;
    run.c += 2 * RL_TILE_COLUMNS;
    run.addend += 2 * run.addend_step;
  }
}

#define PAIR_KERNEL(name, rows, terms) \
  static void name(const rl_tile_run *run, size_t pairs) { multiply(run, pairs, rows, terms); }

PAIR_KERNEL(tile_1x16, 1, 1)
PAIR_KERNEL(tile_2x16, 2, 1)
PAIR_KERNEL(tile_3x16, 3, 1)
PAIR_KERNEL(tile_4x16, 4, 1)
PAIR_KERNEL(tile_5x16, 5, 1)
PAIR_KERNEL(tile_6x16, 6, 1)
PAIR_KERNEL(tile_4x16_by_4, 4, 4)
PAIR_KERNEL(tile_6x16_by_4, 6, 4)

// For any depth, and for a multiple of four.
static void (*const kernels[][RL_MAX_TILE_ROWS])(const rl_tile_run *, size_t) = {
    {tile_1x16, tile_2x16, tile_3x16, tile_4x16, tile_5x16, tile_6x16},
    {tile_1x16, tile_2x16, tile_3x16, tile_4x16_by_4, tile_5x16, tile_6x16_by_4}};

void rl_multiply_tile_pairs(const rl_tile_run *run, size_t rows, size_t pairs) {
  kernels[run->k % 4 == 0][rows - 1](run, pairs);
}

#include "kernels/gemm_tile.h"

#include "kernels/gemm_paired.h"

const float rl_tile_zeros[RL_TILE_COLUMNS] = {0};

// x86 has 15 vector registers to spare, and without FMA each product needs one of them.
enum { X86_ROWS = RL_HAS_FMA ? 6 : 4, ARM_ROWS = RL_HAS_FMA ? 6 : 5 };

// The NaN that x86 makes is negative, and arm's is positive.
static bool is_x86(void) {
  static const volatile float infinity = __builtin_inff();
  return __builtin_signbit(infinity - infinity);
}

size_t rl_tile_rows(size_t remaining) {
  size_t most = is_x86() ? X86_ROWS : ARM_ROWS;
  if (remaining <= most) return remaining;
  // A short tile waits on its few sums, so the last two share their rows.
  return remaining < most + 4 ? (remaining + 1) / 2 : most;
}

RL_INLINE void add_term(rl_f32x4 sums[][2], const float *const *a, const float *b, int term,
                        int rows, bool whole) {
  rl_f32x4 left = rl_v_load(b + term * RL_TILE_COLUMNS);
  rl_f32x4 right = rl_v_load(b + term * RL_TILE_COLUMNS + 4);
  RL_UNROLLED(r, rows) {
    rl_f32x4 factor = rl_v_splat(a[r][term]);
    sums[r][0] = rl_v_madd(factor, left, sums[r][0]);
    if (whole) sums[r][1] = rl_v_madd(factor, right, sums[r][1]);
  }
}

RL_INLINE void multiply(const rl_tile_run *run, size_t tiles, int rows, bool whole) {
  const float *panel = run->b, *addends = run->addend, *a_rows[RL_MAX_TILE_ROWS];
  float *results = run->c;
  ptrdiff_t c_stride = run->c_stride, addend_stride = run->addend_stride,
            addend_step = run->addend_step;
  size_t depth = run->k;
  RL_UNROLLED(r, rows) a_rows[r] = run->a + r * run->a_stride;
  for (; tiles; tiles--) {
    rl_f32x4 sums[RL_MAX_TILE_ROWS][2];
    const float *a[RL_MAX_TILE_ROWS], *b = panel;
    RL_UNROLLED(r, rows) {
      sums[r][0] = sums[r][1] = rl_v_splat(0);
      a[r] = a_rows[r];
    }
    // A way out after each term keeps compilers from interleaving the terms, which would spill
    // sums.
    for (size_t k = depth; k; k -= 4, b += 4 * RL_TILE_COLUMNS) {
      add_term(sums, a, b, 0, rows, whole);
      if (k < 2) break;
      add_term(sums, a, b, 1, rows, whole);
      if (k < 3) break;
      add_term(sums, a, b, 2, rows, whole);
      if (k < 4) break;
      add_term(sums, a, b, 3, rows, whole);
      RL_UNROLLED(r, rows) a[r] += 4;
    }
    // Adding last makes the sum a blocked one, whose error grows slowly with k.
    float *c = results;
    const float *addend = addends;
    RL_UNROLLED(r, rows) {
      if (r) {
        c += c_stride;
        addend += addend_stride;
      }
      rl_v_store(c, sums[r][0] + rl_v_load(addend));
      if (whole) rl_v_store(c + 4, sums[r][1] + rl_v_load(addend + 4));
    }
    panel += depth * RL_TILE_COLUMNS;
    results += RL_TILE_COLUMNS;
    addends += addend_step;
  }
}

// An engine optimises a function only between calls, so these are called often and never inlined.
#define TILE_KERNEL(name, rows, whole) \
  static void name(const rl_tile_run *run, size_t tiles) { multiply(run, tiles, rows, whole); }

TILE_KERNEL(tile_1x8, 1, true)
TILE_KERNEL(tile_2x8, 2, true)
TILE_KERNEL(tile_3x8, 3, true)
TILE_KERNEL(tile_4x8, 4, true)
TILE_KERNEL(tile_5x8, 5, true)
TILE_KERNEL(tile_6x8, 6, true)
TILE_KERNEL(half_tile, X86_ROWS, false)

static void (*const kernels[])(const rl_tile_run *, size_t) = {
    half_tile, tile_1x8, tile_2x8, tile_3x8, tile_4x8, tile_5x8, tile_6x8};

__attribute__((noinline)) static void multiply_in_pairs(const rl_tile_run *run, size_t rows,
                                                        size_t tiles) {
  size_t paired = tiles & ~(size_t)1;
  rl_multiply_tile_pairs(run, rows, paired / 2);
  if (paired == tiles) return;
  rl_tile_run last = *run;
  last.b += paired * run->k * RL_TILE_COLUMNS;
  last.c += paired * RL_TILE_COLUMNS;
  last.addend += (ptrdiff_t)paired * run->addend_step;
  kernels[rows](&last, 1);
}

void rl_multiply_tiles(const rl_tile_run *run, size_t rows, size_t tiles) {
  if (rl_vectors_are_paired && run->k && tiles > 1) multiply_in_pairs(run, rows, tiles);
  else kernels[rows](run, tiles);
}

void rl_multiply_half_tile(const rl_tile_run *run, size_t rows) {
  kernels[rows == X86_ROWS ? 0 : rows](run, 1);
}

// Both factors are widened to 16 bits, less their zero points, so that one instruction multiplies
// eight terms. Each result is a dot product, which reads the weights in the order that they lie.
#include "kernels/gemm_integer.h"

#include <string.h>

#include "kernels/gemm_tile.h"
#include "kernels/loops.h"

typedef uint8_t u8x16 __attribute__((vector_size(16), aligned(1), may_alias));
typedef int16_t i16x8 __attribute__((vector_size(16), aligned(1), may_alias));

enum { TILE_ROWS = 2 };

RL_INLINE i16x8 widen_half(u8x16 v, bool high) {
#ifdef __wasm_simd128__
  return (i16x8)(high ? wasm_u16x8_extend_high_u8x16((v128_t)v)
                      : wasm_u16x8_extend_low_u8x16((v128_t)v));
#else
  i16x8 wide = {0};
  for (int i = 0; i < 8; i++) wide[i] = v[high * 8 + i];
  return wide;
#endif
}

// Sums wrap, as they do in ONNX.
RL_INLINE rl_u32x4 dot_pairs(i16x8 a, i16x8 b) {
  return (rl_u32x4)rl_v_dot_pairs((rl_i32x4)a, (rl_i32x4)b);
}

static void widen_row(const rl_integer_product *p, const rl_byte_matrix *matrix, size_t row,
                      int16_t *to) {
  size_t depth = p->k, i = 0;
  const uint8_t *from = matrix->bytes + row * depth, flip = matrix->flip;
  int16_t zero = (int16_t)((uint8_t)matrix->zeros[row] ^ flip);
  for (; i + 16 <= depth; i += 16) {
    u8x16 bytes = *(const u8x16 *)(from + i) ^ flip;
    *(i16x8 *)(to + i) = widen_half(bytes, false) - zero;
    *(i16x8 *)(to + i + 8) = widen_half(bytes, true) - zero;
  }
  for (; i < p->padded_k; i++) to[i] = (int16_t)(i < depth ? (from[i] ^ flip) - zero : 0);
}

void rl_widen_integer_rows(void *product, size_t begin, size_t end, int thread) {
  const rl_integer_product *p = product;
  for (size_t row = begin; row < end; row++)
    widen_row(p, &p->a, row, p->wide_a + row * p->padded_k);
}

RL_INLINE void add_terms(rl_u32x4 sums[][RL_INTEGER_PANEL], const i16x8 *const *a,
                         const i16x8 *const *b, int term) {
  i16x8 upper = a[0][term], lower = a[1][term];
  RL_UNROLLED(j, RL_INTEGER_PANEL) {
    sums[0][j] += dot_pairs(upper, b[j][term]);
    sums[1][j] += dot_pairs(lower, b[j][term]);
  }
}

RL_INLINE rl_u32x4 add_neighbours(rl_u32x4 x, rl_u32x4 y) {
  return __builtin_shufflevector(x, y, 0, 2, 4, 6) + __builtin_shufflevector(x, y, 1, 3, 5, 7);
}

// An engine optimises a function only between calls, so this is never inlined.
__attribute__((noinline)) static void multiply_tile(const i16x8 *upper, const i16x8 *lower,
                                                    const i16x8 *panel, size_t depth,
                                                    rl_u32x4 *results) {
  rl_u32x4 sums[TILE_ROWS][RL_INTEGER_PANEL] = {0};
  const i16x8 *a[TILE_ROWS] = {upper, lower}, *b[RL_INTEGER_PANEL];
  RL_UNROLLED(j, RL_INTEGER_PANEL) b[j] = panel + (size_t)j * depth;
  // A way out after each term keeps compilers from interleaving the terms, which would spill sums.
  for (size_t k = depth; k; k -= 4) {
    add_terms(sums, a, b, 0);
    if (k < 2) break;
    add_terms(sums, a, b, 1);
    if (k < 3) break;
    add_terms(sums, a, b, 2);
    if (k < 4) break;
    add_terms(sums, a, b, 3);
    RL_UNROLLED(r, TILE_ROWS) a[r] += 4;
    RL_UNROLLED(j, RL_INTEGER_PANEL) b[j] += 4;
  }
  RL_UNROLLED(r, TILE_ROWS) {
    results[r] = add_neighbours(add_neighbours(sums[r][0], sums[r][1]),
                                add_neighbours(sums[r][2], sums[r][3]));
  }
}

// A panel or a tile that is short repeats its last row.
static void multiply_panel(const rl_integer_product *p, size_t top, size_t bottom, size_t first,
                           int16_t *panel) {
  size_t depth = p->padded_k, stride = p->n;
  size_t columns = rl_min_size(stride - first, RL_INTEGER_PANEL);
  for (size_t j = 0; j < RL_INTEGER_PANEL; j++)
    widen_row(p, &p->b, first + rl_min_size(j, columns - 1), panel + j * depth);
  bool scales = p->scales;
  rl_f32x4 scale = {0}, bias = {0};
  if (scales) {
    scale = rl_v_load_up_to(p->scales + first, columns, 0);
    bias = rl_v_load_up_to(p->bias + first, columns, 0);
  }
  for (size_t row = top; row < bottom; row += TILE_ROWS) {
    size_t rows = rl_min_size(bottom - row, TILE_ROWS);
    const int16_t *upper = p->wide_a + row * depth, *lower = upper + (rows - 1) * depth;
    rl_u32x4 sums[TILE_ROWS];
    multiply_tile((const i16x8 *)upper, (const i16x8 *)lower, (const i16x8 *)panel, depth / 8,
                  sums);
    for (size_t r = 0; r < rows; r++) {
      rl_f32x4 results = (rl_f32x4)sums[r];
      if (scales) results = __builtin_convertvector((rl_i32x4)sums[r], rl_f32x4) * scale + bias;
      float *to = (float *)p->c + (row + r) * stride + first;
      if (columns == RL_INTEGER_PANEL) rl_v_store(to, results);
      else memcpy(to, &results, columns * sizeof *to);
    }
  }
}

void rl_multiply_integer_blocks(void *product, size_t begin, size_t end, int thread) {
  const rl_integer_product *p = product;
  size_t across = rl_ceil_div(p->n, RL_INTEGER_COLUMNS);
  int16_t *panel = p->panels + (size_t)thread * RL_INTEGER_PANEL * p->padded_k;
  for (size_t block = begin; block < end; block++) {
    size_t top = block / across * RL_INTEGER_ROWS, left = block % across * RL_INTEGER_COLUMNS;
    size_t right = rl_min_size(left + RL_INTEGER_COLUMNS, p->n);
    for (size_t first = left; first < right; first += RL_INTEGER_PANEL)
      multiply_panel(p, top, rl_min_size(top + RL_INTEGER_ROWS, p->m), first, panel);
  }
}

void rl_widen_range(const float *values, size_t count, float *least, float *most) {
  rl_f32x4 low = rl_v_splat(*least), high = rl_v_splat(*most);
  for (size_t i = 0; i < count; i += 4) {
    rl_f32x4 v = rl_v_load_up_to(values + i, count - i, *least);
    low = rl_v_pmin(low, v);
    high = rl_v_pmax(high, v);
  }
  for (int lane = 0; lane < 4; lane++) {
    if (low[lane] < *least) *least = low[lane];
    if (high[lane] > *most) *most = high[lane];
  }
}

void rl_round_to_bytes(const float *values, size_t count, float scale, float zero, uint8_t *bytes) {
  // Adding this rounds to the nearest integer, halves to even, and leaves it in the low bits.
  const float magic = 0x1.8p23f;
  rl_f32x4 low = rl_v_splat(-zero), high = rl_v_splat(255 - zero);
  for (size_t i = 0; i < count; i += 4) {
    rl_f32x4 steps =
        rl_v_pmin(high, rl_v_pmax(low, rl_v_load_up_to(values + i, count - i, 0) / scale));
    u8x16 lanes = (u8x16)(steps + magic + zero);
    rl_u32x4 four = (rl_u32x4)__builtin_shufflevector(lanes, lanes, 0, 4, 8, 12, 0, 4, 8, 12, 0, 4,
                                                      8, 12, 0, 4, 8, 12);
    uint32_t word = four[0];
    if (count - i >= 4) __builtin_memcpy(bytes + i, &word, 4);
    else memcpy(bytes + i, &word, count - i);
  }
}

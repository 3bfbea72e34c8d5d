// Weights of [rows, columns] in 8 or 4 bits. Files hold these bytes, so docs/small-weights.md
// describes them too, and a change needs a new version in js/nn/quantized-weight.ts.
//
// Rows come in panels of 8, so that each 32-bit lane of a kernel belongs to one row. A panel is its
// groups of columns in turn, and a group is 8 float32 scales, with 4 bits 8 offsets, and then steps
// of 8 columns. Panels, groups and steps are filled up with zeros.
//
//   8 bits: code * scale.           A step is int8 [4 pairs of columns][8 rows][2].
//   4 bits: code * scale + offset.  A step is [8 rows][4 bytes], with columns j and j + 4 in the
//                                   low and the high half of byte j.
#pragma once

#include "kernels/simd.h"

enum { RL_PANEL_ROWS = 8, RL_STEP_COLUMNS = 8 };

typedef struct {
  size_t rows, columns, bits, group_columns;
  size_t groups, group_steps, group_bytes, panel_bytes; // These follow from the others.
  uint8_t *data;
} rl_quantized;

static inline size_t rl_group_header_bytes(size_t bits) { return bits == 4 ? 64 : 32; }
static inline size_t rl_step_bytes(size_t bits) { return 8 * bits; }

static inline uint8_t *rl_panel_at(const rl_quantized *w, size_t panel) {
  return w->data + panel * w->panel_bytes;
}

// `values` is [columns][8]. False if one of them is not finite.
bool rl_quantize_panel(const rl_quantized *w, size_t panel, const float *values);

// The 8 values of each of `count` columns from `first`, stored `stride` floats apart.
void rl_dequantize_panel(float *to, size_t stride, const rl_quantized *w, size_t panel,
                         size_t first, size_t count);

typedef int16_t rl_i16x8 __attribute__((vector_size(16)));
typedef int8_t rl_i8x8 __attribute__((vector_size(8), aligned(1), may_alias));

RL_INLINE rl_i16x8 rl_v_load_int8s(const uint8_t *from) {
#ifdef __wasm_simd128__
  return (rl_i16x8)wasm_i16x8_load8x8(from);
#else
  return __builtin_convertvector(*(const rl_i8x8 *)from, rl_i16x8);
#endif
}

// Adding 1.5 * 2^23 rounds to the nearest integer, and leaves it in the low bits.
RL_INLINE rl_i32x4 rl_v_nearest_ints(rl_f32x4 x) {
  return (rl_i32x4)((rl_u32x4)(x + 0x1.8p23f) - 0x4b400000);
}

RL_INLINE rl_f32x4 rl_v_from_ints(rl_i32x4 x) { return __builtin_convertvector(x, rl_f32x4); }

// Between float32 and the stored form. Each vector is one column of half a panel.
#include "kernels/quantized.h"

#include <string.h>

RL_INLINE int nibble_shift(size_t column) { return (int)(column % 4 * 8 + column / 4 % 2 * 4); }

// Where the codes of a column start among the steps of its group, for the first half of the panel.
RL_INLINE size_t codes_offset(size_t bits, size_t column) {
  return bits == 4 ? column / 8 * 32 : column / 2 * 16;
}

static bool quantize_group(uint8_t *group, size_t bits, size_t half, const float *values,
                           size_t count) {
  rl_f32x4 low = rl_v_load(values), high = low, poison = {0};
  RL_COMPACT
  for (size_t j = 0; j < count; j++) {
    rl_f32x4 x = rl_v_load(values + j * RL_PANEL_ROWS);
    low = rl_v_pmin(low, x);
    high = rl_v_pmax(high, x);
    poison += x * 0;
  }
  rl_f32x4 scale = bits == 4 ? (high - low) / 15 : rl_v_pmax(rl_v_abs(low), rl_v_abs(high)) / 127;
  if (rl_v_any(poison + scale * 0 != 0)) return false;
  rl_v_store((float *)group + 4 * half, scale);
  if (bits == 4) rl_v_store((float *)group + RL_PANEL_ROWS + 4 * half, low);
  rl_f32x4 divisor = rl_v_select(scale == 0, rl_v_splat(1), scale);
  rl_f32x4 offset = bits == 4 ? low : rl_v_splat(0), most = rl_v_splat(bits == 4 ? 15 : 127);
  uint8_t *steps = group + rl_group_header_bytes(bits) + half * (bits == 4 ? 16 : 8);
  RL_COMPACT
  for (size_t j = 0; j < count; j++) {
    // A subnormal scale is too coarse to keep the quotient in range by itself.
    rl_f32x4 x = (rl_v_load(values + j * RL_PANEL_ROWS) - offset) / divisor;
    rl_u32x4 codes = (rl_u32x4)rl_v_nearest_ints(rl_v_pmax(rl_v_pmin(x, most), -most));
    uint8_t *to = steps + codes_offset(bits, j);
    if (bits == 4)
      rl_v_store((float *)to,
                 (rl_f32x4)((rl_u32x4)rl_v_load((float *)to) | codes << nibble_shift(j)));
    else
      for (int r = 0; r < 4; r++) to[2 * r + j % 2] = (uint8_t)codes[r];
  }
  return true;
}

bool rl_quantize_panel(const rl_quantized *w, size_t panel, const float *values) {
  uint8_t *group = rl_panel_at(w, panel);
  memset(group, 0, w->panel_bytes);
  for (size_t first = 0; first < w->columns; first += w->group_columns, group += w->group_bytes) {
    RL_COMPACT
    for (size_t half = 0; half < 2; half++)
      if (!quantize_group(group, w->bits, half, values + first * RL_PANEL_ROWS + 4 * half,
                          rl_min_size(w->group_columns, w->columns - first)))
        return false;
  }
  return true;
}

RL_INLINE rl_f32x4 value_at(const uint8_t *group, size_t bits, size_t half, size_t column) {
  const uint8_t *codes = group + rl_group_header_bytes(bits) + codes_offset(bits, column);
  rl_f32x4 scale = rl_v_load((const float *)group + 4 * half);
  if (bits == 8) {
    rl_u32x4 pairs = (rl_u32x4)rl_v_load_int8s(codes + 8 * half);
    return rl_v_from_ints((rl_i32x4)(pairs << (column % 2 ? 0 : 16)) >> 16) * scale;
  }
  rl_i32x4 nibbles = (rl_i32x4)rl_v_load((const float *)codes + 4 * half);
  return rl_v_from_ints(nibbles >> nibble_shift(column) & 15) * scale +
         rl_v_load((const float *)group + RL_PANEL_ROWS + 4 * half);
}

void rl_dequantize_panel(float *to, size_t stride, const rl_quantized *w, size_t panel,
                         size_t first, size_t count) {
  const uint8_t *group = rl_panel_at(w, panel) + first / w->group_columns * w->group_bytes;
  size_t bits = w->bits, width = w->group_columns;
  RL_COMPACT
  for (size_t column = first % width; count; count--, column++, to += stride) {
    if (column == width) {
      column = 0;
      group += w->group_bytes;
    }
    rl_v_store(to, value_at(group, bits, 0, column));
    rl_v_store(to + 4, value_at(group, bits, 1, column));
  }
}

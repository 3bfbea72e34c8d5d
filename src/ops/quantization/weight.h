// How ops take a quantised weight: its bytes, and a `format` of [bits, groupSize, rows, columns].
#pragma once

#include "core/tensor.h"
#include "kernels/quantized.h"

// Fails unless the two agree.
bool rl_open_quantized(rl_quantized *w, rl_tensor *packed, rl_ints format);

static inline size_t rl_panel_count(const rl_quantized *w) {
  return rl_ceil_div(w->rows, RL_PANEL_ROWS);
}

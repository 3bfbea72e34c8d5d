// Sliding windows as strided views, for the ops that are composed from them.
#pragma once

#include "ops/shorthand.h"

typedef struct {
  int64_t kernel, stride, dilation;
  int64_t before, after; // The padding.
} rl_slide;

// Fails unless the options are in range.
bool rl_check_slide(const rl_slide *s);

// How many windows fit in `size` entries and the padding. Fails, and gives 0, if none does.
int64_t rl_count_windows(const rl_slide *s, int64_t size);

// The steps from one window to the next and from one tap to the next, where entries lie `step`
// apart. A step that is never taken is 0, so that it cannot overflow.
static inline int64_t rl_window_step(const rl_slide *s, int64_t windows, int64_t step) {
  return windows > 1 ? s->stride * step : 0;
}

static inline int64_t rl_tap_step(const rl_slide *s, int64_t step) {
  return s->kernel > 1 ? s->dilation * step : 0;
}

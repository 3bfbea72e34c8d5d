#include "kernels/conv.h"

rl_span rl_span_inside(int64_t origin, int64_t step, size_t count, size_t size) {
  int64_t first = origin < 0 ? (step - 1 - origin) / step : 0;
  int64_t end = origin < (int64_t)size ? ((int64_t)size - origin + step - 1) / step : 0;
  if (end > (int64_t)count) end = (int64_t)count;
  return first < end ? (rl_span){(size_t)first, (size_t)(end - first)} : (rl_span){0, 0};
}

RL_INLINE rl_f32x4 load_every_other(const float *from) {
  return __builtin_shufflevector(rl_v_load(from), rl_v_load(from + 3), 0, 2, 5, 7);
}

// Rows are short, so the last vector of each overlaps the one before instead of leaving a
// remainder.
void rl_copy_grid(float *to, rl_grid to_grid, const float *from, rl_grid from_grid, size_t rows,
                  size_t columns) {
  size_t last = columns - 4, to_pitch = to_grid.pitch, from_pitch = from_grid.pitch;
  bool by_vectors = columns >= 4 && to_grid.step == 1;
  if (by_vectors && from_grid.step == 1) {
    for (size_t y = 0; y < rows; y++) {
      float *out = to + y * to_pitch;
      const float *in = from + y * from_pitch;
      size_t x = 0;
      for (; x + 8 <= columns; x += 8) {
        rl_v_store(out + x, rl_v_load(in + x));
        rl_v_store(out + x + 4, rl_v_load(in + x + 4));
      }
      if (x < last) rl_v_store(out + x, rl_v_load(in + x));
      rl_v_store(out + last, rl_v_load(in + last));
    }
  } else if (by_vectors && from_grid.step == 2) {
    for (size_t y = 0; y < rows; y++) {
      float *out = to + y * to_pitch;
      const float *in = from + y * from_pitch;
      for (size_t x = 0; x < last; x += 4) rl_v_store(out + x, load_every_other(in + 2 * x));
      rl_v_store(out + last, load_every_other(in + 2 * last));
    }
  } else {
    for (size_t y = 0; y < rows; y++)
      for (size_t x = 0; x < columns; x++)
        to[y * to_pitch + x * to_grid.step] = from[y * from_pitch + x * from_grid.step];
  }
}

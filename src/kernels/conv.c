#include "kernels/conv.h"

rl_span rl_span_inside(int64_t origin, int64_t step, size_t count, size_t size) {
  int64_t first = origin < 0 ? (step - 1 - origin) / step : 0;
  int64_t end = origin < (int64_t)size ? ((int64_t)size - origin + step - 1) / step : 0;
  if (end > (int64_t)count) end = (int64_t)count;
  return first < end ? (rl_span){(size_t)first, (size_t)(end - first)} : (rl_span){0, 0};
}

RL_INLINE void copy_vector(float *to, const float *from, size_t x, int step) {
  rl_v_store(to + x, step == 1 ? rl_v_load(from + x) : rl_load_every_other(from + 2 * x));
}

// Rows are short, so the last vector of each overlaps the one before instead of leaving a
// remainder.
RL_INLINE void copy_rows(float *to, size_t to_pitch, const float *from, size_t from_pitch,
                         size_t rows, size_t columns, int step) {
  size_t last = columns - 4;
  if (columns <= 8) {
    for (size_t y = 0; y < rows; y++) {
      copy_vector(to + y * to_pitch, from + y * from_pitch, 0, step);
      copy_vector(to + y * to_pitch, from + y * from_pitch, last, step);
    }
    return;
  }
  for (size_t y = 0; y < rows; y++) {
    float *out = to + y * to_pitch;
    const float *in = from + y * from_pitch;
    for (size_t x = 0; x < columns - 8; x += 8)
      RL_UNROLLED(i, 2) copy_vector(out + x, in + x * step, 4 * i, step);
    RL_UNROLLED(i, 2) copy_vector(out + last - 4, in + (last - 4) * step, 4 * i, step);
  }
}

void rl_copy_grid(float *to, rl_grid to_grid, const float *from, rl_grid from_grid, size_t rows,
                  size_t columns) {
  size_t to_pitch = to_grid.pitch, from_pitch = from_grid.pitch;
  bool by_vectors = columns >= 4 && to_grid.step == 1;
  if (by_vectors && from_grid.step == 1)
    copy_rows(to, to_pitch, from, from_pitch, rows, columns, 1);
  else if (by_vectors && from_grid.step == 2)
    copy_rows(to, to_pitch, from, from_pitch, rows, columns, 2);
  else
    for (size_t y = 0; y < rows; y++)
      for (size_t x = 0; x < columns; x++)
        to[y * to_pitch + x * to_grid.step] = from[y * from_pitch + x * from_grid.step];
}

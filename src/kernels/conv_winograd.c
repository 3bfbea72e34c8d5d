// A 4x4 window of the source and a 3x3 kernel each become 16 values. For each of those 16 points, a
// matrix product sums over the channels; the 16 sums then become a 2x2 patch. A vector holds four
// patches, or four channels of the kernel.
#include "kernels/conv_winograd_parts.h"

size_t rl_winograd_scratch(size_t sources, size_t patches) {
  size_t columns = rl_round_up(patches, RL_TILE_COLUMNS);
  return POINTS * (point_stride(sources * columns) +
                   point_stride(RL_MAX_TILE_ROWS * rl_round_up(sources, 4)) +
                   point_stride(RL_MAX_TILE_ROWS * columns));
}

void rl_list_winograd_patches(patch *list, const rl_correlation *c, rl_span span) {
  size_t across = rl_ceil_div(c->x.count, 2), down = rl_ceil_div(c->y.count, 2);
  size_t x = span.first % across * 2, y = span.first / across % down * 2,
         image = span.first / across / down;
  for (size_t i = 0; i < span.count; i++) {
    list[i] = (patch){(image * c->groups * c->sources * c->y.size + y + c->y.origin) * c->x.size +
                          x + c->x.origin,
                      image * c->groups * c->targets * c->target_plane + y * c->y.target_stride + x,
                      x + 1 < c->x.count, y + 1 < c->y.count,
                      x + 8 <= c->x.count && y + 1 < c->y.count && i + 4 <= span.count};
    if ((x += 2) < c->x.count) continue;
    x = 0;
    if ((y += 2) < c->y.count) continue;
    y = 0;
    image++;
  }
  for (size_t i = span.count; i % RL_TILE_COLUMNS; i++) list[i] = list[i - 1];
}

// Finishes one row of the transform of four windows, given that row of each.
RL_INLINE void store_window_row(float *to, size_t stride, rl_f32x4 a, rl_f32x4 b, rl_f32x4 c,
                                rl_f32x4 d) {
  rl_v_transpose(&a, &b, &c, &d);
  rl_v_store(to, a - c);
  rl_v_store(to + stride, b + c);
  rl_v_store(to + 2 * stride, c - b);
  rl_v_store(to + 3 * stride, b - d);
}

void rl_transform_winograd_windows(float *to, size_t stride, size_t step, const float *source,
                                   size_t pitch, size_t plane, size_t channels,
                                   const patch *patches) {
  for (size_t half = 0; half < 2 * channels; half++) {
    float *panel = to + half / 2 * step + half % 2 * 4;
    const patch *four = patches + half % 2 * 4;
    const float *in = source + half / 2 * plane;
    const float *w[4] = {in + four[0].source, in + four[1].source, in + four[2].source,
                         in + four[3].source};
    rl_f32x4 second[4], third[4], v[4];
    RL_UNROLLED(i, 4) second[i] = rl_v_load(w[i] + pitch);
    RL_UNROLLED(i, 4) third[i] = rl_v_load(w[i] + 2 * pitch);
    RL_UNROLLED(i, 4) v[i] = rl_v_load(w[i]) - third[i];
    store_window_row(panel, stride, v[0], v[1], v[2], v[3]);
    RL_UNROLLED(i, 4) v[i] = second[i] + third[i];
    store_window_row(panel + 4 * stride, stride, v[0], v[1], v[2], v[3]);
    RL_UNROLLED(i, 4) v[i] = third[i] - second[i];
    store_window_row(panel + 8 * stride, stride, v[0], v[1], v[2], v[3]);
    RL_UNROLLED(i, 4) v[i] = second[i] - rl_v_load(w[i] + 3 * pitch);
    store_window_row(panel + 12 * stride, stride, v[0], v[1], v[2], v[3]);
  }
}

RL_INLINE void store_kernel_row(float *to, ptrdiff_t stride, rl_f32x4 a, rl_f32x4 b, rl_f32x4 c) {
  rl_f32x4 ends = a + c;
  rl_v_store(to, a);
  rl_v_store(to + stride, ends + b);
  rl_v_store(to + 2 * stride, ends - b);
  rl_v_store(to + 3 * stride, c);
}

// Transforms one target's kernels, each nine floats in a row. The transform's halves are left to
// finish_patches, which has fewer values to scale.
static void transform_kernels(float *to, ptrdiff_t stride, const float *weight, size_t per_source,
                              size_t sources) {
  for (size_t s = 0; s < sources; s += 4, to += 4) {
    const float *k[4];
    rl_f32x4 g[9];
    RL_UNROLLED(i, 4) k[i] = weight + rl_min_size(s + i, sources - 1) * per_source;
    RL_UNROLLED(i, 8) g[i] = rl_v_load(k[i % 4] + i / 4 * 4);
    rl_v_transpose(&g[0], &g[1], &g[2], &g[3]);
    rl_v_transpose(&g[4], &g[5], &g[6], &g[7]);
    g[8] = (rl_f32x4){k[0][8], k[1][8], k[2][8], k[3][8]};
    store_kernel_row(to, stride, g[0], g[1], g[2]);
    store_kernel_row(to + 12 * stride, stride, g[6], g[7], g[8]);
    RL_UNROLLED(i, 3) g[i] += g[6 + i];
    store_kernel_row(to + 4 * stride, stride, g[0] + g[3], g[1] + g[4], g[2] + g[5]);
    store_kernel_row(to + 8 * stride, stride, g[0] - g[3], g[1] - g[4], g[2] - g[5]);
  }
}

// Turns four values along one dimension into two.
RL_INLINE void reduce(rl_f32x4 *first, rl_f32x4 *second, rl_f32x4 a, rl_f32x4 b, rl_f32x4 c,
                      rl_f32x4 d, rl_f32x4 half) {
  *first = rl_v_madd(b + c, half, a);
  *second = (b - c) * half - d;
}

// Writes one channel's patches. The result is NaN in some lane if any value is not finite.
static rl_f32x4 finish_patches(float *target, size_t pitch, const float *sums, size_t stride,
                               float bias, const patch *patches, size_t count) {
  const rl_f32x4 half = rl_v_splat(0.5f), offset = rl_v_splat(bias);
  rl_f32x4 check = rl_v_splat(0);
  for (size_t first = 0; first < count; first += 4, sums += 4) {
    rl_f32x4 left[4], right[4], y[4];
    RL_UNROLLED(i, 4) {
      const float *row = sums + 4 * i * stride;
      reduce(&left[i], &right[i], rl_v_load(row), rl_v_load(row + stride),
             rl_v_load(row + 2 * stride), rl_v_load(row + 3 * stride), half);
    }
    reduce(&y[0], &y[2], left[0], left[1], left[2], left[3], half);
    reduce(&y[1], &y[3], right[0], right[1], right[2], right[3], half);
    rl_f32x4 total = (y[0] + y[1]) + (y[2] + y[3]);
    check += total - total; // NOLINT(misc-redundant-expression): NaN unless finite.
    RL_UNROLLED(i, 4) y[i] += offset;
    const patch *four = patches + first;
    if (four->starts_run) {
      float *out = target + four->target;
      RL_UNROLLED(i, 2) {
        rl_v_store(out + i * pitch, __builtin_shufflevector(y[2 * i], y[2 * i + 1], 0, 4, 1, 5));
        rl_v_store(out + i * pitch + 4,
                   __builtin_shufflevector(y[2 * i], y[2 * i + 1], 2, 6, 3, 7));
      }
      continue;
    }
    RL_UNROLLED(i, 4) {
      float *out = target + four[i].target;
      out[0] = y[0][i];
      if (four[i].has_right) out[1] = y[1][i];
      if (four[i].has_lower) out[pitch] = y[2][i];
      if (four[i].has_right && four[i].has_lower) out[pitch + 1] = y[3][i];
    }
  }
  return check;
}

bool rl_winograd(const rl_correlation *c, const rl_winograd_block *block, float *scratch) {
  size_t sources = c->sources, count = block->patches.count, plane = c->y.size * c->x.size;
  size_t columns = rl_round_up(count, RL_TILE_COLUMNS), depth = rl_round_up(sources, 4);
  size_t window_stride = point_stride(sources * columns),
         kernel_stride = point_stride(RL_MAX_TILE_ROWS * depth);
  size_t sum_stride = point_stride(RL_MAX_TILE_ROWS * columns);
  float *windows = scratch, *kernels = windows + POINTS * window_stride,
        *sums = kernels + POINTS * kernel_stride;
  patch patches[RL_MAX_WINOGRAD_PATCHES];
  rl_list_winograd_patches(patches, c, block->patches);
  for (size_t j = 0; j < columns; j += RL_TILE_COLUMNS)
    rl_transform_winograd_windows(windows + j * sources, window_stride, RL_TILE_COLUMNS,
                                  c->source + block->group * sources * plane, c->x.size, plane,
                                  sources, patches + j);

  // The input gradient reads each kernel backwards. That swaps the outer points of each dimension.
  static const unsigned char flipped_points[POINTS] = {15, 13, 14, 12, 7, 5, 6, 4,
                                                       11, 9,  10, 8,  3, 1, 2, 0};
  bool flipped = c->x.weight_stride < 0;
  const float *weight = c->weight + block->group * c->weight_per_group - (flipped ? 8 : 0);
  rl_f32x4 check = rl_v_splat(0);
  for (size_t done = 0, rows; done < block->targets.count; done += rows) {
    size_t first = block->targets.first + done;
    rows = rl_tile_rows(block->targets.count - done);
    for (size_t r = 0; r < rows; r++)
      transform_kernels(kernels + r * depth, (ptrdiff_t)kernel_stride,
                        weight + (first + r) * c->weight_per_target, c->weight_per_source, sources);
    for (size_t p = 0; p < POINTS; p++) {
      rl_tile_run run = {.k = sources,
                         .a = kernels + (flipped ? flipped_points[p] : p) * kernel_stride,
                         .a_stride = (ptrdiff_t)depth,
                         .b = windows + p * window_stride,
                         .c = sums + p * sum_stride,
                         .c_stride = (ptrdiff_t)columns,
                         .addend = rl_tile_zeros};
      rl_multiply_tiles(&run, rows, columns / RL_TILE_COLUMNS);
    }
    for (size_t r = 0; r < rows; r++) {
      size_t channel = block->group * c->targets + first + r;
      check += finish_patches(c->target + channel * c->target_plane, (size_t)c->y.target_stride,
                              sums + r * columns, sum_stride, c->bias ? c->bias[channel] : 0,
                              patches, count);
    }
  }
  return rl_v_sum(check) == 0;
}

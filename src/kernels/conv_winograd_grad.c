// The weight gradient, as the transpose of conv_winograd.c. For each of the 16 points, a matrix
// product sums the transformed windows times the transformed gradients over the patches. The 16
// sums then become a 3x3 kernel.
#include "kernels/conv_winograd_parts.h"

enum { BAND = 64 }; // Patches in one product.

// The distances between the matrices of two points.
typedef struct {
  size_t grads, windows, sums;
} strides;

static strides strides_for(size_t sources, size_t targets) {
  size_t columns = rl_round_up(targets, RL_TILE_COLUMNS);
  return (strides){point_stride(BAND * columns), point_stride((size_t)RL_MAX_TILE_ROWS * BAND),
                   point_stride(sources * columns)};
}

size_t rl_winograd_grad_scratch(size_t sources, size_t targets) {
  strides s = strides_for(sources, targets);
  return POINTS * (s.grads + s.windows + s.sums);
}

// Turns two values along one dimension into four. Halves and a sign are left to `narrow`.
RL_INLINE void store_widened(float *to, size_t stride, rl_f32x4 a, rl_f32x4 b) {
  rl_v_store(to, a);
  rl_v_store(to + stride, a + b);
  rl_v_store(to + 2 * stride, a - b);
  rl_v_store(to + 3 * stride, b);
}

// One patch of one plane, with zeros where it is cut.
RL_INLINE rl_f32x4 load_patch(const float *plane, size_t pitch, const patch *p) {
  const float *at = plane + p->target;
  if (p->has_right && p->has_lower) {
    typedef uint64_t two_floats __attribute__((aligned(4), may_alias));
    return (rl_f32x4)(rl_u64x2){*(const two_floats *)at, *(const two_floats *)(at + pitch)};
  }
  return (rl_f32x4){at[0], p->has_right ? at[1] : 0, p->has_lower ? at[pitch] : 0, 0};
}

// Fills half of a panel, from four planes.
static void transform_grads(float *to, size_t stride, const float *const *planes, size_t pitch,
                            const patch *patches, size_t count) {
  for (const patch *p = patches; p < patches + count; p++, to += RL_TILE_COLUMNS) {
    rl_f32x4 y[4];
    RL_UNROLLED(i, 4) y[i] = load_patch(planes[i], pitch, p);
    rl_v_transpose(&y[0], &y[1], &y[2], &y[3]);
    store_widened(to, stride, y[0], y[1]);
    store_widened(to + 4 * stride, stride, y[0] + y[2], y[1] + y[3]);
    store_widened(to + 8 * stride, stride, y[0] - y[2], y[1] - y[3]);
    store_widened(to + 12 * stride, stride, y[2], y[3]);
  }
}

// Turns four values along one dimension, `step` apart, into the first three.
static void narrow(rl_f32x4 *v, size_t step) {
  rl_f32x4 mean = (v[step] + v[2 * step]) * 0.5f;
  v[0] += mean;
  v[step] = (v[step] - v[2 * step]) * 0.5f;
  v[2 * step] = mean - v[3 * step];
}

// Adds one source's kernels for up to four targets. The result is NaN if any sum is not finite.
static rl_f32x4 add_kernels(float *weight, size_t per_target, size_t targets, const float *sums,
                            size_t stride) {
  rl_f32x4 v[POINTS], total = {0};
  RL_UNROLLED(p, POINTS) total += v[p] = rl_v_load(sums + p * stride);
  RL_UNROLLED(i, 4) narrow(v + i, 4);
  RL_UNROLLED(i, 3) narrow(v + 4 * i, 1);
  for (size_t t = 0; t < targets; t++, weight += per_target)
    RL_UNROLLED(i, 9) weight[i] += ((const float *)&v[i / 3 * 4 + i % 3])[t];
  return total - total; // NOLINT(misc-redundant-expression)
}

bool rl_add_winograd_grad(const rl_correlation *c, const rl_winograd_block *block, rl_span sources,
                          float *weight, float *scratch) {
  size_t targets = block->targets.count, columns = rl_round_up(targets, RL_TILE_COLUMNS),
         plane = c->y.size * c->x.size;
  strides stride = strides_for(sources.count, targets);
  float *grads = scratch, *windows = grads + POINTS * stride.grads,
        *sums = windows + POINTS * stride.windows;
  const float *source = c->source + (block->group * c->sources + sources.first) * plane;
  const float *target =
      c->target + (block->group * c->targets + block->targets.first) * c->target_plane;
  for (size_t done = 0, count; done < block->patches.count; done += count) {
    patch patches[BAND];
    count = rl_min_size(BAND, block->patches.count - done);
    rl_list_winograd_patches(patches, c, (rl_span){block->patches.first + done, count});
    for (size_t t = 0; t < columns; t += 4) {
      const float *planes[4];
      RL_UNROLLED(i, 4) planes[i] = target + rl_min_size(t + i, targets - 1) * c->target_plane;
      transform_grads(grads + t / 8 * 8 * count + t % 8, stride.grads, planes,
                      (size_t)c->y.target_stride, patches, count);
    }
    for (size_t s = 0, rows; s < sources.count; s += rows) {
      rows = rl_tile_rows(sources.count - s);
      for (size_t j = 0; j < count; j += RL_TILE_COLUMNS)
        rl_transform_winograd_windows(windows + j, stride.windows, BAND, source + s * plane,
                                      c->x.size, plane, rows, patches + j);
      for (size_t p = 0; p < POINTS; p++) {
        float *sum = sums + p * stride.sums + s * columns;
        rl_tile_run run = {count,
                           windows + p * stride.windows,
                           BAND,
                           grads + p * stride.grads,
                           sum,
                           (ptrdiff_t)columns,
                           sum,
                           (ptrdiff_t)columns,
                           RL_TILE_COLUMNS};
        if (!done) {
          run.addend = rl_tile_zeros;
          run.addend_stride = run.addend_step = 0;
        }
        rl_multiply_tiles(&run, rows, columns / RL_TILE_COLUMNS);
      }
    }
  }
  rl_f32x4 check = {0};
  weight += block->group * c->weight_per_group + block->targets.first * c->weight_per_target +
            sources.first * 9;
  for (size_t t = 0; t < targets; t += 4)
    for (size_t s = 0; s < sources.count; s++)
      check += add_kernels(weight + t * c->weight_per_target + s * 9, c->weight_per_target,
                           rl_min_size(4, targets - t), sums + s * columns + t, stride.sums);
  return rl_v_sum(check) == 0;
}

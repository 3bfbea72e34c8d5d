#include "kernels/conv_scatter.h"

#include "kernels/gemm.h"

enum {
  BAND = 96,   // Positions in one product, whose result then stays in the L2 cache.
  MARGIN = 16, // A shifted vector may start before that result, or end after it.
  WINDOW_FLOATS = BAND * RL_MAX_SCATTER_TERMS + 2 * MARGIN,
};

size_t rl_scatter_scratch(const rl_scattering *s) {
  return WINDOW_FLOATS + rl_gemm_scratch(BAND, RL_MAX_SCATTER_TERMS, s->sources);
}

// Four columns of one position's window. At an edge they are shifted to lie inside the target, and
// `lanes` leaves out what then belongs to other windows.
typedef struct {
  rl_i32x4 lanes;
  ptrdiff_t from;
  size_t to, rows;
} strip;

static strip find_strip(const rl_scattering *s, size_t position, size_t first_tap) {
  size_t line = position / s->x.sources, image = line / s->y.sources;
  ptrdiff_t top = s->y.origin + (ptrdiff_t)((line - image * s->y.sources) * s->y.step);
  ptrdiff_t left =
      s->x.origin + (ptrdiff_t)((position - line * s->x.sources) * s->x.step + first_tap);
  ptrdiff_t last = (ptrdiff_t)s->x.targets - 4, x = left < 0 ? 0 : left > last ? last : left;
  ptrdiff_t y = top < 0 ? 0 : top, bottom = top + (ptrdiff_t)s->y.taps;
  if (bottom > (ptrdiff_t)s->y.targets) bottom = (ptrdiff_t)s->y.targets;
  rl_i32x4 taps = (rl_i32x4){0, 1, 2, 3} + (int32_t)(x - left);
  rl_i32x4 lanes = (taps >= 0) & (taps < (int32_t)rl_min_size(4, s->x.taps - first_tap));
  if (bottom <= y || !rl_v_any(lanes)) return (strip){.rows = 0};
  return (strip){
      lanes, (y - top) * (ptrdiff_t)s->x.taps + (ptrdiff_t)first_tap + x - left,
      (image * s->groups * s->targets * s->y.targets + (size_t)y) * s->x.targets + (size_t)x,
      (size_t)(bottom - y)};
}

static void add_strips(float *target, size_t pitch, const float *windows, size_t taps,
                       const strip *strips, size_t count) {
  for (const strip *s = strips; s < strips + count; s++) {
    float *to = target + s->to;
    const float *from = windows + s->from;
    rl_i32x4 lanes = s->lanes;
    for (size_t rows = s->rows; rows; rows--, to += pitch, from += taps)
      rl_v_store(to, rl_v_load(to) + rl_v_keep(lanes, rl_v_load(from)));
  }
}

static void add_windows(const rl_scattering *s, float *target, size_t channels,
                        const float *windows, rl_span positions) {
  // A load that partly overlaps a recent store must wait for it, so neighbours are kept apart.
  enum { APART = 4 };
  size_t kernel = s->y.taps * s->x.taps;
  for (size_t tap = 0; tap < s->x.taps; tap += 4) {
    strip strips[BAND], *next = strips;
    for (size_t first = 0; first < APART; first++)
      for (size_t i = first; i < positions.count; i += APART, next++) {
        *next = find_strip(s, positions.first + i, tap);
        next->from += (ptrdiff_t)(i * channels * kernel);
      }
    for (size_t c = 0; c < channels; c++)
      add_strips(target + c * s->y.targets * s->x.targets, s->x.targets, windows + c * kernel,
                 s->x.taps, strips, positions.count);
  }
}

static void fill(float *to, size_t n, float value) {
  for (size_t i = 0; i < n; i += 4) rl_v_store(to + rl_min_size(i, n - 4), rl_v_splat(value));
}

void rl_scatter_windows(const rl_scattering *s, size_t group, rl_span images, rl_span channels,
                        float *scratch) {
  size_t kernel = s->y.taps * s->x.taps, terms = channels.count * kernel;
  size_t plane = s->y.sources * s->x.sources, target_plane = s->y.targets * s->x.targets;
  size_t channel = group * s->targets + channels.first, all_channels = s->groups * s->targets;
  float *target = s->target + (images.first * all_channels + channel) * target_plane;
  for (size_t image = 0; image < images.count; image++)
    for (size_t c = 0; c < channels.count; c++)
      fill(target + (image * all_channels + c) * target_plane, target_plane,
           s->bias ? s->bias[channel + c] : 0);

  rl_gemm g = {.n = terms,
               .k = s->sources,
               .a = {(float *)s->source + (images.first * s->groups + group) * s->sources * plane,
                     {1, plane, images.count, (ptrdiff_t)(s->groups * s->sources * plane)},
                     {(ptrdiff_t)plane}},
               .b = rl_strided_matrix(
                   s->weight + (group * s->sources * s->targets + channels.first) * kernel,
                   (ptrdiff_t)(s->targets * kernel), 1),
               .c = rl_strided_matrix(scratch + MARGIN, (ptrdiff_t)terms, 1)};
  size_t positions = images.count * plane, most = rl_even_block(positions, BAND, 6);
  for (; g.a.rows.first < positions; g.a.rows.first += g.m) {
    g.m = rl_min_size(most, positions - g.a.rows.first);
    rl_gemm_f32(&g, scratch + WINDOW_FLOATS);
    add_windows(s, target, channels.count, g.c.data, (rl_span){g.a.rows.first, g.m});
  }
}

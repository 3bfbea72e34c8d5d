// A strip of four targets moves down the plane, so that each row of the source is loaded once for
// all the rows of the target that need it. The padding is shifted into the vectors at the edges.
#include "kernels/conv_depthwise.h"

enum { BAND_ROWS = 16 }; // What the strips share then stays in the L1 cache.

bool rl_is_depthwise_3x3(const rl_correlation *c) {
  const rl_window *y = &c->y, *x = &c->x;
  return c->sources == 1 && c->targets == 1 && y->taps == 3 && x->taps == 3 && y->tap_step == 1 &&
         x->tap_step == 1 && x->step <= 2 && y->step == x->step && x->target_stride == 1 &&
         x->count > 4 && x->origin >= -1 && x->origin + rl_window_extent(x) <= x->size + 1;
}

typedef enum { INSIDE, LEFT_EDGE, RIGHT_EDGE } edge;

typedef struct {
  const float *source; // At the second tap of the first target, in row 0.
  size_t width, height;
  ptrdiff_t top; // The source's row for the first tap.
  float *target;
  size_t pitch, rows;
  float weights[9], bias;
} strip;

// What the three taps meet in one row.
RL_INLINE void load_taps(rl_f32x4 *taps, const float *at, edge side, int step) {
  const rl_f32x4 zero = rl_v_splat(0);
  if (side == RIGHT_EDGE) {
    rl_f32x4 low = rl_v_load(at - 1), high = rl_v_load(step == 1 ? at : at + 3);
    taps[0] = step == 1 ? low : __builtin_shufflevector(low, high, 0, 2, 4, 6);
    taps[1] = step == 1 ? high : __builtin_shufflevector(low, high, 1, 3, 5, 7);
    taps[2] = __builtin_shufflevector(taps[2 - step], zero, 1, 2, 3, 4);
    return;
  }
  rl_f32x4 low = rl_v_load(at), high = rl_v_load(step == 1 ? at + 1 : at + 4);
  taps[1] = step == 1 ? low : __builtin_shufflevector(low, high, 0, 2, 4, 6);
  taps[2] = step == 1 ? high : __builtin_shufflevector(low, high, 1, 3, 5, 7);
  if (side == LEFT_EDGE) taps[0] = __builtin_shufflevector(zero, taps[step], 3, 4, 5, 6);
  else if (step == 1) taps[0] = rl_v_load(at - 1);
  else taps[0] = __builtin_shufflevector(rl_v_load(at - 1), rl_v_load(at + 3), 0, 2, 4, 6);
}

RL_INLINE rl_f32x4 add_taps(rl_f32x4 sum, const rl_f32x4 *weights, const rl_f32x4 *taps) {
  RL_UNROLLED(i, 3) sum = rl_v_madd(weights[i], taps[i], sum);
  return sum;
}

// A row above the plane wraps around, and so also compares as past the end.
RL_INLINE void load_row(rl_f32x4 *taps, const strip *s, size_t y, edge side, int step) {
  if (__builtin_expect(y < s->height, 1)) load_taps(taps, s->source + y * s->width, side, step);
  else RL_UNROLLED(t, 3) taps[t] = rl_v_splat(0);
}

RL_INLINE void run_strip(const strip *given, edge side, int step) {
  const strip s = {given->source, given->width, given->height, .pitch = given->pitch};
  rl_f32x4 w[9], taps[3];
  RL_UNROLLED(i, 9) w[i] = rl_v_splat(given->weights[i]);
  size_t y = (size_t)given->top;
  float *target = given->target;
  // Each sum is named for the number of rows that it has met.
  load_row(taps, &s, y++, side, step);
  rl_f32x4 one_row = add_taps(rl_v_splat(given->bias), w, taps), two_rows = one_row;
  if (step == 1) {
    load_row(taps, &s, y++, side, step);
    two_rows = add_taps(one_row, w + 3, taps);
    one_row = add_taps(rl_v_splat(given->bias), w, taps);
  }
  for (size_t rows = given->rows; rows; rows--, target += s.pitch) {
    if (step == 2) {
      load_row(taps, &s, y++, side, step);
      two_rows = add_taps(one_row, w + 3, taps);
    }
    load_row(taps, &s, y++, side, step);
    rl_v_store(target, add_taps(two_rows, w + 6, taps));
    if (step == 1) two_rows = add_taps(one_row, w + 3, taps);
    one_row = add_taps(rl_v_splat(given->bias), w, taps);
  }
}

#define STRIP_KERNEL(name, side, step) \
  static void name(const strip *s) { run_strip(s, side, step); }

STRIP_KERNEL(inner_strip_by_1, INSIDE, 1)
STRIP_KERNEL(left_strip_by_1, LEFT_EDGE, 1)
STRIP_KERNEL(right_strip_by_1, RIGHT_EDGE, 1)
STRIP_KERNEL(inner_strip_by_2, INSIDE, 2)
STRIP_KERNEL(left_strip_by_2, LEFT_EDGE, 2)
STRIP_KERNEL(right_strip_by_2, RIGHT_EDGE, 2)

static void (*const kernels[][3])(const strip *) = {
    {inner_strip_by_1, left_strip_by_1, right_strip_by_1},
    {inner_strip_by_2, left_strip_by_2, right_strip_by_2}};

void rl_depthwise_3x3(const rl_correlation *c, rl_span planes) {
  const rl_window *y = &c->y, *x = &c->x;
  edge first = x->origin < 0 ? LEFT_EDGE : INSIDE;
  edge last = x->origin + rl_window_extent(x) > x->size ? RIGHT_EDGE : INSIDE;
  strip s = {.width = x->size, .height = y->size, .pitch = (size_t)y->target_stride};
  size_t channel = planes.first % c->groups, final = x->count - 4;
  for (size_t plane = planes.first; plane < planes.first + planes.count; plane++, channel++) {
    if (channel == c->groups) channel = 0;
    const float *weight = c->weight + channel * c->weight_per_group;
    RL_UNROLLED(i, 3)
    RL_UNROLLED(j, 3) s.weights[3 * i + j] = weight[i * y->weight_stride + j * x->weight_stride];
    s.bias = c->bias ? c->bias[channel] : 0;
    const float *source = c->source + plane * y->size * x->size + (x->origin + 1);
    for (size_t top = 0; top < y->count; top += BAND_ROWS) {
      s.top = y->origin + (ptrdiff_t)(top * y->step);
      s.rows = rl_min_size(BAND_ROWS, y->count - top);
      for (size_t next = 0; next < x->count; next += 4) {
        size_t left = rl_min_size(next, final);
        s.source = source + left * x->step;
        s.target = c->target + plane * c->target_plane + top * s.pitch + left;
        kernels[x->step - 1][left == 0 ? first : left == final ? last : INSIDE](&s);
      }
    }
  }
}

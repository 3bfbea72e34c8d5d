#include "kernels/conv_stencil.h"

#include "kernels/gemm_skinny.h"

enum {
  RUN_VECTORS = 8,
  RUN = 4 * RUN_VECTORS,
  WANTED_COPY = 4096, // Floats, to stay in the L1 cache.
  LARGEST_COPY = 1 << 20,
};

// How far past its target a window reaches in the copy.
static size_t reach(const rl_window *w) { return (w->taps - 1) * w->tap_step / w->step; }

bool rl_plan_stencil(rl_stencil *s, const rl_correlation *c) {
  if (c->y.step > RL_MAX_STENCIL_STEP || c->x.step > RL_MAX_STENCIL_STEP) return false;
  size_t halo = reach(&c->y), pitch = c->x.count + reach(&c->x);
  double row_floats = (double)c->sources * (double)(c->y.step * c->x.step) * (double)pitch;
  size_t rows = rl_max_size((size_t)(WANTED_COPY / row_floats), 4 * halo + 1);
  rows = rl_even_block(c->y.count, rows, 1);
  if (row_floats * (double)(rows + halo) > LARGEST_COPY) return false;
  *s = (rl_stencil){.c = c,
                    .terms = c->sources * c->y.taps * c->x.taps,
                    .band_rows = rows,
                    .bands = rl_ceil_div(c->y.count, rows),
                    .pitch = pitch,
                    .rows = rows + halo,
                    .copy_floats = rl_round_up((size_t)row_floats * (rows + halo) + RUN, 4),
                    .band_floats = rl_round_up(rows * pitch, RUN)};
  return true;
}

void rl_list_stencil_terms(const rl_stencil *s) {
  const rl_window *y = &s->c->y, *x = &s->c->x;
  for (size_t t = 0; t < s->terms; t++) {
    size_t source = t / x->taps / y->taps, row = t / x->taps % y->taps, column = t % x->taps;
    size_t down = row * y->tap_step, across = column * x->tap_step;
    size_t part = (source * y->step + down % y->step) * x->step + across % x->step;
    s->offsets[t] = (part * s->rows + down / y->step) * s->pitch + across / x->step;
    s->weight_offsets[t] = (ptrdiff_t)(source * s->c->weight_per_source) +
                           (ptrdiff_t)row * y->weight_stride + (ptrdiff_t)column * x->weight_stride;
  }
}

// What to copy from each plane for one band. The rest of the copy is padding, and is cleared once.
typedef struct {
  size_t top, rows; // Of the target.
  size_t length;    // From the band's first target to its last, in the copy's pitch.
  size_t parts;
  struct {
    size_t to, from, rows, columns;
  } part[RL_MAX_STENCIL_STEP * RL_MAX_STENCIL_STEP];
} band_plan;

static void start_band(band_plan *b, const rl_stencil *s, size_t band, float *scratch) {
  const rl_window *y = &s->c->y, *x = &s->c->x;
  b->top = band * s->band_rows;
  b->rows = rl_min_size(s->band_rows, y->count - b->top);
  b->length = (b->rows - 1) * s->pitch + x->count;
  b->parts = y->step * x->step;
  for (size_t i = 0; i < b->parts; i++) {
    ptrdiff_t top = y->origin + (ptrdiff_t)(b->top * y->step + i / x->step),
              left = x->origin + (ptrdiff_t)(i % x->step);
    rl_span rows = rl_span_inside(top, (int64_t)y->step, s->rows, y->size);
    rl_span columns = rl_span_inside(left, (int64_t)x->step, s->pitch, x->size);
    bool is_empty = !rows.count || !columns.count;
    b->part[i].to = (i * s->rows + rows.first) * s->pitch + columns.first;
    b->part[i].from =
        is_empty ? 0 : (top + rows.first * y->step) * x->size + left + columns.first * x->step;
    b->part[i].rows = is_empty ? 0 : rows.count;
    b->part[i].columns = columns.count;
  }
  __builtin_memset(scratch, 0, (s->copy_floats + s->band_floats) * sizeof(float));
}

static void copy_band(float *copy, const rl_stencil *s, const band_plan *b, size_t group) {
  const rl_correlation *c = s->c;
  for (size_t source = 0; source < c->sources; source++, copy += b->parts * s->rows * s->pitch) {
    const float *plane = c->source + (group * c->sources + source) * c->y.size * c->x.size;
    for (size_t i = 0; i < b->parts; i++)
      rl_copy_grid(copy + b->part[i].to, (rl_grid){s->pitch, 1}, plane + b->part[i].from,
                   (rl_grid){c->y.step * c->x.size, c->x.step}, b->part[i].rows,
                   b->part[i].columns);
  }
}

static void sum_terms(float *out, size_t length, const float *copy, const size_t *offsets,
                      const float *weights, size_t terms, float bias) {
  for (size_t at = 0; at < length; at += RUN, out += RUN, copy += RUN) {
    rl_f32x4 sums[RUN_VECTORS];
    RL_UNROLLED(i, RUN_VECTORS) sums[i] = rl_v_splat(bias);
    for (size_t t = 0; t < terms; t++) {
      const float *in = copy + offsets[t];
      rl_f32x4 weight = rl_v_splat(weights[t]);
      RL_UNROLLED(i, RUN_VECTORS) sums[i] = rl_v_madd(weight, rl_v_load(in + 4 * i), sums[i]);
    }
    RL_UNROLLED(i, RUN_VECTORS) rl_v_store(out + 4 * i, sums[i]);
  }
}

static float *band_of_target(const rl_correlation *c, const band_plan *b, size_t plane) {
  return c->target + plane * c->target_plane + b->top * c->y.target_stride;
}

static rl_grid target_grid(const rl_correlation *c) {
  return (rl_grid){(size_t)c->y.target_stride, (size_t)c->x.target_stride};
}

void rl_apply_stencil(const rl_stencil *s, size_t band, rl_span groups, float *scratch) {
  const rl_correlation *c = s->c;
  float *sums = scratch + s->copy_floats, *weights = sums + s->band_floats;
  band_plan b;
  start_band(&b, s, band, scratch);
  bool weights_are_dense = true;
  for (size_t t = 0; t < s->terms; t++) weights_are_dense &= s->weight_offsets[t] == (ptrdiff_t)t;
  size_t group = groups.first % c->groups;
  for (size_t i = groups.first; i < groups.first + groups.count; i++, group++) {
    if (group == c->groups) group = 0;
    copy_band(scratch, s, &b, i);
    for (size_t target = 0; target < c->targets; target++) {
      const float *weight = c->weight + group * c->weight_per_group + target * c->weight_per_target;
      for (size_t t = 0; t < s->terms && !weights_are_dense; t++)
        weights[t] = weight[s->weight_offsets[t]];
      sum_terms(sums, b.length, scratch, s->offsets, weights_are_dense ? weight : weights, s->terms,
                c->bias ? c->bias[group * c->targets + target] : 0);
      rl_copy_grid(band_of_target(c, &b, i * c->targets + target), target_grid(c), sums,
                   (rl_grid){s->pitch, 1}, b.rows, c->x.count);
    }
  }
}

static bool add_dots(float *weight, const rl_stencil *s, const float *grad, const float *copy,
                     size_t length) {
  bool finite = true;
  for (size_t first = 0; first < s->terms; first += 4) {
    const float *shifted[4];
    RL_UNROLLED(i, 4) shifted[i] = copy + s->offsets[rl_min_size(first + i, s->terms - 1)];
    float dots[4];
    rl_v_store(dots, rl_four_dots(grad, shifted, rl_round_up(length, 4)));
    for (size_t t = first; t < rl_min_size(first + 4, s->terms); t++) {
      weight[s->weight_offsets[t]] += dots[t - first];
      finite &= __builtin_isfinite(dots[t - first]);
    }
  }
  return finite;
}

bool rl_add_stencil_weight_grad(const rl_stencil *s, rl_span groups, float *scratch) {
  const rl_correlation *c = s->c;
  float *grad = scratch + s->copy_floats;
  for (size_t band = 0; band < s->bands; band++) {
    band_plan b;
    start_band(&b, s, band, scratch);
    for (size_t i = 0; i < c->images * groups.count; i++) {
      size_t group = groups.first + i % groups.count,
             overall = i / groups.count * c->groups + group;
      copy_band(scratch, s, &b, overall);
      for (size_t target = 0; target < c->targets; target++) {
        rl_copy_grid(grad, (rl_grid){s->pitch, 1},
                     band_of_target(c, &b, overall * c->targets + target), target_grid(c), b.rows,
                     c->x.count);
        if (!add_dots(c->weight + group * c->weight_per_group + target * c->weight_per_target, s,
                      grad, scratch, b.length))
          return false;
      }
    }
  }
  return true;
}

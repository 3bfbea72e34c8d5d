// A correlation is weights[target, term] times patches[term, position]. The patches are never made:
// the product gathers blocks of them from the padded source as it packs.
#include "core/error.h"
#include "core/object.h"
#include "ops/convolution/correlation.h"
#include "ops/matmul/parallel_gemm.h"

typedef struct {
  size_t size;
  ptrdiff_t stride;
} dimension;

// Merges the dimensions where it can, since plain axes have faster paths.
static rl_matrix_axis nested_axis(dimension outer, dimension middle, dimension inner) {
  if (!middle.size || !inner.size) return (rl_matrix_axis){1};
  dimension given[] = {middle, outer}, kept[3] = {inner, {1}, {1}};
  int last = 0;
  for (int i = 0; i < 2; i++) {
    dimension *top = &kept[last];
    if (given[i].size == 1) continue;
    if (top->size == 1) *top = given[i];
    else if (given[i].stride == (int64_t)top->size * top->stride) top->size *= given[i].size;
    else kept[++last] = given[i];
  }
  if (!last) return (rl_matrix_axis){kept[0].size == 1 ? 1 : kept[0].stride};
  return (rl_matrix_axis){kept[0].stride, kept[0].size, kept[1].size, kept[1].stride,
                          kept[2].stride};
}

typedef struct {
  const rl_correlation *c;
  bool for_weight_grad;
} batch;

// Products are numbered through the groups, then the images.
static void locate(const void *context, size_t index, rl_gemm *g) {
  const batch *b = context;
  const rl_correlation *c = b->c;
  size_t group = index % c->groups;
  (b->for_weight_grad ? &g->c : &g->a)->data += group * c->weight_per_group;
  (b->for_weight_grad ? &g->a : &g->c)->data += index * c->targets * c->target_plane;
  g->b.data += index * c->sources * c->y.size * c->x.size;
  if (g->row_bias) g->row_bias += group * c->targets;
}

static void multiply(const rl_correlation *c, bool for_weight_grad, bool accumulate) {
  enum { LARGE_PLANE = 2048 };
  const rl_window *y = &c->y, *x = &c->x;
  size_t plane = y->size * x->size, terms = c->sources * y->taps * x->taps;
  // Small images share a product, so that its tiles are full.
  size_t images = for_weight_grad || y->count * x->count < LARGE_PLANE ? c->images : 1;
  size_t positions = images * y->count * x->count;
  rl_matrix weights = {
      c->weight,
      {(ptrdiff_t)c->weight_per_target},
      nested_axis((dimension){c->sources, (ptrdiff_t)c->weight_per_source},
                  (dimension){y->taps, y->weight_stride}, (dimension){x->taps, x->weight_stride})};
  rl_matrix patches = {(float *)c->source + (terms ? y->origin * x->size + x->origin : 0),
                       nested_axis((dimension){c->sources, (ptrdiff_t)plane},
                                   (dimension){y->taps, (ptrdiff_t)(y->tap_step * x->size)},
                                   (dimension){x->taps, (ptrdiff_t)x->tap_step}),
                       nested_axis((dimension){images, (ptrdiff_t)(c->groups * c->sources * plane)},
                                   (dimension){y->count, (ptrdiff_t)(y->step * x->size)},
                                   (dimension){x->count, (ptrdiff_t)x->step})};
  rl_matrix targets = {
      c->target,
      {(ptrdiff_t)c->target_plane},
      nested_axis((dimension){images, (ptrdiff_t)(c->groups * c->targets * c->target_plane)},
                  (dimension){y->count, y->target_stride},
                  (dimension){x->count, x->target_stride})};
  rl_gemm g = {c->targets, positions, terms, weights, patches, targets, c->bias};
  if (for_weight_grad)
    g = (rl_gemm){c->targets,
                  terms,
                  positions,
                  targets,
                  {patches.data, patches.columns, patches.rows},
                  weights,
                  .accumulate = accumulate};
  rl_parallel_gemm(&g, c->images / images * c->groups, locate, &(batch){c, for_weight_grad});
}

void rl_correlate_by_gemm(const rl_correlation *c, bool for_weight_grad) {
  if (!c->y.taps || !c->x.taps) {
    multiply(c, false, false);
    return;
  }
  rl_correlation part;
  for (size_t first = 0; first < c->images; first += part.images) {
    size_t mark = rl_mark();
    if (rl_failed() ||
        !rl_padded_images(&part, c, first, rl_window_extent(&c->y), rl_window_extent(&c->x)))
      return;
    multiply(&part, for_weight_grad, first > 0);
    rl_unwind(mark);
  }
}

#include "ops/convolution/correlation.h"

#include <string.h>

#include "core/error.h"
#include "core/object.h"
#include "kernels/conv_depthwise.h"
#include "parallel/parallel.h"

enum { MOST_PADDED_FLOATS = 1 << 19 };

typedef struct {
  const rl_correlation *c;
  const float *from;
  float *to;
  size_t rows, columns;
} pad_job;

static void pad_planes(void *context, size_t begin, size_t end, int thread) {
  const pad_job *job = context;
  const rl_window *y = &job->c->y, *x = &job->c->x;
  size_t plane = job->rows * job->columns;
  rl_span rows = rl_span_inside(y->origin, 1, job->rows, y->size),
          columns = rl_span_inside(x->origin, 1, job->columns, x->size);
  memset(job->to + begin * plane, 0, (end - begin) * plane * sizeof(float));
  for (size_t i = begin; i < end && rows.count && columns.count; i++)
    rl_copy_grid(
        job->to + i * plane + rows.first * job->columns + columns.first, (rl_grid){job->columns, 1},
        job->from + (i * y->size + y->origin + rows.first) * x->size + x->origin + columns.first,
        (rl_grid){x->size, 1}, rows.count, columns.count);
}

static bool is_inside(const rl_window *w, size_t extent) {
  return w->origin >= 0 && w->origin + extent <= w->size;
}

bool rl_padded_images(rl_correlation *part, const rl_correlation *c, size_t first, size_t rows,
                      size_t columns) {
  size_t channels = c->groups * c->sources;
  *part = *c;
  part->images -= first;
  part->source += first * channels * c->y.size * c->x.size;
  part->target += first * c->groups * c->targets * c->target_plane;
  if (is_inside(&c->y, rows) && is_inside(&c->x, columns)) return true;
  uint64_t image = (uint64_t)channels * rows * columns;
  part->images =
      rl_even_block(part->images, rl_max_size((size_t)(MOST_PADDED_FLOATS / image), 1), 1);
  pad_job job = {c, part->source, rl_scratch(part->images * image, sizeof(float)), rows, columns};
  if (!job.to) return false;
  rl_parallel_for(part->images * channels, rl_grain(2 * rows * columns), pad_planes, &job);
  part->source = job.to;
  part->y.origin = part->x.origin = 0;
  part->y.size = rows;
  part->x.size = columns;
  return true;
}

static void run_depthwise(void *context, size_t begin, size_t end, int thread) {
  rl_depthwise_3x3(context, (rl_span){begin, end - begin});
}

void rl_correlate(const rl_correlation *c) {
  if (rl_is_depthwise_3x3(c)) {
    rl_parallel_for(c->images * c->groups, rl_grain(2 * c->y.count * c->x.count), run_depthwise,
                    (void *)c);
    return;
  }
  size_t mark = rl_mark();
  if (!rl_correlate_by_stencil(c, false) && !rl_correlate_by_winograd(c, false))
    rl_correlate_by_gemm(c, false);
  rl_unwind(mark);
}

void rl_correlation_weight_grad(const rl_correlation *c) {
  if (!rl_correlate_by_stencil(c, true) && !rl_correlate_by_winograd(c, true))
    rl_correlate_by_gemm(c, true);
}

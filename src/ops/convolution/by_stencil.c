#include <stdatomic.h>
#include <string.h>

#include "core/object.h"
#include "kernels/conv_stencil.h"
#include "ops/convolution/correlation.h"
#include "parallel/parallel.h"

enum { MOST_TARGETS = 4 };

typedef struct {
  rl_stencil stencil;
  float *scratch;
  atomic_bool not_finite;
} stencil_job;

// Items are numbered through the groups, the images and then the bands.
static void apply(void *context, size_t begin, size_t end, int thread) {
  const stencil_job *job = context;
  const rl_stencil *s = &job->stencil;
  size_t groups = s->c->images * s->c->groups;
  while (begin < end) {
    rl_span span = {begin % groups, rl_min_size(end - begin, groups - begin % groups)};
    rl_apply_stencil(s, begin / groups, span, job->scratch + thread * rl_stencil_scratch(s));
    begin += span.count;
  }
}

static void add_weight_grads(void *context, size_t begin, size_t end, int thread) {
  stencil_job *job = context;
  const rl_stencil *s = &job->stencil;
  if (!rl_add_stencil_weight_grad(s, (rl_span){begin, end - begin},
                                  job->scratch + thread * rl_stencil_scratch(s)))
    job->not_finite = true;
}

bool rl_correlate_by_stencil(const rl_correlation *c, bool for_weight_grad) {
  stencil_job job = {0};
  rl_stencil *s = &job.stencil;
  // The weight gradient is split only by group.
  if (c->targets > MOST_TARGETS || !c->y.taps || !c->x.taps ||
      (for_weight_grad && c->groups == 1) || !rl_plan_stencil(s, c))
    return false;
  s->offsets = rl_scratch(s->terms, sizeof *s->offsets);
  s->weight_offsets = rl_scratch(s->terms, sizeof *s->weight_offsets);
  job.scratch = rl_scratch((uint64_t)rl_stencil_scratch(s) * rl_thread_count(), sizeof(float));
  if (!job.scratch) return false;
  rl_list_stencil_terms(s);
  size_t grain = rl_grain(rl_min_size(s->terms, 256) * s->band_floats / 8 * c->targets);
  if (for_weight_grad) {
    memset(c->weight, 0, c->groups * c->weight_per_group * sizeof(float));
    rl_parallel_for(c->groups, rl_ceil_div(grain, c->images * s->bands), add_weight_grads, &job);
  } else rl_parallel_for(s->bands * c->images * c->groups, grain, apply, &job);
  return !job.not_finite;
}

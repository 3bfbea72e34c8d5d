// Blocks of the weights are independent. If they are few, the patches are split too, and each part
// adds to a copy of the weights.
#include <stdatomic.h>
#include <string.h>

#include "core/object.h"
#include "kernels/conv_winograd.h"
#include "ops/convolution/correlation.h"
#include "parallel/parallel.h"

enum { MOST_SOURCES = 96, MOST_TARGETS = 64, WANTED_PIECES = 4, LEAST_PART_PATCHES = 256 };

typedef struct {
  rl_correlation part;
  size_t sources, targets, patches; // In a piece.
  size_t source_blocks, target_blocks;
  float *copies, *scratch;
  atomic_bool not_finite;
} grad_job;

static void run_pieces(void *context, size_t begin, size_t end, int thread) {
  grad_job *job = context;
  const rl_correlation *c = &job->part;
  for (size_t i = begin; i < end; i++) {
    size_t rest = i / job->source_blocks / job->target_blocks, copy = rest / c->groups;
    rl_winograd_block block = {
        rest % c->groups, rl_nth_span(copy, job->patches, rl_winograd_patches(c)),
        rl_nth_span(i / job->source_blocks % job->target_blocks, job->targets, c->targets)};
    if (!rl_add_winograd_grad(
            c, &block, rl_nth_span(i % job->source_blocks, job->sources, c->sources),
            copy ? job->copies + (copy - 1) * c->groups * c->weight_per_group : c->weight,
            job->scratch + thread * rl_winograd_grad_scratch(job->sources, job->targets)))
      job->not_finite = true;
  }
}

// Compares rough counts of cycles, at eight multiplications a cycle.
static bool is_faster(const rl_correlation *c) {
  double sources = (double)c->sources, targets = (double)rl_round_up(c->targets, RL_TILE_COLUMNS);
  double winograd =
      (double)rl_winograd_patches(c) * (2 * sources * targets + 10 * sources + 10 * targets) +
      40 * sources * targets;
  return winograd < (double)(c->images * c->y.count * c->x.count) * 9 * sources *
                        ((double)c->targets / 8 + 0.4);
}

bool rl_weight_grad_by_winograd(const rl_correlation *c) {
  if (!is_faster(c)) return false;
  grad_job job = {.sources = rl_even_block(c->sources, MOST_SOURCES, 1),
                  .targets = rl_even_block(c->targets, MOST_TARGETS, RL_TILE_COLUMNS)};
  job.source_blocks = rl_ceil_div(c->sources, job.sources);
  job.target_blocks = rl_ceil_div(c->targets, job.targets);
  size_t blocks = c->groups * job.source_blocks * job.target_blocks,
         weights = c->groups * c->weight_per_group;
  size_t parts = rl_min_size(rl_ceil_div(WANTED_PIECES, blocks),
                             rl_ceil_div(rl_winograd_patches(c), LEAST_PART_PATCHES));
  job.copies = rl_scratch((parts - 1) * weights, sizeof(float));
  job.scratch =
      rl_scratch((uint64_t)rl_winograd_grad_scratch(job.sources, job.targets) * rl_thread_count(),
                 sizeof(float));
  if (!job.scratch) return false;
  memset(c->weight, 0, weights * sizeof(float));
  memset(job.copies, 0, (parts - 1) * weights * sizeof(float));
  for (size_t first = 0; first < c->images && !job.not_finite; first += job.part.images) {
    size_t mark = rl_mark();
    if (!rl_padded_images(&job.part, c, first, rl_round_up(c->y.count, 2) + 2,
                          rl_round_up(c->x.count, 2) + 2))
      return false;
    job.patches = rl_ceil_div(rl_winograd_patches(&job.part), parts);
    rl_parallel_for(blocks * rl_ceil_div(rl_winograd_patches(&job.part), job.patches), 1,
                    run_pieces, &job);
    rl_unwind(mark);
  }
  for (size_t copy = 0; copy < parts - 1; copy++)
    for (size_t i = 0; i < weights; i++) c->weight[i] += job.copies[copy * weights + i];
  return !job.not_finite;
}

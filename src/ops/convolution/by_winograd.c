#include <stdatomic.h>

#include "core/object.h"
#include "kernels/conv_winograd.h"
#include "ops/convolution/correlation.h"
#include "parallel/parallel.h"

enum {
  LEAST_CHANNELS = 8,
  MOST_SOURCES = 2048,       // Bounds the scratch memory.
  WANTED_WINDOWS = 4096,     // Sources times patches in a block, to stay in the L2 cache.
  LEAST_BLOCK_PATCHES = 56,  // Each block transforms the kernels again.
  LEAST_BLOCK_TARGETS = 120, // And each block of targets the windows.
  WANTED_BLOCKS = 8,
};

typedef struct {
  rl_correlation part;
  size_t patches, targets; // In a block.
  size_t patch_blocks, target_blocks;
  float *scratch;
  atomic_bool not_finite;
} winograd_job;

static void run_blocks(void *context, size_t begin, size_t end, int thread) {
  winograd_job *job = context;
  const rl_correlation *c = &job->part;
  for (size_t i = begin; i < end; i++) {
    size_t target = i % job->target_blocks * job->targets, rest = i / job->target_blocks;
    size_t patch = rest % job->patch_blocks * job->patches;
    rl_winograd_block block = {rest / job->patch_blocks,
                               {patch, rl_min_size(job->patches, rl_winograd_patches(c) - patch)},
                               {target, rl_min_size(job->targets, c->targets - target)}};
    if (!rl_winograd(c, &block,
                     job->scratch + thread * rl_winograd_scratch(c->sources, job->patches)))
      job->not_finite = true;
  }
}

static size_t block_patches(const rl_correlation *c) {
  size_t most = rl_min_size(rl_max_size(WANTED_WINDOWS / c->sources, LEAST_BLOCK_PATCHES),
                            RL_MAX_WINOGRAD_PATCHES);
  return rl_even_block(rl_winograd_patches(c), most, RL_TILE_COLUMNS);
}

static bool fits(const rl_window *w) { return w->taps == 3 && w->step == 1 && w->tap_step == 1; }

// Compares rough counts of cycles, at eight multiplications a cycle.
static bool is_faster(const rl_correlation *c) {
  double sources = (double)c->sources, targets = (double)c->targets;
  double patches = (double)rl_round_up(rl_winograd_patches(c), RL_TILE_COLUMNS);
  double positions = (double)rl_round_up(c->images * c->y.count * c->x.count, 4);
  double blocks = (double)rl_ceil_div(rl_winograd_patches(c), block_patches(c));
  double winograd = patches * (2 * sources * targets + 10 * sources + 16 * targets) +
                    blocks * 10 * sources * targets;
  return winograd < positions * 9 * sources * (targets / 8 + 0.4);
}

bool rl_winograd_allowed = true;

bool rl_correlate_by_winograd(const rl_correlation *c, bool for_weight_grad) {
  if (!rl_winograd_allowed) return false;
  bool has_dense_kernels = (c->x.weight_stride == 1 || c->x.weight_stride == -1) &&
                           c->y.weight_stride == 3 * c->x.weight_stride;
  if (!fits(&c->y) || !fits(&c->x) || !has_dense_kernels || c->x.target_stride != 1 ||
      c->sources < LEAST_CHANNELS || c->sources > MOST_SOURCES)
    return false;
  if (for_weight_grad) return rl_weight_grad_by_winograd(c);
  if (!is_faster(c)) return false;
  winograd_job job = {0};
  for (size_t first = 0; first < c->images && !job.not_finite; first += job.part.images) {
    size_t mark = rl_mark();
    if (!rl_padded_images(&job.part, c, first, rl_round_up(c->y.count, 2) + 2,
                          rl_round_up(c->x.count, 2) + 2))
      return false;
    job.patches = block_patches(&job.part);
    job.patch_blocks = rl_ceil_div(rl_winograd_patches(&job.part), job.patches);
    size_t blocks = job.patch_blocks * c->groups, splits = 1;
    while (blocks * splits < WANTED_BLOCKS && c->targets / splits >= 2 * LEAST_BLOCK_TARGETS)
      splits *= 2;
    job.targets = rl_round_up(rl_ceil_div(c->targets, splits), 2);
    job.target_blocks = rl_ceil_div(c->targets, job.targets);
    job.scratch = rl_scratch(
        (uint64_t)rl_winograd_scratch(c->sources, job.patches) * rl_thread_count(), sizeof(float));
    if (!job.scratch) return false;
    rl_parallel_for(blocks * job.target_blocks, 1, run_blocks, &job);
    rl_unwind(mark);
  }
  return !job.not_finite;
}

#include "core/object.h"
#include "kernels/conv_scatter.h"
#include "ops/convolution/passes.h"
#include "parallel/parallel.h"

enum { WANTED_POSITIONS = 192, WANTED_BLOCKS = 4, LEAST_TERMS = 64 };

typedef struct {
  rl_scattering s;
  size_t images, channels; // In a block.
  size_t image_blocks, channel_blocks;
  float *scratch;
} scatter_job;

static void run_blocks(void *context, size_t begin, size_t end, int thread) {
  const scatter_job *job = context;
  const rl_scattering *s = &job->s;
  for (size_t i = begin; i < end; i++) {
    size_t rest = i / job->channel_blocks;
    rl_scatter_windows(s, rest / job->image_blocks,
                       rl_nth_span(rest % job->image_blocks, job->images, s->images),
                       rl_nth_span(i % job->channel_blocks, job->channels, s->targets),
                       job->scratch + thread * rl_scatter_scratch(s));
  }
}

static rl_scatter_window window_of(const rl_conv_dim *d) {
  return (rl_scatter_window){d->output, d->input, d->kernel, d->stride, -d->padding};
}

// Adding the windows costs about as much as a product over a dozen channels.
static bool suits(const rl_convolution *v) {
  int64_t kernel = v->y.kernel * v->x.kernel,
          shrinkage = v->y.input * v->x.input / (v->y.output * v->x.output);
  return v->y.dilation == 1 && v->x.dilation == 1 && v->x.input >= 4 && v->x.kernel > 1 &&
         kernel <= RL_MAX_SCATTER_TERMS && kernel * v->inputs >= 16 && shrinkage >= 2 &&
         (v->outputs >= 12 || shrinkage >= 8);
}

bool rl_input_pass_by_scatter(const rl_convolution *v, const rl_conv_tensors data,
                              const float *bias) {
  if (!suits(v)) return false;
  scatter_job job = {{v->images, v->groups, v->outputs, v->inputs, window_of(&v->y),
                      window_of(&v->x), data[RL_CONV_OUTPUT], data[RL_CONV_WEIGHT], bias,
                      data[RL_CONV_INPUT]}};
  const rl_scattering *s = &job.s;
  size_t kernel = s->y.taps * s->x.taps, plane = s->y.sources * s->x.sources,
         terms = RL_MAX_SCATTER_TERMS;
  job.images = rl_even_block(s->images, rl_max_size(WANTED_POSITIONS / plane, 1), 1);
  job.image_blocks = rl_ceil_div(s->images, job.images);
  while (terms > LEAST_TERMS &&
         s->groups * job.image_blocks * rl_ceil_div(s->targets * kernel, terms) < WANTED_BLOCKS)
    terms /= 2;
  // Eight channels fill whole tiles, whatever the kernel.
  size_t most = rl_max_size(terms / kernel, 1), unit = most >= 8 ? 8 : 1;
  job.channels = rl_even_block(s->targets, most - most % unit, unit);
  job.channel_blocks = rl_ceil_div(s->targets, job.channels);
  job.scratch = rl_scratch((uint64_t)rl_scatter_scratch(s) * rl_thread_count(), sizeof(float));
  size_t cost = rl_min_size(job.images * plane, 1 << 10) * job.channels * kernel *
                rl_min_size(s->sources / 8 + 1, 64);
  if (job.scratch)
    rl_parallel_for(s->groups * job.image_blocks * job.channel_blocks, rl_grain(cost), run_blocks,
                    &job);
  return true;
}

#include "ops/random/draw.h"

#include "kernels/half.h"
#include "kernels/random.h"
#include "ops/op.h"

enum { CHUNK = 256 };

typedef struct {
  rl_tensor *t;
  rl_generator start;
  rl_distribution distribution;
  double a, b;
} draw_job;

static void transform(const draw_job *job, void *out, const uint32_t *words, size_t n) {
  bool single = job->t->dtype != RL_F64;
  switch (job->distribution) {
    case RL_DRAW_UNIFORM:
      return single ? rl_uniform_f32(out, words, n, (float)job->a, (float)job->b)
                    : rl_uniform_f64(out, words, n, job->a, job->b);
    case RL_DRAW_NORMAL:
      return single ? rl_normal_f32(out, words, n, (float)job->a, (float)job->b)
                    : rl_normal_f64(out, words, n, job->a, job->b);
    case RL_DRAW_BERNOULLI:
      if (single) return rl_bernoulli_f32(out, words, n, (float)job->a, (float)job->b);
      for (size_t i = 0; i < n; i++)
        ((double *)out)[i] = rl_unit_f64(words + 2 * i) < job->a ? job->b : 0;
      return;
    case RL_DRAW_WORDS: memcpy(out, words, n * 8);
  }
}

// Values are drawn in groups of 8, so a stream's first values do not depend on how many are asked
// for.
static size_t blocks_for(size_t values, size_t item_size) {
  return rl_ceil_div(values, 8) * (item_size / 2);
}

// Half precision is drawn as float32.
static size_t drawn_size(const rl_tensor *t) { return rl_dtype_size(rl_compute_dtype(t->dtype)); }

// A uniform value that rounds up to the end of its range wraps round to the start.
static void store_halves(const draw_job *job, uint16_t *out, const float *values, size_t n) {
  uint16_t ends[2];
  rl_round_to_halves(out, job->t->dtype, 2, values, n);
  if (job->distribution != RL_DRAW_UNIFORM) return;
  rl_round_to_halves(ends, job->t->dtype, 2, (float[]){(float)job->a, (float)job->b}, 2);
  bool ends_at_zero = !(ends[1] & 0x7fff);
  for (size_t i = 0; i < n; i++)
    if (out[i] == ends[1] || (ends_at_zero && out[i] == 0x8000)) out[i] = ends[0];
}

static void draw_range(void *context, size_t begin, size_t end, int thread) {
  const draw_job *job = context;
  size_t size = drawn_size(job->t);
  bool is_half = rl_is_half(job->t->dtype);
  uint32_t words[2 * CHUNK];
  double staged[CHUNK];
  for (size_t at = begin; at < end; at += CHUNK) {
    size_t n = rl_min_size(CHUNK, end - at);
    char *out = (char *)job->t->data + at * rl_item_size(job->t);
    rl_random_words(words, job->start.seed, job->start.position + blocks_for(at, size),
                    blocks_for(n, size));
    transform(job, n == CHUNK && !is_half ? (void *)out : staged, words, n);
    if (is_half) store_halves(job, (uint16_t *)out, (float *)staged, n);
    else if (n < CHUNK) memcpy(out, staged, n * size);
  }
}

rl_tensor *rl_draw(rl_tensor *t, rl_generator *generator, rl_distribution distribution, double a,
                   double b) {
  if (rl_failed()) return NULL;
  size_t n = (size_t)t->numel;
  draw_job job = {t, rl_take_random(generator, blocks_for(n, drawn_size(t))), distribution, a, b};
  rl_parallel_for(n, 16 * CHUNK, draw_range, &job);
  return t;
}

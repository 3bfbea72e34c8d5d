#include "kernels/resample.h"

#include "kernels/simd.h"

// to = weight * from, plus what `to` held if `adds`.
static void blend(const rl_resampling *r, void *to, const void *from, double weight, bool adds) {
  size_t n = r->inner, i = 0;
  if (r->wide) {
    RL_COMPACT
    for (; i < n; i++)
      ((double *)to)[i] = weight * ((const double *)from)[i] + (adds ? ((double *)to)[i] : 0);
    return;
  }
  float *out = to;
  const float *in = from, factor = (float)weight;
  for (; i + 4 <= n; i += 4) {
    rl_f32x4 term = factor * rl_v_load(in + i);
    rl_v_store(out + i, adds ? term + rl_v_load(out + i) : term);
  }
  RL_COMPACT
  for (; i < n; i++) out[i] = factor * in[i] + (adds ? out[i] : 0);
}

// The last axis of a float32 tensor, where `blend` would be called for each element.
RL_INLINE void resample_row(const rl_resampling *given, float *resized, float *original,
                            bool transposed) {
  const rl_resampling r = *given;
  const double *weights = r.weights;
  RL_COMPACT
  for (size_t j = 0; j < r.to; j++, weights += r.width) {
    float *taps = original + r.taps[j].first, value = transposed ? resized[j] : 0;
    RL_COMPACT
    for (size_t k = 0, count = r.taps[j].count; k < count; k++) {
      if (transposed) taps[k] += (float)weights[k] * value;
      else value += (float)weights[k] * taps[k];
    }
    if (!transposed) resized[j] = value;
  }
}

void rl_resample(void *resampling, size_t begin, size_t end, int thread) {
  const rl_resampling *r = resampling;
  size_t bytes = r->inner * (r->wide ? sizeof(double) : sizeof(float));
  for (size_t i = begin; i < end; i++) {
    char *original = (char *)r->original + i * r->from * bytes;
    char *resized = (char *)r->resized + i * r->to * bytes;
    if (bytes == sizeof(float)) {
      if (r->transposed) resample_row(r, (float *)resized, (float *)original, true);
      else resample_row(r, (float *)resized, (float *)original, false);
      continue;
    }
    for (size_t j = 0; j < r->to; j++, resized += bytes)
      for (size_t k = 0; k < r->taps[j].count; k++) {
        char *tap = original + (r->taps[j].first + k) * bytes;
        blend(r, r->transposed ? tap : resized, r->transposed ? resized : tap,
              r->weights[j * r->width + k], r->transposed || k > 0);
      }
  }
}

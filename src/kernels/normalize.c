#include "kernels/normalize.h"

#include <math.h>

#include "kernels/simd.h"

// Keeps the compiler from adding copies of loops that are cold or are vectorised already.
#ifdef __clang__
#define AS_WRITTEN _Pragma("clang loop unroll(disable) vectorize(disable)")
#else
#define AS_WRITTEN
#endif

// Whether float32 holds a coefficient at full precision. Subtracting one cannot overflow either.
static bool is_ordinary(double value) {
  return value == 0 || (fabs(value) > 1e-30 && fabs(value) < 1e30);
}

static rl_f32x4 splat(double value) { return rl_v_splat((float)value); }

// What rounding the mean to float32 loses, which the float32 loops make up for in a constant.
static double residue(double mean) { return mean - (float)mean; }

typedef enum { OF_INPUT, OF_GRAD, OF_WEIGHTED_GRAD } summand;

typedef struct {
  rl_f32x4 plain, centered;
} lane_sums;

RL_INLINE void add_lanes(lane_sums *sums, summand kind, rl_f32x4 deviation, rl_f32x4 dy,
                         rl_f32x4 weight) {
  rl_f32x4 g = kind == OF_INPUT ? deviation : kind == OF_GRAD ? dy : dy * weight;
  sums->plain += g;
  sums->centered = rl_v_madd(g, deviation, sums->centered);
}

// Lanes add a bounded number of terms before they are emptied into float64 totals.
RL_INLINE rl_grad_sums narrow_sums(summand kind, const rl_block *block, const float *x,
                                   const float *dy, const float *weight, float center) {
  enum { SPAN = 512 };
  const rl_f32x4 centers = rl_v_splat(center);
  const size_t length = block->length;
  rl_grad_sums total = {0, 0};
  for (size_t run = 0, i = 0; run < block->runs;) {
    lane_sums even = {{0}, {0}}, odd = even;
    for (size_t taken = 0; taken < SPAN && run < block->runs;) {
      size_t start = block->first + run * block->stride, end = rl_min_size(length, i + SPAN);
      const float *xs = x + start, *gs = dy + start, *ws = kind == OF_WEIGHTED_GRAD ? weight : xs;
      taken += end - i + 3;
      AS_WRITTEN
      for (; i + 8 <= end; i += 8) {
        add_lanes(&even, kind, rl_v_load(xs + i) - centers, rl_v_load(gs + i), rl_v_load(ws + i));
        add_lanes(&odd, kind, rl_v_load(xs + i + 4) - centers, rl_v_load(gs + i + 4),
                  rl_v_load(ws + i + 4));
      }
      if (i + 4 <= end) {
        add_lanes(&even, kind, rl_v_load(xs + i) - centers, rl_v_load(gs + i), rl_v_load(ws + i));
        i += 4;
      }
      if (i < end)
        add_lanes(&odd, kind, rl_v_load_part(xs + i, end - i, center) - centers,
                  rl_v_load_part(gs + i, end - i, 0), rl_v_load_part(ws + i, end - i, 0));
      i = end < length ? end : 0;
      run += end == length;
    }
    total.plain += rl_v_sum(even.plain + odd.plain);
    total.centered += rl_v_sum(even.centered + odd.centered);
  }
  return total;
}

// Without `dy`, the deviations take its place.
__attribute__((noinline)) static rl_grad_sums wide_sums(const rl_block *block, const void *x,
                                                        const void *dy, const void *weight,
                                                        double center) {
  enum { SPAN = 1024 };
  rl_grad_sums total = {0, 0};
  for (size_t run = 0; run < block->runs; run++)
    for (size_t i = 0, at = block->first + run * block->stride; i < block->length;) {
      rl_grad_sums part = {0, 0};
      AS_WRITTEN
      for (size_t end = rl_min_size(block->length, i + SPAN); i < end; i++, at++) {
        double deviation = rl_get_real(x, at, block->f64) - center;
        double g = dy ? rl_get_real(dy, at, block->f64) : deviation;
        if (weight) g *= rl_get_real(weight, i, block->f64);
        part.plain += g;
        part.centered += g * deviation;
      }
      total.plain += part.plain;
      total.centered += part.centered;
    }
  return total;
}

// One pass sums deviations from a guess at the mean. If the guess turns out to be several standard
// deviations off, too much has cancelled, and the pass is made again from the mean that it found.
rl_moments rl_block_moments(const rl_block *block, const void *x, bool centered, double eps) {
  double share = 1 / ((double)block->runs * (double)block->length);
  double guess = centered ? rl_get_real(x, block->first, block->f64) : 0;
  for (bool wide = block->f64, refined = false;;) {
    rl_grad_sums sums = wide ? wide_sums(block, x, NULL, NULL, guess)
                             : narrow_sums(OF_INPUT, block, x, x, NULL, (float)guess);
    double miss = centered ? sums.plain * share : 0;
    double variance = sums.centered * share - miss * miss;
    if (!wide && !(isfinite(variance) && sums.centered * share + eps > 1e-30)) {
      wide = true;
    } else if (!refined && miss * miss > 8 * variance) {
      guess = wide ? guess + miss : (float)(guess + miss);
      refined = true;
    } else {
      return (rl_moments){guess + miss, variance < 0 ? 0 : variance};
    }
  }
}

rl_grad_sums rl_block_grad_sums(const rl_block *block, const void *x, const void *dy,
                                const void *weight, double mean) {
  if (!block->f64) {
    rl_grad_sums sums = weight ? narrow_sums(OF_WEIGHTED_GRAD, block, x, dy, weight, (float)mean)
                               : narrow_sums(OF_GRAD, block, x, dy, NULL, (float)mean);
    // Products may have underflowed if they come to almost nothing while their factors do not.
    bool underflowed = fabs(sums.centered) < 1e-30 && (sums.plain != 0 || sums.centered != 0);
    sums.centered -= residue(mean) * sums.plain;
    if (isfinite(sums.centered) && !underflowed) return sums;
  }
  return wide_sums(block, x, dy, weight, mean);
}

// The last vector of a run overlaps the one before it, so runs need at least four elements.
// Results are added up only to learn whether any is not finite.
RL_INLINE bool narrow_rescale(bool weighted, const rl_block *block, float *y, const float *x,
                              const rl_rescaling *by) {
  const rl_f32x4 center = splat(by->mean), scale = splat(by->scale);
  const rl_f32x4 shift = splat(by->shift - residue(by->mean) * by->scale);
  const float *weight = by->weight, *bias = by->bias;
  const size_t last = block->length - 4, stride = block->stride;
  rl_f32x4 check = {0};
  for (size_t runs = block->runs, start = block->first; runs > 0; runs--, start += stride) {
    const float *xs = x + start;
    float *ys = y + start;
    AS_WRITTEN
    for (size_t next = 0; next < last + 4; next += 8) {
      size_t i = rl_min_size(next, last), k = rl_min_size(next + 4, last);
      rl_f32x4 a = rl_v_madd(rl_v_load(xs + i) - center, scale, shift);
      rl_f32x4 b = rl_v_madd(rl_v_load(xs + k) - center, scale, shift);
      if (weighted) {
        a = rl_v_madd(a, rl_v_load(weight + i), rl_v_load(bias + i));
        b = rl_v_madd(b, rl_v_load(weight + k), rl_v_load(bias + k));
      }
      rl_v_store(ys + i, a);
      rl_v_store(ys + k, b);
      check += a + b;
    }
  }
  return isfinite(rl_v_sum(check));
}

void rl_block_rescale(const rl_block *block, void *y, const void *x, const rl_rescaling *by) {
  bool f64 = block->f64;
  if (!f64 && block->length >= 4 && is_ordinary(by->scale) &&
      (by->weight ? narrow_rescale(true, block, y, x, by) : narrow_rescale(false, block, y, x, by)))
    return;
  for (size_t run = 0; run < block->runs; run++) {
    AS_WRITTEN
    for (size_t i = 0, at = block->first + run * block->stride; i < block->length; i++, at++) {
      double value = (rl_get_real(x, at, f64) - by->mean) * by->scale + by->shift;
      if (by->weight)
        value = value * rl_get_real(by->weight, i, f64) + rl_get_real(by->bias, i, f64);
      rl_set_real(y, at, f64, value);
    }
  }
}

RL_INLINE bool narrow_input_grad(bool weighted, const rl_block *block, float *dx, const float *x,
                                 const float *dy, const rl_grad_terms *terms) {
  const rl_f32x4 center = splat(terms->mean), gain = splat(terms->gain);
  const rl_f32x4 slope = splat(-terms->slope), scale = splat(terms->scale);
  const rl_f32x4 level = splat(residue(terms->mean) * terms->slope - terms->level);
  const float *weight = terms->weight;
  const size_t last = block->length - 4, stride = block->stride;
  rl_f32x4 check = {0};
  for (size_t runs = block->runs, start = block->first; runs > 0; runs--, start += stride) {
    const float *xs = x + start, *gs = dy + start;
    float *out = dx + start;
    AS_WRITTEN
    for (size_t next = 0; next < last + 4; next += 8) {
      size_t i = rl_min_size(next, last), k = rl_min_size(next + 4, last);
      rl_f32x4 a = rl_v_load(gs + i) * (weighted ? rl_v_load(weight + i) : gain) + level;
      rl_f32x4 b = rl_v_load(gs + k) * (weighted ? rl_v_load(weight + k) : gain) + level;
      a = rl_v_madd(rl_v_load(xs + i) - center, slope, a) * scale;
      b = rl_v_madd(rl_v_load(xs + k) - center, slope, b) * scale;
      rl_v_store(out + i, a);
      rl_v_store(out + k, b);
      check += a + b;
    }
  }
  return isfinite(rl_v_sum(check));
}

void rl_block_input_grad(const rl_block *block, void *dx, const void *x, const void *dy,
                         const rl_grad_terms *terms) {
  bool f64 = block->f64;
  if (!f64 && block->length >= 4 && is_ordinary(terms->scale) && is_ordinary(terms->slope) &&
      (terms->weight ? narrow_input_grad(true, block, dx, x, dy, terms)
                     : narrow_input_grad(false, block, dx, x, dy, terms)))
    return;
  for (size_t run = 0; run < block->runs; run++) {
    AS_WRITTEN
    for (size_t i = 0, at = block->first + run * block->stride; i < block->length; i++, at++) {
      double gain = terms->weight ? rl_get_real(terms->weight, i, f64) : terms->gain;
      double trend = (rl_get_real(x, at, f64) - terms->mean) * terms->slope;
      rl_set_real(dx, at, f64,
                  (rl_get_real(dy, at, f64) * gain - terms->level - trend) * terms->scale);
    }
  }
}

typedef struct {
  double weight, bias;
} column_totals;

// Adds runs [top, bottom) to the totals of the first `columns` columns, a multiple of four.
static bool add_narrow_columns(column_totals *totals, const rl_block *block, size_t columns,
                               const float *x, const float *dy, const rl_standardizer *rows,
                               size_t top, size_t bottom) {
  lane_sums sums[RL_NORM_BAND / 4] = {0};
  for (size_t run = top; run < bottom; run++) {
    rl_standardizer row = rows[run];
    if (!is_ordinary(row.scale)) return false;
    const rl_f32x4 center = splat(row.mean), scale = splat(row.scale);
    const rl_f32x4 shift = splat(-residue(row.mean) * row.scale);
    size_t start = block->first + run * block->stride;
    AS_WRITTEN
    for (size_t i = 0; i < columns; i += 4)
      add_lanes(&sums[i / 4], OF_GRAD, rl_v_madd(rl_v_load(x + start + i) - center, scale, shift),
                rl_v_load(dy + start + i), scale);
  }
  rl_f32x4 check = {0};
  AS_WRITTEN
  for (size_t i = 0; i < columns / 4; i++) check += sums[i].plain + sums[i].centered;
  if (!isfinite(rl_v_sum(check))) return false;
  AS_WRITTEN
  for (size_t i = 0; i < columns; i++) {
    totals[i].weight += sums[i / 4].centered[i % 4];
    totals[i].bias += sums[i / 4].plain[i % 4];
  }
  return true;
}

void rl_block_column_grads(const rl_block *block, void *dweight, void *dbias, const void *x,
                           const void *dy, const rl_standardizer *rows) {
  enum { SPAN = 64 };
  bool f64 = block->f64;
  column_totals totals[RL_NORM_BAND] = {0};
  for (size_t top = 0; top < block->runs; top += SPAN) {
    size_t bottom = rl_min_size(top + SPAN, block->runs), done = block->length & ~(size_t)3;
    if (f64 || !add_narrow_columns(totals, block, done, x, dy, rows, top, bottom)) done = 0;
    for (size_t i = done; i < block->length; i++) {
      AS_WRITTEN
      for (size_t run = top; run < bottom; run++) {
        size_t at = block->first + run * block->stride + i;
        double g = rl_get_real(dy, at, f64);
        totals[i].weight += g * ((rl_get_real(x, at, f64) - rows[run].mean) * rows[run].scale);
        totals[i].bias += g;
      }
    }
  }
  AS_WRITTEN
  for (size_t i = 0; i < block->length; i++) {
    if (dweight) rl_set_real(dweight, block->first + i, f64, totals[i].weight);
    if (dbias) rl_set_real(dbias, block->first + i, f64, totals[i].bias);
  }
}

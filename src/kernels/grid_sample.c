#include "kernels/grid_sample.h"

#include <math.h>

#include "kernels/loops.h"
#include "kernels/normalize.h"

// The taps of a block of points are found once, and serve every channel.
enum { BLOCK = 128, MAX_TAPS = 16, CHANNELS_PER_ITEM = 16 };

typedef struct {
  size_t count, at[MAX_TAPS];
  double weight[MAX_TAPS];
} taps;

// Each tap's weight is a polynomial in the coordinate's fraction, listed from the constant up.
static const struct {
  int count;
  float terms[4][4];
} FILTERS[] = {
    [RL_GRID_LINEAR] = {2, {{1, -1}, {0, 1}}},
    [RL_GRID_NEAREST] = {1, {{1}}},
    [RL_GRID_CUBIC] = {4,
                       {{0, -0.75f, 1.5f, -0.75f},
                        {1, 0, -2.25f, 1.25f},
                        {0, 0.75f, 1.5f, -1.25f},
                        {0, 0, -0.75f, 0.75f}}},
};

static double derivative(const float *terms, int64_t order, double t) {
  static const double falling[4][4] = {{1, 1, 1, 1}, {0, 1, 2, 3}, {0, 0, 2, 6}, {0, 0, 0, 6}};
  double sum = 0;
  RL_COMPACT
  for (int64_t k = 3; k >= order; k--) sum = sum * t + terms[k] * falling[order][k];
  return sum;
}

// Brings `x` into the image if the padding does so, and multiplies `slope` by the derivative.
static double padded(const rl_grid_sampling *job, double x, double last, double *slope) {
  if (job->padding == RL_GRID_ZEROS || (x > 0 && x < last)) return x;
  if (job->padding == RL_GRID_REFLECTION && last > 0) {
    double margin = job->align_corners ? 0 : 0.5, span = last + 2 * margin;
    double within = fmod(fabs(x + margin), 2 * span);
    if ((x + margin < 0) != (within >= span)) *slope = -*slope;
    x = (within >= span ? 2 * span - within : within) - margin;
  }
  if (x <= 0 || x >= last) *slope = 0;
  return x <= 0 ? 0 : x >= last ? last : x;
}

// Taps outside the image are left out. A coordinate that is NaN gives one tap of that weight.
static void find_axis_taps(const rl_grid_sampling *job, int axis, double coordinate, taps *found) {
  double last = (double)job->sizes[axis] - 1, slope = (last + !job->align_corners) / 2;
  double x = coordinate * slope + last / 2, scale = 1;
  bool cubic = job->filter == RL_GRID_CUBIC;
  if (!cubic) x = padded(job, x, last, &slope);
  found->count = isnan(x) != 0;
  found->at[0] = 0;
  found->weight[0] = x;
  int64_t order = job->orders[axis];
  RL_COMPACT
  for (int64_t k = 0; k < order; k++) scale *= slope;
  double whole = job->filter != RL_GRID_NEAREST ? floor(x) : nearbyint(job->f64 ? x : (float)x);
  RL_COMPACT
  for (int k = 0; k < FILTERS[job->filter].count; k++) {
    double at = cubic ? padded(job, whole + k - 1, last, &slope) : whole + k;
    if (!(at >= 0 && at <= last)) continue;
    found->at[found->count] = (size_t)at;
    found->weight[found->count++] =
        scale * derivative(FILTERS[job->filter].terms[k], order, x - whole);
  }
}

// The usual case: a bilinear read, or its first derivative, well inside a plane.
static bool find_inner_taps(const rl_grid_sampling *job, size_t point, taps *all) {
  if (job->axes != 2 || job->filter != RL_GRID_LINEAR) return false;
  size_t corner[2];
  double weights[2][2];
  for (size_t axis = 0; axis < 2; axis++) {
    double last = (double)job->sizes[axis] - 1, slope = (last + !job->align_corners) / 2;
    double x = rl_get_real(job->grid, 2 * point + axis, job->f64) * slope + last / 2;
    if (!(x > 0 && x < last) || job->orders[axis] > 1) return false;
    corner[axis] = (size_t)x;
    weights[axis][1] = job->orders[axis] ? slope : x - floor(x);
    weights[axis][0] = !job->orders[axis] - weights[axis][1];
  }
  all->count = 4;
  for (size_t k = 0; k < 4; k++) {
    all->at[k] = (corner[1] + k / 2) * job->sizes[0] + corner[0] + k % 2;
    all->weight[k] = weights[1][k / 2] * weights[0][k % 2];
  }
  return true;
}

static void find_taps(const rl_grid_sampling *job, size_t point, taps *all) {
  if (find_inner_taps(job, point, all)) return;
  all->count = 1;
  all->at[0] = 0;
  all->weight[0] = 1;
  RL_COMPACT
  for (int axis = job->axes - 1; axis >= 0; axis--) {
    taps own;
    find_axis_taps(job, axis,
                   rl_get_real(job->grid, point * (size_t)job->axes + (size_t)axis, job->f64),
                   &own);
    // From the end, so that each tap is read before its place is taken.
    RL_COMPACT
    for (size_t i = all->count; i-- > 0;) {
      size_t start = all->at[i] * job->sizes[axis];
      double weight = all->weight[i];
      RL_COMPACT
      for (size_t k = 0; k < own.count; k++) {
        all->at[i * own.count + k] = start + own.at[k];
        all->weight[i * own.count + k] = weight * own.weight[k];
      }
    }
    all->count *= own.count;
  }
}

#define APPLY_TAPS(type)                                                                       \
  RL_COMPACT                                                                                   \
  for (size_t i = 0; i < count; i++) {                                                         \
    type *image = (type *)job->image + plane, *sample = (type *)job->samples + first + i;      \
    const taps *t = &block[i];                                                                 \
    double sum = 0;                                                                            \
    if (job->transposed) {                                                                     \
      RL_COMPACT                                                                               \
      for (size_t k = 0; k < t->count; k++) image[t->at[k]] += (type)(*sample * t->weight[k]); \
    } else {                                                                                   \
      RL_COMPACT                                                                               \
      for (size_t k = 0; k < t->count; k++) sum += image[t->at[k]] * t->weight[k];             \
      *sample = (type)sum;                                                                     \
    }                                                                                          \
  }

static void apply_taps(const rl_grid_sampling *job, const taps *block, size_t count, size_t plane,
                       size_t first) {
  if (job->f64) {
    APPLY_TAPS(double)
  } else {
    APPLY_TAPS(float)
  }
}

// Reading is split by points. Adding is split by channels, since points may meet.
static size_t items_per_image(const rl_grid_sampling *job) {
  return job->transposed ? rl_ceil_div(job->channels, CHANNELS_PER_ITEM)
                         : rl_ceil_div(job->points, BLOCK);
}

size_t rl_grid_items(const rl_grid_sampling *job) { return job->batch * items_per_image(job); }

void rl_run_grid_items(void *context, size_t begin, size_t end, int thread) {
  const rl_grid_sampling *job = context;
  size_t parts = items_per_image(job), area = job->sizes[0] * job->sizes[1] * job->sizes[2];
  taps block[BLOCK];
  for (size_t item = begin; item < end; item++) {
    size_t image = item / parts, part = item % parts;
    size_t low = 0, high = job->channels, start = 0, stop = job->points;
    if (job->transposed)
      high = rl_min_size(high, (low = part * CHANNELS_PER_ITEM) + CHANNELS_PER_ITEM);
    else stop = rl_min_size(stop, (start = part * BLOCK) + BLOCK);
    for (; start < stop; start += BLOCK) {
      size_t count = rl_min_size(BLOCK, stop - start);
      for (size_t i = 0; i < count; i++) find_taps(job, image * job->points + start + i, &block[i]);
      for (size_t plane = image * job->channels + low; plane < image * job->channels + high;
           plane++)
        apply_taps(job, block, count, plane * area, plane * job->points + start);
    }
  }
}

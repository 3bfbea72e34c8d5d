#include "sanitizer/scan.h"

#include <math.h>
#include <stdatomic.h>

#include "core/iter.h"
#include "kernels/cast.h"
#include "kernels/half.h"
#include "parallel/parallel.h"

unsigned rl_classify(double value) {
  return isfinite(value) ? 0 : isnan(value) ? RL_HAS_NAN : RL_HAS_INF;
}

// A complex number is as bad as its worse part.
static double read_real(const rl_run *run, int operand, size_t i, rl_dtype dtype) {
  const char *at = rl_advance(run->at[operand], i, run->it->stride[operand][0]);
  // A cast for each element would be most of the cost of a scan.
  if (dtype == RL_F32) return *(const float *)at;
  if (dtype == RL_F64) return *(const double *)at;
  double parts[2];
  rl_cast_run(parts, rl_is_complex(dtype) ? RL_C128 : RL_F64, 0, at, dtype, 0, 1);
  return parts[rl_is_complex(dtype) && (isnan(parts[1]) || fabs(parts[1]) > fabs(parts[0]))];
}

// Without their signs, floats are ordered as integers are, with infinity and then NaN at the top.
static rl_i32x4 larger_magnitude(rl_i32x4 top, rl_f32x4 v) {
  return rl_v_max_ints(top, (rl_i32x4)rl_v_abs(v));
}

// Scans the first n - n % 16 elements. A NaN hides any infinity.
static unsigned scan_f32(const float *x, size_t n) {
  rl_i32x4 a = {0}, b = {0};
  for (; n >= 16; n -= 16, x += 16) {
    a = larger_magnitude(larger_magnitude(a, rl_v_load(x)), rl_v_load(x + 4));
    b = larger_magnitude(larger_magnitude(b, rl_v_load(x + 8)), rl_v_load(x + 12));
  }
  a = larger_magnitude(a, (rl_f32x4)b);
  rl_i32x4 infinity = (rl_i32x4)rl_v_splat(INFINITY);
  return rl_v_any(a > infinity) ? RL_HAS_NAN : rl_v_any(a == infinity) ? RL_HAS_INF : 0;
}

static unsigned scan_halves(const uint16_t *x, rl_dtype dtype, size_t n) {
  enum { CHUNK = 512 };
  float wide[CHUNK];
  unsigned found = 0;
  for (size_t done = 0; done < n; done += CHUNK) {
    size_t count = rl_min_size(CHUNK, n - done);
    rl_widen_halves(wide, x + done, dtype, sizeof *x, count);
    found |= scan_f32(wide, count);
  }
  return found;
}

typedef struct {
  rl_iter it;
  rl_dtype dtype;
  atomic_uint found;
} scan_job;

static void scan_range(void *context, size_t begin, size_t end, int thread) {
  scan_job *job = context;
  ptrdiff_t stride = job->it.stride[0][0];
  unsigned found = 0;
  for (rl_run run = rl_runs(&job->it, begin, end); rl_next_run(&run);) {
    size_t i = 0, n = stride ? run.n : 1;
    if (job->dtype == RL_F32 && stride == sizeof(float)) {
      found |= scan_f32((const float *)run.at[0], n);
      i = n - n % 16;
    } else if (rl_is_half(job->dtype) && stride == sizeof(uint16_t)) {
      found |= scan_halves((const uint16_t *)run.at[0], job->dtype, n);
      i = n - n % 16;
    }
    for (; i < n; i++) found |= rl_classify(read_real(&run, 0, i, job->dtype));
  }
  if (found) atomic_fetch_or(&job->found, found);
}

unsigned rl_scan(rl_tensor *t) {
  if (!t || !t->storage || !t->numel || !rl_is_differentiable(t->dtype)) return 0;
  // Repeats are left out, since a broadcast view can have more elements than could be visited.
  rl_tensor distinct = rl_parts_layout(t);
  for (int d = 0; d < t->ndim; d++)
    if (t->strides[d] == 0) distinct.shape[d] = 1;
  distinct.numel = rl_product(rl_shape(&distinct), 0, distinct.ndim);
  if (distinct.numel > RL_MAX_NUMEL) return 0;
  scan_job job;
  job.dtype = distinct.dtype;
  atomic_init(&job.found, 0);
  rl_iter_init_any_order(&job.it, rl_shape(&distinct), RL_TENSORS(&distinct));
  rl_parallel_for(job.it.numel, 2 * rl_grain(1), scan_range, &job);
  unsigned found = atomic_load(&job.found);
  return found & RL_HAS_NAN ? RL_HAS_EITHER : found;
}

bool rl_find_new_value(rl_element *found, rl_tensor *result, unsigned wanted, rl_tensors sources) {
  rl_tensor *operands[RL_MAX_OPERANDS] = {result};
  for (int k = 0; k < sources.n; k++) operands[k + 1] = sources.v[k];
  rl_iter it;
  rl_iter_init(&it, rl_shape(result), (rl_tensors){operands, sources.n + 1});
  size_t position = 0;
  for (rl_run run = rl_runs(&it, 0, it.numel); rl_next_run(&run);)
    for (size_t i = 0; i < run.n; i++, position++) {
      double value = read_real(&run, 0, i, result->dtype);
      unsigned unexplained = rl_classify(value) & wanted;
      for (int k = sources.n; unexplained && k > 0; k--) {
        unsigned source = rl_classify(read_real(&run, k, i, operands[k]->dtype));
        if (source == RL_HAS_NAN || source == unexplained) unexplained = 0;
      }
      if (!unexplained) continue;
      *found = (rl_element){position, value};
      return true;
    }
  return false;
}

static bool is_visitable(const rl_tensor *t) {
  return t->storage && t->numel > 0 && t->numel <= RL_MAX_NUMEL;
}

static bool can_overflow(rl_dtype from, rl_dtype to) {
  if (!rl_is_float(from)) return rl_dtype_kind(from) == RL_INTEGRAL && to == RL_F16;
  return rl_is_float(to) ? rl_largest_float(from) > rl_largest_float(to)
                         : rl_dtype_kind(to) == RL_INTEGRAL;
}

bool rl_rounds_to_infinity(double value, rl_dtype dtype) {
  if (!isfinite(value) || fabs(value) <= rl_largest_float(dtype)) return false;
  double stored;
  rl_cast_run(&stored, dtype, 0, &value, RL_F64, 0, 1);
  rl_cast_run(&value, RL_F64, 0, &stored, dtype, 0, 1);
  return isinf(value);
}

bool rl_find_cast_overflow(rl_element *found, rl_tensor *t, rl_dtype dtype) {
  if (rl_is_complex(t->dtype) && !rl_is_complex(dtype)) return false;
  dtype = rl_real_dtype(dtype);
  if (!can_overflow(rl_real_dtype(t->dtype), dtype) || !is_visitable(t)) return false;
  double limit = dtype == RL_U8 ? 256 : (double)(UINT64_C(1) << (8 * rl_dtype_size(dtype) - 1));
  double lowest = dtype == RL_U8 ? 0 : -limit;
  rl_iter it;
  rl_iter_init(&it, rl_shape(t), RL_TENSORS(t));
  size_t position = 0;
  for (rl_run run = rl_runs(&it, 0, it.numel); rl_next_run(&run);)
    for (size_t i = 0; i < run.n; i++, position++) {
      double value = read_real(&run, 0, i, t->dtype);
      if (rl_is_float(dtype) ? !rl_rounds_to_infinity(value, dtype)
                             : trunc(value) >= lowest && value < limit)
        continue;
      *found = (rl_element){position, value};
      return true;
    }
  return false;
}

rl_summary rl_summarize(rl_tensor *whole) {
  rl_tensor parts = rl_parts_layout(whole), *t = &parts;
  rl_summary summary = {INFINITY, -INFINITY, 0, 0};
  if (!is_visitable(t)) return summary;
  rl_iter it;
  rl_iter_init_any_order(&it, rl_shape(t), RL_TENSORS(t));
  for (rl_run run = rl_runs(&it, 0, it.numel); rl_next_run(&run);)
    for (size_t i = 0; i < run.n; i++) {
      double value = read_real(&run, 0, i, t->dtype);
      summary.nans += rl_classify(value) == RL_HAS_NAN;
      summary.infinities += rl_classify(value) == RL_HAS_INF;
      if (!isfinite(value)) continue;
      if (value < summary.least) summary.least = value;
      if (value > summary.greatest) summary.greatest = value;
    }
  return summary;
}

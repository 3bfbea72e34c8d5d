#include "dispatch/copy.h"

#include "core/error.h"
#include "core/iter.h"
#include "kernels/cast.h"
#include "kernels/simd.h"
#include "parallel/parallel.h"

typedef struct {
  rl_iter it;
  rl_dtype to, from;
  size_t
      rows; // When transposing: the size and strides of the dimension that is dense in the source.
  ptrdiff_t row_stride, column_stride;
  size_t columns;
  size_t row_bytes; // When copying dense rows.
} copy_job;

enum { BAND_ROWS = 64 };

static void copy_runs(void *context, size_t begin, size_t end, int thread) {
  const copy_job *job = context;
  for (rl_run run = rl_runs(&job->it, begin, end); rl_next_run(&run);)
    rl_cast_run(run.at[0], job->to, job->it.stride[0][0], run.at[1], job->from,
                job->it.stride[1][0], run.n);
}

static void copy_rows(void *context, size_t begin, size_t end, int thread) {
  const copy_job *job = context;
  for (rl_run run = rl_runs(&job->it, begin, end); rl_next_run(&run);)
    rl_copy_rows(run.at[0], job->it.stride[0][0], run.at[1], job->it.stride[1][0], run.n,
                 job->row_bytes);
}

// If both sides are made of short dense rows, takes those out of the iterator.
static bool plan_rows(copy_job *job) {
  rl_iter *it = &job->it;
  ptrdiff_t size = (ptrdiff_t)rl_dtype_size(job->to);
  job->row_bytes = it->size[0] * (size_t)size;
  if (job->to != job->from || it->ndim < 2 || it->stride[0][0] != size ||
      it->stride[1][0] != size || job->row_bytes < 16 || job->row_bytes > 2048)
    return false;
  rl_iter_drop_innermost(it);
  return true;
}

static void transpose_bands(void *context, size_t begin, size_t end, int thread) {
  const copy_job *job = context;
  size_t bands = rl_ceil_div(job->rows, BAND_ROWS);
  for (size_t i = begin; i < end; i++) {
    size_t matrix = i / bands, top = i % bands * BAND_ROWS;
    rl_run run = rl_runs(&job->it, matrix, matrix + 1);
    rl_transpose_4byte(rl_advance(run.at[0], top, job->row_stride), job->row_stride,
                       run.at[1] + top * 4, job->column_stride,
                       rl_min_size(BAND_ROWS, job->rows - top), job->columns);
  }
}

// If the two sides are dense along different dimensions, takes both out of the iterator.
static bool plan_transpose(copy_job *job) {
  rl_iter *it = &job->it;
  if (job->to != job->from || rl_dtype_size(job->to) != 4 || it->size[0] < 4 ||
      it->stride[0][0] != 4 || it->stride[1][0] == 4 || it->stride[1][0] == 0)
    return false;
  for (int d = 1; d < it->ndim; d++) {
    if (it->stride[1][d] != 4 || it->size[d] < 4) continue;
    job->rows = it->size[d];
    job->row_stride = it->stride[0][d];
    job->columns = it->size[0];
    job->column_stride = it->stride[1][0];
    it->numel /= job->rows * job->columns;
    it->size[0] = it->size[d] = 1;
    return true;
  }
  return false;
}

void rl_copy_elements(rl_tensor *to, rl_tensor *from) {
  if (rl_failed() || to->numel == 0) return;
  copy_job job;
  job.to = to->dtype;
  job.from = from->dtype;
  rl_iter_init_any_order(&job.it, rl_shape(to), RL_TENSORS(to, from));
  if (plan_transpose(&job)) {
    size_t band_cost = rl_min_size(BAND_ROWS, job.rows) * job.columns;
    rl_parallel_for(job.it.numel * rl_ceil_div(job.rows, BAND_ROWS), rl_grain(band_cost),
                    transpose_bands, &job);
  } else if (plan_rows(&job)) {
    rl_parallel_for(job.it.numel, rl_grain(job.row_bytes / 4), copy_rows, &job);
  } else {
    rl_iter_lengthen_runs(&job.it);
    rl_parallel_for(job.it.numel, rl_grain(1), copy_runs, &job);
  }
}

void rl_accumulate_elements(rl_tensor *to, rl_tensor *from) {
  if (rl_failed()) return;
  RL_ASSERT(to->dtype == from->dtype && (RL_FLOATS | RL_COMPLEXES) >> to->dtype & 1);
  bool is_single = rl_real_dtype(to->dtype) == RL_F32;
  int parts = rl_is_complex(to->dtype) ? 2 : 1;
  rl_iter it;
  rl_iter_init(&it, rl_shape(to), RL_TENSORS(to, from));
  rl_iter_lengthen_runs(&it);
  bool is_dense = to->dtype == RL_F32 && it.stride[0][0] == 4 && it.stride[1][0] == 4;
  for (rl_run run = rl_runs(&it, 0, it.numel); rl_next_run(&run);) {
    size_t i = 0;
    RL_COMPACT
    for (; is_dense && i + 4 <= run.n; i += 4) {
      float *sums = (float *)run.at[0] + i;
      rl_v_store(sums, rl_v_load(sums) + rl_v_load((const float *)run.at[1] + i));
    }
    RL_COMPACT
    for (; i < run.n; i++) {
      char *sum = rl_advance(run.at[0], i, it.stride[0][0]);
      const char *term = rl_advance(run.at[1], i, it.stride[1][0]);
      RL_COMPACT
      for (int k = 0; k < parts; k++) {
        if (is_single) ((float *)sum)[k] += ((const float *)term)[k];
        else ((double *)sum)[k] += ((const double *)term)[k];
      }
    }
  }
}

rl_tensor *rl_dense_copy(rl_tensor *t, rl_dtype dtype) {
  if (rl_failed()) return NULL;
  rl_tensor *copy = rl_new_tensor(dtype, rl_shape(t));
  rl_copy_elements(copy, t);
  return copy;
}

rl_tensor *rl_dense_as(rl_tensor *t, rl_dtype dtype) {
  if (!t || rl_failed()) return NULL;
  rl_assert_has_data(t);
  return t->contiguous && t->dtype == dtype ? t : rl_dense_copy(t, dtype);
}

double rl_read_float(const rl_tensor *t) {
  double value;
  rl_assert_has_data(t);
  rl_cast_run(&value, RL_F64, 0, t->data, t->dtype, 0, 1);
  return value;
}

int64_t rl_read_int(const rl_tensor *t) {
  int64_t value;
  rl_assert_has_data(t);
  rl_cast_run(&value, RL_I64, 0, t->data, t->dtype, 0, 1);
  return value;
}

double rl_number_value(const rl_tensor *number) {
  RL_ASSERT(number->is_number);
  return rl_read_float(number);
}

bool rl_check_same_dtype(const rl_tensor *like, const rl_tensor *t, const char *name) {
  RL_REQUIRE(!t || t->dtype == like->dtype, RL_ERR_DTYPE, "%s is %s, but must be %s like the input",
             name, rl_dtype_name(t->dtype), rl_dtype_name(like->dtype));
  return true;
}

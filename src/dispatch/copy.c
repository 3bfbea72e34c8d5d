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
} copy_job;

enum { BAND_ROWS = 64 };

static void copy_runs(void *context, size_t begin, size_t end, int thread) {
  const copy_job *job = context;
  for (rl_run run = rl_runs(&job->it, begin, end); rl_next_run(&run);)
    rl_cast_run(run.at[0], job->to, job->it.stride[0][0], run.at[1], job->from,
                job->it.stride[1][0], run.n);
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
  } else {
    rl_parallel_for(job.it.numel, rl_grain(1), copy_runs, &job);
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
  return t->contiguous && t->dtype == dtype ? t : rl_dense_copy(t, dtype);
}

double rl_read_float(const rl_tensor *t) {
  double value;
  rl_cast_run(&value, RL_F64, 0, t->data, t->dtype, 0, 1);
  return value;
}

int64_t rl_read_int(const rl_tensor *t) {
  int64_t value;
  rl_cast_run(&value, RL_I64, 0, t->data, t->dtype, 0, 1);
  return value;
}

bool rl_check_dtype(rl_dtype dtype, unsigned allowed) {
  RL_REQUIRE(allowed >> dtype & 1, RL_ERR_DTYPE, "%s is not supported%s", rl_dtype_name(dtype),
             allowed == RL_FLOATS ? "; convert it with to('float32')" : "");
  return true;
}

bool rl_check_same_dtype(const rl_tensor *like, const rl_tensor *t, const char *name) {
  RL_REQUIRE(!t || t->dtype == like->dtype, RL_ERR_DTYPE, "%s is %s, but must be %s like the input",
             name, rl_dtype_name(t->dtype), rl_dtype_name(like->dtype));
  return true;
}

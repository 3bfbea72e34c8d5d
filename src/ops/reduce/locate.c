// Finds where the extremes of a reduction first occur.
#include "kernels/cast.h"
#include "ops/op.h"
#include "ops/reduce/reduction.h"

typedef struct {
  rl_axis axis;
  const rl_tensor *in, *values;
  rl_tensor *indices;
} band_job;

// Each item is a band of columns, or a row.
static void search_bands(void *context, size_t begin, size_t end, int thread) {
  const band_job *job = context;
  size_t inner = job->axis.inner, bands = rl_ceil_div(inner, RL_FOLD_MAX_COLUMNS),
         size = rl_item_size(job->in);
  for (size_t i = begin; i < end; i++) {
    size_t left = i % bands * RL_FOLD_MAX_COLUMNS, at = i / bands * inner + left;
    rl_find_in_columns((int64_t *)job->indices->data + at, (char *)job->values->data + at * size,
                       (char *)job->in->data + (i / bands * job->axis.length * inner + left) * size,
                       job->in->dtype, job->axis.length,
                       rl_min_size(RL_FOLD_MAX_COLUMNS, inner - left), inner);
  }
}

static void search_dense_copy(rl_tensor *indices, rl_tensor *values, rl_tensor *input,
                              int64_t dim) {
  rl_dtype dtype = rl_compute_dtype(input->dtype);
  rl_axis axis =
      dim == RL_NO_INT ? (rl_axis){1, (size_t)input->numel, 1} : rl_axis_along(input, dim);
  band_job job = {axis, rl_dense_as(input, dtype), rl_dense_as(values, dtype), indices};
  if (rl_failed()) return;
  rl_parallel_for(axis.outer * rl_ceil_div(axis.inner, RL_FOLD_MAX_COLUMNS),
                  rl_grain(axis.length * rl_min_size(axis.inner, RL_FOLD_MAX_COLUMNS)),
                  search_bands, &job);
}

// The first of `n` elements that is NaN or equals `value`, or `n` if none does.
static size_t find_in_run(const char *x, ptrdiff_t stride, size_t n, const void *value,
                          rl_dtype dtype) {
  enum { CHUNK = 256 };
  _Alignas(16) char chunk[(CHUNK + 1) * sizeof(double)];
  rl_dtype wide = rl_compute_dtype(dtype);
  ptrdiff_t size = (ptrdiff_t)rl_dtype_size(wide);
  for (size_t done = 0, count; done < n; done += count) {
    count = rl_min_size(CHUNK, n - done);
    // The kernel needs a match, so the value itself follows the elements.
    char *last = rl_advance(chunk, count, size);
    rl_cast_run(chunk, wide, size, rl_advance(x, done, stride), dtype, stride, count);
    rl_cast_run(last, wide, size, value, dtype, 0, 1);
    int64_t found;
    rl_find_in_columns(&found, last, chunk, wide, count + 1, 1, 1);
    if ((size_t)found < count) return done + (size_t)found;
  }
  return n;
}

static int64_t search_whole(const rl_tensor *value, rl_tensor *input) {
  rl_iter it;
  rl_iter_init(&it, rl_shape(input), RL_TENSORS(input));
  size_t place = 0;
  for (rl_run run = rl_runs(&it, 0, it.numel); rl_next_run(&run);) {
    size_t found = find_in_run(run.at[0], it.stride[0][0], run.n, value->data, input->dtype);
    place += found;
    if (found < run.n) break;
  }
  return (int64_t)place;
}

typedef struct {
  rl_lines lines;
  const rl_tensor *values;
  int64_t *indices;
} line_job;

static void search_lines(void *context, size_t begin, size_t end, int thread) {
  const line_job *job = context;
  const rl_lines *lines = &job->lines;
  size_t line = begin, size = rl_item_size(job->values);
  for (rl_run run = rl_runs(&lines->starts, begin, end); rl_next_run(&run);)
    for (size_t i = 0; i < run.n; i++, line++)
      job->indices[line] = (int64_t)find_in_run(
          rl_advance(run.at[0], i, lines->starts.stride[0][0]), lines->stride, lines->length,
          (char *)job->values->data + line * size, job->values->dtype);
}

rl_tensor *rl_locate(rl_tensor *values, rl_tensor *input, int64_t dim) {
  rl_tensor *indices = values ? rl_new_tensor(RL_I64, rl_shape(values)) : NULL;
  if (!indices || !input->numel) return indices;
  if (input->numel <= RL_PIECE_NUMEL ||
      (input->contiguous && input->dtype == rl_compute_dtype(input->dtype))) {
    search_dense_copy(indices, values, input, dim);
  } else if (dim == RL_NO_INT) {
    *(int64_t *)indices->data = search_whole(values, input);
  } else {
    line_job job = {.values = values, .indices = indices->data};
    rl_lines_along(&job.lines, input, dim);
    rl_parallel_for((size_t)values->numel, rl_grain(job.lines.length), search_lines, &job);
  }
  return indices;
}

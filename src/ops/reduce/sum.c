#include "kernels/sum.h"

#include "ops/op.h"
#include "ops/reduce/reduction.h"

typedef struct {
  rl_axis axis;
  const rl_tensor *in, *out;
} sum_job;

static void sum_rows(void *context, size_t begin, size_t end, int thread) {
  const sum_job *job = context;
  size_t n = job->axis.length;
  for (size_t i = begin; i < end; i++) {
    if (job->in->dtype == RL_F32)
      ((float *)job->out->data)[i] = (float)rl_sum_f32((float *)job->in->data + i * n, n);
    else ((double *)job->out->data)[i] = rl_sum_f64((double *)job->in->data + i * n, n);
  }
}

// Each item is a band of columns.
static void sum_bands(void *context, size_t begin, size_t end, int thread) {
  const sum_job *job = context;
  size_t inner = job->axis.inner, rows = job->axis.length;
  size_t bands = rl_ceil_div(inner, RL_SUM_MAX_COLUMNS);
  for (size_t i = begin; i < end; i++) {
    size_t left = i % bands * RL_SUM_MAX_COLUMNS;
    size_t columns = rl_min_size(RL_SUM_MAX_COLUMNS, inner - left);
    size_t from = i / bands * rows * inner + left, to = i / bands * inner + left;
    if (job->in->dtype == RL_F32) {
      double sums[RL_SUM_MAX_COLUMNS];
      rl_sum_columns_f32(sums, (float *)job->in->data + from, rows, columns, inner);
      for (size_t k = 0; k < columns; k++) ((float *)job->out->data)[to + k] = (float)sums[k];
      continue;
    }
    memset((uint64_t *)job->out->data + to, 0, columns * 8);
    for (size_t r = 0; r < rows; r++, from += inner)
      for (size_t k = 0; k < columns; k++) {
        if (job->in->dtype == RL_F64)
          ((double *)job->out->data)[to + k] += ((double *)job->in->data)[from + k];
        else ((uint64_t *)job->out->data)[to + k] += ((uint64_t *)job->in->data)[from + k];
      }
  }
}

// Sums dimensions [from, to) of a contiguous tensor, and keeps them with size 1.
static rl_tensor *sum_span(rl_tensor *in, int from, int to) {
  rl_dims shape = rl_copy_shape(in);
  for (int d = from; d < to; d++) shape.v[d] = 1;
  sum_job job = {rl_axis_of(rl_shape(in), from, to), in, rl_new_tensor(in->dtype, rl_list(&shape))};
  rl_axis axis = job.axis;
  if (!job.out) return NULL;
  if (axis.inner == 1 && rl_is_float(in->dtype))
    rl_parallel_for(axis.outer, rl_grain(axis.length), sum_rows, &job);
  else
    rl_parallel_for(axis.outer * rl_ceil_div(axis.inner, RL_SUM_MAX_COLUMNS),
                    rl_grain(axis.length * rl_min_size(axis.inner, RL_SUM_MAX_COLUMNS)), sum_bands,
                    &job);
  return (rl_tensor *)job.out;
}

static rl_tensor *sum_as(rl_sum_args *a, rl_dtype dtype, uint32_t mask) {
  rl_tensor *input = a->input;
  rl_tensor *t =
      rl_dense_as(input->dtype == dtype || dtype == RL_I64 ? input : rl_dense_as(input, dtype),
                  rl_compute_dtype(dtype));
  // Neighbouring dimensions go together, the innermost first.
  for (int to = input->ndim, from; t && to > 0; to = from - 1) {
    for (from = to; from > 0 && mask >> (from - 1) & 1;) from--;
    if (from < to) t = sum_span(t, from, to);
  }
  t = t == input ? rl_dense_copy(t, dtype) : rl_dense_as(t, dtype);
  rl_dims shape = rl_reduced_shape(input, mask, a->keepdim);
  return rl_restride(t, rl_list(&shape), NULL, 0);
}

static rl_tensor *sum(rl_call *c) {
  rl_sum_args *a = c->args;
  uint32_t mask;
  if (!rl_reduced_dims(a->input, a->dim, &mask)) return NULL;
  return sum_as(a, rl_dtype_or(a->dtype, rl_compute_dtype(a->input->dtype)), mask);
}

static void spread_grad(rl_call *c, bool averaged) {
  rl_sum_args *a = c->args;
  uint32_t mask;
  rl_reduced_dims(a->input, a->dim, &mask);
  rl_tensor *grad = rl_unreduce(c->grad, a->input, mask);
  if (averaged) grad = rl_div(grad, rl_int(rl_reduced_count(a->input, mask)), RL_NO_INT);
  RL_GRAD(c, a->input, rl_expand(grad, rl_shape(a->input)));
}

static void sum_grad(rl_call *c) { spread_grad(c, false); }

RL_OP(sum, "sum(Tensor input, int[]? dim=null, bool keepdim=false, *, dtype? dtype=null) -> Tensor",
      "The sum over `dim`, or of everything. Integers and booleans give int64.",
      .forms = RL_USUAL | RL_OUT, .forward = sum, .grad = sum_grad, .flops = rl_flop_per_input);

static rl_tensor *mean(rl_call *c) {
  rl_sum_args *a = c->args;
  rl_dtype dtype = rl_dtype_or(a->dtype, a->input->dtype);
  uint32_t mask;
  if (!rl_check_dtype(dtype, RL_FLOATS) || !rl_reduced_dims(a->input, a->dim, &mask)) return NULL;
  return rl_div_(sum_as(a, dtype, mask), rl_int(rl_reduced_count(a->input, mask)), RL_NO_INT);
}

static void mean_grad(rl_call *c) { spread_grad(c, true); }

RL_OP(mean,
      "mean(Tensor input, int[]? dim=null, bool keepdim=false, *, dtype? dtype=null) -> Tensor",
      "The mean over `dim`, or of everything.", .forms = RL_USUAL | RL_OUT, .forward = mean,
      .grad = mean_grad, .flops = rl_flop_per_input);

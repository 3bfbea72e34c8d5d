#include "kernels/softmax.h"

#include "ops/reduce/reduction.h"
#include "ops/shorthand.h"

enum { COST_PER_ELEMENT = 4 };

typedef struct {
  rl_axis axis;
  bool logarithm;
  const rl_tensor *in, *grad;
  rl_tensor *out;
} softmax_job;

static void softmax_rows(void *context, size_t begin, size_t end, int thread) {
  const softmax_job *job = context;
  size_t n = job->axis.length;
  if (job->in->dtype == RL_F32)
    return rl_softmax_rows_f32((float *)job->out->data + begin * n,
                               (float *)job->in->data + begin * n, end - begin, n, job->logarithm);
  for (size_t i = begin; i < end; i++)
    (job->logarithm ? rl_row_log_softmax_f64 : rl_row_softmax_f64)(
        (double *)job->out->data + i * n, (double *)job->in->data + i * n, n);
}

// Each item is a band of float32 columns.
static void softmax_bands(void *context, size_t begin, size_t end, int thread) {
  const softmax_job *job = context;
  size_t inner = job->axis.inner, bands = rl_ceil_div(inner, RL_SOFTMAX_MAX_COLUMNS);
  for (size_t i = begin; i < end; i++) {
    size_t left = i % bands * RL_SOFTMAX_MAX_COLUMNS,
           at = i / bands * job->axis.length * inner + left;
    rl_softmax_columns_f32((float *)job->out->data + at, (float *)job->in->data + at,
                           job->axis.length, rl_min_size(RL_SOFTMAX_MAX_COLUMNS, inner - left),
                           inner, job->logarithm);
  }
}

static rl_tensor *softmax_along(rl_tensor *input, int64_t dim, rl_dtype dtype, bool logarithm) {
  if (!input) return NULL;
  rl_axis axis = rl_axis_along(input, dim);
  if (axis.inner > 1 && dtype == RL_F64) {
    rl_tensor *turned =
        softmax_along(rl_transpose(input, dim, -1), input->ndim - 1, dtype, logarithm);
    return rl_dense_copy(rl_transpose(turned, dim, -1), dtype);
  }
  softmax_job job = {axis, logarithm, rl_dense_as(input, dtype), NULL,
                     rl_new_tensor(dtype, rl_shape(input))};
  if (rl_failed() || input->numel == 0) return job.out;
  size_t grain = rl_ceil_div(
      rl_grain(axis.length * rl_min_size(axis.inner, RL_SOFTMAX_MAX_COLUMNS)), COST_PER_ELEMENT);
  rl_parallel_for(axis.outer * rl_ceil_div(axis.inner, RL_SOFTMAX_MAX_COLUMNS), grain,
                  axis.inner == 1 ? softmax_rows : softmax_bands, &job);
  return job.out;
}

static rl_tensor *forward(rl_call *c, bool logarithm) {
  rl_softmax_args *a = c->args;
  rl_dtype dtype = rl_dtype_or(a->dtype, a->input->dtype);
  if (!rl_check_dtype(dtype, RL_FLOATS) || !rl_wrap_dim(&a->dim, a->input->ndim)) return NULL;
  return softmax_along(a->input, a->dim, dtype, logarithm);
}

static void grad_rows(void *context, size_t begin, size_t end, int thread) {
  const softmax_job *job = context;
  size_t n = job->axis.length;
  for (size_t at = begin * n; at < end * n; at += n)
    rl_row_softmax_grad_f32((float *)job->out->data + at, (float *)job->grad->data + at,
                            (float *)job->in->data + at, n);
}

static rl_tensor *compose_softmax_backward(rl_call *c) {
  rl_softmax_backward_args *a = c->args;
  rl_tensor *dots = rl_sum_along(rl_mul(a->grad, a->output), a->dim, true);
  return rl_mul(a->output, rl_sub(a->grad, dots, 1));
}

static rl_tensor *softmax_backward(rl_call *c) {
  rl_softmax_backward_args *a = c->args;
  rl_axis axis = rl_axis_along(a->output, a->dim);
  if (axis.inner != 1 || a->output->dtype != RL_F32) return compose_softmax_backward(c);
  softmax_job job = {axis, false, rl_dense(a->output), rl_dense(a->grad),
                     rl_new_tensor(RL_F32, rl_shape(a->output))};
  if (!rl_failed() && a->output->numel)
    rl_parallel_for(axis.outer, rl_grain(axis.length), grad_rows, &job);
  return job.out;
}

RL_OP(softmax_backward, "softmaxBackward(Tensor grad, Tensor output, int dim) -> Tensor",
      "The gradient of `softmax`, along a `dim` that is not negative.", .forward = softmax_backward,
      .compose = compose_softmax_backward, .flops = rl_flop_per_element);

static rl_tensor *softmax(rl_call *c) { return forward(c, false); }

static void softmax_grad(rl_call *c) {
  rl_softmax_args *a = c->args;
  RL_GRAD(c, a->input, rl_softmax_backward(c->grad, c->result, a->dim));
}

// A comparison, a difference, an exponential, a sum and a product.
static double softmax_flops(const rl_call *c) { return 5 * rl_flop_per_element(c); }

RL_OP(softmax, "softmax(Tensor input, int dim, dtype? dtype=null) -> Tensor",
      "`exp(input)`, scaled to sum to 1 along `dim`.", .forms = RL_USUAL | RL_FUNCTIONAL | RL_OUT,
      .forward = softmax, .grad = softmax_grad, .saves = "result", .flops = softmax_flops);

RL_GRAD_LOOPS(log_softmax_backward_loops, 3, (grad, output, sums),
              grad - rl_v_exp_nonpositive(output) * sums, grad - exp(output) * sums);

static rl_tensor *log_softmax_backward(rl_call *c) {
  rl_log_softmax_backward_args *a = c->args;
  return rl_addcmul(a->grad, rl_exp(a->output), a->sums, -1);
}

RL_OP(log_softmax_backward, "logSoftmaxBackward(Tensor grad, Tensor output, Tensor sums) -> Tensor",
      "The gradient of `logSoftmax`, given the sums of `grad` along its dimension.",
      .map = &log_softmax_backward_loops, .compose = log_softmax_backward);

static rl_tensor *log_softmax(rl_call *c) { return forward(c, true); }

static void log_softmax_grad(rl_call *c) {
  rl_log_softmax_args *a = c->args;
  rl_tensor *sums = rl_sum_along(c->grad, a->dim, true);
  RL_GRAD(c, a->input, rl_log_softmax_backward(c->grad, c->result, sums));
}

RL_OP(log_softmax, "logSoftmax(Tensor input, int dim, dtype? dtype=null) -> Tensor",
      "`log(softmax(input, dim))`, without underflow.", .forms = RL_USUAL | RL_FUNCTIONAL | RL_OUT,
      .forward = log_softmax, .grad = log_softmax_grad, .saves = "result", .flops = softmax_flops);

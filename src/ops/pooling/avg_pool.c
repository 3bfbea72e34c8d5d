// Average pooling. Sums are made in float64, so they neither overflow nor drift.
#include "kernels/normalize.h"
#include "kernels/sum.h"
#include "ops/op.h"
#include "ops/pooling/windows.h"

typedef struct {
  rl_pooling pool;
  rl_dims shape;
  bool counts_padding;
  int64_t divisor; // Or RL_NO_INT.
} average_job;

static double share_of(const average_job *job, rl_pool_span rows, rl_pool_span columns) {
  if (job->divisor != RL_NO_INT) return 1 / (double)job->divisor;
  if (job->counts_padding) return 1 / ((double)rows.padded_count * (double)columns.padded_count);
  return 1 / ((double)(rows.end - rows.first) * (double)(columns.end - columns.first));
}

// The planes of a group go through each window together, which keeps several sums in flight.
RL_INLINE void average_window(bool f64, const rl_pooling *pool, const size_t *starts,
                              rl_pool_span rows, rl_pool_span columns, double *means,
                              double share) {
  const void *x = pool->x;
  double a = 0, b = 0, c = 0, d = 0;
  for (size_t row = rows.first, width = pool->columns.in; row < rows.end; row++)
    for (size_t i = row * width + columns.first; i < row * width + columns.end; i++) {
      a += rl_get_real(x, starts[0] + i, f64);
      b += rl_get_real(x, starts[1] + i, f64);
      c += rl_get_real(x, starts[2] + i, f64);
      d += rl_get_real(x, starts[3] + i, f64);
    }
  means[0] = a * share;
  means[1] = b * share;
  means[2] = c * share;
  means[3] = d * share;
}

static void spread_window(const rl_pooling *pool, size_t start, rl_pool_span rows,
                          rl_pool_span columns, double grad) {
  for (size_t row = rows.first; row < rows.end; row++) {
    size_t i = start + row * pool->columns.in + columns.first,
           end = i + columns.end - columns.first;
    if (pool->f64)
      for (double *dx = pool->dx; i < end; i++) dx[i] += grad;
    else
      for (float *dx = pool->dx; i < end; i++) dx[i] += (float)grad;
  }
}

static void average_groups(void *context, size_t begin, size_t end, int thread) {
  const average_job *job = context;
  const rl_pooling *pool = &job->pool;
  size_t outputs = pool->rows.out * pool->columns.out;
  for (size_t first = begin * RL_POOL_GROUP; first < end * RL_POOL_GROUP; first += RL_POOL_GROUP) {
    size_t starts[RL_POOL_GROUP], count = rl_pool_group_starts(pool, first, starts);
    for (size_t row = 0, to = first * outputs; row < pool->rows.out; row++)
      for (size_t column = 0; column < pool->columns.out; column++, to++) {
        rl_pool_span rows = pool->rows.spans[row], columns = pool->columns.spans[column];
        double share = share_of(job, rows, columns), means[RL_POOL_GROUP];
        if (pool->dy) {
          for (size_t k = 0; k < count; k++)
            spread_window(pool, starts[k], rows, columns,
                          rl_get_real(pool->dy, to + k * outputs, pool->f64) * share);
          continue;
        }
        if (pool->f64) average_window(true, pool, starts, rows, columns, means, share);
        else average_window(false, pool, starts, rows, columns, means, share);
        for (size_t k = 0; k < count; k++)
          rl_set_real(pool->y, to + k * outputs, pool->f64, means[k]);
      }
  }
}

// Global pooling of float32, with vector sums. A group whose sums overflow takes the general way.
static void average_whole_planes(void *context, size_t begin, size_t end, int thread) {
  const rl_pooling *pool = &((const average_job *)context)->pool;
  size_t area = pool->rows.in * pool->columns.in;
  bool finite = true;
  for (size_t i = begin * RL_POOL_GROUP; i < rl_min_size(end * RL_POOL_GROUP, pool->planes); i++) {
    double sum = rl_sum_f32((const float *)pool->x + i * area, area);
    ((float *)pool->y)[i] = (float)(sum / (double)area);
    finite &= (bool)isfinite(sum);
  }
  if (!finite) average_groups(context, begin, end, thread);
}

// `dims` is 0 for adaptive pooling. The other ops start with the same parameters.
static bool plan(average_job *job, const rl_call *c, int dims) {
  const rl_avg_pool2d_args *a = c->args;
  job->counts_padding = false;
  job->divisor = RL_NO_INT;
  if (!dims) return rl_plan_adaptive_windows(&job->pool, &job->shape, a->input, rl_args(c)[1].ints);
  job->counts_padding = a->count_include_pad;
  if (dims == 2) job->divisor = a->divisor_override;
  RL_REQUIRE(job->divisor != 0, RL_ERR_INVALID_ARGUMENT, "divisorOverride cannot be 0");
  rl_window_options options = {a->kernel_size, a->stride, a->padding, RL_INTS(1), a->ceil_mode};
  return rl_plan_windows(&job->pool, &job->shape, a->input, dims, &options);
}

static void run(average_job *job, rl_task *task) {
  rl_parallel_for(rl_ceil_div(job->pool.planes, RL_POOL_GROUP), rl_pool_grain(&job->pool), task,
                  job);
}

static bool is_global(const average_job *job, int dims) {
  return !dims && job->pool.rows.out == 1 && job->pool.columns.out == 1;
}

static rl_tensor *average(rl_call *c, int dims) {
  average_job job;
  if (!plan(&job, c, dims)) return NULL;
  rl_tensor *x = rl_dense(rl_input(c, 0));
  rl_tensor *out = rl_new_tensor(rl_input(c, 0)->dtype, rl_list(&job.shape));
  if (rl_failed()) return NULL;
  job.pool.x = x->data;
  job.pool.y = out->data;
  run(&job, is_global(&job, dims) && !job.pool.f64 ? average_whole_planes : average_groups);
  return out;
}

static rl_tensor *avg_pool_backward(rl_call *c) {
  rl_avg_pool_backward_args *a = c->args;
  average_job job;
  if (!plan(&job, c, (int)a->dims)) return NULL;
  if (is_global(&job, (int)a->dims)) {
    rl_tensor *area = rl_int((int64_t)job.pool.rows.in * (int64_t)job.pool.columns.in);
    return rl_expand(rl_div(a->grad, area, RL_NO_INT), rl_shape(a->input));
  }
  rl_tensor *dy = rl_dense(a->grad), *dx = rl_new_zeros(a->grad->dtype, rl_shape(a->input));
  if (rl_failed()) return NULL;
  job.pool.dy = dy->data;
  job.pool.dx = dx->data;
  run(&job, average_groups);
  return dx;
}

static void avg_pool_backward_grad(rl_call *c) {
  rl_avg_pool_backward_args *a = c->args;
  const rl_op *op = a->dims == 1            ? &rl_op_avg_pool1d
                    : a->dims == 2          ? &rl_op_avg_pool2d
                    : a->kernel_size.n == 1 ? &rl_op_adaptive_avg_pool1d
                                            : &rl_op_adaptive_avg_pool2d;
  rl_avg_pool_backward_args again = *a;
  again.input = c->grad;
  RL_GRAD(c, a->grad, rl_dispatch_one(op, (rl_value *)&again, NULL, false));
}

RL_OP(
    avg_pool_backward,
    "avgPoolBackward(Layout input, int[] kernelSize, int[]? stride, int[] padding, bool ceilMode, "
    "bool countIncludePad, int? divisorOverride, int dims, Tensor grad) -> Tensor",
    "The gradient of average pooling. With no `dims` it is adaptive, to the size `kernelSize`.",
    .forward = avg_pool_backward, .grad = avg_pool_backward_grad, .flops = rl_flop_per_input);

static void average_grad(rl_call *c, int dims) {
  rl_avg_pool2d_args *a = c->args;
  RL_GRAD(c, a->input,
          rl_avg_pool_backward(a->input, a->kernel_size, a->stride, a->padding, a->ceil_mode,
                               a->count_include_pad, dims == 2 ? a->divisor_override : RL_NO_INT,
                               dims, c->grad));
}

static rl_tensor *forward_1d(rl_call *c) { return average(c, 1); }
static rl_tensor *forward_2d(rl_call *c) { return average(c, 2); }
static rl_tensor *forward_adaptive(rl_call *c) { return average(c, 0); }
static void grad_1d(rl_call *c) { average_grad(c, 1); }
static void grad_2d(rl_call *c) { average_grad(c, 2); }

static void grad_adaptive(rl_call *c) {
  rl_adaptive_avg_pool2d_args *a = c->args;
  RL_GRAD(c, a->input,
          rl_avg_pool_backward(a->input, a->output_size, RL_NO_INTS, RL_NO_INTS, false, false,
                               RL_NO_INT, 0, c->grad));
}

RL_OP(avg_pool1d,
      "avgPool1d(Tensor input, int[] kernelSize, int[]? stride=null, int[] padding=0, "
      "bool ceilMode=false, bool countIncludePad=true) -> Tensor",
      "The mean of each window of `[batch, channels, length]`.", .forms = RL_FUNCTIONAL,
      .dtypes = RL_FLOATS, .forward = forward_1d, .grad = grad_1d, .flops = rl_flop_per_input);

RL_OP(avg_pool2d,
      "avgPool2d(Tensor input, int[] kernelSize, int[]? stride=null, int[] padding=0, "
      "bool ceilMode=false, bool countIncludePad=true, int? divisorOverride=null) -> Tensor",
      "The mean of each window of `[batch, channels, height, width]`.", .forms = RL_FUNCTIONAL,
      .dtypes = RL_FLOATS, .forward = forward_2d, .grad = grad_2d, .flops = rl_flop_per_input);

RL_OP(adaptive_avg_pool1d, "adaptiveAvgPool1d(Tensor input, int[1] outputSize) -> Tensor",
      "Averages `[batch, channels, length]` down to the given length.", .forms = RL_FUNCTIONAL,
      .dtypes = RL_FLOATS, .forward = forward_adaptive, .grad = grad_adaptive,
      .flops = rl_flop_per_input);

RL_OP(adaptive_avg_pool2d, "adaptiveAvgPool2d(Tensor input, int?[2] outputSize) -> Tensor",
      "Averages `[batch, channels, height, width]` down to the given size; "
      "null keeps a dimension.",
      .forms = RL_FUNCTIONAL, .dtypes = RL_FLOATS, .forward = forward_adaptive,
      .grad = grad_adaptive, .flops = rl_flop_per_input);

// Variance and standard deviation. The reduced dimensions are moved last, so each result has a row.
#include "kernels/cast.h"
#include "ops/complex/complex.h"
#include "ops/normalization/norm.h"
#include "ops/reduce/reduction.h"
#include "ops/shorthand.h"

// The scale of each row's standardizer is the derivative of its result by x - mean.
typedef struct {
  rl_norm_arrays arrays;
  uint32_t mask;
  size_t length;
  double freedom; // The length less the correction.
  bool root;
  rl_iter *scattered; // Walks the rows where they lie, or NULL if `arrays` has them.
} variance_job;

static bool plan(variance_job *job, const rl_tensor *input, rl_ints dims, double correction) {
  *job = (variance_job){.arrays.f64 = input->dtype == RL_F64};
  if (!rl_reduced_dims(input, dims, &job->mask)) return false;
  job->length = (size_t)rl_reduced_count(input, job->mask);
  job->freedom = (double)job->length - correction;
  if (job->freedom < 0) job->freedom = 0;
  return true;
}

// Views a new tensor as if its memory held one row after another.
static rl_tensor *by_row(const rl_tensor *t, uint32_t mask) {
  int64_t strides[RL_MAX_DIMS], step = 1;
  for (int reduced = 1; reduced >= 0; reduced--)
    for (int d = t->ndim - 1; d >= 0; d--) {
      if ((int)(mask >> d & 1) != reduced) continue;
      strides[d] = step;
      step *= t->shape[d];
    }
  return rl_restride(t, rl_shape(t), strides, 0);
}

static const void *rows_of(rl_tensor *input, uint32_t mask) {
  rl_tensor *view = input->contiguous && input->numel ? by_row(input, mask) : NULL;
  if (view && view->contiguous) return input->data;
  rl_tensor *rows = rl_new_tensor(input->dtype, rl_shape(input));
  if (rows && rows->numel) rl_copy_elements(by_row(rows, mask), input);
  return rl_norm_data(rows);
}

static void walk_rows(rl_iter *it, const rl_tensor *input, uint32_t mask) {
  rl_dims shape = {.n = 0}, strides = {.n = 0};
  for (int reduced = 0; reduced <= 1; reduced++)
    for (int d = 0; d < input->ndim; d++) {
      if ((int)(mask >> d & 1) != reduced) continue;
      shape.v[shape.n++] = input->shape[d];
      strides.v[strides.n++] = input->strides[d];
    }
  rl_tensor *rows = rl_restride(input, rl_list(&shape), strides.v, input->offset);
  if (rows) rl_iter_init(it, rl_shape(rows), RL_TENSORS(rows));
}

// Gathers a row a chunk at a time, and merges the chunks' moments by Chan's formula.
static rl_moments scattered_moments(const variance_job *job, size_t first) {
  enum { CHUNK = 1024 };
  _Alignas(16) char chunk[CHUNK * sizeof(double)];
  rl_dtype dtype = job->arrays.f64 ? RL_F64 : RL_F32;
  ptrdiff_t size = (ptrdiff_t)rl_dtype_size(dtype);
  rl_moments all = {0, 0};
  for (size_t done = 0, count; done < job->length; done += count) {
    count = rl_min_size(CHUNK, job->length - done);
    char *to = chunk;
    for (rl_run run = rl_runs(job->scattered, first + done, first + done + count);
         rl_next_run(&run); to = rl_advance(to, run.n, size))
      rl_cast_run(to, dtype, size, run.at[0], dtype, job->scattered->stride[0][0], run.n);
    rl_moments part =
        rl_block_moments(&(rl_block){0, 1, count, 0, job->arrays.f64}, chunk, true, 0);
    double share = (double)count / (double)(done + count), gap = part.mean - all.mean;
    all.mean += share * gap;
    all.variance =
        (1 - share) * all.variance + share * part.variance + (1 - share) * share * gap * gap;
  }
  return all;
}

static void measure_rows(void *context, size_t begin, size_t end, int thread) {
  const variance_job *job = context;
  const rl_norm_arrays *p = &job->arrays;
  for (size_t i = begin; i < end; i++) {
    rl_block row = {i * job->length, 1, job->length, 0, p->f64};
    rl_moments moments = job->scattered ? scattered_moments(job, row.first)
                         : row.length   ? rl_block_moments(&row, p->x, true, 0)
                                        : (rl_moments){0, NAN};
    double result = moments.variance * ((double)job->length / job->freedom);
    double slope = 2 / job->freedom;
    if (job->root) {
      result = sqrt(result);
      slope = result == 0 ? 0 : slope / (2 * result);
    }
    rl_set_real(p->y, i, p->f64, result);
    p->sets[i] = (rl_standardizer){moments.mean, slope};
  }
}

static double correction_of(const rl_var_args *a) {
  return rl_float_given(a->correction) ? a->correction : a->unbiased != 0;
}

static rl_tensor *measure(rl_call *c, bool root) {
  const rl_var_args *a = c->args;
  RL_REQUIRE(!rl_float_given(a->correction) || a->unbiased == RL_NO_INT, RL_ERR_INVALID_ARGUMENT,
             "give unbiased or correction, not both");
  variance_job job;
  if (!plan(&job, a->input, a->dim, correction_of(a))) return NULL;
  job.root = root;
  rl_dims shape = rl_reduced_shape(a->input, job.mask, a->keepdim);
  rl_tensor *out = rl_new_tensor(a->input->dtype, rl_list(&shape));
  if (!out) return NULL;
  rl_iter it;
  if (a->input->contiguous || a->input->numel <= RL_PIECE_NUMEL)
    job.arrays.x = rows_of(a->input, job.mask);
  else walk_rows(job.scattered = &it, a->input, job.mask);
  job.arrays.y = out->data;
  job.arrays.sets = rl_new_standardizers(c, (size_t)out->numel);
  if (rl_failed()) return NULL;
  rl_parallel_for((size_t)out->numel, rl_grain(job.length), measure_rows, &job);
  return out;
}

static void differentiate_rows(void *context, size_t begin, size_t end, int thread) {
  const variance_job *job = context;
  const rl_norm_arrays *p = &job->arrays;
  for (size_t i = begin; i < end; i++) {
    rl_block row = {i * job->length, 1, job->length, 0, p->f64};
    double scale = p->sets[i].scale * rl_get_real(p->dy, i, p->f64);
    rl_block_rescale(&row, p->dx, p->x, &(rl_rescaling){p->sets[i].mean, scale});
  }
}

static rl_tensor *variance_backward(rl_call *c) {
  const rl_variance_backward_args *a = c->args;
  variance_job job;
  plan(&job, a->input, a->dim, a->correction);
  rl_tensor *dx = rl_new_tensor(a->input->dtype, rl_shape(a->input));
  job.arrays.x = rows_of(a->input, job.mask);
  job.arrays.dy = rl_norm_data(a->grad);
  job.arrays.sets = rl_norm_data(a->standardizers);
  job.arrays.dx = rl_norm_data(dx);
  if (rl_failed() || !a->input->numel) return dx;
  rl_parallel_for((size_t)a->grad->numel, rl_grain(job.length), differentiate_rows, &job);
  return by_row(dx, job.mask);
}

static rl_tensor *compose_variance_backward(rl_call *c) {
  const rl_variance_backward_args *a = c->args;
  variance_job job;
  plan(&job, a->input, a->dim, a->correction);
  rl_tensor *grad = rl_unreduce(a->grad, a->input, job.mask);
  if (a->root) {
    rl_tensor *deviation = rl_std(a->input, a->dim, RL_NO_INT, true, a->correction);
    grad = rl_quotient(grad, rl_as_divisor(deviation));
  }
  rl_tensor *centered = rl_sub(a->input, rl_mean(a->input, a->dim, true, RL_NO_DTYPE), 1);
  return rl_mul_scaled(centered, grad, (a->root ? 1 : 2) / job.freedom);
}

RL_OP(variance_backward,
      "varianceBackward(Tensor input, Tensor grad, Tensor standardizers, int[]? dim, "
      "float correction, bool root) -> Tensor",
      "The gradient of `var`, or with `root` of `std`.", .forward = variance_backward,
      .compose = compose_variance_backward, .flops = rl_flop_per_input);

static void variance_grad(rl_call *c) {
  const rl_var_args *a = c->args;
  RL_GRAD(c, a->input,
          rl_variance_backward(a->input, c->grad, c->saved[0], a->dim, correction_of(a),
                               c->op == &rl_op_std));
}

static double variance_flops(const rl_call *c) { return 3 * rl_flop_per_input(c); }

static rl_tensor *variance(rl_call *c) { return measure(c, false); }
static rl_tensor *deviation(rl_call *c) { return measure(c, true); }

static rl_tensor *variance_of_all(rl_call *c) {
  return rl_var(rl_input(c, 0), RL_NO_INTS, rl_args(c)[1].flag, false, RL_NO_FLOAT);
}

static rl_tensor *deviation_of_all(rl_call *c) {
  return rl_std(rl_input(c, 0), RL_NO_INTS, rl_args(c)[1].flag, false, RL_NO_FLOAT);
}

RL_OP(var,
      "var(Tensor input, int[]? dim=null, bool? unbiased=null, bool keepdim=false, *, "
      "float? correction=null) -> Tensor",
      "The variance over `dim`, or of everything. It divides by the count less `correction`, which "
      "is 1 unless `unbiased` is false.",
      .forms = RL_USUAL | RL_OUT, .flags = RL_WIDE_INSIDE, .dtypes = RL_FLOATS, .forward = variance,
      .grad = variance_grad, .saves = "input", .flops = variance_flops,
      .on_complex = rl_variance_complex);

RL_OP(var_all, "var(Tensor input, bool unbiased) -> Tensor", "The variance of everything.",
      .forms = RL_USUAL, .compose = variance_of_all, .dtypes = RL_UNWIDENED);

RL_OP(std,
      "std(Tensor input, int[]? dim=null, bool? unbiased=null, bool keepdim=false, *, "
      "float? correction=null) -> Tensor",
      "The standard deviation: the square root of `var`, even where that is out of range.",
      .forms = RL_USUAL | RL_OUT, .flags = RL_WIDE_INSIDE, .dtypes = RL_FLOATS,
      .forward = deviation, .grad = variance_grad, .saves = "input", .flops = variance_flops,
      .on_complex = rl_variance_complex);

RL_OP(std_all, "std(Tensor input, bool unbiased) -> Tensor",
      "The standard deviation of everything.", .forms = RL_USUAL, .compose = deviation_of_all,
      .dtypes = RL_UNWIDENED);

// Variance and standard deviation. The reduced dimensions are moved last, so each result has a row.
#include "ops/normalization/norm.h"
#include "ops/op.h"
#include "ops/reduce/reduction.h"

// The scale of each row's standardizer is the derivative of its result by x - mean.
typedef struct {
  rl_norm_arrays arrays;
  uint32_t mask;
  size_t length;
  double freedom; // The length less the correction.
  bool root;
} variance_job;

static bool plan(variance_job *job, const rl_var_args *a) {
  *job = (variance_job){.arrays.f64 = a->input->dtype == RL_F64};
  if (!rl_reduced_dims(a->input, a->dim, &job->mask)) return false;
  job->length = (size_t)rl_reduced_count(a->input, job->mask);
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

static void measure_rows(void *context, size_t begin, size_t end, int thread) {
  const variance_job *job = context;
  const rl_norm_arrays *p = &job->arrays;
  for (size_t i = begin; i < end; i++) {
    rl_block row = {i * job->length, 1, job->length, 0, p->f64};
    rl_moments moments = row.length ? rl_block_moments(&row, p->x, true, 0) : (rl_moments){0, NAN};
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

static rl_tensor *measure(rl_call *c, bool root) {
  const rl_var_args *a = c->args;
  bool corrected = rl_float_given(a->correction);
  RL_REQUIRE(!corrected || a->unbiased == RL_NO_INT, RL_ERR_INVALID_ARGUMENT,
             "give unbiased or correction, not both");
  variance_job job;
  if (!plan(&job, a)) return NULL;
  job.root = root;
  job.freedom = (double)job.length - (corrected ? a->correction : a->unbiased != 0);
  if (job.freedom < 0) job.freedom = 0;
  rl_dims shape = rl_reduced_shape(a->input, job.mask, a->keepdim);
  rl_tensor *out = rl_new_tensor(a->input->dtype, rl_list(&shape));
  if (!out) return NULL;
  job.arrays.x = rows_of(a->input, job.mask);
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

static void variance_grad(rl_call *c) {
  const rl_var_args *a = c->args;
  variance_job job;
  plan(&job, a);
  rl_tensor *dx = rl_begin_norm_grad(c, &job.arrays, NULL, NULL);
  job.arrays.x = rows_of(a->input, job.mask);
  job.arrays.dy = rl_norm_data(c->grad);
  if (rl_failed() || !a->input->numel) return;
  rl_parallel_for((size_t)c->grad->numel, rl_grain(job.length), differentiate_rows, &job);
  rl_give_grad(c, a->input, by_row(dx, job.mask));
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
      .forms = RL_USUAL | RL_OUT, .dtypes = RL_FLOATS, .forward = variance, .grad = variance_grad,
      .saves = "input", .flops = variance_flops);

RL_OP(var_all, "var(Tensor input, bool unbiased) -> Tensor", "The variance of everything.",
      .forms = RL_USUAL, .compose = variance_of_all);

RL_OP(std,
      "std(Tensor input, int[]? dim=null, bool? unbiased=null, bool keepdim=false, *, "
      "float? correction=null) -> Tensor",
      "The standard deviation: the square root of `var`, even where that is out of range.",
      .forms = RL_USUAL | RL_OUT, .dtypes = RL_FLOATS, .forward = deviation, .grad = variance_grad,
      .saves = "input", .flops = variance_flops);

RL_OP(std_all, "std(Tensor input, bool unbiased) -> Tensor",
      "The standard deviation of everything.", .forms = RL_USUAL, .compose = deviation_of_all);

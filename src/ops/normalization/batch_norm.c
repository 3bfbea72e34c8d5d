// Batch and instance norm, which keep running statistics. Each channel is taken through all its
// passes at once, while it is in the cache.
#include "ops/normalization/norm.h"
#include "ops/op.h"

typedef struct {
  rl_norm_arrays arrays;
  size_t batch, channels, count; // `count` values in each channel.
  rl_block block;                // Of channel 0.
  bool transposed;               // A batch of vectors is worked on as [channels, batch].
  bool training;
  double eps;
  rl_moments *moments;
} batch_norm_job;

static batch_norm_job plan(const rl_tensor *input, bool training, double eps) {
  batch_norm_job job = {.batch = (size_t)input->shape[0],
                        .channels = (size_t)input->shape[1],
                        .training = training,
                        .eps = eps};
  size_t length = (size_t)rl_product(rl_shape(input), 2, input->ndim);
  job.count = job.batch * length;
  job.transposed = length == 1 && job.batch > 1;
  job.block = job.transposed ? (rl_block){.runs = 1, .length = job.batch}
                             : (rl_block){0, job.batch, length, job.channels * length};
  job.arrays.f64 = job.block.f64 = input->dtype == RL_F64;
  return job;
}

// Views a new tensor as if its memory held one channel after another.
static rl_tensor *by_channel(const batch_norm_job *job, rl_tensor *t) {
  int64_t strides[RL_MAX_DIMS] = {1, (int64_t)job->batch};
  return rl_restride(t, rl_shape(t), strides, 0);
}

static const void *arrange(const batch_norm_job *job, rl_tensor *t) {
  if (!job->transposed) return rl_norm_data(t);
  rl_tensor *arranged = rl_new_tensor(t->dtype, rl_shape(t));
  if (arranged) rl_copy_elements(by_channel(job, arranged), t);
  return rl_norm_data(arranged);
}

static rl_tensor *restore(const batch_norm_job *job, rl_tensor *t) {
  return job->transposed ? rl_dense(by_channel(job, t)) : t;
}

static void normalize_channels(void *context, size_t begin, size_t end, int thread) {
  const batch_norm_job *job = context;
  const rl_norm_arrays *p = &job->arrays;
  rl_block block = job->block;
  for (size_t i = begin; i < end; i++) {
    block.first = i * block.length;
    if (job->training) job->moments[i] = rl_block_moments(&block, p->x, true, job->eps);
    rl_standardizer set = p->sets[i] = rl_standardizer_of(job->moments[i], job->eps);
    rl_block_rescale(&block, p->y, p->x,
                     &(rl_rescaling){set.mean, set.scale * rl_real_or(p->weight, i, p->f64, 1),
                                     rl_real_or(p->bias, i, p->f64, 0)});
  }
}

static bool check_running(const rl_batch_norm_args *a, const rl_tensor *t, const char *name) {
  RL_REQUIRE(t || a->training, RL_ERR_INVALID_ARGUMENT, "%s is needed unless training is true",
             name);
  if (!t) return true;
  RL_REQUIRE(!rl_requires_grad(t), RL_ERR_AUTOGRAD, "%s cannot require a gradient", name);
  return rl_check_per_channel(a->input, t, name) && (!a->training || rl_check_writable(t));
}

static bool check(const rl_batch_norm_args *a) {
  if (!rl_check_has_channels(a->input) || !check_running(a, a->running_mean, "runningMean") ||
      !check_running(a, a->running_var, "runningVar") ||
      !rl_check_per_channel(a->input, a->weight, "weight") ||
      !rl_check_per_channel(a->input, a->bias, "bias"))
    return false;
  RL_REQUIRE(!a->running_mean == !a->running_var, RL_ERR_INVALID_ARGUMENT,
             "give both runningMean and runningVar, or neither");
  RL_REQUIRE(a->eps > 0, RL_ERR_INVALID_ARGUMENT, "eps must be positive, not %g", a->eps);
  RL_REQUIRE(isfinite(a->momentum), RL_ERR_INVALID_ARGUMENT, "momentum must be finite, not %g",
             a->momentum);
  RL_REQUIRE(!a->training || !a->input->numel || a->input->numel > a->input->shape[1], RL_ERR_SHAPE,
             "training needs more than one value per channel, but input has shape %s",
             rl_shape_text(a->input));
  return true;
}

// The statistics are not declared as written to, since evaluation must leave their versions alone.
static void update_running(const rl_batch_norm_args *a, const rl_moments *moments, size_t count) {
  rl_tensor *means = rl_dense_copy(a->running_mean, a->input->dtype);
  rl_tensor *variances = rl_dense_copy(a->running_var, a->input->dtype);
  if (rl_failed()) return;
  bool f64 = means->dtype == RL_F64;
  double unbiasing = (double)count / (double)(count - 1);
  for (size_t i = 0; i < 2 * (size_t)means->numel; i++) {
    size_t channel = i / 2;
    void *data = i % 2 ? variances->data : means->data;
    double batch = i % 2 ? moments[channel].variance * unbiasing : moments[channel].mean;
    double old = rl_get_real(data, channel, f64);
    rl_set_real(data, channel, f64, (1 - a->momentum) * old + a->momentum * batch);
    // One bad batch would spoil the statistics for good.
    if (!isfinite(batch) || (isfinite(old) && !isfinite(rl_get_real(data, channel, f64)))) return;
  }
  rl_copy_elements(a->running_mean, means);
  rl_copy_elements(a->running_var, variances);
  a->running_mean->storage->version++;
  a->running_var->storage->version++;
}

static rl_tensor *batch_norm(rl_call *c) {
  rl_batch_norm_args *a = c->args;
  // As in PyTorch, [0] passes for an empty batch.
  if ((a->input->numel || a->input->ndim > 1) && !check(a)) return NULL;
  rl_tensor *out = rl_new_tensor(a->input->dtype, rl_shape(a->input));
  if (!out || !out->numel) return out;
  batch_norm_job job = plan(a->input, a->training, a->eps);
  rl_norm_arrays *p = &job.arrays;
  p->x = arrange(&job, a->input);
  p->y = out->data;
  p->weight = rl_norm_data(a->weight);
  p->bias = rl_norm_data(a->bias);
  p->sets = rl_new_standardizers(c, job.channels);
  job.moments = rl_scratch(job.channels, sizeof(rl_moments));
  const void *means = rl_norm_data(a->running_mean), *variances = rl_norm_data(a->running_var);
  if (rl_failed()) return NULL;
  for (size_t i = 0; i < job.channels && !a->training; i++)
    job.moments[i] = (rl_moments){rl_get_real(means, i, p->f64), rl_get_real(variances, i, p->f64)};
  rl_parallel_for(job.channels, rl_grain(job.count), normalize_channels, &job);
  out = restore(&job, out);
  if (out && a->training && a->running_mean) update_running(a, job.moments, job.count);
  return out;
}

static void differentiate_channels(void *context, size_t begin, size_t end, int thread) {
  const batch_norm_job *job = context;
  const rl_norm_arrays *p = &job->arrays;
  rl_block block = job->block;
  for (size_t i = begin; i < end; i++) {
    block.first = i * block.length;
    rl_standardizer set = p->sets[i];
    rl_grad_sums sums = {0, 0};
    if (job->training || p->dweight || p->dbias)
      sums = rl_block_grad_sums(&block, p->x, p->dy, NULL, set.mean);
    if (p->dweight) rl_set_real(p->dweight, i, p->f64, sums.centered * set.scale);
    if (p->dbias) rl_set_real(p->dbias, i, p->f64, sums.plain);
    if (!p->dx) continue;
    rl_grad_terms terms = rl_standardized_grad(set, sums, (double)job->count);
    terms.scale *= rl_real_or(p->weight, i, p->f64, 1);
    if (job->training) rl_block_input_grad(&block, p->dx, p->x, p->dy, &terms);
    else rl_block_rescale(&block, p->dx, p->dy, &(rl_rescaling){.scale = terms.scale});
  }
}

static rl_tensor *batch_norm_backward(rl_call *c) {
  rl_batch_norm_backward_args *a = c->args;
  batch_norm_job job = plan(a->input, a->training, a->eps);
  rl_norm_grads grads = rl_new_norm_grads(c->args, &job.arrays);
  job.arrays.x = arrange(&job, a->input);
  job.arrays.dy = arrange(&job, a->grad);
  if (rl_failed()) return NULL;
  rl_parallel_for(job.channels, rl_grain(job.count), differentiate_channels, &job);
  if (grads.input) grads.input = restore(&job, grads.input);
  return rl_return_norm_grads(c, grads);
}

static rl_tensor *compose_batch_norm_backward(rl_call *c) {
  rl_batch_norm_backward_args *a = c->args;
  const int64_t *shape = a->input->shape;
  rl_norm_form form = {RL_INTS(shape[0], shape[1], -1), RL_INTS(0, 2), RL_INTS(1, shape[1], 1),
                       true};
  if (!a->training) {
    rl_tensor *constants = rl_to(rl_detach(a->standardizers), a->input->dtype, false);
    form.mean = rl_narrow(constants, 1, 0, 1);
    form.scale = rl_narrow(constants, 1, 1, 1);
  }
  return rl_compose_norm_backward(c, &form);
}

RL_OP(batch_norm_backward,
      "batchNormBackward(Tensor input, Tensor? weight, Layout? bias, Tensor grad, Tensor "
      "standardizers, "
      "int wanted, float eps, bool training) -> Tensor[]",
      "The gradients of the input, the weight and the bias.", .forward = batch_norm_backward,
      .compose = compose_batch_norm_backward, .flops = rl_flop_per_input);

static void batch_norm_grad(rl_call *c) {
  rl_batch_norm_args *a = c->args;
  rl_tensors inputs = RL_TENSORS(a->input, a->weight, a->bias);
  if (rl_give_empty_norm_grads(c)) return;
  rl_give_grads(c, inputs,
                rl_batch_norm_backward(a->input, a->weight, a->bias, c->grad, c->saved[0],
                                       rl_wanted_grads(inputs), a->eps, a->training));
}

RL_OP(batch_norm,
      "batchNorm(Tensor input, Tensor? runningMean, Tensor? runningVar, Tensor? weight=null, "
      "Tensor? bias=null, bool training=false, float momentum=0.1, float eps=1e-5) -> Tensor",
      "Normalises each channel of `[batch, channels, ...]`. Training uses the batch's statistics, "
      "and updates the running ones unless that would make any of them non-finite.",
      .forms = RL_FUNCTIONAL, .flags = RL_WIDE_INSIDE, .dtypes = RL_FLOATS, .forward = batch_norm,
      .grad = batch_norm_grad, .saves = "input weight", .flops = rl_norm_flops);

static rl_tensor *track_instances(rl_call *c) {
  const rl_batch_norm_args *a = c->args;
  size_t length = (size_t)rl_product(rl_shape(a->input), 2, a->input->ndim);
  size_t batch = (size_t)a->input->shape[0], channels = (size_t)a->input->shape[1];
  const void *x = rl_norm_data(a->input);
  rl_moments *averages = rl_scratch(channels, sizeof *averages);
  if (!averages || rl_failed()) return NULL;
  memset(averages, 0, channels * sizeof *averages);
  for (size_t i = 0; i < batch * channels; i++) {
    rl_block block = {i * length, 1, length, 0, a->input->dtype == RL_F64};
    rl_moments moments = rl_block_moments(&block, x, true, a->eps);
    averages[i % channels].mean += moments.mean / (double)batch;
    averages[i % channels].variance += moments.variance / (double)batch;
  }
  update_running(a, averages, length);
  return NULL;
}

RL_OP(track_instances,
      "trackInstances(Tensor input, Tensor runningMean, Tensor runningVar, Layout? weight, "
      "Layout? bias, bool training, float momentum, float eps) -> ()",
      "Moves the running statistics towards the average of the instances' own.",
      .flags = RL_CONSTANT, .forward = track_instances);

static rl_tensor *instance_norm(rl_call *c) {
  const rl_batch_norm_args *a = c->args; // `training` is useInputStats.
  RL_REQUIRE(a->training || a->running_mean, RL_ERR_INVALID_ARGUMENT,
             "runningMean and runningVar are needed unless useInputStats is true");
  if (!a->training || !a->input->numel)
    return rl_batch_norm(a->input, a->running_mean, a->running_var, a->weight, a->bias, a->training,
                         a->momentum, a->eps);
  if (!rl_check_has_channels(a->input)) return NULL;
  int64_t length = rl_product(rl_shape(a->input), 2, a->input->ndim);
  RL_REQUIRE(length > 1, RL_ERR_SHAPE,
             "each instance needs more than one value per channel, but input has shape %s",
             rl_shape_text(a->input));
  if (!check(a)) return NULL;
  rl_tensor *out = rl_group_norm(a->input, a->input->shape[1], a->weight, a->bias, a->eps);
  if (out && a->running_mean)
    rl_track_instances(a->input, a->running_mean, a->running_var, NULL, NULL, true, a->momentum,
                       a->eps);
  return out;
}

RL_OP(instance_norm,
      "instanceNorm(Tensor input, Tensor? runningMean=null, Tensor? runningVar=null, "
      "Tensor? weight=null, Tensor? bias=null, bool useInputStats=true, float momentum=0.1, "
      "float eps=1e-5) -> Tensor",
      "Normalises each channel of each sample of `[batch, channels, ...]` by itself.",
      .forms = RL_FUNCTIONAL, .flags = RL_WIDE_INSIDE, .dtypes = RL_FLOATS,
      .compose = instance_norm);

#include "ops/normalization/norm.h"
#include "ops/op.h"

// A plane is one channel of one sample, and a group is `per_group` planes in a row.
typedef struct {
  rl_norm_arrays arrays;
  size_t groups, channels, per_group, length;
  double eps;
  rl_grad_sums *plane_sums; // Of dy and of dy * h.
} group_norm_job;

static group_norm_job plan(rl_tensor *input, int64_t groups, double eps) {
  return (group_norm_job){.arrays = {.f64 = input->dtype == RL_F64, .x = rl_norm_data(input)},
                          .groups = (size_t)(input->shape[0] * groups),
                          .channels = (size_t)input->shape[1],
                          .per_group = (size_t)(input->shape[1] / groups),
                          .length = (size_t)rl_product(rl_shape(input), 2, input->ndim),
                          .eps = eps};
}

static rl_block planes(const group_norm_job *job, size_t first, size_t count) {
  return (rl_block){first * job->length, 1, count * job->length, 0, job->arrays.f64};
}

static double weight_of(const group_norm_job *job, size_t plane) {
  return rl_real_or(job->arrays.weight, plane % job->channels, job->arrays.f64, 1);
}

static void normalize_groups(void *context, size_t begin, size_t end, int thread) {
  const group_norm_job *job = context;
  const rl_norm_arrays *p = &job->arrays;
  for (size_t group = begin; group < end; group++) {
    size_t first = group * job->per_group;
    rl_block block = planes(job, first, job->per_group);
    rl_standardizer set = p->sets[group] =
        rl_standardizer_of(rl_block_moments(&block, p->x, true, job->eps), job->eps);
    for (size_t i = first; i < first + job->per_group; i++) {
      block = planes(job, i, 1);
      rl_block_rescale(&block, p->y, p->x,
                       &(rl_rescaling){set.mean, set.scale * weight_of(job, i),
                                       rl_real_or(p->bias, i % job->channels, p->f64, 0)});
    }
  }
}

static rl_tensor *group_norm(rl_call *c) {
  const rl_group_norm_args *a = c->args;
  if (!rl_check_has_channels(a->input) || !rl_check_per_channel(a->input, a->weight, "weight") ||
      !rl_check_per_channel(a->input, a->bias, "bias"))
    return NULL;
  RL_REQUIRE(a->num_groups > 0, RL_ERR_INVALID_ARGUMENT, "numGroups must be positive, not %lld",
             (long long)a->num_groups);
  RL_REQUIRE(a->input->shape[1] % a->num_groups == 0, RL_ERR_SHAPE,
             "the channels of input %s do not divide into %lld groups", rl_shape_text(a->input),
             (long long)a->num_groups);
  rl_tensor *out = rl_new_tensor(a->input->dtype, rl_shape(a->input));
  if (!out || !out->numel) return out;
  group_norm_job job = plan(a->input, a->num_groups, a->eps);
  job.arrays.y = out->data;
  job.arrays.weight = rl_norm_data(a->weight);
  job.arrays.bias = rl_norm_data(a->bias);
  job.arrays.sets = rl_new_standardizers(c, job.groups);
  if (rl_failed()) return NULL;
  rl_parallel_for(job.groups, rl_grain(job.per_group * job.length), normalize_groups, &job);
  return out;
}

static void differentiate_groups(void *context, size_t begin, size_t end, int thread) {
  const group_norm_job *job = context;
  const rl_norm_arrays *p = &job->arrays;
  for (size_t group = begin; group < end; group++) {
    size_t first = group * job->per_group, last = first + job->per_group;
    rl_standardizer set = p->sets[group];
    rl_grad_sums total = {0, 0};
    for (size_t i = first; i < last; i++) {
      rl_block block = planes(job, i, 1);
      rl_grad_sums sums = rl_block_grad_sums(&block, p->x, p->dy, NULL, set.mean);
      total.plain += sums.plain * weight_of(job, i);
      total.centered += sums.centered * weight_of(job, i);
      job->plane_sums[i] = (rl_grad_sums){sums.plain, sums.centered * set.scale};
    }
    rl_grad_terms terms = rl_standardized_grad(set, total, (double)(job->per_group * job->length));
    for (size_t i = first; p->dx && i < last; i++) {
      rl_block block = planes(job, i, 1);
      terms.gain = weight_of(job, i);
      rl_block_input_grad(&block, p->dx, p->x, p->dy, &terms);
    }
  }
}

static rl_tensor *group_norm_backward(rl_call *c) {
  const rl_group_norm_backward_args *a = c->args;
  group_norm_job job = plan(a->input, a->num_groups, a->eps);
  rl_norm_arrays *p = &job.arrays;
  size_t plane_count = job.groups * job.per_group;
  rl_norm_grads grads = rl_new_norm_grads(c->args, p);
  p->dy = rl_norm_data(a->grad);
  job.plane_sums = rl_scratch(plane_count, sizeof(rl_grad_sums));
  if (rl_failed()) return NULL;
  rl_parallel_for(job.groups, rl_grain(job.per_group * job.length), differentiate_groups, &job);
  for (size_t channel = 0; channel < job.channels; channel++) {
    double dweight = 0, dbias = 0;
    for (size_t i = channel; i < plane_count; i += job.channels) {
      dweight += job.plane_sums[i].centered;
      dbias += job.plane_sums[i].plain;
    }
    if (p->dweight) rl_set_real(p->dweight, channel, p->f64, dweight);
    if (p->dbias) rl_set_real(p->dbias, channel, p->f64, dbias);
  }
  return rl_return_norm_grads(c, grads);
}

static rl_tensor *compose_group_norm_backward(rl_call *c) {
  const rl_group_norm_backward_args *a = c->args;
  int64_t groups = a->num_groups, per_group = a->input->shape[1] / groups;
  return rl_compose_norm_backward(
      c, &(rl_norm_form){RL_INTS(a->input->shape[0], groups, per_group, -1), RL_INTS(2, 3),
                         RL_INTS(1, groups, per_group, 1), true});
}

RL_OP(group_norm_backward,
      "groupNormBackward(Tensor input, Tensor? weight, Layout? bias, Tensor grad, Tensor "
      "standardizers, "
      "int wanted, float eps, int numGroups) -> Tensor[]",
      "The gradients of the input, the weight and the bias.", .forward = group_norm_backward,
      .compose = compose_group_norm_backward, .flops = rl_flop_per_input);

static void group_norm_grad(rl_call *c) {
  const rl_group_norm_args *a = c->args;
  rl_tensors inputs = RL_TENSORS(a->input, a->weight, a->bias);
  if (rl_give_empty_norm_grads(c)) return;
  rl_give_grads(c, inputs,
                rl_group_norm_backward(a->input, a->weight, a->bias, c->grad, c->saved[0],
                                       rl_wanted_grads(inputs), a->eps, a->num_groups));
}

RL_OP(group_norm,
      "groupNorm(Tensor input, int numGroups, Tensor? weight=null, Tensor? bias=null, "
      "float eps=1e-5) -> Tensor",
      "Normalises each sample of `[batch, channels, ...]` over groups of neighbouring channels.",
      .forms = RL_FUNCTIONAL, .flags = RL_WIDE_INSIDE, .dtypes = RL_FLOATS, .forward = group_norm,
      .grad = group_norm_grad, .saves = "input weight", .flops = rl_norm_flops);

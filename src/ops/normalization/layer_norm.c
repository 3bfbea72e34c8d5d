// Layer norm, and RMS norm, which is layer norm with the mean taken to be zero.
#include <float.h>

#include "ops/normalization/norm.h"
#include "ops/op.h"

typedef struct {
  rl_norm_arrays arrays;
  size_t rows, length;
  bool centered;
  double eps;
} layer_norm_job;

static layer_norm_job plan(const rl_tensor *input, rl_ints normalized_shape, bool centered) {
  size_t length = (size_t)rl_product(normalized_shape, 0, normalized_shape.n);
  return (layer_norm_job){.arrays.f64 = input->dtype == RL_F64,
                          .rows = (size_t)input->numel / length,
                          .length = length,
                          .centered = centered};
}

static void normalize_rows(void *context, size_t begin, size_t end, int thread) {
  const layer_norm_job *job = context;
  const rl_norm_arrays *p = &job->arrays;
  for (size_t i = begin; i < end; i++) {
    rl_block row = {i * job->length, 1, job->length, 0, p->f64};
    rl_standardizer set = p->sets[i] =
        rl_standardizer_of(rl_block_moments(&row, p->x, job->centered, job->eps), job->eps);
    rl_block_rescale(&row, p->y, p->x, &(rl_rescaling){set.mean, set.scale, 0, p->weight, p->bias});
  }
}

static bool check_parameter(const rl_layer_norm_args *a, const rl_tensor *t, const char *name) {
  RL_REQUIRE(!t || rl_ints_equal(rl_shape(t), a->normalized_shape), RL_ERR_SHAPE,
             "%s has shape %s, but normalizedShape is %s", name, rl_shape_text(t),
             rl_ints_text(a->normalized_shape));
  return rl_check_same_dtype(a->input, t, name);
}

static const void *data_or_filled(const rl_layer_norm_args *a, rl_tensor *t, double value) {
  if (t) return rl_norm_data(t);
  t = rl_new_tensor(a->input->dtype, a->normalized_shape);
  rl_copy_elements(t, rl_float(value));
  return rl_norm_data(t);
}

// Both ops start with the input, normalizedShape and the weight.
static rl_tensor *normalize(rl_call *c, bool centered, rl_tensor *bias, double eps) {
  const rl_layer_norm_args *a = c->args;
  int dims = a->normalized_shape.n, leading = a->input->ndim - dims;
  RL_REQUIRE(dims > 0, RL_ERR_INVALID_ARGUMENT, "normalizedShape needs at least one size");
  RL_REQUIRE(leading >= 0 &&
                 rl_ints_equal((rl_ints){a->input->shape + leading, dims}, a->normalized_shape),
             RL_ERR_SHAPE, "input has shape %s, which does not end in normalizedShape %s",
             rl_shape_text(a->input), rl_ints_text(a->normalized_shape));
  if (!check_parameter(a, a->weight, "weight") || !check_parameter(a, bias, "bias")) return NULL;
  rl_tensor *out = rl_new_tensor(a->input->dtype, rl_shape(a->input));
  if (!out || !out->numel) return out;

  layer_norm_job job = plan(a->input, a->normalized_shape, centered);
  rl_norm_arrays *p = &job.arrays;
  job.eps = eps;
  p->x = rl_norm_data(a->input);
  p->y = out->data;
  p->sets = rl_new_standardizers(c, job.rows);
  if (a->weight || bias) {
    p->weight = data_or_filled(a, a->weight, 1);
    p->bias = data_or_filled(a, bias, 0);
  }
  if (rl_failed()) return NULL;
  rl_parallel_for(job.rows, rl_grain(2 * job.length), normalize_rows, &job);
  return out;
}

static void differentiate_rows(void *context, size_t begin, size_t end, int thread) {
  const layer_norm_job *job = context;
  const rl_norm_arrays *p = &job->arrays;
  for (size_t i = begin; i < end; i++) {
    rl_block row = {i * job->length, 1, job->length, 0, p->f64};
    rl_grad_sums sums = rl_block_grad_sums(&row, p->x, p->dy, p->weight, p->sets[i].mean);
    rl_grad_terms terms = rl_standardized_grad(p->sets[i], sums, (double)job->length);
    terms.weight = p->weight;
    if (!job->centered) terms.level = 0;
    rl_block_input_grad(&row, p->dx, p->x, p->dy, &terms);
  }
}

static void differentiate_bands(void *context, size_t begin, size_t end, int thread) {
  const layer_norm_job *job = context;
  const rl_norm_arrays *p = &job->arrays;
  for (size_t i = begin; i < end; i++) {
    size_t left = i * RL_NORM_BAND;
    rl_block band = {left, job->rows, rl_min_size(RL_NORM_BAND, job->length - left), job->length,
                     p->f64};
    rl_block_column_grads(&band, p->dweight, p->dbias, p->x, p->dy, p->sets);
  }
}

static rl_tensor *layer_norm_backward(rl_call *c) {
  const rl_layer_norm_backward_args *a = c->args;
  layer_norm_job job = plan(a->input, a->normalized_shape, a->centered);
  rl_norm_arrays *p = &job.arrays;
  rl_norm_grads grads = rl_new_norm_grads(c->args, p);
  p->x = rl_norm_data(a->input);
  p->dy = rl_norm_data(a->grad);
  if (rl_failed()) return NULL;
  if (p->dx) rl_parallel_for(job.rows, rl_grain(3 * job.length), differentiate_rows, &job);
  if (p->dweight || p->dbias)
    rl_parallel_for(rl_ceil_div(job.length, RL_NORM_BAND),
                    rl_grain(job.rows * rl_min_size(RL_NORM_BAND, job.length)), differentiate_bands,
                    &job);
  return rl_return_norm_grads(c, grads);
}

static rl_tensor *compose_layer_norm_backward(rl_call *c) {
  const rl_layer_norm_backward_args *a = c->args;
  int64_t length = rl_product(a->normalized_shape, 0, a->normalized_shape.n);
  return rl_compose_norm_backward(
      c, &(rl_norm_form){RL_INTS(-1, length), RL_INTS(1), RL_INTS(1, length), a->centered});
}

RL_OP(layer_norm_backward,
      "layerNormBackward(Tensor input, Tensor? weight, Layout? bias, Tensor grad, Tensor "
      "standardizers, "
      "int wanted, float eps, int[] normalizedShape, bool centered) -> Tensor[]",
      "The gradients of the input, the weight and the bias.", .forward = layer_norm_backward,
      .compose = compose_layer_norm_backward, .flops = rl_flop_per_input);

static void differentiate(rl_call *c, bool centered, rl_tensor *bias, double eps) {
  const rl_layer_norm_args *a = c->args;
  rl_tensors inputs = RL_TENSORS(a->input, a->weight, bias);
  if (rl_give_empty_norm_grads(c)) return;
  rl_give_grads(
      c, inputs,
      rl_layer_norm_backward(a->input, a->weight, bias, c->grad, c->saved[0],
                             rl_wanted_grads(inputs), eps, a->normalized_shape, centered));
}

static rl_tensor *layer_norm(rl_call *c) {
  const rl_layer_norm_args *a = c->args;
  return normalize(c, true, a->bias, a->eps);
}

static void layer_norm_grad(rl_call *c) {
  const rl_layer_norm_args *a = c->args;
  differentiate(c, true, a->bias, a->eps);
}

RL_OP(layer_norm,
      "layerNorm(Tensor input, int[] normalizedShape, Tensor? weight=null, Tensor? bias=null, "
      "float eps=1e-5) -> Tensor",
      "Normalises over the last dimensions, whose sizes are `normalizedShape`.",
      .forms = RL_FUNCTIONAL, .flags = RL_WIDE_INSIDE, .dtypes = RL_FLOATS, .forward = layer_norm,
      .grad = layer_norm_grad, .saves = "input weight", .flops = rl_norm_flops);

static rl_tensor *rms_norm(rl_call *c) {
  rl_rms_norm_args *a = c->args;
  if (!rl_float_given(a->eps)) a->eps = a->input->dtype == RL_F64 ? DBL_EPSILON : FLT_EPSILON;
  return normalize(c, false, NULL, a->eps);
}

static void rms_norm_grad(rl_call *c) {
  differentiate(c, false, NULL, ((rl_rms_norm_args *)c->args)->eps);
}

RL_OP(rms_norm,
      "rmsNorm(Tensor input, int[] normalizedShape, Tensor? weight=null, "
      "float? eps=null) -> Tensor",
      "Divides by the root mean square over the last dimensions. `eps` defaults to the dtype's.",
      .forms = RL_FUNCTIONAL, .flags = RL_WIDE_INSIDE, .dtypes = RL_FLOATS, .forward = rms_norm,
      .grad = rms_norm_grad, .saves = "input weight", .flops = rl_norm_flops);

// Cross-entropy and negative log-likelihood. With the classes last, the loss of a row is
// -sum(share[k] * logp[k]), where share[k] is the weighted and smoothed target of class k.
#include "kernels/softmax.h"
#include "kernels/sum.h"
#include "ops/shorthand.h"

typedef struct {
  bool from_scores; // The input still needs its log-softmax.
  bool wide;        // float64.
  size_t rows, classes;
  const void *input;
  const int64_t *labels;     // Either these,
  const void *probabilities; // or these.
  const double *weights;     // May be NULL.
  int64_t ignored;
  double smoothing, mean_divisor;
  double even_share; // If not 0, smoothing gives each class this share, in vector loops of its own.

  double *losses;

  const double *grad; // One for each row, or for all of them.
  size_t grad_step;
  double grad_scale;
  void *input_grad, *target_grad; // The second may be NULL.
} class_job;

static inline double get(const class_job *job, const void *data, size_t i) {
  return job->wide ? ((const double *)data)[i] : ((const float *)data)[i];
}

static inline void put(const class_job *job, void *data, size_t i, double value) {
  if (job->wide) ((double *)data)[i] = value;
  else ((float *)data)[i] = (float)value;
}

static inline double weight_of(const class_job *job, size_t k) {
  return job->weights ? job->weights[k] : 1;
}

static inline double share_of(const class_job *job, size_t row, size_t k) {
  double target = job->labels ? (size_t)job->labels[row] == k
                              : get(job, job->probabilities, row * job->classes + k);
  double smoothed = job->even_share == 0 ? job->smoothing / (double)job->classes : 0;
  return weight_of(job, k) * ((1 - job->smoothing) * target + smoothed);
}

// The classes that have more than the even share: usually just one.
static void shared_range(const class_job *job, size_t row, size_t *first, size_t *end) {
  bool single = job->labels && (job->smoothing == 0 || job->even_share != 0);
  *first = single ? (size_t)job->labels[row] : 0;
  *end = single ? *first + 1 : job->classes;
}

// Returns sum(exp(x - top)) for the row at `at`. The terms go to `terms` unless it is NULL.
static double exp_sum(const class_job *job, size_t at, void *terms, double *top) {
  size_t n = job->classes;
  if (job->wide) {
    const double *x = (const double *)job->input + at;
    *top = rl_row_max_f64(x, n);
    return rl_row_exp_sum_f64(terms ? (double *)terms + at : NULL, x, n, *top);
  }
  const float *x = (const float *)job->input + at;
  *top = rl_row_max_f32(x, n);
  return rl_row_exp_sum_f32(terms ? (float *)terms + at : NULL, x, n, (float)*top);
}

RL_LOOP_F32(scale_and_lower, 1, (x * p0) - p1)

// The sum of top - x[k]. Taking the differences first keeps a large offset from costing digits.
static double sum_of_gaps(const float *x, size_t n, double top) {
  enum { BLOCK = 256 };
  float gaps[BLOCK];
  double sum = 0;
  for (size_t k = 0; k < n; k += BLOCK) {
    size_t count = rl_min_size(BLOCK, n - k);
    scale_and_lower(gaps, (const void *[]){x + k}, count, RL_PARAMETERS(-1, -top));
    sum += rl_sum_f32(gaps, count);
  }
  return sum;
}

static void loss_rows(void *context, size_t begin, size_t end, int thread) {
  const class_job *job = context;
  for (size_t row = begin; row < end; row++) {
    job->losses[row] = 0;
    if (job->labels && job->labels[row] == job->ignored) continue;
    size_t at = row * job->classes, k, last;
    double top = 0, log_sum = job->from_scores ? log(exp_sum(job, at, NULL, &top)) : 0, loss = 0;
    for (shared_range(job, row, &k, &last); k < last; k++)
      loss += share_of(job, row, k) * (top - get(job, job->input, at + k) + log_sum);
    if (job->even_share != 0)
      loss += job->smoothing * log_sum +
              job->even_share * sum_of_gaps((const float *)job->input + at, job->classes, top);
    job->losses[row] = loss;
  }
}

static void grad_row(const class_job *job, size_t row) {
  size_t n = job->classes, at = row * n, first, last;
  bool ignored = job->labels && job->labels[row] == job->ignored;
  if (ignored || !job->from_scores) {
    size_t item = job->wide ? sizeof(double) : sizeof(float);
    memset((char *)job->input_grad + at * item, 0, n * item);
    if (ignored) return;
  }
  double grad = job->grad[row * job->grad_step] * job->grad_scale, top = 0;
  double total = job->even_share * (double)n;
  shared_range(job, row, &first, &last);
  for (size_t k = first; k < last; k++) total += share_of(job, row, k);
  double sum = job->from_scores ? exp_sum(job, at, job->input_grad, &top) : 1;
  double factor = grad * total / sum;
  if (job->from_scores && job->wide)
    for (size_t k = 0; k < n; k++) ((double *)job->input_grad)[at + k] *= factor;
  else if (job->from_scores)
    scale_and_lower((float *)job->input_grad + at, (const void *[]){(float *)job->input_grad + at},
                    n, RL_PARAMETERS(factor, grad * job->even_share));
  for (size_t k = first; k < last; k++)
    put(job, job->input_grad, at + k,
        get(job, job->input_grad, at + k) - grad * share_of(job, row, k));
  if (!job->target_grad) return;
  double log_sum = log(sum), slope = grad * (1 - job->smoothing);
  for (size_t k = 0; k < n; k++)
    put(job, job->target_grad, at + k,
        slope * weight_of(job, k) * (top - get(job, job->input, at + k) + log_sum));
}

static void grad_rows(void *context, size_t begin, size_t end, int thread) {
  for (size_t row = begin; row < end; row++) grad_row(context, row);
}

// A view of [N, C, ...] as [N, ..., C].
static rl_tensor *classes_last(const rl_tensor *t) {
  rl_dims shape = rl_copy_shape(t), strides = rl_copy_strides(t);
  for (int d = 1; d < t->ndim; d++) {
    int from = d == t->ndim - 1 ? 1 : d + 1;
    shape.v[d] = t->shape[from];
    strides.v[d] = t->strides[from];
  }
  return rl_restride(t, rl_list(&shape), strides.v, t->offset);
}

// The shape without the classes.
static rl_dims row_shape(const rl_tensor *input) {
  rl_dims shape = {.n = input->ndim - 1};
  for (int d = 0; d < shape.n; d++) shape.v[d] = input->shape[d + (d > 0)];
  return shape;
}

static const void *dense_data(rl_tensor *t, rl_dtype dtype) {
  t = rl_dense_as(t, dtype);
  return t ? t->data : NULL;
}

static bool check_target(const rl_nll_loss_args *a, bool takes_probabilities) {
  const rl_tensor *input = a->input, *target = a->target;
  rl_dims rows = row_shape(input);
  if (takes_probabilities && rl_is_float(target->dtype) &&
      rl_ints_equal(rl_shape(input), rl_shape(target))) {
    RL_REQUIRE(a->ignore_index < 0, RL_ERR_INVALID_ARGUMENT,
               "ignoreIndex needs class indices as the target, not probabilities");
    return true;
  }
  RL_REQUIRE(RL_INTEGERS >> target->dtype & 1, RL_ERR_DTYPE,
             "class labels must be int64, not %s: write them as bigints (3n) or use "
             "target.to('int64')%s",
             rl_dtype_name(target->dtype),
             takes_probabilities ? ". A target of probabilities must have the input's shape" : "");
  RL_REQUIRE(rl_ints_equal(rl_list(&rows), rl_shape(target)) ||
                 (input->ndim == 1 && target->ndim == 1 && target->numel == 1),
             RL_ERR_SHAPE, "an input of shape %s needs class labels of shape %s, not %s",
             rl_shape_text(input), rl_ints_text(rl_list(&rows)), rl_shape_text(target));
  return true;
}

static bool check_labels(class_job *job) {
  job->mean_divisor = 0;
  for (size_t row = 0; row < job->rows; row++) {
    int64_t label = job->labels[row];
    if (label == job->ignored) continue;
    RL_REQUIRE(label >= 0 && label < (int64_t)job->classes, RL_ERR_INDEX,
               "label %lld, at position %zu, is out of range for %zu classes", (long long)label,
               row, job->classes);
    job->mean_divisor += weight_of(job, (size_t)label);
  }
  return true;
}

static bool takes_scores(const rl_call *c) {
  return c->op == &rl_op_cross_entropy || c->op == &rl_op_cross_entropy_backward;
}

static double smoothing_of(const rl_call *c) {
  return takes_scores(c) ? ((rl_cross_entropy_args *)c->args)->label_smoothing : 0;
}

// Also checks the arguments again in backward, since `data` can change labels unseen.
static bool prepare(const rl_call *c, class_job *job) {
  const rl_nll_loss_args *a = c->args; // All the ops here start with the same parameters.
  rl_tensor *input = a->input;
  bool from_scores = takes_scores(c);
  double smoothing = smoothing_of(c);
  RL_REQUIRE(smoothing >= 0 && smoothing <= 1, RL_ERR_INVALID_ARGUMENT,
             "labelSmoothing must be between 0 and 1, not %g", smoothing);
  RL_REQUIRE(input->ndim > 0, RL_ERR_SHAPE, "a 0-d input has no dimension for the classes");
  if (!check_target(a, from_scores)) return false;
  int64_t classes = input->shape[input->ndim > 1];
  RL_REQUIRE(!a->weight || rl_ints_equal(rl_shape(a->weight), RL_INTS(classes)), RL_ERR_SHAPE,
             "weight must have one item for each of %lld classes, not shape %s", (long long)classes,
             rl_shape_text(a->weight));
  RL_REQUIRE(!a->weight || !c->records || !rl_requires_grad(a->weight), RL_ERR_AUTOGRAD,
             "weight has no gradient; detach it");
  rl_dims rows = row_shape(input);
  int64_t row_count = rl_product(rl_list(&rows), 0, rows.n);
  RL_REQUIRE(row_count <= RL_MAX_NUMEL, RL_ERR_SHAPE, "shape %s has too many rows",
             rl_shape_text(input));
  *job = (class_job){.from_scores = from_scores,
                     .wide = input->dtype == RL_F64,
                     .rows = (size_t)row_count,
                     .classes = (size_t)classes,
                     .weights = dense_data(a->weight, RL_F64),
                     .ignored = a->ignore_index,
                     .smoothing = smoothing,
                     .mean_divisor = (double)row_count};
  if (from_scores || c->op == &rl_op_nll_loss)
    job->input = dense_data(classes_last(input), input->dtype);
  if (rl_is_float(a->target->dtype))
    job->probabilities = dense_data(classes_last(a->target), input->dtype);
  else job->labels = dense_data(a->target, RL_I64);
  if (job->labels && !job->weights && !job->wide && classes > 0)
    job->even_share = smoothing / (double)classes;
  return !rl_failed() && (!job->labels || check_labels(job));
}

static rl_tensor *class_loss(rl_call *c) {
  const rl_nll_loss_args *a = c->args;
  class_job job;
  if (!prepare(c, &job)) return NULL;
  rl_dims shape = row_shape(a->input);
  rl_tensor *losses = rl_new_tensor(RL_F64, rl_list(&shape));
  if (!losses) return NULL;
  job.losses = losses->data;
  rl_parallel_for(job.rows, rl_grain(job.from_scores ? job.classes : 1) / 4 + 1, loss_rows, &job);
  if (a->reduction == RL_REDUCTION_NONE) return rl_dense_as(losses, a->input->dtype);
  double total = rl_sum_f64(job.losses, job.rows);
  if (a->reduction == RL_REDUCTION_MEAN) total /= job.mean_divisor;
  return rl_dense_copy(rl_float(total), a->input->dtype);
}

// Memory with the classes last, seen in the shape of `input`.
static rl_tensor *new_grad(const rl_tensor *input) {
  rl_tensor *flat = rl_new_tensor(input->dtype, RL_INTS(input->numel));
  rl_dims rows = row_shape(input);
  int64_t strides[RL_MAX_DIMS], step = input->shape[input->ndim > 1];
  for (int d = rows.n - 1; d >= 0; step *= rows.v[d--]) strides[d + (d > 0)] = step;
  strides[input->ndim > 1] = 1;
  return rl_restride(flat, rl_shape(input), strides, 0);
}

static rl_tensor *class_loss_backward(rl_call *c) {
  const rl_cross_entropy_backward_args *a = c->args;
  class_job job;
  if (!prepare(c, &job)) return NULL;
  rl_tensor *input_grad = new_grad(a->input),
            *target_grad = a->for_target ? new_grad(a->input) : NULL;
  job.grad = dense_data(a->grad, RL_F64);
  if (rl_failed()) return NULL;
  job.grad_step = a->reduction == RL_REDUCTION_NONE;
  job.grad_scale = a->reduction == RL_REDUCTION_MEAN ? 1 / job.mean_divisor : 1;
  job.input_grad = input_grad->data;
  job.target_grad = target_grad ? target_grad->data : NULL;
  rl_parallel_for(job.rows, rl_grain(job.classes) / 4 + 1, grad_rows, &job);
  return rl_return_list(c, RL_TENSORS(input_grad, target_grad));
}

// A value for each class, viewed so that it broadcasts against the input.
static rl_tensor *along_classes(rl_tensor *t, const rl_tensor *input) {
  for (int d = 2; d < input->ndim; d++) t = rl_unsqueeze(t, -1);
  return t;
}

static rl_tensor *compose_class_loss_backward(rl_call *c) {
  const rl_cross_entropy_backward_args *a = c->args;
  rl_tensor *input = a->input, *target = a->target, *grad = a->grad;
  int64_t dim = input->ndim > 1, classes = input->shape[dim];
  rl_dims rows = rl_copy_shape(input);
  rows.v[dim] = 1;
  rl_tensor *weight =
      a->weight ? along_classes(rl_to(a->weight, input->dtype, false), input) : rl_int(1);
  rl_tensor *divisor = rl_int(rl_product(rl_list(&rows), 0, rows.n)), *ignored = rl_boolean(false);
  if (!rl_is_float(target->dtype)) {
    rl_tensor *labels = rl_reshape(rl_to(target, RL_I64, false), rl_list(&rows));
    ignored = rl_eq(labels, rl_int(a->ignore_index));
    target = rl_unless(ignored, rl_eq(labels, along_classes(rl_count_to(classes), input)));
    divisor = rl_sum(rl_mul(target, weight), RL_NO_INTS, false, input->dtype);
  }
  if (a->reduction == RL_REDUCTION_NONE) grad = rl_reshape(grad, rl_list(&rows));
  if (a->reduction == RL_REDUCTION_MEAN) grad = rl_quotient(grad, divisor);
  grad = rl_mul(rl_unless(ignored, grad), weight);

  double smoothing = smoothing_of(c);
  rl_tensor *smoothed = rl_add(rl_float(smoothing / (double)classes),
                               rl_to(target, input->dtype, false), 1 - smoothing);
  rl_tensor *shares = rl_mul(grad, smoothed), *input_grad = rl_neg(shares), *target_grad = NULL;
  if (takes_scores(c))
    input_grad = rl_addcmul(input_grad, rl_softmax(input, dim, RL_NO_DTYPE),
                            rl_sum_along(shares, dim, true), 1);
  if (a->for_target)
    target_grad = rl_mul_scaled(grad, rl_log_softmax(input, dim, RL_NO_DTYPE), smoothing - 1);
  return rl_return_list(c, RL_TENSORS(input_grad, target_grad));
}

static void class_loss_grad(rl_call *c) {
  const rl_nll_loss_args *a = c->args;
  rl_tensors grads = (takes_scores(c) ? rl_cross_entropy_backward : rl_nll_loss_backward)(
      a->input, a->target, a->weight, a->ignore_index, a->reduction, smoothing_of(c), c->grad,
      rl_needs_grad(a->target));
  rl_give_grads(c, RL_TENSORS(a->input, a->target), grads);
}

static double cross_entropy_flops(const rl_call *c) { return 4 * rl_flop_per_input(c); }
static double nll_flops(const rl_call *c) { return 2 * (double)rl_input(c, 1)->numel; }

RL_OP(cross_entropy,
      "crossEntropy(Tensor input, Tensor target, Tensor? weight=null, *, int ignoreIndex=-100, "
      "{none|mean|sum} reduction='mean', float labelSmoothing=0) -> Tensor",
      "The cross-entropy of scores `[N, C, ...]` against int64 labels `[N, ...]`, or against "
      "probabilities of the scores' shape.",
      .forms = RL_FUNCTIONAL, .dtypes = RL_FLOATS, .forward = class_loss, .grad = class_loss_grad,
      .saves = "input target weight", .flops = cross_entropy_flops);

RL_OP(nll_loss,
      "nllLoss(Tensor input, Tensor target, Tensor? weight=null, *, int ignoreIndex=-100, "
      "{none|mean|sum} reduction='mean') -> Tensor",
      "Minus the entries of log-probabilities `[N, C, ...]` at the int64 labels `[N, ...]`.",
      .forms = RL_FUNCTIONAL, .dtypes = RL_FLOATS, .forward = class_loss, .grad = class_loss_grad,
      .saves = "target weight", .flops = nll_flops);

RL_OP(cross_entropy_backward,
      "crossEntropyBackward(Tensor input, Tensor target, Tensor? weight, int ignoreIndex, "
      "int reduction, float labelSmoothing, Tensor grad, bool forTarget) -> Tensor[]",
      "The gradients of the input and the target.", .forward = class_loss_backward,
      .compose = compose_class_loss_backward, .flops = rl_flop_per_input);

RL_OP(nll_loss_backward,
      "nllLossBackward(Layout input, Tensor target, Tensor? weight, int ignoreIndex, "
      "int reduction, float labelSmoothing, Tensor grad, bool forTarget) -> Tensor[]",
      "The same, without the values of the input.", .forward = class_loss_backward,
      .compose = compose_class_loss_backward, .flops = rl_flop_per_input);

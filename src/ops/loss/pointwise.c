// Losses that compare each element of the input with one of the target.
#include "kernels/vector_math.h"
#include "ops/op.h"

// In all these loops x is the input, y the target, z the weight of positives and w the gradient.
typedef struct {
  rl_loops value, by_input, by_target, by_positive;
  bool of_difference; // The target's gradient is minus the input's.
} formula;

typedef struct {
  const formula *formula;
  int64_t reduction;
  rl_tensor *weight, *positive;
  double parameters[RL_MAX_LOOP_PARAMETERS];
} loss;

static rl_tensor *apply(const rl_call *c, const loss *l, const rl_loops *loops, rl_tensor *grad) {
  rl_tensor *input = rl_input(c, 0), *target = rl_input(c, 1);
  rl_tensor *operands[] = {input, target, l->positive ? l->positive : rl_float(1), grad};
  if (rl_failed()) return NULL;
  return rl_map(NULL, loops, rl_result_dtype(RL_TENSORS(input, target)),
                (rl_tensors){operands, grad ? 4 : 3}, l->parameters);
}

// What the sum of the elements is divided by.
static int64_t divisor(const rl_call *c, int64_t reduction) {
  const rl_tensor *input = rl_input(c, 0);
  if (reduction == RL_REDUCTION_BATCHMEAN) return rl_dim_size(input, 0);
  if (reduction != RL_REDUCTION_MEAN) return 1;
  rl_dims shape = rl_copy_shape(input);
  rl_broadcast_shape(&shape, rl_shape(rl_input(c, 1)));
  return rl_product(rl_list(&shape), 0, shape.n);
}

static rl_tensor *loss_value(const rl_call *c, const loss *l) {
  rl_tensor *values = apply(c, l, &l->formula->value, NULL);
  if (l->weight) values = rl_mul_(values, l->weight);
  if (l->reduction == RL_REDUCTION_NONE || !values) return values;
  return rl_div_(rl_sum(values, RL_NO_INTS, false, RL_NO_DTYPE), rl_int(divisor(c, l->reduction)),
                 RL_NO_INT);
}

static void loss_grad(rl_call *c, const loss *l) {
  const formula *f = l->formula;
  rl_tensor *input = rl_input(c, 0), *target = rl_input(c, 1), *grad = c->grad;
  if (l->reduction != RL_REDUCTION_NONE)
    grad = rl_div(grad, rl_int(divisor(c, l->reduction)), RL_NO_INT);
  RL_GRAD(c, l->weight, rl_mul(grad, apply(c, l, &f->value, NULL)));
  if (l->weight) grad = rl_mul(grad, l->weight);
  RL_GRAD(c, input, apply(c, l, &f->by_input, grad));
  RL_GRAD(c, target,
          f->of_difference ? rl_neg(apply(c, l, &f->by_input, grad))
                           : apply(c, l, &f->by_target, grad));
  RL_GRAD(c, l->positive, apply(c, l, &f->by_positive, grad));
}

// Each loss has one function, which is both its `forward` and its `grad`.
static rl_tensor *run(rl_call *c, const loss *l) {
  if (c->phase == RL_FORWARD) return loss_value(c, l);
  loss_grad(c, l);
  return NULL;
}

static void pointwise_grad(rl_call *c) { c->op->forward(c); }

#define POINTWISE_LOSS .dtypes = RL_FLOATS, .grad = pointwise_grad, .flops = flops_of_loss

static double flops_of_loss(const rl_call *c) { return 3 * rl_flop_per_input(c); }

RL_LOOP_F32(squared_f32, 2, (x - y) * (x - y))
RL_LOOP_F64(squared_f64, 2, (x - y) * (x - y))
RL_LOOP_F32(squared_slope_f32, 4, (x - y) * (w + w))
RL_LOOP_F64(squared_slope_f64, 4, (x - y) * (w + w))
static const formula squared = {
    {squared_f32, squared_f64}, {squared_slope_f32, squared_slope_f64}, .of_difference = true};

static rl_tensor *mse_loss(rl_call *c) {
  return run(c, &(loss){&squared, ((rl_mse_loss_args *)c->args)->reduction});
}

RL_OP(mse_loss,
      "mseLoss(Tensor input, Tensor target, *, {none|mean|sum} reduction='mean') -> Tensor",
      "The squared error.", .forms = RL_FUNCTIONAL, .forward = mse_loss, .saves = "input target",
      POINTWISE_LOSS);

// A parabola for differences below p0 and a line of slope p1 above.
RL_LOOP_F32(bowl_f32, 2,
            p1 *rl_v_select(rl_v_abs(x - y) < p0, 0.5f * (x - y) * (x - y) / p0,
                            rl_v_abs(x - y) - 0.5f * p0))
RL_LOOP_F64(bowl_f64, 2,
            p1 *(fabs(x - y) < p0 ? 0.5 * (x - y) * (x - y) / p0 : fabs(x - y) - 0.5 * p0))
RL_LOOP_F32(bowl_slope_f32, 4,
            w *p1 *rl_v_select(rl_v_abs(x - y) < p0, (x - y) / p0,
                               __builtin_convertvector((x < y) - (x > y), rl_f32x4)))
RL_LOOP_F64(bowl_slope_f64, 4, w *p1 *(fabs(x - y) < p0 ? (x - y) / p0 : (x > y) - (x < y)))
static const formula bowl = {
    {bowl_f32, bowl_f64}, {bowl_slope_f32, bowl_slope_f64}, .of_difference = true};

static rl_tensor *l1_loss(rl_call *c) {
  return run(c, &(loss){&bowl, ((rl_l1_loss_args *)c->args)->reduction, .parameters = {0, 1}});
}

RL_OP(l1_loss, "l1Loss(Tensor input, Tensor target, *, {none|mean|sum} reduction='mean') -> Tensor",
      "The absolute error.", .forms = RL_FUNCTIONAL, .forward = l1_loss, .saves = "input target",
      POINTWISE_LOSS);

static rl_tensor *smooth_l1_loss(rl_call *c) {
  rl_smooth_l1_loss_args *a = c->args;
  RL_REQUIRE(a->beta >= 0, RL_ERR_INVALID_ARGUMENT, "beta must be at least 0, not %g", a->beta);
  return run(c, &(loss){&bowl, a->reduction, .parameters = {a->beta, 1}});
}

RL_OP(smooth_l1_loss,
      "smoothL1Loss(Tensor input, Tensor target, *, {none|mean|sum} reduction='mean', float "
      "beta=1) -> Tensor",
      "Half the squared error over `beta` for errors below `beta`, and a line of slope 1 above.",
      .forms = RL_FUNCTIONAL, .forward = smooth_l1_loss, .saves = "input target", POINTWISE_LOSS);

static rl_tensor *huber_loss(rl_call *c) {
  rl_huber_loss_args *a = c->args;
  RL_REQUIRE(a->delta > 0, RL_ERR_INVALID_ARGUMENT, "delta must be positive, not %g", a->delta);
  return run(c, &(loss){&bowl, a->reduction, .parameters = {a->delta, a->delta}});
}

RL_OP(huber_loss,
      "huberLoss(Tensor input, Tensor target, {none|mean|sum} reduction='mean', float delta=1) -> "
      "Tensor",
      "Half the squared error for errors below `delta`, and a line of slope `delta` above.",
      .forms = RL_FUNCTIONAL, .forward = huber_loss, .saves = "input target", POINTWISE_LOSS);

// p0 says that the target is a logarithm.
RL_LOOP_F64(divergence_f64, 2, p0 ? exp(y) * (y - x) : (y == 0 ? 0 : y * log(y)) - y * x)
RL_LOOP_F64(divergence_by_input_f64, 4, -w *(p0 ? exp(y) : y))
RL_LOOP_F64(divergence_by_target_f64, 4, w *(p0 ? exp(y) * (y - x + 1) : log(y) + 1 - x))
static const formula divergence = {
    {NULL, divergence_f64}, {NULL, divergence_by_input_f64}, {NULL, divergence_by_target_f64}};

static rl_tensor *kl_div(rl_call *c) {
  rl_kl_div_args *a = c->args;
  return run(c, &(loss){&divergence, a->reduction, .parameters = {a->log_target}});
}

RL_OP(kl_div,
      "klDiv(Tensor input, Tensor target, *, {none|mean|sum|batchmean} reduction='mean', bool "
      "logTarget=false) -> Tensor",
      "The Kullback-Leibler divergence of log-probabilities `input` from probabilities `target`.",
      .forms = RL_FUNCTIONAL, .forward = kl_div, .saves = "input target", POINTWISE_LOSS);

static bool check_binary_shapes(const rl_call *c, const loss *l) {
  const rl_tensor *input = rl_input(c, 0), *target = rl_input(c, 1);
  RL_REQUIRE(rl_ints_equal(rl_shape(input), rl_shape(target)), RL_ERR_SHAPE,
             "the target has shape %s, but the input %s", rl_shape_text(target),
             rl_shape_text(input));
  const rl_tensor *weights[] = {l->weight, l->positive};
  for (int i = 0; i < 2; i++)
    RL_REQUIRE(!weights[i] || rl_broadcasts_to(rl_shape(weights[i]), rl_shape(input)), RL_ERR_SHAPE,
               "%s has shape %s, which does not broadcast to the input's %s",
               i ? "posWeight" : "weight", rl_shape_text(weights[i]), rl_shape_text(input));
  return true;
}

static bool check_probabilities(rl_tensor *t, const char *name) {
  const rl_tensor *wide = rl_dense_as(t, RL_F64);
  if (!wide) return false;
  const double *values = wide->data;
  for (size_t i = 0; i < (size_t)wide->numel; i++)
    RL_REQUIRE(values[i] >= 0 && values[i] <= 1, RL_ERR_INVALID_ARGUMENT,
               "the %s must be between 0 and 1, but it holds %g", name, values[i]);
  return true;
}

// PyTorch's floors, which keep the loss and its gradient finite at 0 and 1.
RL_LOOP_F64(binary_f64, 2, (y - 1) * fmax(log1p(-x), -100) - y * fmax(log(x), -100))
RL_LOOP_F64(binary_by_input_f64, 4, w *(x - y) / fmax((1 - x) * x, 1e-12))
RL_LOOP_F64(binary_by_target_f64, 4, w *(log1p(-x) - log(x)))
static const formula binary = {
    {NULL, binary_f64}, {NULL, binary_by_input_f64}, {NULL, binary_by_target_f64}};

static rl_tensor *binary_cross_entropy(rl_call *c) {
  rl_binary_cross_entropy_args *a = c->args;
  loss l = {&binary, a->reduction, a->weight};
  if (c->phase == RL_FORWARD &&
      !(check_binary_shapes(c, &l) && check_probabilities(a->input, "input") &&
        check_probabilities(a->target, "target")))
    return NULL;
  return run(c, &l);
}

RL_OP(binary_cross_entropy,
      "binaryCrossEntropy(Tensor input, Tensor target, Tensor? weight=null, *, {none|mean|sum} "
      "reduction='mean') -> Tensor",
      "The cross-entropy of probabilities `input` against probabilities `target`.",
      .forms = RL_FUNCTIONAL, .forward = binary_cross_entropy, .saves = "input target weight",
      POINTWISE_LOSS);

static double soft_plus(double x) { return (x < 0 ? 0 : x) + log1p(exp(-fabs(x))); }

// Each of the two terms is positive, so nothing cancels when the score is large.
RL_INLINE rl_f32x4 logit_loss(rl_f32x4 x, rl_f32x4 negative, rl_f32x4 positive) {
  rl_f32x4 tail = rl_v_log1p(rl_v_exp_nonpositive(rl_v_minus_abs(x)));
  return (negative + positive) * tail + rl_v_select(x < 0, -positive, negative) * x;
}

RL_INLINE rl_f32x4 logit_slope(rl_f32x4 x, rl_f32x4 negative, rl_f32x4 positive) {
  rl_f32x4 e = rl_v_exp_nonpositive(rl_v_minus_abs(x));
  return rl_v_select(x < 0, negative * e - positive, negative - positive * e) / (1 + e);
}

RL_LOOP_F32(logits_f32, 3, logit_loss(x, 1 - y, (z * y)))
RL_LOOP_F64(logits_f64, 3, (1 - y) * soft_plus(x) + z * y * soft_plus(-x))
RL_LOOP_F32(logits_by_input_f32, 4, (w * logit_slope(x, 1 - y, (z * y))))
RL_LOOP_F64(logits_by_input_f64, 4, w *((1 - y) / (1 + exp(-x)) - z * y / (1 + exp(x))))
RL_LOOP_F64(logits_by_target_f64, 4, w *(z *soft_plus(-x) - soft_plus(x)))
RL_LOOP_F64(logits_by_positive_f64, 4, (w * y * soft_plus(-x)))
static const formula logits = {{logits_f32, logits_f64},
                               {logits_by_input_f32, logits_by_input_f64},
                               {NULL, logits_by_target_f64},
                               {NULL, logits_by_positive_f64}};

static rl_tensor *binary_cross_entropy_with_logits(rl_call *c) {
  rl_binary_cross_entropy_with_logits_args *a = c->args;
  loss l = {&logits, a->reduction, a->weight, a->pos_weight};
  return check_binary_shapes(c, &l) ? run(c, &l) : NULL;
}

RL_OP(binary_cross_entropy_with_logits,
      "binaryCrossEntropyWithLogits(Tensor input, Tensor target, Tensor? weight=null, *, "
      "{none|mean|sum} reduction='mean', Tensor? posWeight=null) -> Tensor",
      "`binaryCrossEntropy` of the sigmoid of `input`, exact for large scores too.",
      .forms = RL_FUNCTIONAL, .forward = binary_cross_entropy_with_logits,
      .saves = "input target weight posWeight", POINTWISE_LOSS);

// Losses that compare each element of the input with one of the target.
#include "ops/loss/mismatch.h"
#include "ops/shorthand.h"

// In the loops, x is the input, y the target and z the weight of positives.
static rl_tensor *elementwise_losses(const rl_call *c, const rl_loops *loops, rl_tensor *positive,
                                     const double *parameters) {
  rl_tensor *input = rl_input(c, 0), *target = rl_input(c, 1);
  rl_tensor *losses =
      rl_map(NULL, loops, rl_result_dtype(RL_TENSORS(input, target)),
             (rl_tensors){(rl_tensor *[]){input, target, positive}, positive ? 3 : 2}, parameters);
  rl_warn_if_broadcast(c);
  return losses;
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

static rl_tensor *reduce(const rl_call *c, rl_tensor *losses, rl_tensor *weight,
                         int64_t reduction) {
  if (weight) losses = rl_mul_(losses, weight);
  if (reduction == RL_REDUCTION_NONE || !losses) return losses;
  return rl_div_(rl_sum(losses, RL_NO_INTS, false, RL_NO_DTYPE), rl_int(divisor(c, reduction)),
                 RL_NO_INT);
}

// The gradient of each element's loss.
static rl_tensor *element_grad(const rl_call *c, int64_t reduction) {
  return reduction == RL_REDUCTION_NONE ? c->grad
                                        : rl_quotient(c->grad, rl_int(divisor(c, reduction)));
}

static rl_tensor *difference(const rl_call *c) { return rl_sub(rl_input(c, 0), rl_input(c, 1), 1); }

// For a loss of the difference, given the gradient of that.
static void give_difference_grad(rl_call *c, rl_tensor *grad) {
  RL_GRAD(c, rl_input(c, 0), grad);
  RL_GRAD(c, rl_input(c, 1), rl_neg(grad));
}

#define POINTWISE_LOSS .dtypes = RL_FLOATS, .flops = flops_of_loss

static double flops_of_loss(const rl_call *c) { return 3 * rl_flop_per_input(c); }

RL_ARITHMETIC_LOOPS(squared_loops, 2, (x - y) * (x - y));

static rl_tensor *mse_loss(rl_call *c) {
  rl_mse_loss_args *a = c->args;
  return reduce(c, elementwise_losses(c, &squared_loops, NULL, NULL), NULL, a->reduction);
}

static void mse_loss_grad(rl_call *c) {
  rl_mse_loss_args *a = c->args;
  give_difference_grad(c, rl_mul_scaled(difference(c), element_grad(c, a->reduction), 2));
}

RL_OP(mse_loss,
      "mseLoss(Tensor input, Tensor target, *, {none|mean|sum} reduction='mean') -> Tensor",
      "The squared error.", .forms = RL_FUNCTIONAL, .forward = mse_loss, .grad = mse_loss_grad,
      .saves = "input target", POINTWISE_LOSS);

// A parabola for differences below p0 and a line of slope p1 above.
RL_FLOAT_LOOPS(bowl_loops, 2,
               (p1 * rl_v_select(rl_v_abs(x - y) < p0, 0.5f * (x - y) * (x - y) / p0,
                                 rl_v_abs(x - y) - 0.5f * p0)),
               (p1 * (fabs(x - y) < p0 ? 0.5 * (x - y) * (x - y) / p0 : fabs(x - y) - 0.5 * p0)));

// All three losses have `reduction` in the same place.
static rl_tensor *bowl(rl_call *c, double width, double slope) {
  rl_l1_loss_args *a = c->args;
  return reduce(c, elementwise_losses(c, &bowl_loops, NULL, RL_PARAMETERS(width, slope)), NULL,
                a->reduction);
}

static rl_tensor *difference_within(const rl_call *c, double width) {
  return rl_clamp(difference(c), rl_float(-width), rl_float(width));
}

static void bowl_grad(rl_call *c, rl_tensor *slopes) {
  rl_l1_loss_args *a = c->args;
  give_difference_grad(c, rl_mul(slopes, element_grad(c, a->reduction)));
}

static rl_tensor *l1_loss(rl_call *c) { return bowl(c, 0, 1); }
static void l1_loss_grad(rl_call *c) { bowl_grad(c, rl_sign(difference(c))); }

RL_OP(l1_loss, "l1Loss(Tensor input, Tensor target, *, {none|mean|sum} reduction='mean') -> Tensor",
      "The absolute error.", .forms = RL_FUNCTIONAL, .forward = l1_loss, .grad = l1_loss_grad,
      .saves = "input target", POINTWISE_LOSS);

static rl_tensor *smooth_l1_loss(rl_call *c) {
  rl_smooth_l1_loss_args *a = c->args;
  RL_REQUIRE(a->beta >= 0, RL_ERR_INVALID_ARGUMENT, "beta must be at least 0, not %g", a->beta);
  return bowl(c, a->beta, 1);
}

// It divides by beta, whose reciprocal may overflow.
static void smooth_l1_loss_grad(rl_call *c) {
  double beta = ((rl_smooth_l1_loss_args *)c->args)->beta;
  if (c->grad->dtype != RL_F64) beta = (float)beta;
  if (beta == 0) return l1_loss_grad(c);
  bowl_grad(c, rl_quotient(difference_within(c, beta), rl_float(beta)));
}

RL_OP(smooth_l1_loss,
      "smoothL1Loss(Tensor input, Tensor target, *, {none|mean|sum} reduction='mean', float "
      "beta=1) -> Tensor",
      "Half the squared error over `beta` for errors below `beta`, and a line of slope 1 above.",
      .forms = RL_FUNCTIONAL, .forward = smooth_l1_loss, .grad = smooth_l1_loss_grad,
      .saves = "input target", POINTWISE_LOSS);

static rl_tensor *huber_loss(rl_call *c) {
  rl_huber_loss_args *a = c->args;
  RL_REQUIRE(a->delta > 0, RL_ERR_INVALID_ARGUMENT, "delta must be positive, not %g", a->delta);
  return bowl(c, a->delta, a->delta);
}

static void huber_loss_grad(rl_call *c) {
  rl_huber_loss_args *a = c->args;
  bowl_grad(c, difference_within(c, a->delta));
}

RL_OP(huber_loss,
      "huberLoss(Tensor input, Tensor target, {none|mean|sum} reduction='mean', float delta=1) -> "
      "Tensor",
      "Half the squared error for errors below `delta`, and a line of slope `delta` above.",
      .forms = RL_FUNCTIONAL, .forward = huber_loss, .grad = huber_loss_grad,
      .saves = "input target", POINTWISE_LOSS);

static __attribute__((noinline)) rl_f32x4 logarithm(rl_f32x4 x) { return rl_v_log(x); }

// p0 says that the target is a logarithm.
RL_FLOAT_LOOPS(divergence_loops, 2,
               p0[0] ? rl_v_exp(y) * (y - x) : rl_v_drop(y == 0, y *logarithm(y)) - y * x,
               p0 ? exp(y) * (y - x) : (y == 0 ? 0 : y * log(y)) - y * x);

static rl_tensor *kl_div(rl_call *c) {
  rl_kl_div_args *a = c->args;
  return reduce(c, elementwise_losses(c, &divergence_loops, NULL, RL_PARAMETERS(a->log_target)),
                NULL, a->reduction);
}

static void kl_div_grad(rl_call *c) {
  rl_kl_div_args *a = c->args;
  rl_tensor *grad = element_grad(c, a->reduction), *target = rl_typed_like(a->target, c->grad);
  rl_tensor *weighted = rl_mul(grad, a->log_target ? rl_exp(target) : target);
  RL_GRAD(c, a->input, rl_sub(rl_zero_grad(a->input), weighted, 1));
  RL_GRAD(c, a->target,
          rl_mul(a->log_target ? weighted : grad,
                 rl_plus(rl_sub(a->log_target ? target : rl_log(target), a->input, 1), 1)));
}

RL_OP(kl_div,
      "klDiv(Tensor input, Tensor target, *, {none|mean|sum|batchmean} reduction='mean', bool "
      "logTarget=false) -> Tensor",
      "The Kullback-Leibler divergence of log-probabilities `input` from probabilities `target`.",
      .forms = RL_FUNCTIONAL, .forward = kl_div, .grad = kl_div_grad, .saves = "input target",
      POINTWISE_LOSS);

static bool check_binary_shapes(const rl_call *c, const rl_tensor *positive) {
  const rl_tensor *input = rl_input(c, 0), *target = rl_input(c, 1);
  RL_REQUIRE(rl_ints_equal(rl_shape(input), rl_shape(target)), RL_ERR_SHAPE,
             "the target has shape %s, but the input %s", rl_shape_text(target),
             rl_shape_text(input));
  const rl_tensor *weights[] = {rl_input(c, 2), positive};
  for (int i = 0; i < 2; i++)
    RL_REQUIRE(!weights[i] || rl_broadcasts_to(rl_shape(weights[i]), rl_shape(input)), RL_ERR_SHAPE,
               "%s has shape %s, which does not broadcast to the input's %s",
               i ? "posWeight" : "weight", rl_shape_text(weights[i]), rl_shape_text(input));
  return true;
}

static bool check_probabilities(rl_tensor *t, const char *name) {
  for (int i = 0; i < 2 && t->numel; i++) {
    const rl_tensor *extreme = (i ? rl_amax : rl_amin)(t, RL_NO_INTS, false);
    if (!extreme) return false;
    double value = rl_read_float(extreme);
    RL_REQUIRE(value >= 0 && value <= 1, RL_ERR_INVALID_ARGUMENT,
               "the %s must be between 0 and 1, but it holds %g", name, value);
  }
  return true;
}

// PyTorch's floors, which keep the loss and its gradient finite at 0 and 1.
RL_FLOAT_LOOPS(binary_loops, 2,
               (y - 1) * rl_v_pmax(rl_v_log1p(-x), rl_v_splat(-100)) -
                   y * rl_v_pmax(logarithm(x), rl_v_splat(-100)),
               (y - 1) * fmax(log1p(-x), -100) - y * fmax(log(x), -100));
#define LEAST_VARIANCE 1e-12

static rl_tensor *binary_cross_entropy(rl_call *c) {
  rl_binary_cross_entropy_args *a = c->args;
  if (!check_binary_shapes(c, NULL) || !check_probabilities(a->input, "input") ||
      !check_probabilities(a->target, "target"))
    return NULL;
  return reduce(c, elementwise_losses(c, &binary_loops, NULL, NULL), a->weight, a->reduction);
}

static void binary_cross_entropy_grad(rl_call *c) {
  rl_binary_cross_entropy_args *a = c->args;
  rl_tensor *grad = element_grad(c, a->reduction), *input = a->input;
  RL_GRAD(c, a->weight,
          rl_mul(grad, rl_binary_cross_entropy(input, a->target, NULL, RL_REDUCTION_NONE)));
  if (a->weight) grad = rl_mul(grad, a->weight);
  RL_GRAD(c, input,
          rl_quotient(rl_mul(grad, difference(c)),
                      rl_clamp_min(rl_mul(rl_one_minus(input), input), rl_float(LEAST_VARIANCE))));
  RL_GRAD(c, a->target, rl_mul(grad, rl_sub(rl_log1p(rl_neg(input)), rl_log(input), 1)));
}

RL_OP(binary_cross_entropy,
      "binaryCrossEntropy(Tensor input, Tensor target, Tensor? weight=null, *, {none|mean|sum} "
      "reduction='mean') -> Tensor",
      "The cross-entropy of probabilities `input` against probabilities `target`.",
      .forms = RL_FUNCTIONAL, .forward = binary_cross_entropy, .grad = binary_cross_entropy_grad,
      .saves = "input target weight", POINTWISE_LOSS);

static double soft_plus(double x) { return (x < 0 ? 0 : x) + log1p(exp(-fabs(x))); }

// Each of the two terms is positive, so nothing cancels when the score is large.
RL_INLINE rl_f32x4 logit_loss(rl_f32x4 x, rl_f32x4 negative, rl_f32x4 positive) {
  rl_f32x4 tail = rl_v_log1p_of_unit(rl_v_exp_nonpositive(rl_v_minus_abs(x)));
  return (negative + positive) * tail + rl_v_select(x < 0, -positive, negative) * x;
}

RL_INLINE rl_f32x4 logit_slope(rl_f32x4 x, rl_f32x4 negative, rl_f32x4 positive) {
  rl_f32x4 e = rl_v_exp_nonpositive(rl_v_minus_abs(x));
  return rl_v_select(x < 0, negative * e - positive, negative - positive * e) / (1 + e);
}

RL_FLOAT_LOOPS(logits_loops, 3, logit_loss(x, 1 - y, (z * y)),
               (1 - y) * soft_plus(x) + z * y * soft_plus(-x));

static rl_tensor *binary_cross_entropy_with_logits(rl_call *c) {
  rl_binary_cross_entropy_with_logits_args *a = c->args;
  rl_tensor *positive = a->pos_weight ? a->pos_weight : rl_float(1);
  if (!check_binary_shapes(c, a->pos_weight)) return NULL;
  return reduce(c, elementwise_losses(c, &logits_loops, positive, NULL), a->weight, a->reduction);
}

RL_GRAD_LOOPS(logit_loss_backward_loops, 4, (grad, input, target, positive),
              (grad * logit_slope(input, 1 - target, (positive * target))),
              (grad * ((1 - target) / (1 + exp(-input)) - positive * target / (1 + exp(input)))));

static rl_tensor *logit_loss_backward(rl_call *c) {
  rl_logit_loss_backward_args *a = c->args;
  rl_tensor *of_negatives = rl_mul(rl_one_minus(a->target), rl_sigmoid(a->input));
  rl_tensor *of_positives = rl_mul(rl_mul(a->positive, a->target), rl_sigmoid(rl_neg(a->input)));
  return rl_mul(a->grad, rl_sub(of_negatives, of_positives, 1));
}

RL_OP(logit_loss_backward,
      "logitLossBackward(Tensor grad, Tensor input, Tensor target, Tensor positive) -> Tensor",
      "The gradient of the input of `binaryCrossEntropyWithLogits`.",
      .map = &logit_loss_backward_loops, .compose = logit_loss_backward);

static void binary_cross_entropy_with_logits_grad(rl_call *c) {
  rl_binary_cross_entropy_with_logits_args *a = c->args;
  rl_tensor *grad = element_grad(c, a->reduction), *input = a->input,
            *target = rl_typed_like(a->target, c->grad);
  rl_tensor *positive = a->pos_weight ? a->pos_weight : rl_float(1);
  RL_GRAD(c, a->weight,
          rl_mul(grad, rl_binary_cross_entropy_with_logits(input, target, NULL, RL_REDUCTION_NONE,
                                                           a->pos_weight)));
  if (a->weight) grad = rl_mul(grad, a->weight);
  RL_GRAD(c, input, rl_logit_loss_backward(grad, input, target, positive));
  RL_GRAD(
      c, a->target,
      rl_mul(grad, rl_addcmul(rl_logsigmoid(rl_neg(input)), positive, rl_logsigmoid(input), -1)));
  RL_GRAD(c, a->pos_weight, rl_mul_scaled(rl_mul(grad, target), rl_logsigmoid(input), -1));
}

RL_OP(binary_cross_entropy_with_logits,
      "binaryCrossEntropyWithLogits(Tensor input, Tensor target, Tensor? weight=null, *, "
      "{none|mean|sum} reduction='mean', Tensor? posWeight=null) -> Tensor",
      "`binaryCrossEntropy` of the sigmoid of `input`, exact for large scores too.",
      .forms = RL_FUNCTIONAL, .forward = binary_cross_entropy_with_logits,
      .grad = binary_cross_entropy_with_logits_grad, .saves = "input target weight posWeight",
      POINTWISE_LOSS);

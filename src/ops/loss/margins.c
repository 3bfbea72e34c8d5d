// Margin losses and likelihoods, composed of other ops.
#include "ops/loss/mismatch.h"
#include "ops/shorthand.h"

static rl_tensor *reduced(rl_tensor *losses, int64_t reduction) {
  if (reduction == RL_REDUCTION_NONE) return losses;
  return (reduction == RL_REDUCTION_MEAN ? rl_mean : rl_sum)(losses, RL_NO_INTS, false,
                                                             RL_NO_DTYPE);
}

// `max(margin - score, 0)`.
static rl_tensor *shortfall(rl_tensor *score, double margin) {
  return rl_clamp_min(rl_sub(rl_float(margin), score, 1), rl_int(0));
}

static rl_tensor *where_target(rl_tensor *mask, rl_tensor *losses) {
  return rl_where(mask, losses, rl_int(0));
}

static rl_tensor *margin_ranking_loss(rl_call *c) {
  rl_margin_ranking_loss_args *a = c->args;
  if (!rl_check_dims(a->input2, "input2", a->input1->ndim, a->input1->ndim) ||
      !rl_check_dims(a->target, "target", a->input1->ndim, a->input1->ndim))
    return NULL;
  return reduced(shortfall(rl_mul(a->target, rl_sub(a->input1, a->input2, 1)), a->margin),
                 a->reduction);
}

RL_OP(margin_ranking_loss,
      "marginRankingLoss(Tensor input1, Tensor input2, Tensor target, float margin=0, *, "
      "{none|mean|sum} reduction='mean') -> Tensor",
      "`max(0, margin - target * (input1 - input2))`, for targets of 1 or -1.",
      .forms = RL_FUNCTIONAL, .compose = margin_ranking_loss);

static rl_tensor *hinge_embedding_loss(rl_call *c) {
  rl_hinge_embedding_loss_args *a = c->args;
  rl_warn_if_broadcast(c);
  rl_tensor *apart = where_target(rl_ne(a->target, rl_int(1)), shortfall(a->input, a->margin));
  return reduced(rl_add(where_target(rl_ne(a->target, rl_int(-1)), a->input), apart, 1),
                 a->reduction);
}

RL_OP(hinge_embedding_loss,
      "hingeEmbeddingLoss(Tensor input, Tensor target, float margin=1, *, {none|mean|sum} "
      "reduction='mean') -> Tensor",
      "The distance `input` where `target` is 1, and `max(0, margin - input)` where it is -1.",
      .forms = RL_FUNCTIONAL, .compose = hinge_embedding_loss);

static rl_tensor *padded_square(rl_tensor *t) {
  return rl_plus(rl_sum_along(rl_square(t), -1, false), 1e-12);
}

static rl_tensor *cosine_embedding_loss(rl_call *c) {
  rl_cosine_embedding_loss_args *a = c->args;
  int ndim = a->target->ndim + 1;
  if (!rl_check_dims(a->target, "target", 0, 1) ||
      !rl_check_dims(a->input1, "input1", ndim, ndim) ||
      !rl_check_dims(a->input2, "input2", ndim, ndim))
    return NULL;
  rl_tensor *cosine = rl_mul(rl_sum_along(rl_mul(a->input1, a->input2), -1, false),
                             rl_rsqrt(rl_mul(padded_square(a->input1), padded_square(a->input2))));
  rl_tensor *apart =
      where_target(rl_eq(a->target, rl_int(-1)), shortfall(rl_neg(cosine), -a->margin));
  return reduced(rl_add(where_target(rl_eq(a->target, rl_int(1)), rl_one_minus(cosine)), apart, 1),
                 a->reduction);
}

RL_OP(cosine_embedding_loss,
      "cosineEmbeddingLoss(Tensor input1, Tensor input2, Tensor target, float margin=0, *, "
      "{none|mean|sum} reduction='mean') -> Tensor",
      "`1 - cosine` where `target` is 1, and `max(0, cosine - margin)` where it is -1.",
      .forms = RL_FUNCTIONAL, .compose = cosine_embedding_loss);

static rl_tensor *triplet_margin_loss(rl_call *c) {
  rl_triplet_margin_loss_args *a = c->args;
  int ndim = a->anchor->ndim;
  RL_REQUIRE(a->margin > 0, RL_ERR_INVALID_ARGUMENT, "margin must be positive, not %g", a->margin);
  if (!rl_check_dims(a->positive, "positive", ndim, ndim) ||
      !rl_check_dims(a->negative, "negative", ndim, ndim))
    return NULL;
  rl_tensor *near = rl_pairwise_distance(a->anchor, a->positive, a->p, a->eps, false);
  rl_tensor *far = rl_pairwise_distance(a->anchor, a->negative, a->p, a->eps, false);
  if (a->swap)
    far = rl_minimum(far, rl_pairwise_distance(a->positive, a->negative, a->p, a->eps, false));
  return reduced(shortfall(rl_sub(far, near, 1), a->margin), a->reduction);
}

RL_OP(
    triplet_margin_loss,
    "tripletMarginLoss(Tensor anchor, Tensor positive, Tensor negative, float margin=1, float p=2, "
    "float eps=1e-6, bool swap=false, *, {none|mean|sum} reduction='mean') -> Tensor",
    "By how much `negative` fails to be `margin` further from `anchor` than `positive` is.",
    .forms = RL_FUNCTIONAL, .compose = triplet_margin_loss);

static rl_tensor *multi_margin_loss(rl_call *c) {
  rl_multi_margin_loss_args *a = c->args;
  RL_REQUIRE(a->p == 1 || a->p == 2, RL_ERR_INVALID_ARGUMENT, "p must be 1 or 2, not %lld",
             (long long)a->p);
  rl_tensor *scores = rl_check_dims(a->input, "input", 0, 2) ? rl_atleast2d(a->input) : NULL;
  if (!scores) return NULL;
  RL_REQUIRE(a->target->ndim <= 1 && a->target->numel == scores->shape[0], RL_ERR_SHAPE,
             "target must have a class for each row of shape %s, not shape %s",
             rl_shape_text(a->input), rl_shape_text(a->target));
  RL_REQUIRE(!a->weight || (a->weight->ndim <= 1 && a->weight->numel == scores->shape[1]),
             RL_ERR_SHAPE, "weight must have an element for each of the %lld classes, not shape %s",
             (long long)scores->shape[1], rl_shape_text(a->weight));
  rl_tensor *classes = rl_lying_along(a->target, 0, 2);
  rl_tensor *gaps = rl_relu(rl_plus(rl_sub(scores, rl_gather(scores, 1, classes), 1), a->margin));
  rl_tensor *losses = rl_mean(rl_scatter(a->p == 2 ? rl_square(gaps) : gaps, 1, classes, rl_int(0)),
                              RL_INTS(1), false, RL_NO_DTYPE);
  if (a->weight) losses = rl_mul(losses, rl_take_flat(a->weight, a->target));
  return reduced(
      rl_reshape(losses, a->input->ndim == 2 ? RL_INTS(scores->shape[0]) : rl_shape(a->target)),
      a->reduction);
}

RL_OP(multi_margin_loss,
      "multiMarginLoss(Tensor input, Tensor target, int p=1, float margin=1, Tensor? weight=null, "
      "*, {none|mean|sum} reduction='mean') -> Tensor",
      "The hinge loss of a multi-class support vector machine.", .forms = RL_FUNCTIONAL,
      .dtypes = RL_FLOATS, .compose = multi_margin_loss);

static rl_tensor *soft_margin_loss(rl_call *c) {
  rl_soft_margin_loss_args *a = c->args;
  rl_warn_if_broadcast(c);
  return reduced(rl_neg(rl_logsigmoid(rl_mul(a->input, a->target))), a->reduction);
}

RL_OP(soft_margin_loss,
      "softMarginLoss(Tensor input, Tensor target, *, {none|mean|sum} reduction='mean') -> Tensor",
      "`log(1 + exp(-target * input))`, for targets of 1 or -1.", .forms = RL_FUNCTIONAL,
      .compose = soft_margin_loss);

static rl_tensor *multilabel_soft_margin_loss(rl_call *c) {
  rl_multilabel_soft_margin_loss_args *a = c->args;
  rl_tensor *losses = rl_sub(rl_mul(rl_one_minus(a->target), a->input), rl_logsigmoid(a->input), 1);
  if (a->weight) losses = rl_mul(losses, a->weight);
  return reduced(rl_mean(losses, RL_INTS(-1), false, RL_NO_DTYPE), a->reduction);
}

RL_OP(multilabel_soft_margin_loss,
      "multilabelSoftMarginLoss(Tensor input, Tensor target, Tensor? weight=null, *, "
      "{none|mean|sum} reduction='mean') -> Tensor",
      "The binary cross-entropy of scores, averaged over the classes.", .forms = RL_FUNCTIONAL,
      .compose = multilabel_soft_margin_loss);

#define LOG_2_PI 1.8378770664093453

static rl_tensor *poisson_nll_loss(rl_call *c) {
  rl_poisson_nll_loss_args *a = c->args;
  rl_warn_if_broadcast(c);
  rl_tensor *log_rate = a->log_input ? a->input : rl_log(rl_plus(a->input, a->eps));
  rl_tensor *losses =
      rl_sub(a->log_input ? rl_exp(a->input) : a->input, rl_mul(a->target, log_rate), 1);
  if (a->full) {
    rl_tensor *few = rl_le(a->target, rl_int(1)),
              *count = rl_replaced(rl_typed_like(a->target, losses), few, 1);
    rl_tensor *stirling =
        rl_plus(rl_sub(rl_mul(rl_plus(count, 0.5), rl_log(count)), count, 1), LOG_2_PI / 2);
    losses = rl_add(losses, rl_unless(few, stirling), 1);
  }
  return reduced(losses, a->reduction);
}

RL_OP(poisson_nll_loss,
      "poissonNllLoss(Tensor input, Tensor target, bool logInput=true, bool full=false, *, float "
      "eps=1e-8, "
      "{none|mean|sum} reduction='mean') -> Tensor",
      "The negative log-likelihood of counts. `full` adds Stirling's estimate of `log(target!)`.",
      .forms = RL_FUNCTIONAL, .compose = poisson_nll_loss);

static rl_tensor *gaussian_nll_loss(rl_call *c) {
  rl_gaussian_nll_loss_args *a = c->args;
  rl_warn_if_broadcast(c);
  rl_tensor *variance = a->var->is_number ? rl_typed_like(a->var, a->input) : a->var;
  if (variance && rl_ints_equal(rl_shape(variance), (rl_ints){a->input->shape, a->input->ndim - 1}))
    variance = rl_unsqueeze(variance, -1);
  if (!variance) return NULL;
  RL_REQUIRE((!variance->ndim || variance->ndim == a->input->ndim) &&
                 rl_broadcasts_to(rl_shape(variance), rl_shape(a->input)),
             RL_ERR_SHAPE, "var of shape %s does not suit an input of shape %s",
             rl_shape_text(a->var), rl_shape_text(a->input));
  RL_REQUIRE(!rl_holds_anywhere(rl_lt(variance, rl_int(0))), RL_ERR_INVALID_ARGUMENT,
             "var cannot be negative");
  // As in PyTorch, the gradient passes through the clamp.
  variance = rl_add(variance, rl_relu(rl_sub(rl_float(a->eps), rl_detach(variance), 1)), 1);
  rl_tensor *twice =
      rl_add(rl_log(variance), rl_quotient(rl_square(rl_sub(a->input, a->target, 1)), variance), 1);
  return reduced(rl_times(a->full ? rl_plus(twice, LOG_2_PI) : twice, 0.5), a->reduction);
}

RL_OP(gaussian_nll_loss,
      "gaussianNllLoss(Tensor input, Tensor target, Operand var, bool full=false, float eps=1e-6, "
      "{none|mean|sum} reduction='mean') -> Tensor",
      "The negative log-likelihood of `target` for the means `input` and variances of at least "
      "`eps`. "
      "`full` adds the constant.",
      .forms = RL_FUNCTIONAL, .dtypes = RL_FLOATS, .compose = gaussian_nll_loss);

// Connectionist temporal classification (Graves et al., 2006). A sequence of n targets has 2n + 1
// states, the even ones being blanks. In each frame a path stays, moves on by one, or skips a blank
// between two different labels.
#include "ops/op.h"
#include "ops/sequence/alignment.h"

typedef struct {
  const int64_t *labels;
  size_t frames, states;
  uint64_t first; // Where its frames * states numbers start.
} sequence;

typedef struct {
  const rl_ctc_loss_args *a;
  rl_tensor *log_probs; // [frames, batch, classes]
  size_t batch, most_states;
  uint64_t total_states;
  sequence *sequences;

  // The log-probability of reaching each state, and then the share of all paths that pass it.
  double *paths;
  double *losses, *ahead; // `ahead` has a row of states per thread, if shares are wanted.

  rl_tensor *grad;
  const double *loss_grads;
} trellis;

static int64_t class_of(const trellis *l, const sequence *s, size_t state) {
  return state % 2 ? s->labels[state / 2] : l->a->blank;
}

static bool can_skip_to(const sequence *s, size_t state) {
  return state % 2 && state >= 3 && state < s->states &&
         s->labels[state / 2] != s->labels[state / 2 - 1];
}

static char *entry(const rl_tensor *t, size_t frame, size_t b, int64_t class) {
  return rl_element_at(
      t, (int64_t)frame * t->strides[0] + (int64_t)b * t->strides[1] + class * t->strides[2]);
}

static double score(const trellis *l, size_t frame, size_t b, size_t state) {
  return rl_load_float(l->log_probs,
                       entry(l->log_probs, frame, b, class_of(l, &l->sequences[b], state)));
}

static double sweep_forward(const trellis *l, size_t b) {
  const sequence *s = &l->sequences[b];
  if (s->frames == 0) return s->states == 1 ? 0 : -INFINITY;
  double *row = l->paths + s->first;
  for (size_t k = 0; k < s->states; k++) row[k] = k < 2 ? score(l, 0, b, k) : -INFINITY;
  for (size_t t = 1; t < s->frames; t++, row += s->states) {
    for (size_t k = 0; k < s->states; k++) {
      double arriving = k ? rl_log_add(row[k], row[k - 1]) : row[k];
      if (can_skip_to(s, k)) arriving = rl_log_add(arriving, row[k - 2]);
      row[s->states + k] = arriving + score(l, t, b, k);
    }
  }
  return s->states > 1 ? rl_log_add(row[s->states - 1], row[s->states - 2]) : row[0];
}

// ahead[k] is the log-probability of the frames after this one, for a path that is in state k.
static void sweep_backward(const trellis *l, size_t b, double total, double *ahead) {
  const sequence *s = &l->sequences[b];
  bool ignored = total == -INFINITY && l->a->zero_infinity;
  for (size_t k = 0; k < s->states; k++) ahead[k] = k + 2 >= s->states ? 0 : -INFINITY;
  for (size_t t = s->frames; t-- > 0;) {
    double *row = l->paths + s->first + t * s->states;
    for (size_t k = 0; k < s->states; k++) {
      row[k] = ignored ? 0 : exp(row[k] + ahead[k] - total);
      ahead[k] += score(l, t, b, k);
    }
    for (size_t k = 0; k + 1 < s->states; k++) {
      ahead[k] = rl_log_add(ahead[k], ahead[k + 1]);
      if (can_skip_to(s, k + 2)) ahead[k] = rl_log_add(ahead[k], ahead[k + 2]);
    }
  }
}

// The mean is taken of each loss per target.
static double weight_of(const trellis *l, size_t b) {
  size_t targets = l->sequences[b].states / 2;
  return l->a->reduction == RL_REDUCTION_MEAN && targets ? 1 / (double)targets : 1;
}

static void sum_paths(void *context, size_t begin, size_t end, int thread) {
  const trellis *l = context;
  for (size_t b = begin; b < end; b++) {
    double total = sweep_forward(l, b);
    if (l->ahead) sweep_backward(l, b, total, l->ahead + (size_t)thread * l->most_states);
    l->losses[b] = total == -INFINITY && l->a->zero_infinity ? 0 : -total * weight_of(l, b);
  }
}

static bool read_sequences(trellis *l, const int64_t *shape) {
  const rl_ctc_loss_args *a = l->a;
  bool padded = a->targets->ndim == 2;
  RL_REQUIRE(a->targets->ndim == 1 || (padded && a->targets->shape[0] == shape[1]), RL_ERR_SHAPE,
             "targets must be [%lld, length] or joined into one row, not of shape %s",
             (long long)shape[1], rl_shape_text(a->targets));
  int64_t width = a->targets->shape[padded], start = 0;
  const int64_t *labels = rl_read_integers(a->targets, "targets");
  const int64_t *frames = rl_read_lengths(a->input_lengths, "inputLengths", shape[1], 0, shape[0]);
  const int64_t *counts = rl_read_lengths(a->target_lengths, "targetLengths", shape[1], 0, width);
  l->sequences = rl_scratch((uint64_t)shape[1], sizeof *l->sequences);
  if (rl_failed()) return false;
  for (int64_t b = 0; b < shape[1]; start += padded ? width : counts[b], b++) {
    RL_REQUIRE(start + counts[b] <= a->targets->numel, RL_ERR_INVALID_ARGUMENT,
               "targetLengths add up to more than the %lld targets", (long long)a->targets->numel);
    if (!rl_check_labels(labels + start, counts[b], b, shape[2], a->blank)) return false;
    size_t states = 2 * (size_t)counts[b] + 1;
    l->sequences[b] = (sequence){labels + start, (size_t)frames[b], states, l->total_states};
    l->total_states += (uint64_t)frames[b] * states;
    l->most_states = rl_max_size(l->most_states, states);
  }
  RL_REQUIRE(start == a->targets->numel || shape[1] == 1, RL_ERR_INVALID_ARGUMENT,
             "targetLengths add up to %lld, but there are %lld targets", (long long)start,
             (long long)a->targets->numel);
  return true;
}

static rl_tensor *with_batch(rl_tensor *t) { return t && t->ndim == 2 ? rl_unsqueeze(t, 1) : t; }

static bool read_arguments(trellis *l, const rl_ctc_loss_args *a) {
  const rl_tensor *given = a->log_probs;
  RL_REQUIRE(given->ndim == 2 || given->ndim == 3, RL_ERR_SHAPE,
             "logProbs must be [frames, batch, classes] or [frames, classes], not of shape %s",
             rl_shape_text(given));
  const int64_t shape[] = {given->shape[0], given->ndim == 3 ? given->shape[1] : 1,
                           given->shape[given->ndim - 1]};
  RL_REQUIRE(a->blank >= 0 && a->blank < shape[2], RL_ERR_INDEX,
             "blank %lld is not one of the %lld classes", (long long)a->blank, (long long)shape[2]);
  *l = (trellis){.a = a, .batch = (size_t)shape[1]};
  return read_sequences(l, shape);
}

static rl_tensor *ctc_loss(rl_call *c) {
  rl_ctc_loss_args *a = c->args;
  trellis l;
  if (!read_arguments(&l, a)) return NULL;
  l.log_probs = with_batch(a->log_probs);
  rl_tensor *losses =
      rl_new_tensor(RL_F64, (rl_ints){a->log_probs->shape + 1, a->log_probs->ndim - 2});
  c->saved[0] = rl_new_tensor(RL_F64, RL_INTS((int64_t)l.total_states));
  if (c->records)
    l.ahead = rl_scratch((uint64_t)rl_thread_count() * l.most_states, sizeof *l.ahead);
  if (rl_failed()) return NULL;
  l.paths = c->saved[0]->data;
  l.losses = losses->data;
  rl_parallel_for(l.batch, 1, sum_paths, &l);
  return rl_reduce_losses(losses, a->reduction, a->log_probs->dtype);
}

static void spread_shares(void *context, size_t begin, size_t end, int thread) {
  const trellis *l = context;
  for (size_t b = begin; b < end; b++) {
    const sequence *s = &l->sequences[b];
    const double *share = l->paths + s->first;
    double scale = l->loss_grads[b] * weight_of(l, b);
    for (size_t t = 0; t < s->frames; t++) {
      for (size_t k = 0; k < s->states; k++) {
        char *sum = entry(l->grad, t, b, class_of(l, s, k));
        rl_store_float(l->grad, sum, rl_load_float(l->grad, sum) - scale * *share++);
      }
    }
  }
}

static rl_tensor *ctc_loss_backward(rl_call *c) {
  rl_ctc_loss_backward_args *a = c->args;
  trellis l;
  if (!read_arguments(&l, c->args)) return NULL;
  rl_tensor *grad = rl_new_zeros(a->log_probs->dtype, rl_shape(a->log_probs));
  l.grad = with_batch(grad);
  l.paths = a->shares->data;
  l.loss_grads = rl_loss_grads(a->grad, a->reduction, (int64_t)l.batch);
  if (!rl_failed()) rl_parallel_for(l.batch, 1, spread_shares, &l);
  return grad;
}

RL_OP(ctc_loss_backward,
      "ctcLossBackward(Layout logProbs, Tensor targets, Tensor inputLengths, Tensor targetLengths, "
      "int blank, int reduction, bool zeroInfinity, Tensor shares, Tensor grad) -> Tensor",
      "The gradient of `ctcLoss`.", .forward = ctc_loss_backward, .grad = rl_no_second_derivative,
      .flops = rl_flop_per_input);

static void ctc_loss_grad(rl_call *c) {
  rl_ctc_loss_args *a = c->args;
  RL_GRAD(c, a->log_probs,
          rl_ctc_loss_backward(a->log_probs, a->targets, a->input_lengths, a->target_lengths,
                               a->blank, a->reduction, a->zero_infinity, c->saved[0], c->grad));
}

RL_OP(
    ctc_loss,
    "ctcLoss(Tensor logProbs, Tensor targets, Lengths inputLengths, Lengths targetLengths, "
    "int blank=0, {none|mean|sum} reduction='mean', bool zeroInfinity=false) -> Tensor",
    "The CTC loss of `[frames, batch, classes]` log-probabilities, with padded or joined targets.",
    .forms = RL_FUNCTIONAL, .dtypes = RL_FLOATS, .forward = ctc_loss, .grad = ctc_loss_grad,
    .saves = "targets inputLengths targetLengths", .flops = rl_flop_per_input);

// The transducer loss (Graves, 2012). From cell (t, u) of a sequence's lattice, a blank leads to
// (t + 1, u) and the next target to (t, u + 1). The forward pass leaves three numbers per cell,
// from which backward writes each row of the gradient in one go.
#include "kernels/cast.h"
#include "kernels/softmax.h"
#include "ops/op.h"
#include "ops/sequence/alignment.h"

typedef struct {
  double normalizer; // The row's log-sum-exp, or 0 if the input is already normalised.
  // First the log-probabilities of the two moves, and then the share of all paths that take them.
  double blank, label;
} cell;

typedef struct {
  const rl_rnnt_loss_args *a;
  size_t batch, frames, places, classes; // The padded sizes; places is U + 1.
  const int64_t *targets, *logit_lengths, *target_lengths;
  cell *cells;
  char *row_buffers; // One per thread, for rows that are not dense.

  double *paths, *losses; // Forward.
  bool wants_shares;

  rl_tensor *grad; // Backward.
  const double *loss_grads;
} lattice;

enum { PADDING = -2, NO_LABEL = -1 };

// The target that leaves cell `i`, or NO_LABEL or PADDING.
static int64_t label_at(const lattice *l, size_t i) {
  size_t b = i / l->places / l->frames;
  int64_t t = (int64_t)(i / l->places % l->frames), u = (int64_t)(i % l->places);
  if (t >= l->logit_lengths[b] || u > l->target_lengths[b]) return PADDING;
  return u < l->target_lengths[b] ? l->targets[(int64_t)b * l->a->targets->shape[1] + u] : NO_LABEL;
}

static const char *dense_row(const lattice *l, size_t i, int thread) {
  const rl_tensor *logits = l->a->logits;
  const int64_t *strides = logits->strides;
  const char *row = rl_element_at(logits, (int64_t)(i / l->places / l->frames) * strides[0] +
                                              (int64_t)(i / l->places % l->frames) * strides[1] +
                                              (int64_t)(i % l->places) * strides[2]);
  if (strides[3] == 1) return row;
  ptrdiff_t size = (ptrdiff_t)rl_item_size(logits);
  char *buffer = l->row_buffers + (size_t)thread * l->classes * (size_t)size;
  rl_cast_run(buffer, logits->dtype, size, row, logits->dtype, (ptrdiff_t)(strides[3] * size),
              l->classes);
  return buffer;
}

static void score_cells(void *context, size_t begin, size_t end, int thread) {
  const lattice *l = context;
  const rl_tensor *logits = l->a->logits;
  size_t size = rl_item_size(logits);
  for (size_t i = begin; i < end; i++) {
    int64_t label = label_at(l, i);
    if (label == PADDING) continue;
    const char *row = dense_row(l, i, thread);
    double normalizer = !l->a->fused_log_softmax ? 0
                        : logits->dtype == RL_F32
                            ? rl_row_logsumexp_f32((const float *)row, l->classes)
                            : rl_row_logsumexp_f64((const double *)row, l->classes);
    // A row that is masked throughout is a dead end.
    if (normalizer == -INFINITY) normalizer = 0;
    l->cells[i] =
        (cell){normalizer, rl_load_float(logits, row + (size_t)l->a->blank * size) - normalizer,
               label == NO_LABEL ? -INFINITY
                                 : rl_load_float(logits, row + (size_t)label * size) - normalizer};
  }
}

// paths[cell] becomes the log-probability of reaching the cell. Returns that of finishing.
static double sweep_forward(const cell *cells, double *paths, size_t frames, size_t places,
                            size_t width) {
  size_t i = 0;
  for (size_t t = 0; t < frames; t++) {
    for (size_t u = 0; u < places; u++) {
      i = t * width + u;
      double by_blank = t ? paths[i - width] + cells[i - width].blank : u ? -INFINITY : 0;
      paths[i] = u ? rl_log_add(by_blank, paths[i - 1] + cells[i - 1].label) : by_blank;
    }
  }
  return paths[i] + cells[i].blank;
}

// Turns the moves into shares. Behind the sweep, paths[cell] is the log-probability of finishing
// from it.
static void sweep_backward(cell *cells, double *paths, size_t frames, size_t places, size_t width,
                           double total) {
  for (size_t t = frames; t-- > 0;) {
    for (size_t u = places; u-- > 0;) {
      size_t i = t * width + u;
      double by_blank = cells[i].blank + (t + 1 < frames   ? paths[i + width]
                                          : u + 1 < places ? -INFINITY
                                                           : 0);
      double by_label = u + 1 < places ? cells[i].label + paths[i + 1] : -INFINITY;
      cells[i].blank = total == -INFINITY ? 0 : exp(paths[i] + by_blank - total);
      cells[i].label = total == -INFINITY ? 0 : exp(paths[i] + by_label - total);
      paths[i] = rl_log_add(by_blank, by_label);
    }
  }
}

static void sum_paths(void *context, size_t begin, size_t end, int thread) {
  const lattice *l = context;
  for (size_t b = begin; b < end; b++) {
    size_t first = b * l->frames * l->places;
    size_t frames = (size_t)l->logit_lengths[b], places = (size_t)l->target_lengths[b] + 1;
    double total = sweep_forward(l->cells + first, l->paths + first, frames, places, l->places);
    if (l->wants_shares)
      sweep_backward(l->cells + first, l->paths + first, frames, places, l->places, total);
    l->losses[b] = -total;
  }
}

static bool read_arguments(lattice *l, rl_rnnt_loss_args *a) {
  const int64_t *shape = a->logits->shape;
  RL_REQUIRE(a->logits->ndim == 4, RL_ERR_SHAPE,
             "logits must be [batch, frames, targets + 1, classes], not of shape %s",
             rl_shape_text(a->logits));
  RL_REQUIRE(a->targets->ndim == 2 && a->targets->shape[0] == shape[0], RL_ERR_SHAPE,
             "targets must be [%lld, length], not of shape %s", (long long)shape[0],
             rl_shape_text(a->targets));
  RL_REQUIRE(a->blank >= -shape[3] && a->blank < shape[3], RL_ERR_INDEX,
             "blank %lld is not one of the %lld classes", (long long)a->blank, (long long)shape[3]);
  if (a->blank < 0) a->blank += shape[3];
  int64_t width = a->targets->shape[1], longest = width < shape[2] ? width : shape[2] - 1;
  *l = (lattice){a, (size_t)shape[0], (size_t)shape[1], (size_t)shape[2], (size_t)shape[3]};
  l->targets = rl_read_integers(a->targets, "targets");
  l->logit_lengths = rl_read_lengths(a->logit_lengths, "logitLengths", shape[0], 1, shape[1]);
  l->target_lengths = rl_read_lengths(a->target_lengths, "targetLengths", shape[0], 0, longest);
  if (a->logits->strides[3] != 1 && shape[0])
    l->row_buffers = rl_scratch((uint64_t)rl_thread_count() * l->classes, rl_item_size(a->logits));
  for (int64_t b = 0; b < shape[0] && !rl_failed(); b++)
    rl_check_labels(l->targets + b * width, l->target_lengths[b], b, shape[3], a->blank);
  return !rl_failed();
}

static rl_tensor *rnnt_loss(rl_call *c) {
  rl_rnnt_loss_args *a = c->args;
  lattice l;
  if (!read_arguments(&l, a)) return NULL;
  size_t cells = l.batch * l.frames * l.places;
  rl_tensor *losses = rl_new_tensor(RL_F64, RL_INTS((int64_t)l.batch));
  c->saved[0] = rl_new_tensor(RL_F64, RL_INTS((int64_t)cells, sizeof(cell) / sizeof(double)));
  l.paths = rl_scratch(cells, sizeof *l.paths);
  if (rl_failed()) return NULL;
  l.cells = c->saved[0]->data;
  l.losses = losses->data;
  l.wants_shares = c->records;
  rl_parallel_for(cells, rl_grain(4 * l.classes + 64), score_cells, &l);
  rl_parallel_for(l.batch, 1, sum_paths, &l);
  return rl_reduce_losses(losses, a->reduction, a->logits->dtype);
}

// In the loops, x is a logit, p0 the row's normalizer and p1 the share of paths through the cell.
RL_LOOP_F64(probability_f64, 1, exp(x - p0) * p1)
RL_LOOP_F32(limit_f32, 1, rl_v_pmin(rl_v_pmax(x, -p0), p0) * p1)
RL_LOOP_F64(limit_f64, 1, (x > p0 ? p0 : x < -p0 ? -p0 : x) * p1)

static void write_probabilities(const lattice *l, char *out, const void *row, double normalizer,
                                double share) {
  if (l->grad->dtype == RL_F64)
    return probability_f64(out, &row, l->classes, RL_PARAMETERS(normalizer, share));
  // The part of the normalizer that float32 rounds away goes into the factor.
  float top = (float)normalizer;
  rl_row_exp_sum_f32((float *)out, row, l->classes, top);
  rl_row_scale_f32((float *)out, (float *)out, l->classes, (float)(share * exp(top - normalizer)));
}

static void subtract_share(const lattice *l, char *row, int64_t class, double share) {
  char *entry = row + (size_t) class * rl_item_size(l->grad);
  rl_store_float(l->grad, entry, rl_load_float(l->grad, entry) - share);
}

static void write_grad_rows(void *context, size_t begin, size_t end, int thread) {
  const lattice *l = context;
  size_t row_bytes = l->classes * rl_item_size(l->grad);
  for (size_t i = begin; i < end; i++) {
    char *out = (char *)l->grad->data + i * row_bytes;
    int64_t label = label_at(l, i);
    cell here = label == PADDING ? (cell){0} : l->cells[i];
    double share = here.blank + here.label;
    if (share == 0 || !l->a->fused_log_softmax) memset(out, 0, row_bytes);
    else write_probabilities(l, out, dense_row(l, i, thread), here.normalizer, share);
    if (share == 0) continue;
    subtract_share(l, out, l->a->blank, here.blank);
    if (label >= 0) subtract_share(l, out, label, here.label);
    double bound = l->a->clamp > 0 ? l->a->clamp : INFINITY;
    (l->grad->dtype == RL_F32 ? limit_f32 : limit_f64)(
        out, (const void *[]){out}, l->classes,
        RL_PARAMETERS(bound, l->loss_grads[i / l->places / l->frames]));
  }
}

static rl_tensor *rnnt_loss_backward(rl_call *c) {
  rl_rnnt_loss_backward_args *a = c->args;
  lattice l;
  if (!read_arguments(&l, c->args)) return NULL;
  l.cells = a->cells->data;
  l.loss_grads = rl_loss_grads(a->grad, a->reduction, (int64_t)l.batch);
  l.grad = rl_new_tensor(a->logits->dtype, rl_shape(a->logits));
  if (rl_failed()) return NULL;
  rl_parallel_for(l.batch * l.frames * l.places, rl_grain(4 * l.classes + 64), write_grad_rows, &l);
  return l.grad;
}

RL_OP(rnnt_loss_backward,
      "rnntLossBackward(Tensor logits, Tensor targets, Tensor logitLengths, Tensor targetLengths, "
      "int blank, float clamp, int reduction, bool fusedLogSoftmax, Tensor cells, Tensor grad) -> "
      "Tensor",
      "The gradient of `rnntLoss`.", .forward = rnnt_loss_backward, .grad = rl_no_second_derivative,
      .flops = rl_flop_per_input);

static void rnnt_loss_grad(rl_call *c) {
  rl_rnnt_loss_args *a = c->args;
  RL_GRAD(
      c, a->logits,
      rl_rnnt_loss_backward(a->logits, a->targets, a->logit_lengths, a->target_lengths, a->blank,
                            a->clamp, a->reduction, a->fused_log_softmax, c->saved[0], c->grad));
}

RL_OP(rnnt_loss,
      "rnntLoss(Tensor logits, Tensor targets, Lengths logitLengths, Lengths targetLengths, "
      "int blank=-1, float clamp=-1, {none|mean|sum} reduction='mean', "
      "bool fusedLogSoftmax=true) -> Tensor",
      "The transducer loss of `[batch, frames, targets + 1, classes]` logits. The default blank is "
      "the last class.",
      .forms = RL_FUNCTIONAL, .dtypes = RL_FLOATS, .forward = rnnt_loss, .grad = rnnt_loss_grad,
      .saves = "logits targets logitLengths targetLengths", .flops = rl_flop_per_input);

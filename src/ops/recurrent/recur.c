// A float32 LSTM or GRU layer in one direction, through all time steps. It is a GRU if there is no
// cell. The gates are a result like the others, so that the backward op, which reads them, can be
// differentiated in turn.
#include "kernels/recurrent.h"
#include "ops/matmul/product.h"
#include "ops/matmul/repeated_product.h"
#include "ops/shorthand.h"

typedef struct {
  bool is_lstm, reverse;
  size_t steps, batch, width, gate_width;
  size_t time; // Of the running step.
  const float *first_previous, *from_input;
  float *output, *gates, *inner;
  rl_repeated_product product;

  // Gradients. Those that arrive may be NULL.
  const float *output_grad, *inner_grad, *zeros;
  float *previous_grad, *input_grad, *state_grad;
} layer;

static float *floats_of(rl_tensor *t) {
  t = rl_dense_as(t, RL_F32);
  return t ? t->data : NULL;
}

static layer layer_of(const rl_tensor *gates, rl_tensor *hidden, rl_tensor *cell, bool reverse) {
  return (layer){.is_lstm = cell != NULL,
                 .reverse = reverse,
                 .steps = (size_t)gates->shape[0],
                 .batch = (size_t)gates->shape[1],
                 .width = (size_t)hidden->shape[1],
                 .gate_width = (size_t)gates->shape[2],
                 .first_previous = floats_of(cell ? cell : hidden)};
}

static size_t time_of(const layer *l, size_t step) {
  return l->reverse ? l->steps - 1 - step : step;
}

static rl_recurrent_step step_of(const layer *l, size_t sample) {
  size_t row = l->time * l->batch + sample, earlier = l->reverse ? row + l->batch : row - l->batch;
  const float *previous = l->time == time_of(l, 0)
                              ? l->first_previous + sample * l->width
                              : (l->is_lstm ? l->inner : l->output) + earlier * l->width;
  return (rl_recurrent_step){l->width, previous, l->gates + row * l->gate_width,
                             l->inner + row * l->width};
}

static void advance(void *context, size_t begin, size_t end, int thread) {
  const layer *l = context;
  for (size_t i = begin, row = l->time * l->batch + begin; i < end; i++, row++) {
    rl_recurrent_step step = step_of(l, i);
    (l->is_lstm ? rl_lstm_step : rl_gru_step)(&step, l->output + row * l->width,
                                              l->from_input + row * l->gate_width,
                                              rl_product_row(&l->product, i));
  }
}

static bool check_part(const rl_tensor *t, rl_ints shape, const char *name) {
  RL_REQUIRE(!t || rl_ints_equal(rl_shape(t), shape), RL_ERR_SHAPE, "%s must have shape %s, not %s",
             name, rl_ints_text(shape), rl_shape_text(t));
  return !t || rl_check_dtype(t->dtype, 1 << RL_F32);
}

static bool check_layer(const rl_recur_args *a) {
  if (!rl_check_dims(a->input, "input", 3, 3) || !rl_check_dims(a->hidden, "hidden", 2, 2))
    return false;
  int64_t steps = a->input->shape[0], batch = a->input->shape[1], width = a->hidden->shape[1];
  RL_REQUIRE(steps && width, RL_ERR_SHAPE, "there must be a time step and a hidden unit");
  int64_t gates = (a->cell ? 4 : 3) * width;
  return check_part(a->input, RL_INTS(steps, batch, gates), "input") &&
         check_part(a->weight, RL_INTS(gates, width), "weight") &&
         check_part(a->bias, RL_INTS(gates), "bias") &&
         check_part(a->hidden, RL_INTS(batch, width), "hidden") &&
         check_part(a->cell, RL_INTS(batch, width), "cell");
}

static rl_tensor *recur(rl_call *c) {
  const rl_recur_args *a = c->args;
  if (!check_layer(a)) return NULL;
  rl_ints states = RL_INTS(a->input->shape[0], a->input->shape[1], a->hidden->shape[1]);
  rl_tensor *output = rl_new_tensor(RL_F32, states), *inner = rl_new_tensor(RL_F32, states);
  rl_tensor *gates = rl_new_tensor(RL_F32, rl_shape(a->input));
  layer l = layer_of(a->input, a->hidden, a->cell, a->reverse);
  l.from_input = floats_of(a->input);
  const float *hidden = floats_of(a->hidden), *bias = floats_of(a->bias);
  rl_matrix weight = rl_strided_matrix(floats_of(a->weight), 1, (ptrdiff_t)l.width);
  if (rl_failed() ||
      !rl_plan_repeated_product(&l.product, l.batch, l.gate_width, l.width, weight, bias, l.steps))
    return NULL;
  l.output = output->data;
  l.gates = gates->data;
  l.inner = inner->data;
  for (size_t step = 0; l.batch && step < l.steps; step++) {
    l.time = time_of(&l, step);
    if (!rl_repeat_product(&l.product, hidden)) return NULL;
    rl_parallel_for(l.batch, rl_grain(8 * l.gate_width), advance, &l);
    hidden = l.output + l.time * l.batch * l.width;
  }
  return rl_return_list(c, RL_TENSORS(output, inner, gates));
}

static void retreat(void *context, size_t begin, size_t end, int thread) {
  const layer *l = context;
  for (size_t i = begin, row = l->time * l->batch + begin; i < end; i++, row++) {
    rl_recurrent_step step = step_of(l, i);
    rl_recurrent_grads grads = {l->output_grad ? l->output_grad + row * l->width : l->zeros,
                                rl_product_row(&l->product, i),
                                l->inner_grad ? l->inner_grad + row * l->width : l->zeros,
                                l->previous_grad + i * l->width,
                                l->input_grad + row * l->gate_width,
                                l->state_grad + row * l->gate_width};
    (l->is_lstm ? rl_lstm_step_backward : rl_gru_step_backward)(&step, &grads);
  }
}

// The results of the backward op. The last is an LSTM's cell's, or that of the state's share of a
// GRU's gates, which for an LSTM is the input's.
enum { INPUT_GRAD, HIDDEN_GRAD, OTHER_GRAD };

static rl_tensor *recur_backward(rl_call *c) {
  const rl_recur_backward_args *a = c->args;
  if (a->gates_grad) return c->op->compose(c);
  layer l = layer_of(a->gates, a->hidden, a->cell, a->reverse);
  rl_tensor *input_grad = rl_new_tensor(RL_F32, rl_shape(a->gates));
  rl_tensor *state_grad = l.is_lstm ? input_grad : rl_new_tensor(RL_F32, rl_shape(a->gates));
  rl_tensor *hidden_grad = rl_new_zeros(RL_F32, rl_shape(a->hidden));
  rl_tensor *previous_grad = l.is_lstm ? rl_new_zeros(RL_F32, rl_shape(a->hidden)) : hidden_grad;
  l.output = floats_of(a->output);
  l.gates = floats_of(a->gates);
  l.inner = floats_of(a->inner);
  l.output_grad = floats_of(a->output_grad);
  l.inner_grad = floats_of(a->inner_grad);
  l.zeros = floats_of(rl_new_zeros(RL_F32, RL_INTS((int64_t)l.width)));
  rl_matrix weight = rl_strided_matrix(floats_of(a->weight), (ptrdiff_t)l.width, 1);
  if (rl_failed() ||
      !rl_plan_repeated_product(&l.product, l.batch, l.width, l.gate_width, weight, NULL, l.steps))
    return NULL;
  l.previous_grad = previous_grad->data;
  l.input_grad = input_grad->data;
  l.state_grad = state_grad->data;
  for (size_t step = l.steps; l.batch && step--;) {
    l.time = time_of(&l, step);
    rl_parallel_for(l.batch, rl_grain(4 * l.gate_width), retreat, &l);
    if (!rl_repeat_product(&l.product, l.state_grad + l.time * l.batch * l.gate_width)) return NULL;
  }
  float *sum = hidden_grad->data;
  for (size_t i = 0; i < l.batch; i++)
    for (size_t j = 0; j < l.width; j++) *sum++ += rl_product_row(&l.product, i)[j];
  return rl_return_list(
      c, RL_TENSORS(input_grad, hidden_grad, l.is_lstm ? previous_grad : state_grad));
}

static double product_flops(const rl_tensor *gates, const rl_tensor *hidden) {
  return 2 * (double)gates->numel * (double)hidden->shape[1];
}

static double recur_flops(const rl_call *c) {
  const rl_recur_args *a = c->args;
  return product_flops(a->input, a->hidden);
}

static double recur_backward_flops(const rl_call *c) {
  const rl_recur_backward_args *a = c->args;
  return product_flops(a->gates, a->hidden);
}

// What each step starts from, given what each ends with.
static rl_tensor *states_before(rl_tensor *first, rl_tensor *after, bool reverse) {
  if (rl_failed()) return NULL;
  rl_tensor *start = rl_unsqueeze(first, 0);
  rl_tensor *rest = rl_narrow(after, 0, reverse, after->shape[0] - 1);
  return rl_cat(reverse ? RL_TENSORS(rest, start) : RL_TENSORS(start, rest), 0);
}

static rl_tensor *plus(rl_tensor *sum, rl_tensor *term) {
  return term ? rl_add(sum, term, 1) : sum;
}

// One step of the composed backward pass. The gradients of the state go from step to step.
typedef struct {
  rl_tensor *gates[4], *gate_grads[4], *previous, *inner, *inner_grad;
  rl_tensor *hidden_grad, *cell_grad;
  rl_tensor *input_grad, *state_grad;
} composed_step;

static rl_tensor *through_gate(const composed_step *s, int gate, rl_tensor *grad) {
  enum { CANDIDATE = 2 };
  grad = plus(grad, s->gate_grads[gate]);
  return gate == CANDIDATE ? rl_tanh_backward(grad, s->gates[gate])
                           : rl_sigmoid_backward(grad, s->gates[gate]);
}

static void compose_lstm_step(composed_step *s, rl_tensor *weight) {
  rl_tensor *squashed = rl_tanh(s->inner);
  rl_tensor *by_cell = plus(plus(s->cell_grad, s->inner_grad),
                            rl_tanh_backward(rl_mul(s->hidden_grad, s->gates[3]), squashed));
  rl_tensor *factors[] = {s->gates[2], s->previous, s->gates[0], squashed}, *parts[4];
  for (int i = 0; i < 4; i++)
    parts[i] = through_gate(s, i, rl_mul(i < 3 ? by_cell : s->hidden_grad, factors[i]));
  s->input_grad = s->state_grad = rl_cat((rl_tensors){parts, 4}, 1);
  s->cell_grad = rl_mul(by_cell, s->gates[1]);
  s->hidden_grad = rl_mm(s->state_grad, weight);
}

static void compose_gru_step(composed_step *s, rl_tensor *weight) {
  rl_tensor *candidate = through_gate(s, 2, rl_mul(s->hidden_grad, rl_one_minus(s->gates[1])));
  rl_tensor *reset = through_gate(s, 0, rl_mul(candidate, s->inner));
  rl_tensor *update =
      through_gate(s, 1, rl_mul(s->hidden_grad, rl_sub(s->previous, s->gates[2], 1)));
  rl_tensor *inner = plus(rl_mul(candidate, s->gates[0]), s->inner_grad);
  s->input_grad = rl_cat(RL_TENSORS(reset, update, candidate), 1);
  s->state_grad = rl_cat(RL_TENSORS(reset, update, inner), 1);
  s->hidden_grad = plus(rl_mul(s->hidden_grad, s->gates[1]), rl_mm(s->state_grad, weight));
}

// Unbinding keeps the next backward pass linear in the steps, where selecting each would not.
static rl_tensors by_time(rl_tensor *t) { return t ? rl_unbind(t, 0) : (rl_tensors){0}; }

static void split_gates(rl_tensor **parts, rl_tensor *gates, int count) {
  rl_tensors chunks = gates ? rl_chunk(gates, count, 1) : (rl_tensors){0};
  for (int i = 0; i < count; i++) parts[i] = rl_nth(chunks, i);
}

static rl_tensor *compose_recur_backward(rl_call *c) {
  const rl_recur_backward_args *a = c->args;
  int steps = (int)a->gates->shape[0], count = a->cell ? 4 : 3;
  rl_tensors previous = by_time(a->cell ? states_before(a->cell, a->inner, a->reverse)
                                        : states_before(a->hidden, a->output, a->reverse));
  rl_tensors gates = by_time(a->gates), gates_grad = by_time(a->gates_grad);
  rl_tensors inner = by_time(a->inner), inner_grad = by_time(a->inner_grad);
  rl_tensors output_grad = by_time(a->output_grad);
  rl_tensor **input_grads = rl_scratch(2 * (uint64_t)steps, sizeof *input_grads);
  if (rl_failed()) return NULL;
  rl_tensor **state_grads = input_grads + steps;
  composed_step s;
  s.hidden_grad = s.cell_grad = rl_zeros(rl_shape(a->hidden), RL_F32);
  for (int step = 0; step < steps; step++) {
    int time = a->reverse ? step : steps - 1 - step;
    split_gates(s.gates, gates.v[time], count);
    split_gates(s.gate_grads, rl_nth(gates_grad, time), count);
    s.previous = previous.v[time];
    s.inner = inner.v[time];
    s.inner_grad = rl_nth(inner_grad, time);
    s.hidden_grad = plus(s.hidden_grad, rl_nth(output_grad, time));
    if (a->cell) compose_lstm_step(&s, a->weight);
    else compose_gru_step(&s, a->weight);
    input_grads[time] = s.input_grad;
    state_grads[time] = s.state_grad;
  }
  rl_tensor *other = a->cell ? s.cell_grad : rl_stack((rl_tensors){state_grads, steps}, 0);
  return rl_return_list(
      c, RL_TENSORS(rl_stack((rl_tensors){input_grads, steps}, 0), s.hidden_grad, other));
}

RL_OP(recur_backward,
      "recurBackward(Tensor weight, Tensor hidden, Tensor? cell, bool reverse, Tensor output, "
      "Tensor inner, Tensor gates, Tensor? outputGrad, Tensor? innerGrad, Tensor? gatesGrad) -> "
      "Tensor[]",
      "The pass back through time of `recur`.", .forward = recur_backward,
      .compose = compose_recur_backward, .flops = recur_backward_flops);

static void recur_grad(rl_call *c) {
  const rl_recur_args *a = c->args;
  rl_tensor *const *results = c->results.v, *const *given = c->grads.v;
  rl_tensors grads = rl_recur_backward(a->weight, a->hidden, a->cell, a->reverse, results[0],
                                       results[1], results[2], given[0], given[1], given[2]);
  if (rl_failed()) return;
  rl_tensor *state_grad = grads.v[a->cell ? INPUT_GRAD : OTHER_GRAD];
  RL_GRAD(c, a->weight,
          rl_mm(rl_swap_matrix_dims(rl_stacked_rows(state_grad)),
                rl_stacked_rows(states_before(a->hidden, results[0], a->reverse))));
  RL_GRAD(c, a->bias, state_grad);
  RL_GRAD(c, a->input, grads.v[INPUT_GRAD]);
  RL_GRAD(c, a->hidden, grads.v[HIDDEN_GRAD]);
  RL_GRAD(c, a->cell, grads.v[OTHER_GRAD]);
}

RL_OP(
    recur,
    "recur(Tensor input, Tensor weight, Tensor? bias, Tensor hidden, Tensor? cell, bool reverse) "
    "-> (Tensor output, Tensor inner, Tensor gates)",
    "Runs an LSTM, or without `cell` a GRU. `input` is the input's share of the gates, `[time, "
    "batch, gates]`, and `weight` and `bias` give the state's. For an LSTM, `inner` is the cells.",
    .forward = recur, .grad = recur_grad, .saves = "weight hidden cell output inner gates",
    .flops = recur_flops);

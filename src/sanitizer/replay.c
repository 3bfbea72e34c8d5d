// Runs a call that overflowed again, on float64 copies of its tensors, to learn the true value.
#include "autograd/algebra.h"
#include "autograd/graph.h"
#include "dispatch/copy.h"
#include "dispatch/dispatch.h"
#include "sanitizer/problem.h"

static bool widens_integers;

static rl_tensor *widen(rl_tensor *t) {
  if (!t || !(widens_integers || rl_is_float(t->dtype)) || t->is_number || rl_failed()) return t;
  rl_tensor *wide = t->storage ? rl_dense_copy(t, RL_F64) : rl_own(rl_snapshot(t, false));
  if (!wide) return NULL;
  wide->dtype = RL_F64;
  wide->grad_wanted = t->grad_wanted;
  return wide;
}

static rl_tensor **widen_list(rl_tensors list) {
  rl_tensor **wide = rl_scratch((size_t)list.n, sizeof *wide);
  for (int i = 0; wide && i < list.n; i++) wide[i] = widen(list.v[i]);
  return wide;
}

// Fills in `args`, and returns all their tensors in order.
static rl_tensors widen_arguments(const rl_call *c, rl_value *args) {
  int count = 0;
  for (int i = 0; c->op->kinds[i]; i++) count += rl_arg_tensors(c, i).n;
  rl_tensor **all = rl_scratch((size_t)count, sizeof *all), **next = all;
  for (int i = 0; all && c->op->kinds[i]; i++) {
    rl_tensors tensors = rl_arg_tensors(c, i);
    for (int k = 0; k < tensors.n; k++) next[k] = widen(tensors.v[k]);
    args[i] = rl_args(c)[i];
    if (c->op->kinds[i] == RL_KIND_TENSORS) args[i].tensors.v = next;
    else if (tensors.n) args[i].tensor = *next;
    else if (c->op->kinds[i] == RL_KIND_DTYPE && rl_is_float(args[i].dtype)) args[i].dtype = RL_F64;
    next += tensors.n;
  }
  return (rl_tensors){all, count};
}

static rl_tensor *replay_backward(const rl_call *c, rl_value *args, rl_tensors inputs, int which) {
  rl_call wide = *c;
  wide.args = args;
  wide.inputs = inputs;
  wide.grads.v = widen_list(c->grads);
  wide.results.v = widen_list(c->results);
  for (int i = 0; i < RL_MAX_SAVED; i++) wide.saved[i] = widen(c->saved[i]);
  wide.input_grads = rl_scratch((size_t)inputs.n, sizeof(rl_tensor *));
  if (rl_failed()) return NULL;
  wide.grad = wide.grads.v[0];
  wide.result = wide.results.v[0];
  memset(wide.input_grads, 0, (size_t)inputs.n * sizeof(rl_tensor *));
  c->op->grad(&wide);
  return wide.input_grads[which] ? rl_fit_grad(wide.input_grads[which], inputs.v[which]) : NULL;
}

static rl_tensor *replay(const rl_call *c, const rl_problem *problem) {
  rl_value args[RL_MAX_PARAMS];
  rl_tensors inputs = widen_arguments(c, args);
  if (rl_failed()) return NULL;
  if (problem->site == RL_IN_GRADIENT) return replay_backward(c, args, inputs, problem->which);
  rl_tensors results = rl_dispatch(c->op, args, NULL, false);
  if (problem->site == RL_IN_ARGUMENT) return args[problem->which].tensor;
  return rl_nth(results, problem->which);
}

// The problem's tensor in float64, or NULL. The running call owns it.
static rl_tensor *replay_quietly(const rl_call *c, const rl_problem *problem) {
  rl_generator generator = rl_default_generator;
  bool grad_was_enabled = rl_grad_enabled;
  rl_grad_enabled = false;
  widens_integers = rl_dtype_kind(problem->dtype) == RL_INTEGRAL;
  rl_tensor *wide = rl_dense_as(replay(c, problem), RL_F64);
  // The report matters more than a lack of memory for these copies.
  rl_clear_error();
  rl_grad_enabled = grad_was_enabled;
  rl_default_generator = generator;
  return wide && wide->numel == problem->tensor->numel ? wide : NULL;
}

double rl_replay_wide(const rl_call *c, const rl_problem *problem) {
  size_t mark = rl_mark();
  const rl_tensor *wide = replay_quietly(c, problem);
  double value = wide ? ((const double *)wide->data)[problem->element.position] : NAN;
  rl_unwind(mark);
  return value;
}

bool rl_find_wrap(const rl_call *c, rl_problem *problem) {
  size_t mark = rl_mark();
  *problem = (rl_problem){RL_CAST_OVERFLOW, RL_IN_RESULT, 0, c->result, c->result->dtype};
  rl_tensor *wide = replay_quietly(c, problem);
  bool wrapped = wide && rl_find_cast_overflow(&problem->element, wide, problem->dtype);
  rl_unwind(mark);
  return wrapped;
}

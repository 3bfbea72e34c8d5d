#include "dispatch/dispatch.h"

#include "autograd/views.h"
#include "core/error.h"
#include "dispatch/copy.h"
#include "dispatch/destination.h"
#include "dispatch/map.h"
#include "dispatch/widen.h"
#include "observe/observer.h"

rl_tensor *rl_return_list(rl_call *c, rl_tensors results) {
  rl_tensor **items = rl_scratch((size_t)results.n, sizeof *items);
  if (!items) return NULL;
  for (int i = 0; i < results.n; i++) items[i] = results.v[i];
  c->results = (rl_tensors){items, results.n};
  return rl_nth(results, 0);
}

static unsigned accepted_dtypes(const rl_op *op) {
  bool only_passes_on = op->flags & RL_VIEW || (op->flags & RL_MOVES && rl_is_only_composed(op));
  unsigned always = op->map ? RL_REAL_DTYPES : RL_BASIC_DTYPES;
  return only_passes_on && !op->dtypes ? RL_ANY_DTYPE : op->dtypes | always;
}

static bool refuse_unloaded(const rl_tensor *t) {
  return rl_fail(RL_ERR_STATE,
                 "%s was made under skipInit, and has no values until loadStateDict gives it some",
                 t->name ? t->name : "a parameter");
}

// Also finds out whether the call must be recorded, and which dtypes its arguments have.
static bool check_arguments(rl_call *c, unsigned *dtypes) {
  const rl_op *op = c->op;
  bool visits_elements = !rl_is_only_composed(op) && !(op->flags & RL_VIEW), needs_grad = false;
  for (int i = 0; op->kinds[i]; i++) {
    char kind = op->kinds[i];
    if (kind == RL_KIND_DTYPE && rl_args(c)[i].dtype != RL_NO_DTYPE)
      *dtypes |= 1u << rl_args(c)[i].dtype;
    if (!rl_holds_tensors(kind) || op->layouts >> i & 1) continue;
    rl_tensors tensors = rl_arg_tensors(c, i);
    RL_ASSERT(tensors.n || kind != RL_KIND_TENSOR || op->optional >> i & 1);
    for (int k = 0; k < tensors.n; k++) {
      const rl_tensor *t = tensors.v[k];
      rl_assert_has_data(t);
      if (t->storage->unloaded) return refuse_unloaded(t);
      needs_grad |= rl_requires_grad(t);
      *dtypes |= 1u << t->dtype;
      RL_REQUIRE(!visits_elements || t->numel <= RL_MAX_NUMEL, RL_ERR_SHAPE,
                 "shape %s has more than 2^32 - 1 elements, which only views may have",
                 rl_shape_text(t));
      if (kind == RL_KIND_MUTATED && !rl_check_writable(t)) return false;
    }
  }
  const rl_tensor *destination = c->destination;
  if (destination && destination->storage->unloaded) return refuse_unloaded(destination);
  if (destination)
    needs_grad |=
        destination->requires_grad || (destination->base && destination->base->requires_grad);
  c->records = needs_grad && rl_grad_enabled && (op->grad || op->compose || destination);
  return true;
}

static bool check_first_dtype(const rl_call *c) {
  for (int i = 0; c->op->dtypes && !c->op->map && c->op->kinds[i]; i++) {
    const rl_tensor *t = rl_nth(rl_arg_tensors(c, i), 0);
    if (t) return rl_check_dtype(t->dtype, c->op->dtypes);
  }
  return true;
}

static rl_tensor *run_kernel(rl_call *c) {
  bool grad_was_enabled = rl_grad_enabled;
  rl_grad_enabled = false;
  rl_tensor *result = c->op->map ? rl_map_arguments(c) : c->op->forward(c);
  rl_grad_enabled = grad_was_enabled;
  return result;
}

static bool is_argument(const rl_call *c, const rl_tensor *t) {
  for (int i = 0; c->op->kinds[i]; i++) {
    rl_tensors tensors = rl_arg_tensors(c, i);
    for (int k = 0; k < tensors.n; k++)
      if (tensors.v[k] == t) return true;
  }
  return false;
}

static void note_mutations(const rl_call *c) {
  for (int i = 0; c->op->kinds[i]; i++)
    if (c->op->kinds[i] == RL_KIND_MUTATED && rl_args(c)[i].tensor)
      rl_args(c)[i].tensor->storage->version++;
}

// A primitive may build its result with other ops, but only its own history counts.
static void record(rl_call *c) {
  bool differentiable = false;
  for (int i = 0; i < c->results.n; i++) {
    rl_tensor *result = c->results.v[i];
    if (!result || result == c->destination) continue;
    if (result->base) {
      rl_release(result->base);
      result->base = NULL;
      result->untracked_view = false;
    }
    if (c->op->flags & RL_VIEW) rl_track_view(result, rl_args(c)[0].tensor, rl_grad_enabled);
    differentiable |= rl_is_differentiable(result->dtype);
  }
  if (!c->records || !c->op->grad || !differentiable || !rl_make_node(c)) return;
  for (int i = 0; i < c->results.n; i++)
    if (c->results.v[i] && rl_is_differentiable(c->results.v[i]->dtype))
      rl_set_history(c->results.v[i], c->node, i);
}

static void run(rl_call *c) {
  unsigned dtypes = 0;
  if (!check_arguments(c, &dtypes)) return;
  unsigned undeclared = dtypes & ~accepted_dtypes(c->op);
  if (!undeclared && !check_first_dtype(c)) return;
  if (c->destination && !rl_prepare_destination(c)) return;
  bool composed = undeclared || (c->op->compose && (c->records || rl_is_only_composed(c->op)));
  c->result = undeclared ? rl_run_undeclared(c, undeclared)
              : composed ? c->op->compose(c)
                         : run_kernel(c);
  if (rl_failed()) return;
  if (!c->results.v) c->results = (rl_tensors){&c->result, c->result != NULL};
  note_mutations(c);
  if (!composed) {
    RL_ASSERT(!c->result || c->result == c->destination || !is_argument(c, c->result));
    record(c);
  }
  if (c->destination && !rl_failed()) rl_finish_destination(c);
}

static void run_observed(rl_call *c) {
  const char *subject = rl_error_subject;
  if (!subject) rl_error_subject = c->op->name;
  rl_enter_call(c);
  run(c);
  rl_leave_call(c);
  rl_error_subject = subject;
}

// Field by field: zeroing the whole struct is a slow call into the engine.
static void init_call(rl_call *c, const rl_op *op, rl_value *args, rl_tensor *destination,
                      bool in_place) {
  c->op = op;
  c->args = args;
  c->phase = RL_FORWARD;
  c->destination = destination;
  c->in_place = in_place;
  c->records = false;
  c->result = c->grad = NULL;
  c->results = c->grads = c->inputs = (rl_tensors){0};
  for (int i = 0; i < RL_MAX_SAVED; i++) c->saved[i] = NULL;
  c->node = NULL;
  c->sequence = 0;
  c->origin = rl_current_call ? rl_current_call->origin : 0;
  c->input_grads = NULL;
}

rl_tensor *rl_dispatch_one(const rl_op *op, rl_value *args, rl_tensor *destination, bool in_place) {
  if (rl_failed()) return NULL;
  size_t mark = rl_mark();
  rl_call call;
  init_call(&call, op, args, destination, in_place);
  run_observed(&call);
  rl_tensor *result = rl_failed() ? NULL : rl_retain(call.result);
  rl_unwind(mark);
  rl_settle_call();
  return rl_own(result);
}

// The temporaries of a call with several results last as long as the enclosing call, like the list.
rl_tensors rl_dispatch(const rl_op *op, rl_value *args, rl_tensor *destination, bool in_place) {
  if (rl_failed()) return (rl_tensors){0};
  rl_call call;
  init_call(&call, op, args, destination, in_place);
  run_observed(&call);
  rl_settle_call();
  if (call.results.v == &call.result) rl_return_list(&call, call.results);
  return rl_failed() ? (rl_tensors){0} : call.results;
}

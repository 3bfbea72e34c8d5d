// Custom autograd Functions. Each is an op whose forward and gradient call the host, so dispatch,
// the graph and the observers treat it like any other. js/autograd/function.ts is the other half.
#include "autograd/backward.h"
#include "autograd/host.h"
#include "autograd/views.h"
#include "boundary.h"
#include "core/alloc.h"
#include "ops/op.h"

// These return false if the user's code threw.
RL_IMPORT(functionForward) bool host_forward(int context);
RL_IMPORT(functionBackward) bool host_backward(int context, const uint32_t *grads_then_saved);

enum { INPUTS, SAVED, CONTEXT };

static int context_of(const rl_value *args) { return (int)args[CONTEXT].integer; }

static rl_tensor *forward(rl_call *c) {
  RL_REQUIRE(host_forward(context_of(c->args)), RL_ERR_CALLBACK, "forward threw");
  return rl_nth(c->results, 0);
}

static bool shares_storage(const rl_tensor *t, rl_tensors others) {
  for (int i = 0; i < others.n; i++)
    if (others.v[i]->storage == t->storage) return true;
  return false;
}

// Called from within host_forward. The inbox holds the results and then what to save.
RL_EXPORT(giveResults) bool give_results(int results, int saved) {
  rl_call *c = rl_current_call;
  rl_tensor **tensors = rl_read_inbox(results + saved);
  for (int i = 0; !rl_failed() && i < results + saved; i++) {
    rl_tensor *t = tensors[i];
    // The graph could not follow a write to a result that is also an input or another result.
    bool copied = i < results && c->records &&
                  (shares_storage(t, rl_args(c)[INPUTS].tensors) ||
                   shares_storage(t, (rl_tensors){tensors, i}));
    tensors[i] = copied ? rl_dense_copy(t, t->dtype) : rl_alias(t);
  }
  if (rl_failed()) return false;
  c->results = (rl_tensors){tensors, results};
  rl_args(c)[SAVED].tensors = (rl_tensors){tensors + results, saved};
  return true;
}

static void backward(rl_call *c) {
  rl_tensors saved = rl_args(c)[SAVED].tensors;
  int count = c->grads.n + saved.n;
  rl_tensor **tensors = rl_scratch((size_t)count, sizeof *tensors);
  for (int i = 0; tensors && i < count; i++)
    tensors[i] = rl_pass_on_grad(i < c->grads.n ? c->grads.v[i] : saved.v[i - c->grads.n]);
  uint32_t *list = rl_failed() ? NULL : rl_hand_over_list((rl_tensors){tensors, count});
  if (list && !host_backward(context_of(c->args), list)) rl_fail(RL_ERR_CALLBACK, "backward threw");
}

// Called from within host_backward. An alias of `t` with the history of an input or a result.
RL_EXPORT(restoreHistory) rl_tensor *restore_history(rl_tensor *t, bool is_result, int which) {
  rl_node *node = rl_current_call->node;
  rl_entry entry = rl_enter(node->op->name);
  rl_edge edge = is_result ? (rl_edge){node, which} : node->edges[which];
  return rl_exit_with(entry,
                      rl_with_history(t, rl_is_differentiable(t->dtype) ? edge : (rl_edge){0}));
}

// Called from within host_forward, for an input that it writes to.
RL_EXPORT(markDirty) bool mark_dirty(rl_tensor *t) {
  t->storage->version++;
  return !rl_current_call->records || rl_check_recorded_write(t);
}

// Once the call is recorded, such an input takes over the history of the `result` that it was.
RL_EXPORT(recordDirty) bool record_dirty(rl_tensor *t, rl_tensor *result) {
  rl_entry entry = rl_enter("markDirty");
  if (rl_grad_enabled) rl_record_write(t, result);
  return rl_exit(entry);
}

// Called from within host_backward. The inbox holds a gradient, or NULL, for each input.
RL_EXPORT(giveGradients) bool give_gradients(void) {
  rl_call *c = rl_current_call;
  rl_tensors inputs = rl_args(c)[INPUTS].tensors;
  rl_tensor **grads = rl_read_inbox(inputs.n);
  for (int i = 0; grads && i < inputs.n; i++)
    if (grads[i]) RL_GRAD(c, inputs.v[i], grads[i]);
  return grads;
}

// The op called by the first `bytes` of the inbox. Observers keep pointers to ops, so it is never
// freed; the host asks once for each name.
RL_EXPORT(defineFunction) const rl_op *define_function(size_t bytes) {
  static const uint16_t saved_if[] = {[SAVED] = UINT16_MAX, [CONTEXT] = 0};
  rl_op *op = rl_alloc(sizeof *op + (uint64_t)bytes + 1);
  if (!op) return NULL;
  char *name = memcpy(op + 1, rl_inbox, bytes);
  name[bytes] = 0;
  *op = (rl_op){.name = name,
                .kinds = "LLi",
                .param_names = "inputs saved context",
                .saved_if = saved_if,
                .flags = RL_CUSTOM,
                .dtypes = RL_ANY_DTYPE,
                .forward = forward,
                .grad = backward};
  return op;
}

// Runs `op` on the tensors in the inbox. The context is forgotten with the node, or now if there
// is none.
RL_EXPORT(applyFunction) uint32_t *apply_function(const rl_op *op, int inputs, int context) {
  rl_entry entry = rl_enter(op->name);
  rl_value args[] = {[INPUTS] = {.tensors = {rl_read_inbox(inputs), inputs}},
                     [SAVED] = {.tensors = {NULL, 0}},
                     [CONTEXT] = {.integer = context}};
  rl_tensors results = rl_dispatch(op, args, NULL, false);
  rl_node *node = NULL;
  for (int i = 0; i < results.n && !node; i++) node = results.v[i]->node;
  if (node) node->context = context;
  else rl_forget_context(&context);
  uint32_t *list = rl_failed() ? NULL : rl_hand_over_list(results);
  rl_exit(entry);
  return list;
}

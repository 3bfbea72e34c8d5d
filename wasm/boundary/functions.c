// Custom autograd Functions. Each is an op whose forward and gradient call the host, so dispatch,
// the graph and the observers treat it like any other. js/autograd/function.ts is the other half.
#include "boundary.h"
#include "core/alloc.h"
#include "ops/op.h"

// The first two return false if the user's code threw.
RL_IMPORT(functionForward) bool host_forward(int context);
RL_IMPORT(functionBackward) bool host_backward(int context, const uint32_t *grads_then_saved);
RL_IMPORT(forgetContext) void forget_context(int context);

enum { INPUTS, SAVED, CONTEXT };

static int context_of(const rl_value *args) { return (int)args[CONTEXT].integer; }

// The host may reuse the inbox, or dispose of these tensors, while they are still needed.
static rl_tensor **read_inbox(int count) {
  rl_tensor **tensors = rl_scratch((size_t)count, sizeof *tensors);
  for (int i = 0; tensors && i < count; i++)
    tensors[i] = rl_own(rl_retain(((rl_tensor **)rl_inbox)[i]));
  return rl_failed() ? NULL : tensors;
}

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
  rl_tensor **tensors = read_inbox(results + saved);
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
  for (int i = 0; tensors && i < count; i++) {
    const rl_tensor *t = i < c->grads.n ? c->grads.v[i] : saved.v[i - c->grads.n];
    tensors[i] = t ? rl_alias(t) : NULL;
  }
  uint32_t *list = rl_failed() ? NULL : rl_hand_over_list((rl_tensors){tensors, count});
  if (list && !host_backward(context_of(c->args), list)) rl_fail(RL_ERR_CALLBACK, "backward threw");
}

// Called from within host_backward. The inbox holds a gradient, or NULL, for each input.
RL_EXPORT(giveGradients) bool give_gradients(void) {
  rl_call *c = rl_current_call;
  rl_tensors inputs = rl_args(c)[INPUTS].tensors;
  rl_tensor **grads = read_inbox(inputs.n);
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
                .forward = forward,
                .grad = backward};
  return op;
}

static void (*finalize_plain_node)(void *self);

static void finalize_node(void *self) {
  forget_context(context_of(((rl_node *)self)->args));
  finalize_plain_node(self);
}

// Runs `op` on the tensors in the inbox. The context is forgotten with the node, or now if there
// is none.
RL_EXPORT(applyFunction) uint32_t *apply_function(const rl_op *op, int inputs, int context) {
  rl_entry entry = rl_enter(op->name);
  rl_value args[] = {[INPUTS] = {.tensors = {read_inbox(inputs), inputs}},
                     [SAVED] = {.tensors = {NULL, 0}},
                     [CONTEXT] = {.integer = context}};
  rl_tensors results = rl_dispatch(op, args, NULL, false);
  rl_node *node = NULL;
  for (int i = 0; i < results.n && !node; i++) node = results.v[i]->node;
  if (node) {
    finalize_plain_node = node->object.finalize;
    node->object.finalize = finalize_node;
  } else {
    forget_context(context);
  }
  uint32_t *list = rl_failed() ? NULL : rl_hand_over_list(results);
  rl_exit(entry);
  return list;
}

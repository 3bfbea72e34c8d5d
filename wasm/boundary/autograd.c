#include "autograd/backward.h"
#include "autograd/views.h"
#include "boundary.h"

RL_EXPORT(isGradEnabled) bool is_grad_enabled(void) { return rl_grad_enabled; }
RL_EXPORT(setGradEnabled) void set_grad_enabled(bool flag) { rl_grad_enabled = flag; }
RL_EXPORT(requiresGrad) bool requires_grad(const rl_tensor *t) { return rl_requires_grad(t); }

RL_EXPORT(setRequiresGrad) bool set_requires_grad(rl_tensor *t, bool flag) {
  rl_entry entry = rl_enter("requiresGrad");
  rl_set_requires_grad(t, flag);
  return rl_exit(entry);
}

RL_EXPORT(retainGrad) bool retain_grad(rl_tensor *t) {
  rl_entry entry = rl_enter("retainGrad");
  rl_retain_grad(t);
  return rl_exit(entry);
}

// NULL with no error if there is none.
RL_EXPORT(getGrad) rl_tensor *get_grad(const rl_tensor *t) { return rl_hand_over(rl_get_grad(t)); }

RL_EXPORT(setGrad) bool set_grad(rl_tensor *t, const rl_tensor *grad) {
  rl_entry entry = rl_enter("grad");
  rl_set_grad(t, grad);
  return rl_exit(entry);
}

// The empty string for a leaf.
RL_EXPORT(gradFnName) const char *grad_fn_name(rl_tensor *t) {
  rl_entry entry = rl_enter("gradFn");
  rl_refresh_view(t);
  if (!rl_exit(entry)) return NULL;
  return rl_is_leaf(t) ? "" : rl_backward_name(t->node->op);
}

// The inbox holds the outputs, their gradients and then the inputs. Returns the inputs' gradients,
// or with `accumulates` adds to `.grad` and returns an empty list.
RL_EXPORT(backward)
uint32_t *backward(int outputs, int inputs, bool accumulates, bool retain_graph,
                   bool create_graph) {
  rl_entry entry = rl_enter(accumulates ? "backward" : "grad");
  rl_tensor **tensors = rl_read_inbox(2 * outputs + inputs);
  rl_tensor **found = rl_scratch((size_t)inputs, sizeof *found);
  uint32_t *list = NULL;
  if (!rl_failed()) {
    rl_backward_request request = {.outputs = {tensors, outputs},
                                   .seeds = tensors + outputs,
                                   .retain_graph = retain_graph,
                                   .create_graph = create_graph,
                                   .inputs = {tensors + 2 * outputs, inputs},
                                   .found = accumulates ? NULL : found};
    if (rl_run_backward(&request))
      list = rl_hand_over_list((rl_tensors){request.found, accumulates ? 0 : inputs});
  }
  rl_exit(entry);
  return list;
}

// The inbox holds an output and then the leaves. Returns 2 for yes and 1 for no.
RL_EXPORT(hasOtherLeaves) int has_other_leaves(int leaves) {
  rl_entry entry = rl_enter("grad");
  rl_tensor **tensors = rl_read_inbox(1 + leaves);
  bool answer = tensors && rl_has_other_leaves(tensors[0], (rl_tensors){tensors + 1, leaves});
  return rl_exit(entry) ? 1 + answer : 0;
}

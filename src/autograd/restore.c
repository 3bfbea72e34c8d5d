// Turns a node's snapshots back into the arguments of a call.
#include "autograd/restore.h"

static bool check_saved(const rl_node *node) {
  RL_REQUIRE(!node->spent, RL_ERR_AUTOGRAD,
             "an earlier backward pass freed what this graph saved; pass {retainGraph: true} to "
             "that pass to go through the graph again");
  for (int i = 0; i < rl_held_count(node); i++) {
    const rl_tensor *t = node->held[i];
    RL_REQUIRE(!t || !t->storage || t->storage->version == node->versions[i], RL_ERR_AUTOGRAD,
               "a %s tensor of shape %s that the gradient needs was changed by an in-place op "
               "after %s saved it",
               rl_dtype_name(t->dtype), rl_shape_text(t), node->op->name);
  }
  return true;
}

// An intermediate depends on the inputs in a way that nothing recorded. Its history says so, by
// throwing, so that it cannot pass for a constant.
static rl_tensor *restore_intermediate(rl_tensor *t, rl_tensors inputs) {
  static const rl_op opaque = {.name = "intermediate",
                               .kinds = "L",
                               .param_names = "inputs",
                               .grad = rl_no_second_derivative};
  if (!t || !rl_is_differentiable(t->dtype) || rl_failed()) return t;
  rl_call call = {.op = &opaque, .args = &(rl_value){.tensors = inputs}, .results = {&t, 1}};
  return rl_with_history(t, (rl_edge){rl_make_node(&call), 0});
}

static rl_tensor **restore_histories(rl_node *node, const rl_node *source) {
  int inputs = node->input_count;
  rl_tensor **tensors = rl_scratch((size_t)rl_held_count(node), sizeof *tensors);
  for (int i = 0; tensors && i < rl_held_count(node); i++) {
    rl_tensor *t = source->held[i];
    if (i < inputs) tensors[i] = rl_with_history(t, node->edges[i]);
    else if (i >= inputs + RL_MAX_SAVED_RESULTS)
      tensors[i] = restore_intermediate(t, (rl_tensors){tensors, inputs});
    else if (!t || !rl_is_differentiable(t->dtype)) tensors[i] = t;
    else tensors[i] = rl_with_history(t, (rl_edge){node, i - inputs});
  }
  return tensors;
}

bool rl_restore_call(rl_call *c, rl_node *node, const rl_node *source, rl_value *args) {
  if (!check_saved(source)) return false;
  rl_tensor **tensors = rl_grad_enabled ? restore_histories(node, source) : source->held;
  if (rl_failed()) return false;
  rl_tensor **results = tensors + node->input_count;
  *c = (rl_call){.op = node->op,
                 .args = args,
                 .phase = RL_BACKWARD,
                 .result = results[0],
                 .results = {results, RL_MAX_SAVED_RESULTS},
                 .node = node,
                 .sequence = node->sequence,
                 .origin = node->origin,
                 .inputs = {tensors, node->input_count}};
  for (int i = 0; i < RL_MAX_SAVED; i++) c->saved[i] = results[RL_MAX_SAVED_RESULTS + i];
  for (int i = 0; node->op->kinds[i]; i++) {
    args[i] = node->args[i];
    int count = rl_arg_tensors(c, i).n;
    if (node->op->kinds[i] == RL_KIND_TENSORS) args[i].tensors.v = tensors;
    else if (count) args[i].tensor = *tensors;
    tensors += count;
  }
  return true;
}

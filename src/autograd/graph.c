#include "autograd/graph.h"

#include "autograd/checkpoint.h"
#include "autograd/host.h"
#include "autograd/views.h"
#include "core/error.h"

bool rl_grad_enabled = true;
rl_autograd_callbacks rl_autograd_host;

static void finalize(void *self) {
  rl_node *node = self;
  for (int i = 0; i < rl_held_count(node); i++) rl_release(node->held[i]);
  for (int i = 0; i < node->input_count; i++) rl_release(node->edges[i].node);
  for (int i = 0; i < node->output_count; i++) {
    rl_release(node->outputs[i].grad);
    rl_forget_context(&node->outputs[i].hooks);
  }
  rl_release(node->checkpoint);
  rl_forget_context(&node->context);
}

// One zeroed block holds the node and its arrays. *ints has room for `int_count` integers.
static rl_node *new_node(int params, int inputs, int outputs, size_t int_count, int64_t **ints) {
  static uint64_t last_sequence;
  size_t held = (size_t)inputs + RL_MAX_SAVED_RESULTS + RL_MAX_SAVED;
  size_t bytes = sizeof(rl_node) + 15 + (size_t)params * sizeof(rl_value) +
                 int_count * sizeof(int64_t) + (size_t)inputs * sizeof(rl_edge) +
                 (size_t)outputs * sizeof(rl_node_output) +
                 held * (sizeof(rl_tensor *) + sizeof(uint32_t));
  rl_node *node = rl_new_object(bytes, finalize);
  if (!node) return NULL;
  memset(&node->object + 1, 0, bytes - sizeof node->object);
  char *arrays = (char *)(node + 1);
  node->args = (rl_value *)(arrays + (-(uintptr_t)arrays & 15));
  *ints = (int64_t *)(node->args + params);
  node->edges = (rl_edge *)(*ints + int_count);
  node->outputs = (rl_node_output *)(node->edges + inputs);
  node->held = (rl_tensor **)(node->outputs + outputs);
  node->versions = (uint32_t *)(node->held + held);
  node->input_count = inputs;
  node->output_count = outputs;
  node->sequence = ++last_sequence;
  return rl_own(node);
}

static void hold(rl_node *node, int place, const rl_tensor *t, bool with_data) {
  node->held[place] = rl_snapshot(t, with_data);
  if (with_data) node->versions[place] = t->storage->version;
}

// Plain numbers do not count, as in PyTorch, where `x * 2` saves nothing.
static bool holds_data(const rl_node *node, int place) {
  const rl_tensor *t = node->held[place];
  return t && t->storage && !t->is_number;
}

// `wanted` has a bit for each parameter that needs a gradient.
static void capture_arguments(rl_node *node, const rl_call *c, unsigned wanted, int64_t *ints) {
  const rl_op *op = c->op;
  int input = 0;
  for (int i = 0; op->kinds[i]; i++) {
    rl_value *arg = &node->args[i];
    *arg = rl_args(c)[i];
    if (op->kinds[i] == RL_KIND_INTS && arg->ints.n > 0) {
      arg->ints.v = memcpy(ints, arg->ints.v, (size_t)arg->ints.n * sizeof *ints);
      ints += arg->ints.n;
    }
    rl_tensors tensors = rl_arg_tensors(c, i);
    rl_tensor **first = &node->held[input];
    for (int k = 0; k < tensors.n; k++, input++) {
      const rl_tensor *t = tensors.v[k];
      hold(node, input, t,
           op->saved_if && (op->saved_if[i] & wanted || op->saved_if[i] == UINT16_MAX));
      if (t->requires_grad && !(op->layouts >> i & 1))
        node->edges[input] = (rl_edge){rl_retain(t->node), t->output};
    }
    if (op->kinds[i] == RL_KIND_TENSORS) arg->tensors.v = first;
    else if (tensors.n) arg->tensor = *first;
  }
}

rl_node *rl_make_node(rl_call *c) {
  int params = 0, inputs = 0;
  size_t int_count = 0;
  unsigned wanted = 0;
  for (; c->op->kinds[params]; params++) {
    rl_value *arg = &rl_args(c)[params];
    if (c->op->kinds[params] == RL_KIND_INTS && arg->ints.n > 0) int_count += (size_t)arg->ints.n;
    rl_tensors tensors = rl_arg_tensors(c, params);
    inputs += tensors.n;
    for (int k = 0; k < tensors.n; k++) {
      if (!rl_refresh_view(tensors.v[k])) return NULL;
      if (tensors.v[k]->requires_grad) wanted |= 1u << params;
    }
  }
  int64_t *ints;
  rl_node *node = new_node(params, inputs, c->results.n, int_count, &ints);
  if (!node) return NULL;
  node->op = c->op;
  node->origin = c->origin;
  capture_arguments(node, c, wanted, ints);
  for (int i = 0; c->op->saved_results >> i; i++)
    if (c->op->saved_results >> i & 1) hold(node, inputs + i, c->results.v[i], true);
  for (int i = 0; i < RL_MAX_SAVED; i++)
    if (c->saved[i]) hold(node, inputs + RL_MAX_SAVED_RESULTS + i, c->saved[i], true);
  for (int i = 0; i < rl_held_count(node); i++) {
    if (!holds_data(node, i)) continue;
    rl_note_saving_node(node);
    break;
  }
  if (rl_failed()) return NULL;
  c->sequence = node->sequence;
  return c->node = node;
}

static void abandon_grad(const rl_tensor *t) {
  rl_node_output *output = &t->node->outputs[t->output];
  rl_release(output->grad);
  output->grad = NULL;
  output->orphaned = true;
}

static void finalize_grad_owner(void *self) {
  abandon_grad(self);
  rl_finalize_tensor(self);
}

// Makes `t`, which has a node, the tensor that the `.grad` of its place in the graph belongs to.
static rl_node_output *own_grad(rl_tensor *t) {
  rl_node_output *output = &t->node->outputs[t->output];
  t->object.finalize = finalize_grad_owner;
  output->orphaned = false;
  return output;
}

void rl_set_history(rl_tensor *t, rl_node *node, int output) {
  if (t->object.finalize == finalize_grad_owner) {
    // retainGrad follows the tensor through in-place writes.
    bool *kept = &t->node->outputs[t->output].keeps_grad;
    node->outputs[output].keeps_grad |= *kept;
    *kept = false;
    abandon_grad(t);
  }
  rl_retain(node);
  rl_release(t->node);
  t->node = node;
  t->output = output;
  t->requires_grad = true;
  if (t->base && t->base->node) t->base_sequence = t->base->node->sequence;
}

rl_tensor *rl_with_history(const rl_tensor *t, rl_edge edge) {
  rl_tensor *alias = t ? rl_own(rl_snapshot(t, t->storage)) : NULL;
  if (alias && edge.node) rl_set_history(alias, edge.node, edge.output);
  return alias;
}

bool rl_drop_saved_data(rl_node *node) {
  bool dropped = false;
  for (int i = 0; i < rl_held_count(node); i++) {
    if (!holds_data(node, i)) continue;
    rl_release(node->held[i]->storage);
    node->held[i]->storage = NULL;
    node->held[i]->data = NULL;
    dropped = true;
  }
  return dropped;
}

static bool ensure_node(rl_tensor *t) {
  int64_t *no_ints;
  if (!t->node) t->node = rl_retain(new_node(0, 0, 1, 0, &no_ints));
  return t->node;
}

bool rl_set_requires_grad(rl_tensor *t, bool flag) {
  if (!rl_refresh_view(t)) return false;
  if (!rl_is_leaf(t)) {
    RL_REQUIRE(flag, RL_ERR_AUTOGRAD, "only a leaf can stop requiring a gradient; use detach()");
    return true;
  }
  RL_REQUIRE(!flag || rl_is_differentiable(t->dtype), RL_ERR_DTYPE,
             "only a floating-point tensor can require a gradient, not %s",
             rl_dtype_name(t->dtype));
  if (flag) {
    if (!ensure_node(t)) return false;
    // A leaf starts a history of its own.
    rl_release(t->base);
    t->base = NULL;
    t->untracked_view = false;
  }
  if (t->node) own_grad(t)->keeps_grad = flag;
  t->requires_grad = flag;
  return true;
}

bool rl_retain_grad(rl_tensor *t) {
  if (!rl_refresh_view(t)) return false;
  RL_REQUIRE(t->requires_grad, RL_ERR_AUTOGRAD, "the tensor does not require a gradient");
  own_grad(t)->keeps_grad = true;
  return true;
}

rl_tensor *rl_get_grad(const rl_tensor *t) {
  return t->node ? t->node->outputs[t->output].grad : NULL;
}

bool rl_set_grad(rl_tensor *t, const rl_tensor *grad) {
  rl_tensor *alias = NULL;
  if (grad) {
    RL_REQUIRE(grad->dtype == t->dtype, RL_ERR_DTYPE, "a %s tensor cannot have a %s gradient",
               rl_dtype_name(t->dtype), rl_dtype_name(grad->dtype));
    RL_REQUIRE(rl_ints_equal(rl_shape(grad), rl_shape(t)), RL_ERR_SHAPE,
               "a tensor of shape %s cannot have a gradient of shape %s", rl_shape_text(t),
               rl_shape_text(grad));
    if (!ensure_node(t) || !(alias = rl_alias(grad))) return false;
  }
  if (!t->node) return true;
  rl_node_output *output = own_grad(t);
  rl_release(output->grad);
  output->grad = rl_retain(alias);
  return true;
}

void rl_give_grad(rl_call *c, const rl_tensor *input, rl_tensor *grad) {
  // Gradients are usually given in order, so a long list is searched from the last hit.
  static int last;
  for (int tried = 0; tried < c->inputs.n; tried++) {
    int i = (last + tried) % c->inputs.n;
    if (c->inputs.v[i] != input) continue;
    c->input_grads[i] = grad;
    last = i;
    return;
  }
  RL_ASSERT(!"a gradient for something that is not an argument");
}

void rl_no_second_derivative(rl_call *c) {
  rl_fail(RL_ERR_AUTOGRAD, "this gradient has no derivative of its own");
}

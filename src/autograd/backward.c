// The backward pass. Nodes run from the newest to the oldest, which is a topological order. A pass
// keeps its state to itself, so a custom gradient may start another.
#include "autograd/backward.h"

#include <stdio.h>
#include <stdlib.h>

#include "autograd/algebra.h"
#include "autograd/views.h"
#include "core/error.h"
#include "observe/observer.h"

typedef struct {
  rl_node *node;
  rl_tensor **grads; // What has arrived for each output. Each holds a reference.
  bool is_target, runs;
} step;

typedef struct {
  const rl_backward_request *request;
  step *steps; // Oldest first.
  size_t count, capacity;
  uint64_t walk;
} pass;

const char *rl_backward_name(const rl_op *op) {
  static char name[96];
  snprintf(name, sizeof name, "%sBackward", op->name);
  if (name[0] >= 'a' && name[0] <= 'z') name[0] = (char)(name[0] - 'a' + 'A');
  return name;
}

static bool visit(pass *p, rl_node *node) {
  if (!node || node->visited == p->walk) return true;
  if (p->count == p->capacity) {
    p->capacity = p->capacity * 2 + 64;
    step *larger = rl_scratch(p->capacity, sizeof(step));
    if (!larger) return false;
    if (p->count) memcpy(larger, p->steps, p->count * sizeof(step));
    p->steps = larger;
  }
  node->visited = p->walk;
  p->steps[p->count++] = (step){.node = node};
  return true;
}

static int by_age(const void *a, const void *b) {
  uint64_t x = ((const step *)a)->node->sequence, y = ((const step *)b)->node->sequence;
  return (x > y) - (x < y);
}

static step *find_step(const pass *p, rl_node *node) {
  return node ? bsearch(&(step){.node = node}, p->steps, p->count, sizeof(step), by_age) : NULL;
}

static bool is_wanted(const step *s) { return s && (s->is_target || s->runs); }

static bool plan(pass *p) {
  static uint64_t last_walk;
  const rl_backward_request *request = p->request;
  p->walk = ++last_walk;
  for (int i = 0; i < request->outputs.n; i++) {
    // A custom gradient might dispose of the output while the pass runs.
    if (!visit(p, rl_own(rl_retain(request->outputs.v[i]->node)))) return false;
  }
  size_t slots = 0;
  for (size_t i = 0; i < p->count; i++) {
    rl_node *node = p->steps[i].node;
    slots += (size_t)node->output_count;
    for (int e = 0; e < node->input_count; e++)
      if (!visit(p, node->edges[e].node)) return false;
  }
  rl_tensor **grads = rl_scratch(slots, sizeof *grads);
  if (!grads || !p->count) return false;
  memset(grads, 0, slots * sizeof *grads);
  qsort(p->steps, p->count, sizeof(step), by_age);

  for (int i = 0; i < request->inputs.n; i++) {
    step *target = find_step(p, request->inputs.v[i]->node);
    if (target) target->is_target = true;
  }
  for (step *s = p->steps; s < p->steps + p->count; s++) {
    s->grads = grads;
    grads += s->node->output_count;
    for (int o = 0; o < s->node->output_count && !request->found; o++)
      s->is_target |= s->node->outputs[o].keeps_grad;
    for (int e = 0; e < s->node->input_count && !s->runs; e++)
      s->runs = is_wanted(find_step(p, s->node->edges[e].node));
  }
  return true;
}

// Whether nothing else can see a write to `t`.
static bool is_private(const rl_tensor *t) {
  return t->object.refs == 1 && t->storage->object.refs == 1 && t->contiguous &&
         (size_t)t->numel * rl_item_size(t) == t->storage->bytes;
}

static void replace(rl_tensor **slot, rl_tensor *t) {
  if (!t) return;
  rl_retain(t);
  rl_release(*slot);
  *slot = t;
}

// An alias sheds any base, whose reference to the storage would make the gradient look shared.
static void deliver(const pass *p, rl_edge edge, rl_tensor *grad) {
  if (!grad) return;
  rl_tensor **slot = &find_step(p, edge.node)->grads[edge.output];
  replace(slot, *slot ? rl_add_grads(*slot, grad, is_private(*slot)) : rl_alias(grad));
}

static void accumulate(const step *s) {
  for (int o = 0; o < s->node->output_count; o++) {
    rl_node_output *output = &s->node->outputs[o];
    rl_tensor *grad = s->grads[o];
    if (!grad || !output->keeps_grad) continue;
    if (output->grad) rl_add_grads(output->grad, grad, true);
    else replace(&output->grad, is_private(grad) && !s->runs ? grad : rl_clone_grad(grad));
  }
}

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

static void run_node(const pass *p, const step *s) {
  rl_node *node = s->node;
  int inputs = node->input_count;
  rl_tensor **input_grads = rl_scratch((size_t)inputs, sizeof *input_grads);
  if (!input_grads || !check_saved(node)) return;
  for (int i = 0; i < inputs; i++) {
    input_grads[i] = NULL;
    node->held[i]->requires_grad = is_wanted(find_step(p, node->edges[i].node));
  }
  rl_value args[RL_MAX_PARAMS];
  memcpy(args, node->args, strlen(node->op->kinds) * sizeof *args);
  rl_call call = {.op = node->op,
                  .args = args,
                  .phase = RL_BACKWARD,
                  .result = node->held[inputs],
                  .node = node,
                  .sequence = node->sequence,
                  .origin = node->origin,
                  .grad = s->grads[0],
                  .grads = {s->grads, node->output_count},
                  .inputs = {node->held, inputs},
                  .input_grads = input_grads};
  memcpy(call.saved, node->held + inputs + 1, sizeof call.saved);

  rl_enter_call(&call);
  size_t mark = rl_mark();
  node->op->grad(&call);
  for (int i = 0; i < inputs; i++)
    if (input_grads[i]) input_grads[i] = rl_retain(rl_fit_grad(input_grads[i], node->held[i]));
  rl_unwind(mark);
  // The gradient function may have pointed its arguments at temporaries.
  call.args = node->args;
  call.grad = s->grads[0];
  rl_leave_call(&call);

  for (int i = 0; i < inputs; i++) {
    if (!rl_failed()) deliver(p, node->edges[i], input_grads[i]);
    rl_release(input_grads[i]);
  }
  if (!rl_failed() && !p->request->retain_graph) rl_spend_node(node);
}

static void drop_grads(const step *s) {
  for (int o = 0; o < s->node->output_count; o++) {
    rl_release(s->grads[o]);
    s->grads[o] = NULL;
  }
}

static void run_step(const pass *p, const step *s) {
  bool reached = false;
  for (int o = 0; o < s->node->output_count; o++) reached |= s->grads[o] != NULL;
  if (!reached) return;
  size_t mark = rl_mark();
  const char *subject = rl_error_subject;
  if (!p->request->found) accumulate(s);
  if (s->runs) {
    rl_error_subject = rl_backward_name(s->node->op);
    run_node(p, s);
  }
  rl_error_subject = subject;
  rl_unwind(mark);
  if (!p->request->found || !s->is_target) drop_grads(s);
}

static void collect(const pass *p) {
  for (int i = 0; i < p->request->inputs.n; i++) {
    const rl_tensor *input = p->request->inputs.v[i];
    const step *s = find_step(p, input->node);
    rl_tensor *grad = s ? s->grads[input->output] : NULL;
    p->request->found[i] = !grad ? NULL : is_private(grad) ? rl_alias(grad) : rl_clone_grad(grad);
  }
}

static bool check_tensors(rl_tensors tensors, const char *role) {
  for (int i = 0; i < tensors.n; i++) {
    if (!rl_refresh_view(tensors.v[i])) return false;
    RL_REQUIRE(
        tensors.v[i]->requires_grad, RL_ERR_AUTOGRAD,
        "%s %d does not require a gradient: it was computed inside noGrad, or from no tensor "
        "with requiresGrad",
        role, i);
  }
  return true;
}

bool rl_run_backward(const rl_backward_request *request) {
  RL_REQUIRE(request->outputs.n > 0, RL_ERR_INVALID_ARGUMENT, "there are no outputs");
  pass p = {.request = request};
  if (!check_tensors(request->outputs, "output") || !check_tensors(request->inputs, "input") ||
      !plan(&p))
    return false;

  bool grad_was_enabled = rl_grad_enabled;
  rl_grad_enabled = false;
  for (int i = 0; i < request->outputs.n; i++) {
    const rl_tensor *output = request->outputs.v[i];
    deliver(&p, (rl_edge){output->node, output->output}, rl_fit_grad(request->seeds[i], output));
  }
  for (size_t i = p.count; i-- > 0 && !rl_failed();) run_step(&p, &p.steps[i]);
  if (request->found && !rl_failed()) collect(&p);
  for (size_t i = 0; i < p.count; i++) drop_grads(&p.steps[i]);
  rl_grad_enabled = grad_was_enabled;
  return !rl_failed();
}

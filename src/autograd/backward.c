// The backward pass. Nodes run from the newest to the oldest, which is a topological order. A pass
// keeps its state to itself, so a custom gradient may start another.
#include "autograd/backward.h"

#include <stdio.h>
#include <stdlib.h>

#include "autograd/algebra.h"
#include "autograd/checkpoint.h"
#include "autograd/host.h"
#include "autograd/restore.h"
#include "autograd/views.h"
#include "core/error.h"
#include "observe/observer.h"

typedef struct {
  rl_node *node;
  rl_tensor **grads; // What has arrived for each output. Each holds a reference.
  bool is_target, runs;
  bool is_cut_off; // No later pass can go from here to all the leaves.
} step;

typedef struct {
  const rl_backward_request *request;
  step *steps; // Oldest first.
  size_t count, capacity;
  uint64_t walk;
} pass;

rl_summing rl_summing_grads;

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
    for (int o = 0; o < s->node->output_count && !request->inputs.n; o++)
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

static rl_tensor *add(rl_tensor *sum, rl_tensor *term, rl_summing purpose) {
  bool may_reuse = purpose == RL_SUMMING_INTO_GRAD || is_private(sum);
  rl_summing_grads = purpose;
  sum = rl_add_grads(sum, term, may_reuse && !rl_grad_enabled);
  rl_summing_grads = RL_NOT_SUMMING;
  return sum;
}

rl_tensor *rl_pass_on_grad(rl_tensor *grad) {
  if (!grad) return NULL;
  if (!rl_grad_enabled || !rl_refresh_view(grad) || !grad->requires_grad) return rl_alias(grad);
  return rl_with_history(grad, (rl_edge){grad->node, grad->output});
}

static void deliver(const pass *p, rl_edge edge, rl_tensor *grad) {
  if (!grad) return;
  rl_tensor **slot = &find_step(p, edge.node)->grads[edge.output];
  replace(slot, *slot ? add(*slot, grad, RL_SUMMING_BRANCHES) : rl_pass_on_grad(grad));
}

static void accumulate(const step *s, int o) {
  rl_node_output *output = &s->node->outputs[o];
  rl_tensor *grad = s->grads[o];
  if (!grad || !output->keeps_grad || output->orphaned) return;
  // An allocation may reclaim the tensor that this gradient belongs to.
  rl_tensor *sum = rl_own(rl_retain(output->grad));
  if (sum) grad = add(sum, grad, RL_SUMMING_INTO_GRAD);
  else if (!is_private(grad) || s->runs) grad = rl_clone_recorded(grad);
  if (!output->orphaned && !rl_failed()) replace(&output->grad, grad);
}

static void run_node(const pass *p, const step *s) {
  rl_node *node = s->node;
  int inputs = node->input_count;
  rl_value args[RL_MAX_PARAMS];
  rl_call call;
  rl_tensor **input_grads = rl_scratch((size_t)inputs, sizeof *input_grads);
  rl_node *source = rl_find_saved_data(node, p->request->retain_graph);
  if (rl_failed() || !rl_restore_call(&call, node, source, args)) return;
  for (int i = 0; i < inputs; i++) {
    input_grads[i] = NULL;
    call.inputs.v[i]->grad_wanted = is_wanted(find_step(p, node->edges[i].node));
  }
  call.grad = s->grads[0];
  call.grads = (rl_tensors){s->grads, node->output_count};
  call.input_grads = input_grads;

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
  bool frees = !rl_failed() && !p->request->retain_graph;
  if (frees || source != node) node->spent |= rl_drop_saved_data(source) && frees;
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
  for (int o = 0; o < s->node->output_count && is_wanted(s); o++) {
    int hooks = s->node->outputs[o].hooks;
    if (hooks && s->grads[o] && !rl_failed())
      replace(&s->grads[o], rl_pass_on_grad(rl_autograd_host.run_hooks(hooks, s->grads[o])));
    if (!p->request->inputs.n && !rl_failed()) accumulate(s, o);
  }
  if (s->runs && !rl_failed()) {
    rl_error_subject = rl_backward_name(s->node->op);
    run_node(p, s);
  }
  rl_error_subject = subject;
  rl_unwind(mark);
  if (!p->request->inputs.n || !s->is_target) drop_grads(s);
}

static void collect(const pass *p) {
  const rl_backward_request *request = p->request;
  for (int i = 0; i < request->inputs.n; i++) {
    rl_tensor *input = request->inputs.v[i];
    const step *s = find_step(p, input->node);
    rl_tensor *grad = s ? s->grads[input->output] : NULL;
    if (request->found) {
      request->found[i] = !grad              ? NULL
                          : is_private(grad) ? rl_pass_on_grad(grad)
                                             : rl_clone_recorded(grad);
    } else if (grad && rl_retain_grad(input)) {
      accumulate(s, input->output);
      // An input that is listed twice gets its gradient once.
      rl_release(grad);
      s->grads[input->output] = NULL;
    }
  }
}

// A hook that refers to its own tensor would otherwise keep it from ever being collected.
static void forget_unreachable_hooks(const pass *p) {
  bool has_hooks = false;
  for (const step *s = p->steps; s < p->steps + p->count; s++)
    for (int o = 0; s->node->op && o < s->node->output_count; o++)
      has_hooks |= s->node->outputs[o].hooks != 0;
  for (step *s = p->steps; has_hooks && s < p->steps + p->count; s++) {
    s->is_cut_off = s->node->spent;
    for (int e = 0; e < s->node->input_count; e++) {
      const step *next = find_step(p, s->node->edges[e].node);
      s->is_cut_off |= next && next->is_cut_off;
    }
    for (int o = 0; s->is_cut_off && o < s->node->output_count; o++)
      rl_forget_context(&s->node->outputs[o].hooks);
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
  rl_grad_enabled = request->create_graph;
  for (int i = 0; i < request->outputs.n; i++) {
    const rl_tensor *output = request->outputs.v[i];
    deliver(&p, (rl_edge){output->node, output->output}, rl_fit_grad(request->seeds[i], output));
  }
  for (size_t i = p.count; i-- > 0 && !rl_failed();) run_step(&p, &p.steps[i]);
  if (!rl_failed()) collect(&p);
  for (size_t i = 0; i < p.count; i++) drop_grads(&p.steps[i]);
  forget_unreachable_hooks(&p);
  rl_grad_enabled = grad_was_enabled;
  return !rl_failed();
}

bool rl_has_other_leaves(rl_tensor *output, rl_tensors leaves) {
  pass p = {.request = &(rl_backward_request){.outputs = {&output, 1}, .inputs = leaves}};
  if (!check_tensors(p.request->outputs, "output") || !plan(&p)) return false;
  for (const step *s = p.steps; s < p.steps + p.count; s++)
    if (!s->node->op && !(leaves.n && s->is_target)) return true;
  return false;
}

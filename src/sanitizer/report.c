// Hands the facts of a report to the host, which words it.
#include "autograd/backward.h"
#include "sanitizer/problem.h"

// The latest edges that gradients have travelled along. Nodes are known by their numbers, since
// those of earlier passes may be gone.
enum { KEPT_EDGES = 4096 };

static struct {
  uint32_t walk, from, to;
  const rl_op *op;
} edges[KEPT_EDGES];

static uint32_t edge_count;

void rl_remember_edges(const rl_call *c) {
  for (int i = 0; i < c->inputs.n; i++) {
    const rl_node *next = c->node->edges[i].node;
    if (!c->input_grads[i] || !next || !next->op) continue;
    uint32_t slot = edge_count++ % KEPT_EDGES;
    edges[slot].walk = (uint32_t)c->node->visited;
    edges[slot].from = (uint32_t)c->sequence;
    edges[slot].to = (uint32_t)next->sequence;
    edges[slot].op = c->op;
  }
}

static void report_chain(const rl_call *c) {
  rl_sanitizer_listener->note_node(rl_backward_name(c->op));
  uint32_t node = (uint32_t)c->sequence;
  for (uint32_t age = 1; age <= KEPT_EDGES; age++) {
    uint32_t slot = (edge_count - age) % KEPT_EDGES;
    if (edges[slot].walk != (uint32_t)c->node->visited || edges[slot].to != node) continue;
    rl_sanitizer_listener->note_node(rl_backward_name(edges[slot].op));
    node = edges[slot].from;
  }
}

static void report_input(const char *name, int length, int item, rl_tensor *t, const char *label) {
  rl_summary s = rl_summarize(t);
  rl_sanitizer_listener->note_input(name, length, item, label, t->dtype,
                                    t->is_number ? NULL : rl_shape_text(t), s.least, s.greatest,
                                    s.nans, s.infinities);
}

static void report_inputs(const rl_call *c, const rl_problem *problem) {
  if (problem->site == RL_IN_RESULT)
    rl_sanitizer_listener->note_site(RL_IN_RESULT, "result", 6,
                                     c->results.n > 1 ? problem->which : -1);
  for (int i = 0, input = 0, length; c->op->kinds[i]; i++) {
    const char *name = rl_param_name(c->op, i, &length);
    rl_tensors tensors = rl_arg_tensors(c, i);
    if (c->op->kinds[i] == RL_KIND_FLOAT && problem->site == RL_IN_ARGUMENT && problem->which == i)
      rl_sanitizer_listener->note_site(problem->site, name, length, -1);
    for (int k = 0; k < tensors.n; k++, input++) {
      int item = c->op->kinds[i] == RL_KIND_TENSORS ? k : -1;
      if (problem->site != RL_IN_RESULT &&
          problem->which == (problem->site == RL_IN_GRADIENT ? input : i))
        rl_sanitizer_listener->note_site(problem->site, name, length, item);
      // The copy of an overwritten tensor has no label.
      const rl_tensor *labelled = item < 0 ? rl_args(rl_current_call)[i].tensor : tensors.v[k];
      report_input(name, length, item, tensors.v[k], labelled ? labelled->name : NULL);
    }
  }
  for (int i = 0; i < c->grads.n; i++)
    if (c->grads.v[i])
      report_input("incoming gradient", 17, c->grads.n > 1 ? i : -1, c->grads.v[i], NULL);
}

void rl_report_problem(const rl_call *c, const char *name, const rl_problem *problem) {
  rl_dims index = rl_copy_shape(problem->tensor);
  int64_t rest = (int64_t)problem->element.position;
  for (int d = index.n - 1; d >= 0; d--) {
    index.v[d] = rest % problem->tensor->shape[d];
    rest /= problem->tensor->shape[d];
  }
  rl_sanitizer_listener->note_problem(problem->kind, name, c->in_place, c->phase, c->origin,
                                      rl_ints_text(rl_list(&index)), problem->element.value,
                                      problem->dtype);
  report_inputs(c, problem);
  if (c->phase == RL_BACKWARD) report_chain(c);
}

// The graph that backward walks. A tensor holds its node and a node holds older nodes. Nodes hold
// only snapshots of tensors, which have no history, so there are no cycles. A `.grad` that has
// history makes one, and it is broken when the tensor that it belongs to dies.
#pragma once

#include "core/call.h"

typedef struct rl_node rl_node;

typedef struct {
  rl_node *node; // NULL if the input needs no gradient.
  int output;
} rl_edge;

typedef struct {
  rl_tensor *grad; // What `.grad` reads.
  bool keeps_grad; // Backward accumulates into `grad`.
  bool orphaned;   // No tensor is left to read `grad`, so none is stored.
  int hooks;       // The host's context for the hooks on this gradient, or 0.
} rl_node_output;

struct rl_node {
  rl_object object;
  const rl_op *op;   // NULL for a leaf.
  uint64_t sequence; // Larger than that of every node it has an edge to.
  uint32_t origin;
  uint64_t visited; // By which walk of the graph, last.
  bool spent;       // Its saved data has been freed.
  int context; // The host's, for a node that runs the user's code. It is forgotten with the node.

  // If set, it works out the node's data again when that is needed.
  struct rl_checkpoint *checkpoint;
  uint32_t place; // Among that checkpoint's nodes.

  rl_value *args; // As the op left them, with snapshots for the tensors.
  int input_count, output_count;
  rl_edge *edges;
  rl_node_output *outputs;

  // Snapshots: the inputs, then the first results, then rl_call.saved. Any but the inputs may be
  // NULL.
  rl_tensor **held;
  uint32_t *versions;
};

static inline int rl_held_count(const rl_node *node) {
  return node->input_count + RL_MAX_SAVED_RESULTS + RL_MAX_SAVED;
}

extern bool rl_grad_enabled;

// Also true for a view whose base has come to need a gradient since the view was made.
static inline bool rl_requires_grad(const rl_tensor *t) {
  return t->requires_grad || (t->base && !t->untracked_view && t->base->requires_grad);
}

static inline bool rl_is_leaf(const rl_tensor *t) { return !t->node || !t->node->op; }

// Makes the node for a finished call and sets c->node, which the running call owns.
rl_node *rl_make_node(rl_call *c);

// Makes `node` the history of `t`.
void rl_set_history(rl_tensor *t, rl_node *node, int output);

// An alias of `t`, which may be a snapshot, whose history is `edge`. NULL gives NULL.
rl_tensor *rl_with_history(const rl_tensor *t, rl_edge edge);

// Frees the data that the node saved, and returns whether there was any.
bool rl_drop_saved_data(rl_node *node);

bool rl_set_requires_grad(rl_tensor *t, bool flag);

// Makes backward fill in the gradient of a tensor that is not a leaf.
bool rl_retain_grad(rl_tensor *t);

// Borrowed, or NULL.
rl_tensor *rl_get_grad(const rl_tensor *t);

// Shares the memory of `grad`, which may be NULL.
bool rl_set_grad(rl_tensor *t, const rl_tensor *grad);

// Whether the running backward pass wants the gradient of `input`, one of the call's arguments.
static inline bool rl_needs_grad(const rl_tensor *input) { return input && input->grad_wanted; }

// Gives the gradient of `input`. Backward sums it over broadcast dimensions and casts it.
void rl_give_grad(rl_call *c, const rl_tensor *input, rl_tensor *grad);

// The `grad` of a backward op that cannot be differentiated. It throws.
void rl_no_second_derivative(rl_call *c);

// Evaluates `expression` only if the gradient is wanted.
#define RL_GRAD(c, input, expression) \
  (rl_needs_grad(input) ? rl_give_grad(c, input, expression) : (void)0)

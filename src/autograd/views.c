#include "autograd/views.h"

#include "autograd/algebra.h"
#include "core/error.h"

void rl_track_view(rl_tensor *view, rl_tensor *source, bool grad_enabled) {
  view->base = rl_retain(source->base ? source->base : source);
  view->untracked_view = !grad_enabled || source->untracked_view;
}

static bool record(const rl_op *op, rl_tensor *t, rl_tensor *base, rl_tensor *region,
                   rl_tensor *source) {
  // The region is there for its layout; an alias keeps its history out of the node.
  rl_value args[] = {{.tensor = base}, {.tensor = rl_alias(region)}, {.tensor = source}};
  rl_call call = {.op = op, .args = args, .results = {&t, 1}};
  if (rl_current_call) call.origin = rl_current_call->origin;
  if (rl_failed() || !rl_make_node(&call)) return false;
  rl_set_history(t, call.node, 0);
  return true;
}

bool rl_refresh_view(rl_tensor *t) {
  rl_tensor *base = t->base;
  if (!base || t->untracked_view || !base->requires_grad) return true;
  if (t->requires_grad && t->base_sequence == base->node->sequence) return true;
  return record(&rl_view_history_op, t, base, t, NULL);
}

bool rl_check_recorded_write(const rl_tensor *destination) {
  const rl_tensor *root = destination->base ? destination->base : destination;
  RL_REQUIRE(!root->requires_grad || !rl_is_leaf(root), RL_ERR_AUTOGRAD,
             "cannot write to %sa leaf that requires a gradient; do it inside noGrad",
             destination->base ? "a view of " : "");
  RL_REQUIRE(!destination->untracked_view, RL_ERR_AUTOGRAD,
             "this view was made inside noGrad, so a write to it cannot be recorded; make the view "
             "and the write both inside or both outside");
  return true;
}

bool rl_record_write(rl_tensor *destination, rl_tensor *source) {
  if (!rl_is_differentiable(destination->dtype)) return true;
  rl_tensor *root = destination->base ? destination->base : destination;
  if (!rl_refresh_view(source)) return false;
  if (!root->requires_grad && !source->requires_grad) return true;
  if (root == destination && source->requires_grad && source->dtype == root->dtype) {
    rl_set_history(root, source->node, source->output);
    return true;
  }
  return record(&rl_write_history_op, root, root, destination, source);
}

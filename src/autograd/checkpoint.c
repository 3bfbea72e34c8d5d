#include "autograd/checkpoint.h"

#include "autograd/host.h"
#include "autograd/restore.h"
#include "core/alloc.h"

typedef struct rl_checkpoint {
  rl_object object;
  rl_node *arguments; // Keeps them, with their versions and history.
  size_t first_count;
  rl_node **nodes; // Of the latest run, in order. Each holds a reference until it is taken.
  size_t count, capacity;
} rl_checkpoint;

static rl_checkpoint *running;

static void drop_nodes(rl_checkpoint *checkpoint) {
  while (checkpoint->count) rl_release(checkpoint->nodes[--checkpoint->count]);
}

static void finalize(void *self) {
  rl_checkpoint *checkpoint = self;
  drop_nodes(checkpoint);
  rl_free(checkpoint->nodes);
  rl_release(checkpoint->arguments);
}

void rl_note_saving_node(rl_node *node) {
  if (!running) return;
  if (running->count == running->capacity) {
    size_t capacity = 2 * running->capacity + 16;
    rl_node **larger = rl_alloc((uint64_t)capacity * sizeof *larger);
    if (!larger) return;
    if (running->count) memcpy(larger, running->nodes, running->count * sizeof *larger);
    rl_free(running->nodes);
    running->nodes = larger;
    running->capacity = capacity;
  }
  running->nodes[running->count++] = rl_retain(node);
}

static void run(rl_checkpoint *checkpoint, const rl_tensors *arguments) {
  rl_checkpoint *outer = running;
  drop_nodes(checkpoint);
  running = checkpoint;
  rl_autograd_host.run_checkpointed(checkpoint->arguments->context, arguments);
  running = outer;
}

bool rl_run_checkpoint(rl_tensors arguments, int context) {
  static const uint16_t always[] = {UINT16_MAX};
  static const rl_op op = {
      .name = "checkpoint", .kinds = "L", .param_names = "args", .saved_if = always};
  rl_node *keeper = rl_make_node(&(rl_call){.op = &op, .args = &(rl_value){.tensors = arguments}});
  if (keeper) keeper->context = context;
  else rl_forget_context(&context);
  rl_checkpoint *checkpoint = keeper ? rl_new_object(sizeof *checkpoint, finalize) : NULL;
  if (!checkpoint) return false;
  *checkpoint = (rl_checkpoint){checkpoint->object, rl_retain(keeper)};
  if (!rl_own(checkpoint)) return false;

  run(checkpoint, NULL);
  checkpoint->first_count = checkpoint->count;
  for (size_t i = 0; i < checkpoint->count && !rl_failed(); i++) {
    rl_node *node = checkpoint->nodes[i];
    rl_drop_saved_data(node);
    node->checkpoint = rl_retain(checkpoint);
    node->place = (uint32_t)i;
  }
  drop_nodes(checkpoint);
  return !rl_failed();
}

static void run_again(rl_checkpoint *checkpoint, bool retain_graph) {
  rl_node *keeper = checkpoint->arguments, *source = rl_find_saved_data(keeper, retain_graph);
  bool grad_was_enabled = rl_grad_enabled;
  rl_grad_enabled = true;
  rl_call call;
  rl_value arguments;
  if (source && rl_restore_call(&call, keeper, source, &arguments)) run(checkpoint, &call.inputs);
  rl_grad_enabled = grad_was_enabled;
  if (rl_failed()) return drop_nodes(checkpoint);
  if (retain_graph) return;
  rl_drop_saved_data(keeper);
  keeper->spent = true;
  rl_forget_context(&keeper->context);
}

// Whether the twin came of the same op, shapes and tensors from outside, which have not changed.
static bool is_twin(const rl_node *node, const rl_node *twin) {
  if (twin->op != node->op || twin->input_count != node->input_count) return false;
  for (int i = 0; i < rl_held_count(node); i++) {
    const rl_tensor *t = node->held[i], *other = twin->held[i];
    if (!t != !other || node->versions[i] != twin->versions[i]) return false;
    if (t && (t->dtype != other->dtype || !rl_ints_equal(rl_shape(t), rl_shape(other))))
      return false;
    const rl_node *from = i < node->input_count ? node->edges[i].node : NULL;
    bool is_outside = from && from->sequence < node->checkpoint->arguments->sequence;
    if (from && (is_outside ? twin->edges[i].node != from : !twin->edges[i].node)) return false;
  }
  return true;
}

rl_node *rl_find_saved_data(rl_node *node, bool retain_graph) {
  rl_checkpoint *checkpoint = node->checkpoint;
  if (!checkpoint || node->spent) return node;
  if (node->place >= checkpoint->count || !checkpoint->nodes[node->place])
    run_again(checkpoint, retain_graph);
  if (rl_failed()) return NULL;
  RL_REQUIRE(
      checkpoint->count == checkpoint->first_count && is_twin(node, checkpoint->nodes[node->place]),
      RL_ERR_AUTOGRAD,
      "the checkpointed function did something else when it ran again; its ops, the tensors "
      "that it uses and its modules' modes must stay as they are until backward");
  rl_node *twin = checkpoint->nodes[node->place];
  checkpoint->nodes[node->place] = NULL;
  return rl_own(twin);
}

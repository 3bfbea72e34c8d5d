// Hooks and checkpoints, for which backward calls the host. js/autograd/callbacks.ts is the other
// half.
#include "autograd/backward.h"
#include "autograd/checkpoint.h"
#include "autograd/host.h"
#include "autograd/views.h"
#include "boundary.h"

// The first two return 0 if the user's code threw. The hooks' result is borrowed.
RL_IMPORT(runHooks) rl_tensor *host_run_hooks(int context, rl_tensor *grad);
RL_IMPORT(runCheckpointed) bool host_run_checkpointed(int context, const uint32_t *arguments);
RL_IMPORT(forgetContext) void forget_context(int context);

static rl_tensor *run_hooks(int context, rl_tensor *grad) {
  if (!(grad = rl_pass_on_grad(grad))) return NULL;
  grad = host_run_hooks(context, rl_hand_over(grad));
  RL_REQUIRE(grad, RL_ERR_CALLBACK, "a hook threw");
  return rl_own(rl_retain(grad));
}

static void run_checkpointed(int context, const rl_tensors *arguments) {
  const uint32_t *list = arguments ? rl_hand_over_list(*arguments) : NULL;
  if (!rl_failed() && !host_run_checkpointed(context, list))
    rl_fail(RL_ERR_CALLBACK, "the function threw");
}

__attribute__((constructor)) static void connect_host(void) {
  rl_autograd_host = (rl_autograd_callbacks){run_hooks, run_checkpointed, forget_context};
}

// Returns the context of the hooks on `t`, which is `offered` if it had none.
RL_EXPORT(hooksOf) int hooks_of(rl_tensor *t, int offered) {
  rl_entry entry = rl_enter("registerHook");
  if (rl_refresh_view(t) && !t->requires_grad)
    rl_fail(RL_ERR_AUTOGRAD, "the tensor does not require a gradient");
  if (!rl_exit(entry)) return 0;
  int *hooks = &t->node->outputs[t->output].hooks;
  return *hooks ? *hooks : (*hooks = offered);
}

// The inbox holds the function's tensor arguments.
RL_EXPORT(runCheckpoint) bool run_checkpoint(int arguments, int context) {
  rl_entry entry = rl_enter("checkpoint");
  rl_tensor **tensors = rl_read_inbox(arguments);
  if (tensors) rl_run_checkpoint((rl_tensors){tensors, arguments}, context);
  else forget_context(context);
  return rl_exit(entry);
}

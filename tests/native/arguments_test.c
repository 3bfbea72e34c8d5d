// Observers read a call's arguments after it has run, so those must still be alive then.
#include <stdio.h>

#include "dispatch/dispatch.h"
#include "ops/op.h"

int main(void) {
  // A recorded write replaces its input by a copy, which the inner call frees.
  rl_tensor *leaf = rl_ones(RL_INTS(3), RL_F32);
  rl_set_requires_grad(leaf, true);
  rl_tensor *input = rl_clone(leaf);
  rl_value args[] = {{.tensor = input}, {.flag = true}};
  if (rl_dispatch_one(&rl_op_selu_with_flag, args, NULL, false) && args[0].tensor == input)
    return 0;
  fprintf(stderr, "an activation with `inplace` failed, or lost its argument\n");
  return 1;
}

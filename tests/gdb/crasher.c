// Makes a few tensors and runs the crash op, for gdb to take a core file of.
#include "ops/op.h"

int main(void) {
  static char name[] = "turned\033[31m";
  rl_tensor *base = rl_new_tensor(RL_F32, RL_INTS(2, 3));
  rl_tensor *large = rl_new_tensor(RL_I64, RL_INTS(2000));
  for (int i = 0; i < base->numel; i++) ((float *)base->data)[i] = (float)i + 0.5f;
  for (int i = 0; i < large->numel; i++) ((int64_t *)large->data)[i] = -i;
  rl_transpose(base, 0, 1)->name = name;
  large->name = (char[]){"large"};
  rl_crash(RL_KIND_ABORT);
}

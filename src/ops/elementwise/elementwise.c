#include "ops/elementwise/elementwise.h"

void rl_unary_grad(rl_call *c, const rl_loops *loops, rl_tensor *saved) {
  double parameters[RL_MAX_LOOP_PARAMETERS] = {0};
  for (int i = 0, count = 0; c->op->kinds[i]; i++)
    if (c->op->kinds[i] == RL_KIND_FLOAT) parameters[count++] = rl_args(c)[i].real;
  RL_GRAD(c, rl_input(c, 0),
          rl_map(NULL, loops, c->grad->dtype, RL_TENSORS(c->grad, saved), parameters));
}

void rl_flat_grad(rl_call *c) {
  for (int i = 0; i < c->inputs.n; i++) RL_GRAD(c, c->inputs.v[i], rl_zero_grad(c->inputs.v[i]));
}

rl_tensor *rl_truth(rl_tensor *t) { return !t || t->dtype == RL_BOOL ? t : rl_ne(t, rl_int(0)); }

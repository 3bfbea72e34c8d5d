#include "ops/elementwise/elementwise.h"

void rl_stepped_slope_grad(rl_call *c) {
  rl_symmetric_grad(c);
  for (int i = 1; i < c->inputs.n; i++) RL_GRAD(c, c->inputs.v[i], rl_zero_grad(c->inputs.v[i]));
}

void rl_flat_grad(rl_call *c) {
  for (int i = 0; i < c->inputs.n; i++) RL_GRAD(c, c->inputs.v[i], rl_zero_grad(c->inputs.v[i]));
}

rl_tensor *rl_truth(rl_tensor *t) { return !t || t->dtype == RL_BOOL ? t : rl_ne(t, rl_int(0)); }

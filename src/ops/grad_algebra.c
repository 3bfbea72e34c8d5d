// Gradient arithmetic that the backward pass and many ops share.
#include "autograd/algebra.h"
#include "ops/op.h"

rl_tensor *rl_fit_grad(rl_tensor *grad, const rl_tensor *input) {
  if (rl_failed()) return NULL;
  if (!rl_ints_equal(rl_shape(grad), rl_shape(input))) {
    RL_REQUIRE(rl_broadcasts_to(rl_shape(input), rl_shape(grad)), RL_ERR_SHAPE,
               "a gradient of shape %s does not fit a tensor of shape %s", rl_shape_text(grad),
               rl_shape_text(input));
    rl_dims summed = {.n = 0};
    for (int d = 0, extra = grad->ndim - input->ndim; d < grad->ndim; d++)
      if (d < extra || input->shape[d - extra] != grad->shape[d]) summed.v[summed.n++] = d;
    grad = rl_reshape(rl_sum(grad, rl_list(&summed), false, RL_NO_DTYPE), rl_shape(input));
  }
  return grad && grad->dtype != input->dtype ? rl_to(grad, input->dtype, false) : grad;
}

rl_tensor *rl_add_grads(rl_tensor *a, rl_tensor *b, bool reuse) {
  return reuse ? rl_add_(a, b, 1) : rl_add(a, b, 1);
}

rl_tensor *rl_clone_recorded(rl_tensor *t) { return rl_clone(t); }
rl_tensor *rl_cast_recorded(rl_tensor *t, rl_dtype dtype) { return rl_cast(t, dtype); }
void rl_copy_recorded(rl_tensor *to, rl_tensor *from) { rl_copy_(to, from); }

rl_tensor *rl_zero_grad(const rl_tensor *t) {
  return rl_failed() ? NULL : rl_expand(rl_zeros(RL_EMPTY_INTS, t->dtype), rl_shape(t));
}

rl_tensor *rl_call_again(const rl_call *c, rl_tensor *first) {
  rl_value args[RL_MAX_PARAMS];
  rl_copy_arguments(c, args);
  args[0].tensor = first;
  return rl_dispatch_one(c->op, args, NULL, false);
}

int64_t rl_wanted_grads(rl_tensors inputs) {
  int64_t wanted = 0;
  for (int i = 0; i < inputs.n; i++) wanted |= rl_needs_grad(inputs.v[i]) << i;
  return wanted;
}

void rl_give_grads(rl_call *c, rl_tensors inputs, rl_tensors grads) {
  for (int i = 0; i < inputs.n; i++) RL_GRAD(c, inputs.v[i], rl_nth(grads, i));
}

void rl_identity_grad(rl_call *c) { RL_GRAD(c, rl_input(c, 0), c->grad); }

void rl_symmetric_grad(rl_call *c) { RL_GRAD(c, rl_input(c, 0), rl_call_again(c, c->grad)); }

void rl_reshaping_grad(rl_call *c) {
  RL_GRAD(c, rl_input(c, 0), rl_reshape(c->grad, rl_shape(rl_input(c, 0))));
}

void rl_picking_view_grad(rl_call *c) {
  rl_tensor *input = rl_input(c, 0), *grad = rl_zeros(rl_shape(input), input->dtype);
  rl_copy_(rl_call_again(c, grad), c->grad);
  rl_give_grad(c, input, grad);
}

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

rl_tensor *rl_clone_grad(rl_tensor *grad) { return rl_clone(grad); }

rl_tensor *rl_zero_grad(const rl_tensor *t) {
  static const int64_t no_strides[RL_MAX_DIMS];
  return rl_restride(rl_new_zeros(t->dtype, RL_EMPTY_INTS), rl_shape(t), no_strides, 0);
}

void rl_identity_grad(rl_call *c) { RL_GRAD(c, rl_input(c, 0), c->grad); }

void rl_reshaping_grad(rl_call *c) {
  RL_GRAD(c, rl_input(c, 0), rl_reshape(c->grad, rl_shape(rl_input(c, 0))));
}

void rl_picking_view_grad(rl_call *c) {
  rl_tensor *input = rl_input(c, 0), *grad = rl_new_zeros(input->dtype, rl_shape(input));
  rl_args(c)[0].tensor = grad;
  rl_copy_elements(rl_dispatch_one(c->op, c->args, NULL, false), c->grad);
  rl_args(c)[0].tensor = input;
  rl_give_grad(c, input, grad);
}

void rl_accumulate_elements(rl_tensor *to, rl_tensor *from) {
  if (rl_failed()) return;
  rl_iter it;
  rl_iter_init(&it, rl_shape(to), RL_TENSORS(to, from));
  for (rl_run run = rl_runs(&it, 0, it.numel); rl_next_run(&run);) {
    for (size_t i = 0; i < run.n; i++) {
      char *sum = rl_advance(run.at[0], i, it.stride[0][0]);
      const char *term = rl_advance(run.at[1], i, it.stride[1][0]);
      if (to->dtype == RL_F32) *(float *)sum += *(const float *)term;
      else *(double *)sum += *(const double *)term;
    }
  }
}

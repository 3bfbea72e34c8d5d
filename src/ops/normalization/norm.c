#include "ops/normalization/norm.h"

#include "ops/op.h"

void *rl_norm_data(rl_tensor *t) {
  t = rl_dense(t);
  return t ? t->data : NULL;
}

rl_standardizer *rl_new_standardizers(rl_call *c, size_t count) {
  c->saved[0] = rl_new_tensor(RL_F64, RL_INTS((int64_t)count, 2));
  return rl_norm_data(c->saved[0]);
}

static rl_tensor *give_blank_grad(rl_call *c, const rl_tensor *t) {
  if (!rl_needs_grad(t)) return NULL;
  rl_tensor *grad = (c->grad->numel ? rl_new_tensor : rl_new_zeros)(t->dtype, rl_shape(t));
  rl_give_grad(c, t, grad);
  return grad;
}

rl_tensor *rl_begin_norm_grad(rl_call *c, rl_norm_arrays *arrays, rl_tensor *weight,
                              rl_tensor *bias) {
  rl_tensor *dx = give_blank_grad(c, rl_input(c, 0));
  arrays->f64 = c->grad->dtype == RL_F64;
  arrays->weight = rl_norm_data(weight);
  arrays->sets = rl_norm_data(c->saved[0]);
  arrays->dx = rl_norm_data(dx);
  arrays->dweight = rl_norm_data(give_blank_grad(c, weight));
  arrays->dbias = rl_norm_data(give_blank_grad(c, bias));
  return dx;
}

bool rl_check_has_channels(const rl_tensor *input) {
  RL_REQUIRE(input->ndim >= 2, RL_ERR_SHAPE, "input must be [batch, channels, ...], not %s",
             rl_shape_text(input));
  return true;
}

bool rl_check_per_channel(const rl_tensor *input, const rl_tensor *t, const char *name) {
  RL_REQUIRE(!t || t->numel == input->shape[1], RL_ERR_SHAPE,
             "%s has shape %s, but input of shape %s has %lld channels", name, rl_shape_text(t),
             rl_shape_text(input), (long long)input->shape[1]);
  return rl_check_same_dtype(input, t, name);
}

// Three for the moments, and four to standardize and rescale.
double rl_norm_flops(const rl_call *c) { return 7 * rl_flop_per_input(c); }

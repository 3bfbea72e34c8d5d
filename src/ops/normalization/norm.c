#include "ops/normalization/norm.h"

#include "ops/elementwise/elementwise.h"

void *rl_norm_data(rl_tensor *t) {
  t = rl_dense(t);
  return t ? t->data : NULL;
}

rl_standardizer *rl_new_standardizers(rl_call *c, size_t count) {
  c->saved[0] = rl_new_tensor(RL_F64, RL_INTS((int64_t)count, 2));
  return rl_norm_data(c->saved[0]);
}

bool rl_give_empty_norm_grads(rl_call *c) {
  if (!c->grad->numel) rl_flat_grad(c);
  return !c->grad->numel;
}

static rl_tensor *blank_grad(const rl_tensor *t, bool wanted) {
  return wanted ? rl_new_tensor(t->dtype, rl_shape(t)) : NULL;
}

rl_norm_grads rl_new_norm_grads(const rl_norm_backward_args *a, rl_norm_arrays *arrays) {
  rl_norm_grads grads = {blank_grad(a->input, a->wanted & 1), blank_grad(a->weight, a->wanted & 2),
                         blank_grad(a->bias, a->wanted & 4)};
  arrays->f64 = a->grad->dtype == RL_F64;
  arrays->weight = rl_norm_data(a->weight);
  arrays->sets = rl_norm_data(a->standardizers);
  arrays->dx = rl_norm_data(grads.input);
  arrays->dweight = rl_norm_data(grads.weight);
  arrays->dbias = rl_norm_data(grads.bias);
  return grads;
}

rl_tensor *rl_return_norm_grads(rl_call *c, rl_norm_grads grads) {
  return rl_return_list(c, RL_TENSORS(grads.input, grads.weight, grads.bias));
}

static rl_tensor *mean_over(rl_tensor *t, const rl_norm_form *form) {
  return rl_mean(t, form->dims, true, RL_NO_DTYPE);
}

static rl_tensor *parameter_grad(rl_tensor *terms, const rl_tensor *parameter,
                                 const rl_norm_form *form) {
  rl_dims summed = {.n = 0};
  for (int d = 0; d < form->shape.n; d++)
    if (form->parameter_shape.v[d] == 1) summed.v[summed.n++] = d;
  return rl_reshape(rl_sum(terms, rl_list(&summed), false, RL_NO_DTYPE), rl_shape(parameter));
}

// With h the standardized input and g its gradient, dx = (g - mean(g) - h * mean(g * h)) * scale.
rl_tensor *rl_compose_norm_backward(rl_call *c, const rl_norm_form *form) {
  const rl_norm_backward_args *a = c->args;
  rl_tensor *x = rl_reshape(a->input, form->shape), *dy = rl_reshape(a->grad, form->shape);
  if (form->centered) x = rl_sub(x, form->mean ? form->mean : mean_over(x, form), 1);
  rl_tensor *scale =
      form->scale ? form->scale : rl_rsqrt(rl_plus(mean_over(rl_square(x), form), a->eps));
  rl_tensor *h = rl_mul(x, scale);
  rl_norm_grads grads = {0};
  if (a->wanted & 1) {
    rl_tensor *g = a->weight ? rl_mul(dy, rl_reshape(a->weight, form->parameter_shape)) : dy,
              *rest = g;
    if (!form->scale) rest = rl_addcmul(g, h, mean_over(rl_mul(g, h), form), -1);
    if (!form->scale && form->centered) rest = rl_sub(rest, mean_over(g, form), 1);
    grads.input = rl_reshape(rl_mul(rest, scale), rl_shape(a->input));
  }
  if (a->wanted & 2) grads.weight = parameter_grad(rl_mul(dy, h), a->weight, form);
  if (a->wanted & 4) grads.bias = parameter_grad(dy, a->bias, form);
  return rl_return_norm_grads(c, grads);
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

// The backward passes. Each is linear in both its tensors, and its own gradients are passes too.
// `geometry` is the rl_convolution of a call that has been checked.
#include "ops/convolution/passes.h"
#include "ops/op.h"

static const rl_convolution *geometry_of(const rl_call *c) {
  return (const rl_convolution *)((const rl_conv_input_grad_args *)c->args)->geometry.v;
}

static double pass_flops(const rl_call *c) { return rl_conv_flops(geometry_of(c)); }

static rl_tensor *input_grad(rl_call *c) {
  rl_conv_input_grad_args *a = c->args;
  if (a->transposed)
    return rl_run_conv_pass(geometry_of(c), RL_CONV_OUTPUT, a->size, a->grad, a->weight, NULL);
  return rl_run_conv_pass(geometry_of(c), RL_CONV_INPUT, a->size, a->weight, a->grad, NULL);
}

static void input_grad_grad(rl_call *c) {
  rl_conv_input_grad_args *a = c->args;
  RL_GRAD(c, a->grad,
          rl_conv_input_grad(c->grad, a->weight, a->geometry, rl_shape(a->grad), !a->transposed));
  RL_GRAD(c, a->weight,
          rl_conv_weight_grad(a->grad, c->grad, a->geometry, rl_shape(a->weight), a->transposed));
}

RL_OP(conv_input_grad,
      "convInputGrad(Tensor grad, Tensor weight, int[] geometry, int[] size, "
      "bool transposed) -> Tensor",
      "The gradient of a convolution's input.", .forward = input_grad, .grad = input_grad_grad,
      .saves = "grad:weight weight:grad", .flops = pass_flops);

static rl_tensor *weight_grad(rl_call *c) {
  rl_conv_weight_grad_args *a = c->args;
  if (a->transposed)
    return rl_run_conv_pass(geometry_of(c), RL_CONV_WEIGHT, a->size, a->grad, a->input, NULL);
  return rl_run_conv_pass(geometry_of(c), RL_CONV_WEIGHT, a->size, a->input, a->grad, NULL);
}

static void weight_grad_grad(rl_call *c) {
  rl_conv_weight_grad_args *a = c->args;
  RL_GRAD(c, a->grad,
          rl_conv_input_grad(a->input, c->grad, a->geometry, rl_shape(a->grad), !a->transposed));
  RL_GRAD(c, a->input,
          rl_conv_input_grad(a->grad, c->grad, a->geometry, rl_shape(a->input), a->transposed));
}

RL_OP(conv_weight_grad,
      "convWeightGrad(Tensor grad, Tensor input, int[] geometry, int[] size, "
      "bool transposed) -> Tensor",
      "The gradient of a convolution's weight.", .forward = weight_grad, .grad = weight_grad_grad,
      .saves = "grad:input input:grad", .flops = pass_flops);

#include "ops/shorthand.h"

RL_GRAD_LOOPS(sloped_loops, 3, (value, input, slope),
              rl_v_select(input > 0, value, (value * slope)), input > 0 ? value : value * slope);

static void sloped_grad(rl_call *c) {
  rl_sloped_args *a = c->args;
  rl_symmetric_grad(c);
  RL_GRAD(c, a->slope, rl_unless(rl_gt(a->input, rl_int(0)), rl_mul(c->grad, a->value)));
}

RL_OP(sloped, "sloped(Tensor value, Tensor input, Tensor slope) -> Tensor",
      "`value`, times `slope` unless `input` is positive.", .map = &sloped_loops,
      .grad = sloped_grad, .saves = "value:slope input slope");

static rl_tensor *prelu(rl_call *c) {
  rl_prelu_args *a = c->args;
  int64_t channels = a->input->ndim > 1 ? a->input->shape[1] : 1;
  RL_REQUIRE(a->weight->ndim <= 1 && (a->weight->numel == 1 || a->weight->numel == channels),
             RL_ERR_SHAPE,
             "weight must have one element, or one for each channel of %s, not shape %s",
             rl_shape_text(a->input), rl_shape_text(a->weight));
  if (!rl_check_same_dtype(a->input, a->weight, "weight")) return NULL;
  return rl_sloped(a->input, rl_detach(a->input), rl_lying_along(a->weight, 1, a->input->ndim));
}

RL_OP(prelu, "prelu(Tensor input, Tensor weight) -> Tensor",
      "`leakyRelu` with a learned slope, or one for each channel.",
      .forms = RL_USUAL | RL_FUNCTIONAL, .dtypes = RL_FLOATS, .compose = prelu);

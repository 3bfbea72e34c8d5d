#include "ops/complex/complex.h"
#include "ops/matmul/product.h"
#include "ops/op.h"

static rl_tensor *linear(rl_call *c) {
  rl_linear_args *a = c->args;
  const rl_tensor *input = a->input, *weight = a->weight;
  RL_REQUIRE(weight->ndim == 1 || weight->ndim == 2, RL_ERR_SHAPE,
             "weight must be 1-d or 2-d, but has shape %s", rl_shape_text(weight));
  int64_t features = weight->shape[weight->ndim - 1];
  RL_REQUIRE(
      input->ndim && input->shape[input->ndim - 1] == features, RL_ERR_SHAPE,
      "a weight of shape %s needs an input whose last size is %lld, but the input has shape %s",
      rl_shape_text(weight), (long long)features, rl_shape_text(input));
  if (!rl_has_halves(input, weight, a->bias) && (!rl_check_same_dtype(input, weight, "weight") ||
                                                 !rl_check_same_dtype(input, a->bias, "bias")))
    return NULL;
  return rl_matrix_product(a->input, rl_swapped_layout(a->weight), a->bias);
}

static rl_tensor *weight_grad(rl_tensor *grad, rl_tensor *input, const rl_tensor *weight) {
  if (weight->ndim == 1) return rl_right_factor_grad(grad, input, weight);
  return rl_mm(rl_swap_matrix_dims(rl_stacked_rows(grad)), rl_stacked_rows(input));
}

static void linear_grad(rl_call *c) {
  rl_linear_args *a = c->args;
  RL_GRAD(c, a->input, rl_left_factor_grad(c->grad, a->input, rl_swap_matrix_dims(a->weight)));
  RL_GRAD(c, a->weight, weight_grad(c->grad, a->input, a->weight));
  RL_GRAD(c, a->bias, c->grad);
}

static double linear_flops(const rl_call *c) { return rl_product_flops(c, rl_input(c, 0)); }

RL_OP(linear, "linear(Tensor input, Tensor weight, Tensor? bias=null) -> Tensor",
      "`input` times the transpose of `weight`, plus `bias`.", .forms = RL_FUNCTIONAL,
      .dtypes = RL_REAL_DTYPES, .forward = linear, .grad = linear_grad,
      .saves = "input:weight weight:input", .flops = linear_flops,
      .on_complex = rl_bilinear_in_factors);

// Sums, products and quotients. They are common enough to have loops of their own.
#include "kernels/complex_math.h"
#include "ops/complex/complex.h"

static rl_tensor *conjugate(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  if (!rl_is_complex(input->dtype)) return rl_dense_copy(input, input->dtype);
  return rl_map(c, &rl_conjugate_loops, input->dtype, RL_TENSORS(input), NULL);
}

RL_OP(conj, "conj(Tensor input) -> Tensor", "The complex conjugate, as a copy.", .forms = RL_USUAL,
      .flags = RL_MOVES, .dtypes = RL_ANY_DTYPE, .forward = conjugate, .grad = rl_symmetric_grad);

rl_tensor *rl_conjugate_factor(const rl_call *c, rl_tensor *factor) {
  return factor && rl_is_complex(factor->dtype) ? rl_conj(rl_to(factor, c->grad->dtype, false))
                                                : factor;
}

static void complex_add_grad(rl_call *c) {
  rl_complex_add_args *a = c->args;
  RL_GRAD(c, a->input, c->grad);
  RL_GRAD(c, a->other, a->alpha == 1 ? c->grad : rl_mul(c->grad, rl_float(a->alpha)));
}

RL_OP(complex_add, "complexAdd(Tensor input, Tensor other, float alpha) -> Tensor",
      "`input + alpha * other`.", .dtypes = RL_ANY_DTYPE, .map = &rl_complex_sum_loops,
      .grad = complex_add_grad);

rl_tensor *rl_add_complex(rl_call *c) {
  rl_add_args *a = c->args;
  return rl_complex_add(a->input, a->other, c->op == &rl_op_sub ? -a->alpha : a->alpha);
}

rl_tensor *rl_neg_complex(rl_call *c) {
  return rl_complex_add(rl_complex_number(-0.0, -0.0), rl_input(c, 0), -1);
}

static void complex_mul_grad(rl_call *c) {
  rl_complex_mul_args *a = c->args;
  RL_GRAD(c, a->input, rl_mul(c->grad, rl_conjugate_factor(c, a->other)));
  RL_GRAD(c, a->other, rl_mul(c->grad, rl_conjugate_factor(c, a->input)));
}

RL_OP(complex_mul, "complexMul(Tensor input, Tensor other) -> Tensor", "`input * other`.",
      .dtypes = RL_ANY_DTYPE, .map = &rl_complex_product_loops, .grad = complex_mul_grad,
      .saves = "input:other other:input");

rl_tensor *rl_mul_complex(rl_call *c) { return rl_complex_mul(rl_input(c, 0), rl_input(c, 1)); }

static void complex_div_grad(rl_call *c) {
  rl_complex_div_args *a = c->args;
  rl_tensor *scaled = rl_complex_div(c->grad, rl_conjugate_factor(c, a->other));
  RL_GRAD(c, a->input, scaled);
  RL_GRAD(c, a->other, rl_neg(rl_mul(scaled, rl_conj(rl_complex_div(a->input, a->other)))));
}

RL_OP(complex_div, "complexDiv(Tensor input, Tensor other) -> Tensor", "`input / other`.",
      .dtypes = RL_ANY_DTYPE, .map = &rl_complex_quotient_loops, .grad = complex_div_grad,
      .saves = "input:other other");

rl_tensor *rl_div_complex(rl_call *c) {
  rl_div_args *a = c->args;
  RL_REQUIRE(a->rounding_mode == RL_NO_INT, RL_ERR_DTYPE, "complex quotients cannot be rounded");
  return rl_complex_div(a->input, a->other);
}

static rl_tensor *vdot(rl_call *c) { return rl_dot(rl_conj(rl_input(c, 0)), rl_input(c, 1)); }

RL_OP(vdot, "vdot(Tensor input, Tensor other) -> Tensor",
      "The dot product of the conjugate of `input` with `other`.", .forms = RL_USUAL | RL_OUT,
      .dtypes = RL_ANY_DTYPE, .compose = vdot);

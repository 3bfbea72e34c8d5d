// Ops whose real forms are fused or have loops of their own, spelled out for complex numbers.
#include "ops/complex/complex.h"

// addcdiv's arguments lie in the same slots as addcmul's.
rl_tensor *rl_addcmul_complex(rl_call *c) {
  rl_addcmul_args *a = c->args;
  rl_tensor *term = c->op == &rl_op_addcmul ? rl_mul(a->tensor1, a->tensor2)
                                            : rl_div(a->tensor1, a->tensor2, RL_NO_INT);
  return rl_add(a->input, term, a->value);
}

// Working from the nearer end makes both ends exact.
rl_tensor *rl_lerp_complex(rl_call *c) {
  rl_lerp_args *a = c->args;
  rl_tensor *gap = rl_sub(a->end, a->input, 1);
  if (!gap) return NULL;
  rl_tensor *weight = a->weight;
  if (weight->is_number) weight = rl_to(weight, rl_result_dtype(RL_TENSORS(gap, weight)), false);
  rl_tensor *from_start = rl_add(a->input, rl_mul(gap, weight), 1);
  rl_tensor *from_end = rl_add(a->end, rl_mul(gap, rl_sub(weight, rl_int(1), 1)), 1);
  return rl_where(rl_lt(rl_abs(weight), rl_float(0.5)), from_start, from_end);
}

// baddbmm's arguments lie in the same slots as addmm's.
rl_tensor *rl_addmm_complex(rl_call *c) {
  rl_addmm_args *a = c->args;
  if (!rl_check_same_dtype(a->mat1, a->input, "input")) return NULL;
  rl_tensor *product = c->op == &rl_op_addmm ? rl_mm(a->mat1, a->mat2) : rl_bmm(a->mat1, a->mat2);
  if (!product) return NULL;
  rl_tensor *addend = rl_expand(a->input, (rl_ints){product->shape, product->ndim});
  // A factor of 0 hides even a NaN.
  if (a->beta == 0) addend = rl_masked_fill(addend, rl_ones_like(addend, RL_BOOL), rl_int(0));
  if (a->alpha == 0) product = rl_masked_fill(product, rl_ones_like(product, RL_BOOL), rl_int(0));
  return rl_add(a->beta == 1 ? addend : rl_mul(addend, rl_float(a->beta)), product, a->alpha);
}

// Near 0, |1 + z|^2 - 1 is found without adding the 1. Far from it, that could overflow.
rl_tensor *rl_log1p_complex(rl_call *c) {
  rl_tensor *z = rl_input(c, 0);
  rl_tensor *far = rl_log(rl_complex(rl_add(rl_real(z), rl_int(1), 1), rl_imag(z)));
  rl_tensor *is_near = rl_lt(rl_abs(z), rl_float(0.5)), *near = rl_where(is_near, z, rl_int(0));
  rl_tensor *x = rl_real(near), *y = rl_imag(near);
  rl_tensor *excess = rl_addcmul(rl_square(y), x, rl_add(x, rl_int(2), 1), 1);
  rl_tensor *re = rl_where(is_near, rl_mul(rl_log1p(excess), rl_float(0.5)), rl_real(far));
  return rl_complex(re, rl_imag(far));
}

// exp(x) cos(y) - 1 is expm1(x) cos(y) - 2 sin(y / 2)^2.
rl_tensor *rl_expm1_complex(rl_call *c) {
  rl_tensor *x = rl_real(rl_input(c, 0)), *y = rl_imag(rl_input(c, 0));
  rl_tensor *half_sine = rl_sin(rl_mul(y, rl_float(0.5)));
  rl_tensor *re = rl_addcmul(rl_mul(rl_expm1(x), rl_cos(y)), half_sine, half_sine, -2);
  return rl_complex(re, rl_mul(rl_exp(x), rl_sin(y)));
}

rl_tensor *rl_log_to_base_complex(rl_call *c) {
  rl_tensor *pairs = rl_as_pairs(rl_log(rl_input(c, 0)));
  return rl_from_pairs(rl_div(pairs, rl_float(log(c->op == &rl_op_log2 ? 2 : 10)), RL_NO_INT));
}

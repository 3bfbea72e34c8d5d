// Functions with a complex derivative, by whose conjugate the gradient is multiplied.
#include "kernels/complex_math.h"
#include "ops/complex/complex.h"

static rl_tensor *analytic(rl_call *c) {
  rl_analytic_args *a = c->args;
  return rl_map(c, &rl_analytic_loops, a->input->dtype, RL_TENSORS(a->input),
                RL_PARAMETERS((double)a->which));
}

static rl_tensor *derivative(rl_analytic_function function, rl_tensor *z, rl_tensor *value) {
  switch (function) {
    case RL_COMPLEX_EXP: return value;
    case RL_COMPLEX_LOG: return rl_reciprocal(z);
    case RL_COMPLEX_SQRT: return rl_complex_div(rl_float(0.5), value);
    case RL_COMPLEX_SIN: return rl_cos(z);
    case RL_COMPLEX_COS: return rl_neg(rl_sin(z));
    case RL_COMPLEX_SINH: return rl_cosh(z);
    case RL_COMPLEX_COSH: return rl_sinh(z);
    default: return rl_add(rl_int(1), rl_square(value), function == RL_COMPLEX_TAN ? 1 : -1);
  }
}

static void analytic_grad(rl_call *c) {
  rl_analytic_args *a = c->args;
  rl_tensor *slope = derivative((rl_analytic_function)a->which, a->input, c->result);
  RL_GRAD(c, a->input, rl_mul(c->grad, rl_conj(slope)));
}

RL_OP(analytic, "analytic(Tensor input, int which) -> Tensor",
      "An `rl_analytic_function` of complex numbers.", .dtypes = RL_COMPLEXES, .forward = analytic,
      .grad = analytic_grad, .saves = "input result", .flops = rl_flop_per_element);

rl_tensor *rl_analytic_complex(rl_call *c) {
  // In the order of rl_analytic_function.
  const rl_op *const ops[] = {&rl_op_exp, &rl_op_log,  &rl_op_sqrt, &rl_op_sin, &rl_op_cos,
                              &rl_op_tan, &rl_op_sinh, &rl_op_cosh, &rl_op_tanh};
  int function = 0;
  while (function < RL_COMPLEX_TANH && ops[function] != c->op) function++;
  RL_ASSERT(ops[function] == c->op);
  return rl_analytic(rl_input(c, 0), function);
}

// The logarithm's rounding is magnified, so it is taken in complex128.
static rl_tensor *general_power(rl_tensor *base, rl_tensor *exponent, rl_dtype dtype) {
  base = rl_to(base, RL_C128, false);
  exponent = rl_to(exponent, RL_C128, false);
  rl_tensor *is_zero = rl_eq(base, rl_int(0));
  rl_tensor *vanishes = rl_logical_and(is_zero, rl_gt(rl_real(exponent), rl_int(0)));
  rl_tensor *is_one = rl_logical_and(is_zero, rl_eq(exponent, rl_int(0)));
  rl_tensor *safe = rl_where(rl_logical_or(vanishes, is_one), rl_int(1), base);
  return rl_to(rl_where(vanishes, rl_int(0), rl_exp(rl_mul(exponent, rl_log(safe)))), dtype, false);
}

enum { MOST_MULTIPLIED = 64 };

// Small whole powers are multiplied out, which is quicker and keeps i ** 2 exact.
static rl_tensor *fixed_power(rl_tensor *base, double exponent) {
  if (exponent == 0.5) return rl_sqrt(base);
  if (exponent == 0 || !(fabs(exponent) <= MOST_MULTIPLIED) ||
      (exponent != trunc(exponent) && exponent != -0.5))
    return general_power(base, rl_float(exponent), base->dtype);
  if (exponent < 0)
    return rl_complex_div(rl_int(1), exponent == -1 ? base : fixed_power(base, -exponent));
  if (exponent == 1) return rl_clone(base);
  rl_tensor *half = exponent < 4 ? base : fixed_power(base, floor(exponent / 2));
  rl_tensor *even = rl_complex_mul(half, half);
  return (int)exponent % 2 ? rl_complex_mul(even, base) : even;
}

rl_tensor *rl_pow_complex(rl_call *c) {
  rl_tensor *base = rl_input(c, 0);
  if (c->op != &rl_op_pow)
    return fixed_power(base, c->op == &rl_op_square ? 2 : c->op == &rl_op_rsqrt ? -0.5 : -1);
  rl_tensor *exponent = rl_input(c, 1);
  if (exponent->is_number && !rl_is_complex(exponent->dtype) && !base->is_number)
    return fixed_power(base, rl_number_value(exponent));
  return general_power(base, exponent, rl_result_dtype(RL_TENSORS(base, exponent)));
}

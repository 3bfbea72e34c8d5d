// Powers and roots.
#include "ops/complex/complex.h"
#include "ops/shorthand.h"

RL_FLOAT_LOOPS(sqrt_loops, 1, rl_v_sqrt(x), sqrt(x));

static void sqrt_grad(rl_call *c) {
  RL_GRAD(c, rl_input(c, 0), rl_quotient(c->grad, rl_times(c->result, 2)));
}

RL_OP(sqrt, "sqrt(Tensor input) -> Tensor", "The square root.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &sqrt_loops, .grad = sqrt_grad, .saves = "result",
      .on_complex = rl_analytic_complex);

RL_FLOAT_LOOPS(rsqrt_loops, 1, 1 / rl_v_sqrt(x), 1 / sqrt(x));

static void rsqrt_grad(rl_call *c) {
  RL_GRAD(c, rl_input(c, 0), rl_mul_scaled(c->grad, rl_pow(c->result, rl_int(3)), -0.5));
}

RL_OP(rsqrt, "rsqrt(Tensor input) -> Tensor", "`1 / sqrt(input)`.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &rsqrt_loops, .grad = rsqrt_grad, .saves = "result",
      .on_complex = rl_pow_complex);

RL_ARITHMETIC_LOOPS(reciprocal_loops, 1, 1 / x);

static void reciprocal_grad(rl_call *c) {
  RL_GRAD(c, rl_input(c, 0), rl_mul_scaled(c->grad, rl_square(c->result), -1));
}

RL_OP(reciprocal, "reciprocal(Tensor input) -> Tensor", "`1 / input`.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &reciprocal_loops, .grad = reciprocal_grad, .saves = "result",
      .on_complex = rl_pow_complex);

// A negative power truncates to 0 unless the base is 1 or -1.
static uint64_t int_power(uint64_t base, uint64_t exponent) {
  if ((int64_t)exponent < 0 && base != 1 && base != UINT64_MAX) return 0;
  uint64_t power = 1;
  for (; exponent; exponent >>= 1, base *= base)
    if (exponent & 1) power *= base;
  return power;
}

RL_LOOP_F32(pow_f32, 2, rl_v_pow(x, y))
RL_LOOP_F64(pow_f64, 2, pow(x, y))
RL_LOOP_U64(pow_i64, 2, int_power(x, y))
static const rl_loops pow_loops = {pow_f32, pow_f64, pow_i64};

RL_ARITHMETIC_LOOPS(square_loops, 1, (x * x));
RL_ARITHMETIC_LOOPS(cube_loops, 1, (x * x * x));
RL_ARITHMETIC_LOOPS(inverse_square_loops, 1, 1 / (x * x));

static const rl_loops *loops_for_exponent(double exponent) {
  return exponent == 2      ? &square_loops
         : exponent == 3    ? &cube_loops
         : exponent == 0.5  ? &sqrt_loops
         : exponent == -0.5 ? &rsqrt_loops
         : exponent == -1   ? &reciprocal_loops
         : exponent == -2   ? &inverse_square_loops
                            : NULL;
}

static rl_tensor *raise_to(rl_call *c, rl_tensor *base, rl_tensor *exponent) {
  if (rl_failed()) return NULL;
  rl_tensors inputs = RL_TENSORS(base, exponent);
  rl_dtype dtype = rl_result_dtype(inputs);
  if (exponent->is_number) {
    double value = rl_read_float(exponent);
    RL_REQUIRE(rl_is_float(dtype) || value >= 0, RL_ERR_INVALID_ARGUMENT,
               "integers cannot be raised to the negative power %g", value);
    const rl_loops *loops = rl_is_float(dtype) ? loops_for_exponent(value) : NULL;
    if (loops) return rl_map(c, loops, dtype, RL_TENSORS(base), NULL);
  }
  return rl_map(c, &pow_loops, dtype, inputs, NULL);
}

static rl_tensor *pow_forward(rl_call *c) { return raise_to(c, rl_input(c, 0), rl_input(c, 1)); }

static rl_tensor *fixed_power_grad(rl_call *c, rl_tensor *base, double exponent) {
  if (exponent == 0) return rl_zero_grad(base);
  rl_tensor *lower = exponent == 2 ? base : rl_pow(base, rl_float(exponent - 1));
  return rl_mul_scaled(c->grad, lower, exponent);
}

static rl_tensor *base_grad(rl_call *c, rl_tensor *base, rl_tensor *exponent) {
  rl_tensor *slope = rl_mul(exponent, rl_pow(base, rl_plus(exponent, -1)));
  return rl_unless(rl_eq(exponent, rl_int(0)), rl_mul(c->grad, slope));
}

static rl_tensor *exponent_grad(rl_call *c, rl_tensor *base, rl_tensor *exponent) {
  rl_tensor *is_flat = rl_logical_and(rl_eq(base, rl_int(0)), rl_ge(exponent, rl_int(0)));
  return rl_unless(is_flat, rl_mul(c->grad, rl_mul(rl_pow(base, exponent), rl_log(base))));
}

static void pow_grad(rl_call *c) {
  rl_pow_args *a = c->args;
  if (a->exponent->is_number)
    return RL_GRAD(c, a->input, fixed_power_grad(c, a->input, rl_number_value(a->exponent)));
  rl_tensor *base = rl_typed_like(a->input, c->grad),
            *exponent = rl_typed_like(a->exponent, c->grad);
  RL_GRAD(c, a->input, base_grad(c, base, exponent));
  RL_GRAD(c, a->exponent, exponent_grad(c, base, exponent));
}

RL_OP(pow, "pow(Operand input, Operand exponent) -> Tensor", "`input ** exponent`.",
      .forms = RL_ALL_FORMS, .flags = RL_ELEMENTWISE, .dtypes = RL_REAL_DTYPES,
      .forward = pow_forward, .grad = pow_grad, .saves = "input exponent",
      .flops = rl_flop_per_element, .on_complex = rl_pow_complex);

static rl_tensor *square(rl_call *c) { return raise_to(c, rl_input(c, 0), rl_int(2)); }
static void square_grad(rl_call *c) {
  RL_GRAD(c, rl_input(c, 0), fixed_power_grad(c, rl_input(c, 0), 2));
}

RL_OP(square, "square(Tensor input) -> Tensor", "`input * input`.", .forms = RL_ALL_FORMS,
      .flags = RL_ELEMENTWISE, .dtypes = RL_REAL_DTYPES, .forward = square, .grad = square_grad,
      .saves = "input", .flops = rl_flop_per_element, .on_complex = rl_pow_complex);

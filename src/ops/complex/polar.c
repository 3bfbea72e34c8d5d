// Magnitudes and directions.
#include "ops/complex/complex.h"
#include "ops/shorthand.h"

// hypot is slow, and needed only where the squares leave the range.
static double length_of(double x, double y) {
  double square = x * x + y * y;
  return square > 0x1p-900 && square < INFINITY ? sqrt(square) : hypot(x, y);
}

RL_WIDE_LOOPS(length_loops, 2, length_of(x, y));

static rl_tensor *magnitude(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  rl_tensors parts = RL_TENSORS(rl_real(input), rl_imag(input));
  return rl_map(c, &length_loops, rl_real_dtype(input->dtype), parts, NULL);
}

static void magnitude_grad(rl_call *c) {
  RL_GRAD(c, rl_input(c, 0), rl_mul(rl_sgn(rl_input(c, 0)), c->grad));
}

RL_OP(magnitude, "magnitude(Tensor input) -> Tensor", "`abs` of complex numbers.",
      .dtypes = RL_COMPLEXES, .forward = magnitude, .grad = magnitude_grad, .saves = "input",
      .flops = rl_flop_per_element);

rl_tensor *rl_abs_complex(rl_call *c) { return rl_magnitude(rl_input(c, 0)); }

static rl_tensor *sgn(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  if (!rl_is_complex(input->dtype)) return rl_sign(input);
  return rl_quotient(input, rl_as_divisor(rl_magnitude(input)));
}

RL_OP(sgn, "sgn(Tensor input) -> Tensor", "`input / abs(input)`, and 0 at 0.",
      .forms = RL_ALL_FORMS, .dtypes = RL_UNWIDENED, .compose = sgn);

static rl_tensor *angle(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  if (rl_is_complex(input->dtype)) return rl_atan2(rl_imag(input), rl_real(input));
  // Adding 0 turns -0 into 0, whose angle is 0.
  return rl_atan2(rl_int(0), rl_plus(input, 0));
}

static void angle_grad(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  if (!rl_is_complex(input->dtype)) return rl_flat_grad(c);
  rl_tensor *size = rl_as_divisor(rl_magnitude(input));
  rl_tensor *tangent = rl_mul(rl_quotient(input, size), rl_complex_number(0, 1));
  RL_GRAD(c, input, rl_mul(tangent, rl_quotient(c->grad, size)));
}

RL_OP(angle, "angle(Tensor input) -> Tensor", "The angle from the positive real axis, in radians.",
      .forms = RL_USUAL | RL_OUT, .dtypes = RL_UNWIDENED, .forward = angle, .grad = angle_grad,
      .saves = "input", .flops = rl_flop_per_element);

static rl_tensor *polar(rl_call *c) {
  rl_polar_args *a = c->args;
  if (!rl_check_same_dtype(a->abs, a->angle, "angle")) return NULL;
  rl_tensor *re = rl_mul(a->abs, rl_cos(a->angle));
  return rl_complex(re, rl_mul(a->abs, rl_sin(a->angle)));
}

RL_OP(polar, "polar(Tensor abs, Tensor angle) -> Tensor", "`abs * exp(i * angle)`.",
      .forms = RL_FUNCTION | RL_OUT, .dtypes = RL_FLOATS, .compose = polar);

static rl_tensor *isreal(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  return rl_is_complex(input->dtype) ? rl_eq(rl_imag(input), rl_int(0))
                                     : rl_ones(rl_shape(input), RL_BOOL);
}

RL_OP(isreal, "isreal(Tensor input) -> Tensor", "Which elements have no imaginary part.",
      .forms = RL_USUAL, .dtypes = RL_ANY_DTYPE, .compose = isreal);

rl_tensor *rl_isclose_complex(rl_call *c) {
  rl_isclose_args *a = c->args;
  // The real op checks the tolerances, and says where NaN is to count as equal.
  rl_tensor *error = rl_abs(rl_sub(a->input, a->other, 1)), *size = rl_abs(a->other);
  rl_tensor *alike = rl_isclose(rl_abs(a->input), size, a->rtol, a->atol, a->equal_nan);
  rl_tensor *same =
      rl_logical_or(rl_eq(a->input, a->other), rl_logical_and(alike, rl_isnan(a->other)));
  rl_tensor *near = rl_le(error, rl_plus(rl_times(size, a->rtol), a->atol));
  return rl_logical_or(same, rl_logical_and(near, rl_isfinite(error)));
}

// Circular and hyperbolic functions, in radians.
#include "ops/complex/complex.h"
#include "ops/shorthand.h"

RL_FLOAT_LOOPS(sin_loops, 1, rl_v_sin_turned(x, 0), sin(x));

static void sin_grad(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  RL_GRAD(c, input, rl_mul(c->grad, rl_cos(input)));
}

RL_OP(sin, "sin(Tensor input) -> Tensor", "The sine.", .forms = RL_ALL_FORMS, .flags = RL_TO_FLOAT,
      .map = &sin_loops, .grad = sin_grad, .saves = "input", .on_complex = rl_analytic_complex);

RL_FLOAT_LOOPS(cos_loops, 1, rl_v_sin_turned(x, 1), cos(x));

static void cos_grad(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  RL_GRAD(c, input, rl_mul_scaled(c->grad, rl_sin(input), -1));
}

RL_OP(cos, "cos(Tensor input) -> Tensor", "The cosine.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &cos_loops, .grad = cos_grad, .saves = "input",
      .on_complex = rl_analytic_complex);

RL_FLOAT_LOOPS(tan_loops, 1, rl_v_tan(x), tan(x));

static void tan_grad(rl_call *c) {
  RL_GRAD(c, rl_input(c, 0), rl_mul(c->grad, rl_plus(rl_square(c->result), 1)));
}

RL_OP(tan, "tan(Tensor input) -> Tensor", "The tangent.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &tan_loops, .grad = tan_grad, .saves = "result",
      .on_complex = rl_analytic_complex);

RL_FLOAT_LOOPS(asin_loops, 1, rl_v_asin(x), asin(x));

// As a product, which does not cancel near 1.
static rl_tensor *one_minus_square(rl_tensor *t) { return rl_mul(rl_one_minus(t), rl_plus(t, 1)); }

static void asin_grad(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  RL_GRAD(c, input, rl_mul(c->grad, rl_rsqrt(one_minus_square(input))));
}

RL_OP(asin, "asin(Tensor input) -> Tensor", "The inverse sine.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &asin_loops, .grad = asin_grad, .saves = "input");

RL_FLOAT_LOOPS(acos_loops, 1, rl_v_acos(x), acos(x));

static void acos_grad(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  RL_GRAD(c, input, rl_mul_scaled(c->grad, rl_rsqrt(one_minus_square(input)), -1));
}

RL_OP(acos, "acos(Tensor input) -> Tensor", "The inverse cosine.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &acos_loops, .grad = acos_grad, .saves = "input");

RL_FLOAT_LOOPS(atan_loops, 1, rl_v_atan2(x, RL_V(one)), atan(x));

static void atan_grad(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  RL_GRAD(c, input, rl_quotient(c->grad, rl_plus(rl_square(input), 1)));
}

RL_OP(atan, "atan(Tensor input) -> Tensor", "The inverse tangent.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &atan_loops, .grad = atan_grad, .saves = "input");

RL_FLOAT_LOOPS(sinh_loops, 1, rl_v_sinh(x), sinh(x));

static void sinh_grad(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  RL_GRAD(c, input, rl_mul(c->grad, rl_cosh(input)));
}

RL_OP(sinh, "sinh(Tensor input) -> Tensor", "The hyperbolic sine.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &sinh_loops, .grad = sinh_grad, .saves = "input",
      .on_complex = rl_analytic_complex);

RL_FLOAT_LOOPS(cosh_loops, 1, rl_v_cosh(x), cosh(x));

static void cosh_grad(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  RL_GRAD(c, input, rl_mul(c->grad, rl_sinh(input)));
}

RL_OP(cosh, "cosh(Tensor input) -> Tensor", "The hyperbolic cosine.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &cosh_loops, .grad = cosh_grad, .saves = "input",
      .on_complex = rl_analytic_complex);

RL_VECTOR_LOOPS(tanh_loops, 1, rl_v_tanh(x), rl_d_tanh(x));

RL_GRAD_LOOPS(tanh_backward_loops, 2, (grad, output), (grad * (1 - output * output)),
              (grad * (1 - output * output)));

static void tanh_backward_grad(rl_call *c) {
  rl_tanh_backward_args *a = c->args;
  RL_SLOPE_GRAD(c, rl_times(a->output, -2));
}

RL_OP(tanh_backward, "tanhBackward(Tensor grad, Tensor output) -> Tensor",
      "The gradient of `tanh`.", .map = &tanh_backward_loops, .grad = tanh_backward_grad,
      .saves = "grad:output output");

static void tanh_grad(rl_call *c) {
  RL_GRAD(c, rl_input(c, 0), rl_tanh_backward(c->grad, c->result));
}

RL_OP(tanh, "tanh(Tensor input) -> Tensor", "The hyperbolic tangent.",
      .forms = RL_ALL_FORMS | RL_FUNCTIONAL, .flags = RL_TO_FLOAT, .map = &tanh_loops,
      .grad = tanh_grad, .saves = "result", .on_complex = rl_analytic_complex);

RL_FLOAT_LOOPS(atanh_loops, 1, rl_v_atanh(x), atanh(x));

static void atanh_grad(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  RL_GRAD(c, input, rl_quotient(c->grad, one_minus_square(input)));
}

RL_OP(atanh, "atanh(Tensor input) -> Tensor", "The inverse hyperbolic tangent.",
      .forms = RL_ALL_FORMS, .flags = RL_TO_FLOAT, .map = &atanh_loops, .grad = atanh_grad,
      .saves = "input");

RL_FLOAT_LOOPS(atan2_loops, 2, rl_v_atan2(x, y), atan2(x, y));

// In float64, where the squares of float32 neither overflow nor vanish.
static void atan2_grad(rl_call *c) {
  rl_atan2_args *a = c->args;
  rl_tensor *y = rl_to(a->input, RL_F64, false), *x = rl_to(a->other, RL_F64, false);
  rl_tensor *squares = rl_add(rl_square(y), rl_square(x), 1);
  rl_tensor *scaled = rl_quotient(c->grad, rl_as_divisor(squares));
  RL_GRAD(c, a->input, rl_mul(scaled, x));
  RL_GRAD(c, a->other, rl_mul_scaled(scaled, y, -1));
}

RL_OP(atan2, "atan2(Tensor input, Tensor other) -> Tensor",
      "The angle of the point whose y is `input` and whose x is `other`.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &atan2_loops, .grad = atan2_grad, .saves = "input other");

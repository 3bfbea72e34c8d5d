// Circular and hyperbolic functions, in radians.
#include "ops/elementwise/elementwise.h"

RL_FLOAT_LOOPS(sin_loops, 1, rl_v_sin_turned(x, 0), sin(x));
RL_FLOAT_LOOPS(sin_grad_loops, 2, (x * rl_v_sin_turned(y, 1)), (x * cos(y)));
RL_GRAD_FROM_INPUT(sin_grad)

RL_OP(sin, "sin(Tensor input) -> Tensor", "The sine.", .forms = RL_ALL_FORMS, .flags = RL_TO_FLOAT,
      .map = &sin_loops, .grad = sin_grad, .saves = "input");

RL_FLOAT_LOOPS(cos_loops, 1, rl_v_sin_turned(x, 1), cos(x));
RL_FLOAT_LOOPS(cos_grad_loops, 2, (x * rl_v_sin_turned(y, 2)), (-x * sin(y)));
RL_GRAD_FROM_INPUT(cos_grad)

RL_OP(cos, "cos(Tensor input) -> Tensor", "The cosine.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &cos_loops, .grad = cos_grad, .saves = "input");

RL_WIDE_LOOPS(tan_loops, 1, tan(x));
RL_WIDE_LOOPS(tan_grad_loops, 2, (x * (1 + y * y)));
RL_GRAD_FROM_RESULT(tan_grad)

RL_OP(tan, "tan(Tensor input) -> Tensor", "The tangent.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &tan_loops, .grad = tan_grad, .saves = "result");

RL_WIDE_LOOPS(asin_loops, 1, asin(x));
RL_WIDE_LOOPS(asin_grad_loops, 2, x / sqrt(1 - y * y));
RL_GRAD_FROM_INPUT(asin_grad)

RL_OP(asin, "asin(Tensor input) -> Tensor", "The inverse sine.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &asin_loops, .grad = asin_grad, .saves = "input");

RL_WIDE_LOOPS(acos_loops, 1, acos(x));
RL_WIDE_LOOPS(acos_grad_loops, 2, -x / sqrt(1 - y * y));
RL_GRAD_FROM_INPUT(acos_grad)

RL_OP(acos, "acos(Tensor input) -> Tensor", "The inverse cosine.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &acos_loops, .grad = acos_grad, .saves = "input");

RL_WIDE_LOOPS(atan_loops, 1, atan(x));
RL_WIDE_LOOPS(atan_grad_loops, 2, x / (1 + y * y));
RL_GRAD_FROM_INPUT(atan_grad)

RL_OP(atan, "atan(Tensor input) -> Tensor", "The inverse tangent.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &atan_loops, .grad = atan_grad, .saves = "input");

RL_WIDE_LOOPS(sinh_loops, 1, sinh(x));
RL_WIDE_LOOPS(sinh_grad_loops, 2, (x * cosh(y)));
RL_GRAD_FROM_INPUT(sinh_grad)

RL_OP(sinh, "sinh(Tensor input) -> Tensor", "The hyperbolic sine.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &sinh_loops, .grad = sinh_grad, .saves = "input");

RL_WIDE_LOOPS(cosh_loops, 1, cosh(x));
RL_WIDE_LOOPS(cosh_grad_loops, 2, (x * sinh(y)));
RL_GRAD_FROM_INPUT(cosh_grad)

RL_OP(cosh, "cosh(Tensor input) -> Tensor", "The hyperbolic cosine.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &cosh_loops, .grad = cosh_grad, .saves = "input");

RL_FLOAT_LOOPS(tanh_loops, 1, rl_v_tanh(x), tanh(x));
RL_ARITHMETIC_LOOPS(tanh_grad_loops, 2, (x * (1 - y * y)));
RL_GRAD_FROM_RESULT(tanh_grad)

RL_OP(tanh, "tanh(Tensor input) -> Tensor", "The hyperbolic tangent.",
      .forms = RL_ALL_FORMS | RL_FUNCTIONAL, .flags = RL_TO_FLOAT, .map = &tanh_loops,
      .grad = tanh_grad, .saves = "result");

RL_WIDE_LOOPS(atanh_loops, 1, atanh(x));
RL_WIDE_LOOPS(atanh_grad_loops, 2, x / (1 - y * y));
RL_GRAD_FROM_INPUT(atanh_grad)

RL_OP(atanh, "atanh(Tensor input) -> Tensor", "The inverse hyperbolic tangent.",
      .forms = RL_ALL_FORMS, .flags = RL_TO_FLOAT, .map = &atanh_loops, .grad = atanh_grad,
      .saves = "input");

RL_WIDE_LOOPS(atan2_loops, 2, atan2(x, y));
RL_WIDE_LOOPS(atan2_grad_loops, 3, y == 0 && z == 0 ? 0 : x * z / (y * y + z * z));

static void atan2_grad(rl_call *c) {
  rl_atan2_args *a = c->args;
  RL_GRAD(c, a->input, RL_MAP_GRAD(c, &atan2_grad_loops, a->input, a->other));
  RL_GRAD(c, a->other, rl_neg(RL_MAP_GRAD(c, &atan2_grad_loops, a->other, a->input)));
}

RL_OP(atan2, "atan2(Tensor input, Tensor other) -> Tensor",
      "The angle of the point whose y is `input` and whose x is `other`.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &atan2_loops, .grad = atan2_grad, .saves = "input other");

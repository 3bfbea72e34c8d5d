// Exponentials and logarithms.
#include "ops/elementwise/elementwise.h"

#define LN_2 0.6931471805599453
#define LN_10 2.302585092994046

RL_FLOAT_LOOPS(exp_loops, 1, rl_v_exp(x), exp(x));
RL_ARITHMETIC_LOOPS(exp_grad_loops, 2, (x * y));
RL_GRAD_FROM_RESULT(exp_grad)

RL_OP(exp, "exp(Tensor input) -> Tensor", "e to the power of each element.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &exp_loops, .grad = exp_grad, .saves = "result");

RL_WIDE_LOOPS(exp2_loops, 1, exp2(x));
RL_WIDE_LOOPS(exp2_grad_loops, 2, (x * y * LN_2));
RL_GRAD_FROM_RESULT(exp2_grad)

RL_OP(exp2, "exp2(Tensor input) -> Tensor", "2 to the power of each element.",
      .forms = RL_ALL_FORMS, .flags = RL_TO_FLOAT, .map = &exp2_loops, .grad = exp2_grad,
      .saves = "result");

RL_FLOAT_LOOPS(expm1_loops, 1, rl_v_expm1(x), expm1(x));
RL_ARITHMETIC_LOOPS(expm1_grad_loops, 2, (x * (y + 1)));
RL_GRAD_FROM_RESULT(expm1_grad)

RL_OP(expm1, "expm1(Tensor input) -> Tensor", "`exp(input) - 1`, accurate near 0.",
      .forms = RL_ALL_FORMS, .flags = RL_TO_FLOAT, .map = &expm1_loops, .grad = expm1_grad,
      .saves = "result");

RL_FLOAT_LOOPS(log_loops, 1, rl_v_log(x), log(x));
RL_ARITHMETIC_LOOPS(log_grad_loops, 2, x / y);
RL_GRAD_FROM_INPUT(log_grad)

RL_OP(log, "log(Tensor input) -> Tensor", "The natural logarithm.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &log_loops, .grad = log_grad, .saves = "input");

RL_WIDE_LOOPS(log2_loops, 1, log2(x));
RL_WIDE_LOOPS(log2_grad_loops, 2, x / (y * LN_2));
RL_GRAD_FROM_INPUT(log2_grad)

RL_OP(log2, "log2(Tensor input) -> Tensor", "The logarithm to base 2.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &log2_loops, .grad = log2_grad, .saves = "input");

RL_WIDE_LOOPS(log10_loops, 1, log10(x));
RL_WIDE_LOOPS(log10_grad_loops, 2, x / (y * LN_10));
RL_GRAD_FROM_INPUT(log10_grad)

RL_OP(log10, "log10(Tensor input) -> Tensor", "The logarithm to base 10.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &log10_loops, .grad = log10_grad, .saves = "input");

RL_FLOAT_LOOPS(log1p_loops, 1, rl_v_log1p(x), log1p(x));
RL_ARITHMETIC_LOOPS(log1p_grad_loops, 2, x / (y + 1));
RL_GRAD_FROM_INPUT(log1p_grad)

RL_OP(log1p, "log1p(Tensor input) -> Tensor", "`log(1 + input)`, accurate near 0.",
      .forms = RL_ALL_FORMS, .flags = RL_TO_FLOAT, .map = &log1p_loops, .grad = log1p_grad,
      .saves = "input");

RL_FLOAT_LOOPS(erf_loops, 1, rl_v_erf(x), erf(x));
RL_WIDE_LOOPS(erf_grad_loops, 2, (x * 1.1283791670955126 * exp(-y * y)));
RL_GRAD_FROM_INPUT(erf_grad)

RL_OP(erf, "erf(Tensor input) -> Tensor", "The error function.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &erf_loops, .grad = erf_grad, .saves = "input");

RL_FLOAT_LOOPS(logaddexp_loops, 2, rl_v_logaddexp(x, y), rl_logaddexp_f64(x, y));

static void logaddexp_grad(rl_call *c) {
  for (int i = 0; i < 2; i++)
    RL_GRAD(c, rl_input(c, i),
            rl_mul(c->grad, rl_sigmoid(rl_sub(rl_input(c, i), rl_input(c, 1 - i), 1))));
}

RL_OP(logaddexp, "logaddexp(Tensor input, Tensor other) -> Tensor",
      "`log(exp(input) + exp(other))`, without overflow.", .forms = RL_USUAL | RL_OUT,
      .flags = RL_TO_FLOAT, .map = &logaddexp_loops, .grad = logaddexp_grad,
      .saves = "input other");

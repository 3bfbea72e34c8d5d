// Exponentials and logarithms.
#include "ops/complex/complex.h"
#include "ops/elementwise/elementwise.h"

#define LN_10 2.302585092994046

RL_LOOP_F32(exp_f32, 1, rl_v_exp(x))

static void exp_f64(void *out, const void *const *in, size_t n, const double *parameters) {
  rl_exp_run_f64(out, in[0], n, 0);
}

static const rl_loops exp_loops = {exp_f32, exp_f64};

static void exp_grad(rl_call *c) { RL_GRAD(c, rl_input(c, 0), rl_mul(c->grad, c->result)); }

RL_OP(exp, "exp(Tensor input) -> Tensor", "e to the power of each element.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &exp_loops, .grad = exp_grad, .saves = "result",
      .on_complex = rl_analytic_complex);

RL_FLOAT_LOOPS(exp2_loops, 1, rl_v_exp2(x), exp2(x));

static void exp2_grad(rl_call *c) {
  RL_GRAD(c, rl_input(c, 0), rl_mul_scaled(c->grad, c->result, RL_LN_2));
}

RL_OP(exp2, "exp2(Tensor input) -> Tensor", "2 to the power of each element.",
      .forms = RL_ALL_FORMS, .flags = RL_TO_FLOAT, .map = &exp2_loops, .grad = exp2_grad,
      .saves = "result");

RL_FLOAT_LOOPS(expm1_loops, 1, rl_v_expm1(x), expm1(x));

static void expm1_grad(rl_call *c) {
  RL_GRAD(c, rl_input(c, 0), rl_mul(c->grad, rl_plus(c->result, 1)));
}

RL_OP(expm1, "expm1(Tensor input) -> Tensor", "`exp(input) - 1`, accurate near 0.",
      .forms = RL_ALL_FORMS, .flags = RL_TO_FLOAT, .map = &expm1_loops, .grad = expm1_grad,
      .saves = "result", .on_complex = rl_expm1_complex);

RL_VECTOR_LOOPS(log_loops, 1, rl_v_log(x), rl_d_log(x));

static void log_grad(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  RL_GRAD(c, input, rl_quotient(c->grad, input));
}

RL_OP(log, "log(Tensor input) -> Tensor", "The natural logarithm.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &log_loops, .grad = log_grad, .saves = "input",
      .on_complex = rl_analytic_complex);

RL_FLOAT_LOOPS(log2_loops, 1, rl_v_log2(x), log2(x));

static void log2_grad(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  RL_GRAD(c, input, rl_quotient(c->grad, rl_times(input, RL_LN_2)));
}

RL_OP(log2, "log2(Tensor input) -> Tensor", "The logarithm to base 2.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &log2_loops, .grad = log2_grad, .saves = "input",
      .on_complex = rl_log_to_base_complex);

RL_FLOAT_LOOPS(log10_loops, 1, rl_v_log10(x), log10(x));

static void log10_grad(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  RL_GRAD(c, input, rl_quotient(c->grad, rl_times(input, LN_10)));
}

RL_OP(log10, "log10(Tensor input) -> Tensor", "The logarithm to base 10.", .forms = RL_ALL_FORMS,
      .flags = RL_TO_FLOAT, .map = &log10_loops, .grad = log10_grad, .saves = "input",
      .on_complex = rl_log_to_base_complex);

RL_FLOAT_LOOPS(log1p_loops, 1, rl_v_log1p(x), log1p(x));

static void log1p_grad(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  RL_GRAD(c, input, rl_quotient(c->grad, rl_plus(input, 1)));
}

RL_OP(log1p, "log1p(Tensor input) -> Tensor", "`log(1 + input)`, accurate near 0.",
      .forms = RL_ALL_FORMS, .flags = RL_TO_FLOAT, .map = &log1p_loops, .grad = log1p_grad,
      .saves = "input", .on_complex = rl_log1p_complex);

RL_FLOAT_LOOPS(erf_loops, 1, rl_v_erf(x), erf(x));

static void erf_grad(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  RL_GRAD(c, input,
          rl_mul_scaled(c->grad, rl_exp(rl_mul_scaled(input, input, -1)), RL_TWO_BY_ROOT_PI));
}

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

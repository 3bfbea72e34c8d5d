#include "ops/op.h"

RL_LOOP_F32_UNROLLED(mul_f32, 2, (x * y))
RL_LOOP_F64(mul_f64, 2, (x * y))
RL_LOOP_U64(mul_i64, 2, (x * y))
static const rl_loops mul_loops = {mul_f32, mul_f64, mul_i64};

static void mul_grad(rl_call *c) {
  rl_mul_args *a = c->args;
  RL_GRAD(c, a->input, rl_mul(c->grad, a->other));
  RL_GRAD(c, a->other, rl_mul(c->grad, a->input));
}

RL_OP(mul, "mul(Operand input, Operand other) -> Tensor", "`input * other`.", .forms = RL_ALL_FORMS,
      .map = &mul_loops, .grad = mul_grad, .saves = "input:other other:input");

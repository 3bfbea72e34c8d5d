#include "ops/complex/complex.h"
#include "ops/elementwise/elementwise.h"

RL_LOOP_F32_UNROLLED(mul_f32, 2, (x * y))
RL_LOOP_OF(rl_f64x2, mul_f64, 2, (x * y))
RL_LOOP_OF(rl_u32x4, mul_i32, 2, (x * y))
RL_LOOP_U64(mul_i64, 2, (x * y))
static const rl_loops mul_loops = {mul_f32, mul_f64, mul_i64, .i32 = mul_i32};

static void mul_grad(rl_call *c) {
  rl_mul_args *a = c->args;
  RL_GRAD(c, a->input, rl_mul(c->grad, a->other));
  RL_GRAD(c, a->other, rl_mul(c->grad, a->input));
}

RL_OP(mul, "mul(Operand input, Operand other) -> Tensor", "`input * other`.", .forms = RL_ALL_FORMS,
      .map = &mul_loops, .grad = mul_grad, .saves = "input:other other:input",
      .on_complex = rl_mul_complex);

RL_ARITHMETIC_LOOPS(mul_scaled_loops, 2, (x * (p0 * y)));

static void mul_scaled_grad(rl_call *c) {
  rl_mul_scaled_args *a = c->args;
  RL_GRAD(c, a->input, rl_mul_scaled(c->grad, a->other, a->scale));
  RL_GRAD(c, a->other, rl_mul_scaled(c->grad, a->input, a->scale));
}

RL_OP(mul_scaled, "mulScaled(Tensor input, Tensor other, float scale) -> Tensor",
      "`input * (scale * other)` in one pass, which many gradients are.", .map = &mul_scaled_loops,
      .grad = mul_scaled_grad, .saves = "input:other other:input");

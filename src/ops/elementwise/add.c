#include "ops/complex/complex.h"
#include "ops/op.h"

RL_LOOP_F32_UNROLLED(add_f32, 2, x + y)
RL_LOOP_F32_UNROLLED(add_scaled_f32, 2, x + (p0 * y))
RL_LOOP_OF(rl_f64x2, add_f64, 2, x + (p0 * y))
RL_LOOP_OF(rl_u8x16, add_i8, 2, x + y)
RL_LOOP_OF(rl_u32x4, add_i32, 2, x + ((uint32_t)(int64_t)p0 * y))
RL_LOOP_U64(add_i64, 2, x + ((uint64_t)(int64_t)p0 * y))

static rl_tensor *add_scaled(rl_call *c, double alpha) {
  static const rl_loops plain = {add_f32, add_f64, add_i64, .i32 = add_i32, .i8 = add_i8};
  static const rl_loops scaled = {add_scaled_f32, add_f64, add_i64, .i32 = add_i32};
  rl_add_args *a = c->args;
  rl_tensors inputs = RL_TENSORS(a->input, a->other);
  rl_dtype dtype = rl_promoted_dtype(c->op, inputs);
  RL_REQUIRE(rl_is_float(dtype) || (alpha == trunc(alpha) && fabs(alpha) < 0x1p63), RL_ERR_DTYPE,
             "alpha must be a whole number for integer tensors, not %g", a->alpha);
  return rl_map(c, alpha == 1 ? &plain : &scaled, dtype, inputs, RL_PARAMETERS(alpha));
}

static void add_scaled_grad(rl_call *c, double alpha) {
  rl_add_args *a = c->args;
  RL_GRAD(c, a->input, c->grad);
  RL_GRAD(c, a->other, alpha == 1 ? c->grad : rl_mul(c->grad, rl_float(alpha)));
}

static rl_tensor *add(rl_call *c) { return add_scaled(c, ((rl_add_args *)c->args)->alpha); }
static void add_grad(rl_call *c) { add_scaled_grad(c, ((rl_add_args *)c->args)->alpha); }

RL_OP(add, "add(Operand input, Operand other, *, float alpha=1) -> Tensor",
      "`input + alpha * other`.", .forms = RL_ALL_FORMS, .flags = RL_ELEMENTWISE,
      .dtypes = RL_REAL_DTYPES, .forward = add, .grad = add_grad, .flops = rl_flop_per_element,
      .on_complex = rl_add_complex);

static rl_tensor *sub(rl_call *c) {
  rl_sub_args *a = c->args;
  RL_REQUIRE(a->input->dtype != RL_BOOL && a->other->dtype != RL_BOOL, RL_ERR_DTYPE,
             "bool is not supported; use logicalXor or logicalNot");
  return add_scaled(c, -a->alpha);
}

static void sub_grad(rl_call *c) { add_scaled_grad(c, -((rl_sub_args *)c->args)->alpha); }

RL_OP(sub, "sub(Operand input, Operand other, *, float alpha=1) -> Tensor",
      "`input - alpha * other`.", .forms = RL_ALL_FORMS, .flags = RL_ELEMENTWISE,
      .dtypes = RL_REAL_DTYPES, .forward = sub, .grad = sub_grad, .flops = rl_flop_per_element,
      .on_complex = rl_add_complex);

RL_LOOP_F32(neg_f32, 1, -x)
RL_LOOP_F64(neg_f64, 1, -x)
RL_LOOP_U64(neg_i64, 1, -x)
static const rl_loops neg_loops = {neg_f32, neg_f64, neg_i64};

static void neg_grad(rl_call *c) { RL_GRAD(c, rl_input(c, 0), rl_neg(c->grad)); }

RL_OP(neg, "neg(Tensor input) -> Tensor", "`-input`.", .forms = RL_ALL_FORMS, .dtypes = RL_NUMBERS,
      .map = &neg_loops, .grad = neg_grad, .on_complex = rl_neg_complex);

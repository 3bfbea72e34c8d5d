// Arithmetic on three tensors in one pass.
#include "ops/complex/complex.h"
#include "ops/elementwise/elementwise.h"

RL_LOOP_F32(addcmul_f32, 3, x + (p0 * y * z))
RL_LOOP_F64(addcmul_f64, 3, x + (p0 * y * z))
RL_LOOP_U64(addcmul_i64, 3, x + ((uint64_t)(int64_t)p0 * y * z))

static rl_tensor *addcmul(rl_call *c) {
  static const rl_loops loops = {addcmul_f32, addcmul_f64, addcmul_i64};
  rl_addcmul_args *a = c->args;
  rl_tensors inputs = RL_TENSORS(a->input, a->tensor1, a->tensor2);
  rl_dtype dtype = rl_result_dtype(inputs);
  RL_REQUIRE(rl_is_float(dtype) || fabs(a->value) < 0x1p63, RL_ERR_INVALID_ARGUMENT,
             "value %g does not fit an integer", a->value);
  return rl_map(c, &loops, dtype, inputs, RL_PARAMETERS(a->value));
}

static void addcmul_grad(rl_call *c) {
  rl_addcmul_args *a = c->args;
  rl_tensor *scaled = rl_mul(c->grad, rl_float(a->value));
  RL_GRAD(c, a->input, c->grad);
  RL_GRAD(c, a->tensor1, rl_mul(scaled, a->tensor2));
  RL_GRAD(c, a->tensor2, rl_mul(scaled, a->tensor1));
}

static double three_flops_per_element(const rl_call *c) { return 3 * rl_flop_per_element(c); }

RL_OP(addcmul, "addcmul(Tensor input, Tensor tensor1, Tensor tensor2, *, float value=1) -> Tensor",
      "`input + value * tensor1 * tensor2`.", .forms = RL_ALL_FORMS, .flags = RL_ELEMENTWISE,
      .dtypes = RL_REAL_DTYPES, .forward = addcmul, .grad = addcmul_grad,
      .saves = "tensor1:tensor2 tensor2:tensor1", .flops = three_flops_per_element,
      .on_complex = rl_addcmul_complex);

RL_ARITHMETIC_LOOPS(addcdiv_loops, 3, x + (p0 * y / z));

static void addcdiv_grad(rl_call *c) {
  rl_addcdiv_args *a = c->args;
  rl_tensor *scaled = rl_div(rl_mul(c->grad, rl_float(a->value)), a->tensor2, RL_NO_INT);
  RL_GRAD(c, a->input, c->grad);
  RL_GRAD(c, a->tensor1, scaled);
  RL_GRAD(c, a->tensor2, rl_neg(rl_mul(scaled, rl_div(a->tensor1, a->tensor2, RL_NO_INT))));
}

RL_OP(addcdiv, "addcdiv(Tensor input, Tensor tensor1, Tensor tensor2, *, float value=1) -> Tensor",
      "`input + value * tensor1 / tensor2`.", .forms = RL_ALL_FORMS, .dtypes = RL_FLOATS,
      .map = &addcdiv_loops, .grad = addcdiv_grad, .saves = "tensor1:tensor2 tensor2",
      .flops = three_flops_per_element, .on_complex = rl_addcmul_complex);

// Working from the nearer end makes both ends exact.
RL_FLOAT_LOOPS(lerp_loops, 3,
               rl_v_select(rl_v_abs(z) < 0.5f, x + z * (y - x), y - (y - x) * (1 - z)),
               fabs(z) < 0.5 ? x + z * (y - x) : y - (y - x) * (1 - z));

static void lerp_grad(rl_call *c) {
  rl_lerp_args *a = c->args;
  RL_GRAD(c, a->input, rl_lerp(c->grad, rl_int(0), a->weight));
  RL_GRAD(c, a->end, rl_mul(c->grad, a->weight));
  RL_GRAD(c, a->weight, rl_mul(c->grad, rl_sub(a->end, a->input, 1)));
}

RL_OP(lerp, "lerp(Tensor input, Tensor end, Operand weight) -> Tensor",
      "`input + weight * (end - input)`.", .forms = RL_ALL_FORMS, .dtypes = RL_FLOATS,
      .map = &lerp_loops, .grad = lerp_grad, .saves = "input:weight end:weight weight",
      .flops = three_flops_per_element, .on_complex = rl_lerp_complex);

// Division in its three roundings, and the remainders that go with them.
#include "ops/complex/complex.h"
#include "ops/shorthand.h"

static double floored_remainder(double x, double y) {
  double rest = fmod(x, y);
  return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

// Dividing the lowest integer by -1 would trap.
static int64_t int_quotient(int64_t x, int64_t y) {
  return y == -1 ? (int64_t) - (uint64_t)x : x / y;
}
static int64_t int_remainder(int64_t x, int64_t y) { return y == -1 ? 0 : x % y; }
static bool rounds_up(int64_t x, int64_t y) { return (x < 0) != (y < 0) && int_remainder(x, y); }

RL_LOOP_F32(div_f32, 2, x / y)
RL_LOOP_OF(rl_f64x2, div_f64, 2, x / y)
RL_LOOP_F32(div_trunc_f32, 2, rl_v_trunc(x / y))
RL_LOOP_F64(div_trunc_f64, 2, trunc(x / y))
RL_LOOP_I64(div_trunc_i64, 2, int_quotient(x, y))
RL_LOOP_F32(div_floor_f32, 2, rl_v_floored_quotient(x, y))
RL_LOOP_F64(div_floor_f64, 2, rl_floored_quotient(x, y))
RL_LOOP_I64(div_floor_i64, 2, int_quotient(x, y) - rounds_up(x, y))
RL_LOOP_F32(fmod_f32, 2, rl_v_fmod(x, y))
RL_LOOP_F64(fmod_f64, 2, fmod(x, y))
RL_LOOP_I64(fmod_i64, 2, int_remainder(x, y))
RL_LOOP_F32(remainder_f32, 2, rl_v_floored_remainder(x, y))
RL_LOOP_F64(remainder_f64, 2, floored_remainder(x, y))
RL_LOOP_I64(remainder_i64, 2, int_remainder(x, y) + (rounds_up(x, y) ? y : 0))

static const rl_loops true_loops = {div_f32, div_f64};
static const rl_loops trunc_loops = {div_trunc_f32, div_trunc_f64, div_trunc_i64};
static const rl_loops floor_loops = {div_floor_f32, div_floor_f64, div_floor_i64};
static const rl_loops fmod_loops = {fmod_f32, fmod_f64, fmod_i64};
static const rl_loops remainder_loops = {remainder_f32, remainder_f64, remainder_i64};

static bool check_no_zeros(rl_tensor *divisor, rl_dtype dtype) {
  RL_REQUIRE(!rl_holds_anywhere(rl_is_zero(rl_dense_as(divisor, dtype))), RL_ERR_INVALID_ARGUMENT,
             "integer division by zero");
  return !rl_failed();
}

static rl_tensor *divide(rl_call *c, const rl_loops *loops) {
  rl_tensors inputs = RL_TENSORS(rl_input(c, 0), rl_input(c, 1));
  rl_dtype dtype = rl_result_dtype(inputs);
  if (!rl_is_float(dtype)) {
    if (!loops->i64) dtype = RL_F32;
    else if (!rl_check_dtype(dtype, RL_NUMBERS)) return NULL;
    else if (inputs.v[0]->numel && !check_no_zeros(inputs.v[1], dtype)) return NULL;
  }
  return rl_map(c, loops, dtype, inputs, NULL);
}

static rl_tensor *div_forward(rl_call *c) {
  int64_t mode = ((rl_div_args *)c->args)->rounding_mode;
  return divide(c, mode == RL_NO_INT                ? &true_loops
                   : mode == RL_ROUNDING_MODE_TRUNC ? &trunc_loops
                                                    : &floor_loops);
}

RL_GRAD_LOOPS(divisor_backward_loops, 3, (grad, input, other), (-grad * (input / other / other)),
              (-grad * (input / other / other)));

static rl_tensor *divisor_backward(rl_call *c) {
  rl_divisor_backward_args *a = c->args;
  rl_tensor *other = rl_to(a->other, a->grad->dtype, false);
  return rl_mul_scaled(a->grad, rl_quotient(rl_quotient(a->input, other), other), -1);
}

RL_OP(divisor_backward, "divisorBackward(Tensor grad, Tensor input, Tensor other) -> Tensor",
      "The gradient of the `other` of `div`.", .map = &divisor_backward_loops,
      .compose = divisor_backward);

static void div_grad(rl_call *c) {
  rl_div_args *a = c->args;
  if (a->rounding_mode != RL_NO_INT) return rl_flat_grad(c);
  RL_GRAD(c, a->input, rl_quotient(c->grad, a->other));
  RL_GRAD(c, a->other, rl_divisor_backward(c->grad, a->input, a->other));
}

RL_OP(div, "div(Operand input, Operand other, *, {trunc|floor}? roundingMode=null) -> Tensor",
      "`input / other`, which is a float unless it is rounded.", .forms = RL_ALL_FORMS,
      .flags = RL_ELEMENTWISE, .dtypes = RL_REAL_DTYPES, .forward = div_forward, .grad = div_grad,
      .saves = "input:other other", .flops = rl_flop_per_element, .on_complex = rl_div_complex);

static rl_tensor *floor_divide(rl_call *c) { return divide(c, &floor_loops); }

RL_OP(floor_divide, "floorDivide(Operand input, Operand other) -> Tensor",
      "`input / other`, rounded down.", .forms = RL_ALL_FORMS, .dtypes = RL_REAL_DTYPES,
      .forward = floor_divide, .grad = rl_flat_grad, .flops = rl_flop_per_element);

static void rest_grad(rl_call *c, int64_t rounding_mode) {
  rl_tensor *input = rl_input(c, 0), *other = rl_input(c, 1);
  RL_GRAD(c, input, c->grad);
  RL_GRAD(c, other, rl_neg(rl_mul(c->grad, rl_div(input, other, rounding_mode))));
}

static rl_tensor *fmod_forward(rl_call *c) { return divide(c, &fmod_loops); }
static void fmod_grad(rl_call *c) { rest_grad(c, RL_ROUNDING_MODE_TRUNC); }

RL_OP(fmod, "fmod(Operand input, Operand other) -> Tensor",
      "The remainder with the sign of `input`, like JavaScript's `%`.", .forms = RL_ALL_FORMS,
      .dtypes = RL_REAL_DTYPES, .forward = fmod_forward, .grad = fmod_grad,
      .saves = "input:other other:other", .flops = rl_flop_per_element);

static rl_tensor *remainder_forward(rl_call *c) { return divide(c, &remainder_loops); }
static void remainder_grad(rl_call *c) { rest_grad(c, RL_ROUNDING_MODE_FLOOR); }

RL_OP(remainder, "remainder(Operand input, Operand other) -> Tensor",
      "The remainder with the sign of `other`, like Python's `%`.", .forms = RL_ALL_FORMS,
      .dtypes = RL_REAL_DTYPES, .forward = remainder_forward, .grad = remainder_grad,
      .saves = "input:other other:other", .flops = rl_flop_per_element);

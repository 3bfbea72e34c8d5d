// The larger or smaller of two values. A NaN on either side gives NaN.
#include "ops/elementwise/elementwise.h"

static double larger(double x, double y) { return x < y || isnan(y) ? y : x; }
static double smaller(double x, double y) { return x > y || isnan(y) ? y : x; }

RL_INLINE rl_i32x4 pick(rl_i32x4 mask, rl_i32x4 yes, rl_i32x4 no) {
  return (mask & yes) | (~mask & no);
}

RL_LOOP_F32(maximum_f32, 2, rl_v_maximum(x, y))
RL_LOOP_F64(maximum_f64, 2, larger(x, y))
RL_LOOP_OF(rl_i32x4, maximum_i32, 2, pick(x < y, y, x))
RL_LOOP_I64(maximum_i64, 2, x < y ? y : x)
static const rl_loops maximum_loops = {maximum_f32, maximum_f64, maximum_i64, .i32 = maximum_i32};

RL_LOOP_F32(minimum_f32, 2, rl_v_minimum(x, y))
RL_LOOP_F64(minimum_f64, 2, smaller(x, y))
RL_LOOP_OF(rl_i32x4, minimum_i32, 2, pick(x > y, y, x))
RL_LOOP_I64(minimum_i64, 2, x > y ? y : x)
static const rl_loops minimum_loops = {minimum_f32, minimum_f64, minimum_i64, .i32 = minimum_i32};

RL_GRAD_LOOPS(larger_backward_loops, 3, (grad, high, low),
              rl_v_drop(high < low, rl_v_select(high == low, grad * 0.5f, grad)),
              high < low    ? 0
              : high == low ? grad / 2
                            : grad);

RL_OP(larger_backward, "largerBackward(Tensor grad, Tensor high, Tensor low) -> Tensor",
      "`grad` where `high` is the larger, and half of it at a tie.", .map = &larger_backward_loops,
      .grad = rl_symmetric_grad, .saves = "high low");

static void maximum_grad(rl_call *c) {
  rl_maximum_args *a = c->args;
  RL_GRAD(c, a->input, rl_larger_backward(c->grad, a->input, a->other));
  RL_GRAD(c, a->other, rl_larger_backward(c->grad, a->other, a->input));
}

static void minimum_grad(rl_call *c) {
  rl_minimum_args *a = c->args;
  RL_GRAD(c, a->input, rl_larger_backward(c->grad, a->other, a->input));
  RL_GRAD(c, a->other, rl_larger_backward(c->grad, a->input, a->other));
}

RL_OP(maximum, "maximum(Operand input, Operand other) -> Tensor",
      "The larger of each pair. NaN wins.", .forms = RL_USUAL | RL_OUT, .map = &maximum_loops,
      .grad = maximum_grad, .saves = "input other");

RL_OP(minimum, "minimum(Operand input, Operand other) -> Tensor",
      "The smaller of each pair. NaN wins.", .forms = RL_USUAL | RL_OUT, .map = &minimum_loops,
      .grad = minimum_grad, .saves = "input other");

RL_LOOP_F32(clamp_f32, 3, rl_v_minimum(rl_v_maximum(x, y), z))
RL_LOOP_F64(clamp_f64, 3, smaller(larger(x, y), z))
RL_LOOP_I64(clamp_i64, 3, x > z || y > z ? z : x < y ? y : x)

// An integer bound beyond the range of the dtype would wrap, and so clamp to the wrong value.
static rl_tensor *within_range(rl_tensor *bound, rl_dtype dtype) {
  if (!bound || !bound->is_number || rl_dtype_kind(dtype) != RL_INTEGRAL) return bound;
  rl_tensor *narrowed = rl_dense_copy(rl_dense_as(bound, RL_F64), dtype);
  return dtype == RL_I64 ? bound : narrowed;
}

static rl_tensor *clamp_between(rl_call *c, rl_tensor *min, rl_tensor *max) {
  static const rl_loops clamp_loops = {clamp_f32, clamp_f64, clamp_i64};
  rl_tensor *input = rl_input(c, 0);
  RL_REQUIRE(min || max, RL_ERR_INVALID_ARGUMENT, "min and max cannot both be null");
  rl_dtype dtype = rl_result_dtype(RL_TENSORS(input, min, max));
  min = within_range(min, dtype);
  max = within_range(max, dtype);
  if (min && max) return rl_map(c, &clamp_loops, dtype, RL_TENSORS(input, min, max), NULL);
  return rl_map(c, min ? &maximum_loops : &minimum_loops, dtype, RL_TENSORS(input, min ? min : max),
                NULL);
}

RL_GRAD_LOOPS(clamp_backward_loops, 4, (grad, input, min, max),
              rl_v_keep((input >= min) & (input <= max), grad),
              input >= min && input <= max ? grad : 0);

RL_OP(clamp_backward, "clampBackward(Tensor grad, Tensor input, Tensor min, Tensor max) -> Tensor",
      "`grad` where `input` is within the bounds.", .map = &clamp_backward_loops,
      .grad = rl_symmetric_grad, .saves = "input min max");

static void clamp_between_grad(rl_call *c, rl_tensor *min, rl_tensor *max) {
  rl_tensor *input = rl_input(c, 0), *zero = rl_int(0);
  rl_tensor *low = min ? min : rl_float(-INFINITY), *high = max ? max : rl_float(INFINITY);
  RL_GRAD(c, input, rl_clamp_backward(c->grad, input, low, high));
  RL_GRAD(c, min, rl_where(rl_logical_and(rl_lt(input, low), rl_lt(low, high)), c->grad, zero));
  RL_GRAD(c, max, rl_where(rl_logical_or(rl_gt(input, high), rl_lt(high, low)), c->grad, zero));
}

static rl_tensor *clamp(rl_call *c) { return clamp_between(c, rl_input(c, 1), rl_input(c, 2)); }
static void clamp_grad(rl_call *c) { clamp_between_grad(c, rl_input(c, 1), rl_input(c, 2)); }

RL_OP(clamp, "clamp(Tensor input, Operand? min=null, Operand? max=null) -> Tensor",
      "Raises elements to `min`, then lowers them to `max`.", .forms = RL_ALL_FORMS,
      .dtypes = RL_REAL_DTYPES, .forward = clamp, .grad = clamp_grad, .saves = "input min max",
      .flops = rl_flop_per_element);

RL_OP(clip, "clip(Tensor input, Operand? min=null, Operand? max=null) -> Tensor",
      "Another name for `clamp`.", .forms = RL_ALL_FORMS, .dtypes = RL_REAL_DTYPES,
      .forward = clamp, .grad = clamp_grad, .saves = "input min max", .flops = rl_flop_per_element);

static rl_tensor *clamp_min(rl_call *c) { return clamp_between(c, rl_input(c, 1), NULL); }
static void clamp_min_grad(rl_call *c) { clamp_between_grad(c, rl_input(c, 1), NULL); }

RL_OP(clamp_min, "clampMin(Tensor input, Operand min) -> Tensor", "Raises elements to `min`.",
      .forms = RL_ALL_FORMS, .dtypes = RL_REAL_DTYPES, .forward = clamp_min, .grad = clamp_min_grad,
      .saves = "input min", .flops = rl_flop_per_element);

static rl_tensor *clamp_max(rl_call *c) { return clamp_between(c, NULL, rl_input(c, 1)); }
static void clamp_max_grad(rl_call *c) { clamp_between_grad(c, NULL, rl_input(c, 1)); }

RL_OP(clamp_max, "clampMax(Tensor input, Operand max) -> Tensor", "Lowers elements to `max`.",
      .forms = RL_ALL_FORMS, .dtypes = RL_REAL_DTYPES, .forward = clamp_max, .grad = clamp_max_grad,
      .saves = "input max", .flops = rl_flop_per_element);

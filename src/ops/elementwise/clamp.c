// The larger or smaller of two values. A NaN on either side gives NaN.
#include "ops/elementwise/elementwise.h"

static double larger(double x, double y) { return x < y || isnan(y) ? y : x; }
static double smaller(double x, double y) { return x > y || isnan(y) ? y : x; }

RL_LOOP_F32(maximum_f32, 2, rl_v_maximum(x, y))
RL_LOOP_F64(maximum_f64, 2, larger(x, y))
RL_LOOP_I64(maximum_i64, 2, x < y ? y : x)
static const rl_loops maximum_loops = {maximum_f32, maximum_f64, maximum_i64};

RL_LOOP_F32(minimum_f32, 2, rl_v_minimum(x, y))
RL_LOOP_F64(minimum_f64, 2, smaller(x, y))
RL_LOOP_I64(minimum_i64, 2, x > y ? y : x)
static const rl_loops minimum_loops = {minimum_f32, minimum_f64, minimum_i64};

// The gradient where y is the larger, and half of it at a tie.
RL_FLOAT_LOOPS(winner_loops, 3, rl_v_drop(y < z, rl_v_select(y == z, x * 0.5f, x)),
               y < z    ? 0
               : y == z ? x / 2
                        : x);

static void extreme_grad(rl_call *c, int is_minimum) {
  for (int i = 0; i < 2; i++)
    RL_GRAD(
        c, rl_input(c, i),
        RL_MAP_GRAD(c, &winner_loops, rl_input(c, i ^ is_minimum), rl_input(c, !i ^ is_minimum)));
}

static void maximum_grad(rl_call *c) { extreme_grad(c, 0); }
static void minimum_grad(rl_call *c) { extreme_grad(c, 1); }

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
  if (!bound || !bound->is_number || rl_dtype_kind(dtype) != 1) return bound;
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

// y is the input, z the lower bound and w the upper.
RL_FLOAT_LOOPS(inside_loops, 4, rl_v_keep((y >= z) & (y <= w), x), y >= z && y <= w ? x : 0);
RL_WIDE_LOOPS(below_loops, 4, y < z && z < w ? x : 0);
RL_WIDE_LOOPS(above_loops, 4, y > w || w < z ? x : 0);

static void clamp_between_grad(rl_call *c, rl_tensor *min, rl_tensor *max) {
  static const rl_loops *const loops[] = {&inside_loops, &below_loops, &above_loops};
  rl_tensor *input = rl_input(c, 0), *targets[] = {input, min, max};
  rl_tensor *low = min ? min : rl_float(-INFINITY), *high = max ? max : rl_float(INFINITY);
  for (int i = 0; i < 3; i++) RL_GRAD(c, targets[i], RL_MAP_GRAD(c, loops[i], input, low, high));
}

static rl_tensor *clamp(rl_call *c) { return clamp_between(c, rl_input(c, 1), rl_input(c, 2)); }
static void clamp_grad(rl_call *c) { clamp_between_grad(c, rl_input(c, 1), rl_input(c, 2)); }

RL_OP(clamp, "clamp(Tensor input, Operand? min=null, Operand? max=null) -> Tensor",
      "Raises elements to `min`, then lowers them to `max`.", .forms = RL_ALL_FORMS,
      .forward = clamp, .grad = clamp_grad, .saves = "input min max", .flops = rl_flop_per_element);

RL_OP(clip, "clip(Tensor input, Operand? min=null, Operand? max=null) -> Tensor",
      "Another name for `clamp`.", .forms = RL_ALL_FORMS, .forward = clamp, .grad = clamp_grad,
      .saves = "input min max", .flops = rl_flop_per_element);

static rl_tensor *clamp_min(rl_call *c) { return clamp_between(c, rl_input(c, 1), NULL); }
static void clamp_min_grad(rl_call *c) { clamp_between_grad(c, rl_input(c, 1), NULL); }

RL_OP(clamp_min, "clampMin(Tensor input, Operand min) -> Tensor", "Raises elements to `min`.",
      .forms = RL_ALL_FORMS, .forward = clamp_min, .grad = clamp_min_grad, .saves = "input min",
      .flops = rl_flop_per_element);

static rl_tensor *clamp_max(rl_call *c) { return clamp_between(c, NULL, rl_input(c, 1)); }
static void clamp_max_grad(rl_call *c) { clamp_between_grad(c, NULL, rl_input(c, 1)); }

RL_OP(clamp_max, "clampMax(Tensor input, Operand max) -> Tensor", "Lowers elements to `max`.",
      .forms = RL_ALL_FORMS, .forward = clamp_max, .grad = clamp_max_grad, .saves = "input max",
      .flops = rl_flop_per_element);

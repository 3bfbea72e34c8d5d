// Choosing between values.
#include "ops/complex/complex.h"
#include "ops/creation/fill_value.h"
#include "ops/elementwise/elementwise.h"

RL_LOOP_F32(choose_f32, 3, rl_v_select(x == 0, z, y))
RL_LOOP_F64(choose_f64, 3, x != 0 ? y : z)
RL_LOOP_I64(choose_i64, 3, x ? y : z)
static const rl_loops choose_loops = {choose_f32, choose_f64, choose_i64};

static rl_tensor *choose(rl_call *c, rl_dtype dtype, rl_tensor *mask, rl_tensor *yes,
                         rl_tensor *no) {
  RL_REQUIRE(mask->dtype == RL_BOOL, RL_ERR_DTYPE, "the mask must be bool, not %s",
             rl_dtype_name(mask->dtype));
  return rl_map(c, &choose_loops, dtype, RL_TENSORS(mask, yes, no), NULL);
}

static void choose_grad(rl_call *c, rl_tensor *mask, rl_tensor *yes, rl_tensor *no) {
  RL_GRAD(c, yes, rl_where(mask, c->grad, rl_int(0)));
  RL_GRAD(c, no, rl_unless(mask, c->grad));
}

static rl_tensor *where(rl_call *c) {
  rl_where_args *a = c->args;
  return choose(c, rl_result_dtype(RL_TENSORS(a->input, a->other)), a->condition, a->input,
                a->other);
}

static void where_grad(rl_call *c) {
  choose_grad(c, rl_input(c, 0), rl_input(c, 1), rl_input(c, 2));
}

static rl_tensor *where_complex(rl_call *c) { return rl_on_each_part(c, 1 << 1 | 1 << 2); }

RL_OP(where, "where(Tensor condition, Operand input, Operand other) -> Tensor",
      "`input` where `condition` holds, and `other` elsewhere.", .forms = RL_FUNCTION | RL_OUT,
      .flags = RL_MOVES, .dtypes = RL_REAL_DTYPES, .forward = where, .grad = where_grad,
      .saves = "condition", .casts = "input other", .on_complex = where_complex);

static rl_tensor *where_true(rl_call *c) {
  rl_tensor *condition = rl_input(c, 0);
  rl_tensor *rows = rl_nonzero(condition->ndim ? condition : rl_unsqueeze(condition, 0));
  return rl_return_list(c, rl_unbind(rows, 1));
}

RL_OP(where_true, "where(Tensor condition) -> Tensor[]",
      "The indices of the elements that are not zero, as one tensor for each dimension.",
      .forms = RL_FUNCTION, .flags = RL_MOVES, .compose = where_true);

static rl_tensor *where_method(rl_call *c) {
  rl_where_method_args *a = c->args;
  return choose(c, rl_result_dtype(RL_TENSORS(a->input, a->other)), a->condition, a->input,
                a->other);
}

static void where_method_grad(rl_call *c) {
  choose_grad(c, rl_input(c, 1), rl_input(c, 0), rl_input(c, 2));
}

static rl_tensor *where_method_complex(rl_call *c) { return rl_on_each_part(c, 1 << 0 | 1 << 2); }

RL_OP(where_method, "where(Tensor input, Tensor condition, Operand other) -> Tensor",
      "The tensor where `condition` holds, and `other` elsewhere.", .forms = RL_METHOD,
      .flags = RL_MOVES, .dtypes = RL_REAL_DTYPES, .forward = where_method,
      .grad = where_method_grad, .saves = "condition", .on_complex = where_method_complex);

static rl_tensor *masked_fill(rl_call *c) {
  rl_masked_fill_args *a = c->args;
  if (!rl_check_fill_value(a->value, a->input->dtype)) return NULL;
  return choose(c, a->input->dtype, a->mask, a->value, a->input);
}

static void masked_fill_grad(rl_call *c) {
  choose_grad(c, rl_input(c, 1), rl_input(c, 2), rl_input(c, 0));
}

static rl_tensor *masked_fill_complex(rl_call *c) {
  rl_masked_fill_args *a = c->args;
  if (!rl_check_dtype(a->input->dtype, RL_COMPLEXES) ||
      !rl_check_fill_value(a->value, a->input->dtype))
    return NULL;
  return rl_where(a->mask, rl_to(a->value, a->input->dtype, false), a->input);
}

RL_OP(masked_fill, "maskedFill(Tensor input, Tensor mask, Operand value) -> Tensor",
      "`value` where `mask` holds, and `input` elsewhere.", .forms = RL_USUAL | RL_IN_PLACE,
      .flags = RL_MOVES, .dtypes = RL_REAL_DTYPES, .forward = masked_fill, .grad = masked_fill_grad,
      .saves = "mask", .casts = "value", .on_complex = masked_fill_complex);

RL_FLOAT_LOOPS(nan_to_num_loops, 2,
               rl_v_select(rl_v_abs(x) < RL_V(infinity), x,
                           rl_v_select(x > 0, p0, rl_v_select(x < 0, p1, y))),
               isfinite(x) ? x
               : x > 0     ? p0
               : x < 0     ? p1
                           : y);

static double float_or(double given, double fallback) {
  return rl_float_given(given) ? given : fallback;
}

static rl_tensor *nan_to_num(rl_call *c) {
  rl_nan_to_num_args *a = c->args;
  rl_dtype dtype = a->input->dtype;
  if (!rl_is_float(dtype)) return rl_dense_copy(a->input, dtype);
  double largest = rl_largest_float(dtype);
  return rl_map(c, &nan_to_num_loops, dtype, RL_TENSORS(a->input, rl_float(float_or(a->nan, 0))),
                RL_PARAMETERS(float_or(a->posinf, largest), float_or(a->neginf, -largest)));
}

static void nan_to_num_grad(rl_call *c) {
  RL_GRAD(c, rl_input(c, 0), rl_mul(c->grad, rl_isfinite(rl_input(c, 0))));
}

RL_OP(nan_to_num,
      "nanToNum(Tensor input, float? nan=0, float? posinf=null, float? neginf=null) -> Tensor",
      "Replaces NaN and the infinities, by default with 0 and the largest finite values.",
      .forms = RL_ALL_FORMS, .flags = RL_MOVES, .dtypes = RL_REAL_DTYPES, .forward = nan_to_num,
      .grad = nan_to_num_grad, .casts = "nan posinf neginf", .saves = "input");

// Comparisons and other tests, which give bool.
#include "ops/complex/complex.h"
#include "ops/elementwise/elementwise.h"

#define COMPARISON_LOOPS(name, expression)                                              \
  RL_TEST_F32(name##_f32, 2, expression)                                                \
  RL_SCALAR_LOOP(name##_f64, uint8_t, double, 2, expression)                            \
  RL_TEST_OF(int32_t, name##_i32, 2, expression)                                        \
  RL_SCALAR_LOOP(name##_i64, uint8_t, int64_t, 2, expression)                           \
  static const rl_loops name = {name##_f32, name##_f64, name##_i64, .gives_bool = true, \
                                .i32 = name##_i32}

COMPARISON_LOOPS(eq_loops, x == y);
COMPARISON_LOOPS(ne_loops, x != y);
COMPARISON_LOOPS(lt_loops, x < y);
COMPARISON_LOOPS(le_loops, x <= y);

static rl_tensor *compare(rl_call *c, const rl_loops *loops, rl_tensor *left, rl_tensor *right) {
  rl_tensors inputs = RL_TENSORS(left, right);
  return rl_map(c, loops, rl_result_dtype(inputs), inputs, NULL);
}

static rl_tensor *gt(rl_call *c) { return compare(c, &lt_loops, rl_input(c, 1), rl_input(c, 0)); }
static rl_tensor *ge(rl_call *c) { return compare(c, &le_loops, rl_input(c, 1), rl_input(c, 0)); }

RL_OP(eq, "eq(Tensor input, Operand other) -> Tensor", "`input == other`.", .forms = RL_ALL_FORMS,
      .map = &eq_loops, .on_complex = rl_true_of_both_parts);

RL_OP(ne, "ne(Tensor input, Operand other) -> Tensor", "`input != other`.", .forms = RL_ALL_FORMS,
      .map = &ne_loops, .on_complex = rl_true_of_either_part);

RL_OP(lt, "lt(Tensor input, Operand other) -> Tensor", "`input < other`.", .forms = RL_ALL_FORMS,
      .map = &lt_loops);

RL_OP(le, "le(Tensor input, Operand other) -> Tensor", "`input <= other`.", .forms = RL_ALL_FORMS,
      .map = &le_loops);

RL_OP(gt, "gt(Tensor input, Operand other) -> Tensor", "`input > other`.", .forms = RL_ALL_FORMS,
      .dtypes = RL_REAL_DTYPES, .forward = gt, .flops = rl_flop_per_element);

RL_OP(ge, "ge(Tensor input, Operand other) -> Tensor", "`input >= other`.", .forms = RL_ALL_FORMS,
      .dtypes = RL_REAL_DTYPES, .forward = ge, .flops = rl_flop_per_element);

static rl_tensor *is_nan(rl_call *c) {
  return compare(c, &ne_loops, rl_input(c, 0), rl_input(c, 0));
}

RL_OP(isnan, "isnan(Tensor input) -> Tensor", "Which elements are NaN.", .forms = RL_USUAL,
      .dtypes = RL_REAL_DTYPES, .forward = is_nan, .flops = rl_flop_per_element,
      .on_complex = rl_true_of_either_part);

RL_TEST_F32(isinf_f32, 1, rl_v_abs(x) == RL_V(infinity))
RL_SCALAR_LOOP(isinf_f64, uint8_t, double, 1, fabs(x) == INFINITY)
static const rl_loops isinf_loops = {isinf_f32, isinf_f64, .gives_bool = true};

RL_OP(isinf, "isinf(Tensor input) -> Tensor", "Which elements are infinite.", .forms = RL_USUAL,
      .flags = RL_TO_FLOAT, .map = &isinf_loops, .on_complex = rl_true_of_either_part);

RL_TEST_F32(isfinite_f32, 1, rl_v_abs(x) < RL_V(infinity))
RL_SCALAR_LOOP(isfinite_f64, uint8_t, double, 1, fabs(x) < INFINITY)
static const rl_loops isfinite_loops = {isfinite_f32, isfinite_f64, .gives_bool = true};

RL_OP(isfinite, "isfinite(Tensor input) -> Tensor", "Which elements are neither infinite nor NaN.",
      .forms = RL_USUAL, .flags = RL_TO_FLOAT, .map = &isfinite_loops,
      .on_complex = rl_true_of_both_parts);

static bool is_close(double x, double y, double rtol, double atol, bool equal_nan) {
  double error = fabs(x - y);
  if (isfinite(error)) return error <= atol + fabs(rtol * y);
  return x == y || (equal_nan && isnan(x) && isnan(y));
}

RL_SCALAR_LOOP(isclose_f64, uint8_t, double, 3, is_close(x, y, p0, p1, z != 0))

static rl_tensor *isclose(rl_call *c) {
  static const rl_loops loops = {NULL, isclose_f64, .gives_bool = true};
  rl_isclose_args *a = c->args;
  RL_REQUIRE(a->rtol >= 0 && a->atol >= 0, RL_ERR_INVALID_ARGUMENT,
             "rtol and atol must be at least 0, not %g and %g", a->rtol, a->atol);
  return rl_map(c, &loops, RL_F64, RL_TENSORS(a->input, a->other, rl_boolean(a->equal_nan)),
                RL_PARAMETERS(a->rtol, a->atol));
}

RL_OP(isclose,
      "isclose(Tensor input, Tensor other, float rtol=1e-5, float atol=1e-8, bool equalNan=false) "
      "-> Tensor",
      "Where `abs(input - other) <= atol + rtol * abs(other)`.", .forms = RL_USUAL,
      .dtypes = RL_REAL_DTYPES, .forward = isclose, .flops = rl_flop_per_element,
      .on_complex = rl_isclose_complex);

static rl_tensor *allclose(rl_call *c) {
  rl_allclose_args *a = c->args;
  return rl_all(rl_isclose(a->input, a->other, a->rtol, a->atol, a->equal_nan), RL_NO_INTS, false);
}

RL_OP(allclose,
      "allclose(Tensor input, Tensor other, float rtol=1e-5, float atol=1e-8, bool equalNan=false) "
      "-> bool",
      "Whether `isclose` holds everywhere.", .forms = RL_USUAL, .dtypes = RL_ANY_DTYPE,
      .forward = allclose);

static rl_tensor *equal(rl_call *c) {
  rl_equal_args *a = c->args;
  if (!rl_ints_equal(rl_shape(a->input), rl_shape(a->other)))
    return rl_dense_copy(rl_boolean(false), RL_BOOL);
  return rl_all(rl_eq(a->input, a->other), RL_NO_INTS, false);
}

RL_OP(equal, "equal(Tensor input, Tensor other) -> bool",
      "Whether the shapes and all the elements are equal.", .forms = RL_USUAL,
      .dtypes = RL_ANY_DTYPE, .forward = equal);

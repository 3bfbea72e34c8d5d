// Rounding, signs and magnitudes.
#include "ops/complex/complex.h"
#include "ops/elementwise/elementwise.h"

RL_LOOP_I64(unchanged_i64, 1, x)

RL_LOOP_F32(floor_f32, 1, rl_v_floor(x))
RL_LOOP_F64(floor_f64, 1, floor(x))
static const rl_loops floor_loops = {floor_f32, floor_f64, unchanged_i64};

RL_OP(floor, "floor(Tensor input) -> Tensor", "Rounds down.", .forms = RL_ALL_FORMS,
      .dtypes = RL_NUMBERS, .map = &floor_loops, .grad = rl_flat_grad);

RL_LOOP_F32(ceil_f32, 1, rl_v_ceil(x))
RL_LOOP_F64(ceil_f64, 1, ceil(x))
static const rl_loops ceil_loops = {ceil_f32, ceil_f64, unchanged_i64};

RL_OP(ceil, "ceil(Tensor input) -> Tensor", "Rounds up.", .forms = RL_ALL_FORMS,
      .dtypes = RL_NUMBERS, .map = &ceil_loops, .grad = rl_flat_grad);

RL_LOOP_F32(trunc_f32, 1, rl_v_trunc(x))
RL_LOOP_F64(trunc_f64, 1, trunc(x))
static const rl_loops trunc_loops = {trunc_f32, trunc_f64, unchanged_i64};

RL_OP(trunc, "trunc(Tensor input) -> Tensor", "Rounds toward zero.", .forms = RL_ALL_FORMS,
      .dtypes = RL_NUMBERS, .map = &trunc_loops, .grad = rl_flat_grad);

// One of the two parameters is 1, and the other a power of ten.
RL_LOOP_F32(round_f32, 1, rl_v_nearest(x *p0 / p1) * p1 / p0)
RL_LOOP_F64(round_f64, 1, nearbyint(x *p0 / p1) * p1 / p0)

RL_LOOP_F32(nearest_f32, 1, rl_v_nearest(x))

static rl_tensor *round_forward(rl_call *c) {
  static const rl_loops scaled = {round_f32, round_f64},
                        plain = {nearest_f32, round_f64, unchanged_i64};
  rl_round_args *a = c->args;
  if (a->decimals && !rl_check_dtype(a->input->dtype, RL_FLOATS)) return NULL;
  double scale = pow(10, fabs((double)a->decimals));
  return rl_map(c, a->decimals ? &scaled : &plain, a->input->dtype, RL_TENSORS(a->input),
                RL_PARAMETERS(a->decimals > 0 ? scale : 1, a->decimals < 0 ? scale : 1));
}

RL_OP(round, "round(Tensor input, *, int decimals=0) -> Tensor",
      "Rounds to the nearest, and halves to even.", .forms = RL_ALL_FORMS, .dtypes = RL_NUMBERS,
      .forward = round_forward, .grad = rl_flat_grad, .flops = rl_flop_per_element);

RL_FLOAT_LOOPS(frac_loops, 1, x - rl_v_trunc(x), x - trunc(x));

RL_OP(frac, "frac(Tensor input) -> Tensor", "`input - trunc(input)`.", .forms = RL_ALL_FORMS,
      .dtypes = RL_FLOATS, .map = &frac_loops, .grad = rl_identity_grad);

RL_INLINE rl_f32x4 vector_sign(rl_f32x4 x) {
  return __builtin_convertvector((x < 0) - (x > 0), rl_f32x4);
}

RL_LOOP_F32(sign_f32, 1, vector_sign(x))
RL_LOOP_F64(sign_f64, 1, (x > 0) - (x < 0))
RL_LOOP_I64(sign_i64, 1, (x > 0) - (x < 0))
static const rl_loops sign_loops = {sign_f32, sign_f64, sign_i64};

RL_OP(sign, "sign(Tensor input) -> Tensor", "-1, 0 or 1. NaN gives 0.", .forms = RL_ALL_FORMS,
      .map = &sign_loops, .grad = rl_flat_grad);

RL_LOOP_F32(abs_f32, 1, rl_v_abs(x))
RL_LOOP_F64(abs_f64, 1, fabs(x))
RL_LOOP_U64(abs_i64, 1, (int64_t)x < 0 ? -x : x)
static const rl_loops abs_loops = {abs_f32, abs_f64, abs_i64};

static void abs_grad(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  RL_GRAD(c, input, rl_mul(c->grad, rl_sign(input)));
}

RL_OP(abs, "abs(Tensor input) -> Tensor", "The absolute value.", .forms = RL_ALL_FORMS,
      .dtypes = RL_NUMBERS, .map = &abs_loops, .grad = abs_grad, .saves = "input",
      .on_complex = rl_abs_complex);

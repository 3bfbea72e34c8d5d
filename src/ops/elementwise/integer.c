// Shifts and divisors.
#include "ops/elementwise/elementwise.h"

// As in PyTorch, a count that is negative or too large shifts every bit out.
RL_LOOP_U64(left_shift_i64, 2, y < 64 ? x << y : 0)
RL_LOOP_I64(right_shift_i64, 2, x >> ((uint64_t)y < 64 ? y : 63))
static const rl_loops left_shift_loops = {.i64 = left_shift_i64};
static const rl_loops right_shift_loops = {.i64 = right_shift_i64};

RL_OP(bitwise_left_shift, "bitwiseLeftShift(Operand input, Operand other) -> Tensor",
      "`input << other`, for integers.", .forms = RL_ALL_FORMS, .dtypes = RL_INTEGERS,
      .map = &left_shift_loops);

RL_OP(bitwise_right_shift, "bitwiseRightShift(Operand input, Operand other) -> Tensor",
      "`input >> other`, for integers. The sign is kept.", .forms = RL_ALL_FORMS,
      .dtypes = RL_INTEGERS, .map = &right_shift_loops);

static uint64_t magnitude(int64_t x) { return x < 0 ? -(uint64_t)x : (uint64_t)x; }
static uint64_t euclid(uint64_t a, uint64_t b) { return b ? euclid(b, a % b) : a; }

RL_LOOP_I64(gcd_i64, 2, euclid(magnitude(x), magnitude(y)))
RL_LOOP_I64(lcm_i64, 2, x ? magnitude(x) / euclid(magnitude(x), magnitude(y)) * magnitude(y) : 0)
static const rl_loops gcd_loops = {.i64 = gcd_i64};
static const rl_loops lcm_loops = {.i64 = lcm_i64};

RL_OP(gcd, "gcd(Tensor input, Tensor other) -> Tensor", "The greatest common divisor.",
      .forms = RL_ALL_FORMS, .dtypes = RL_INTEGERS, .map = &gcd_loops);

RL_OP(lcm, "lcm(Tensor input, Tensor other) -> Tensor", "The least common multiple.",
      .forms = RL_ALL_FORMS, .dtypes = RL_INTEGERS, .map = &lcm_loops);

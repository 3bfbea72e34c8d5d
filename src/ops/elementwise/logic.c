// Logic on truth values and on the bits of integers.
#include "ops/elementwise/elementwise.h"

#define BIT_LOOPS(name, expression)               \
  RL_LOOP_OF(rl_i64x2, name##_i64, 2, expression) \
  RL_LOOP_OF(rl_u8x16, name##_i8, 2, expression)  \
  RL_LOOP_OF(rl_i32x4, name##_i32, 2, expression) \
  RL_LOOP_BOOL(name##_bool, expression)           \
  static const rl_loops name = {                  \
      .i64 = name##_i64, .bools = name##_bool, .i32 = name##_i32, .i8 = name##_i8}

BIT_LOOPS(and_loops, (x & y));
BIT_LOOPS(or_loops, x | y);
BIT_LOOPS(xor_loops, x ^ y);

RL_OP(bitwise_and, "bitwiseAnd(Operand input, Operand other) -> Tensor",
      "`input & other`, for integers and bool.", .forms = RL_ALL_FORMS,
      .dtypes = RL_INTEGERS | RL_BOOLS, .map = &and_loops);

RL_OP(bitwise_or, "bitwiseOr(Operand input, Operand other) -> Tensor",
      "`input | other`, for integers and bool.", .forms = RL_ALL_FORMS,
      .dtypes = RL_INTEGERS | RL_BOOLS, .map = &or_loops);

RL_OP(bitwise_xor, "bitwiseXor(Operand input, Operand other) -> Tensor",
      "`input ^ other`, for integers and bool.", .forms = RL_ALL_FORMS,
      .dtypes = RL_INTEGERS | RL_BOOLS, .map = &xor_loops);

RL_LOOP_OF(rl_u8x16, not_bool, 1, (rl_u8x16)(x == 0) & 1)
static const rl_loops not_loops = {.bools = not_bool};

static rl_tensor *bitwise_not(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  if (input->dtype == RL_BOOL) return rl_map(c, &not_loops, RL_BOOL, RL_TENSORS(input), NULL);
  return rl_map(c, &xor_loops, input->dtype, RL_TENSORS(input, rl_int(-1)), NULL);
}

RL_OP(bitwise_not, "bitwiseNot(Tensor input) -> Tensor", "`~input`, for integers and bool.",
      .forms = RL_ALL_FORMS, .dtypes = RL_INTEGERS | RL_BOOLS, .forward = bitwise_not,
      .flops = rl_flop_per_element);

static rl_tensor *logical(rl_call *c, const rl_loops *loops, rl_tensor *other) {
  return rl_map(c, loops, RL_BOOL, RL_TENSORS(rl_truth(rl_input(c, 0)), rl_truth(other)), NULL);
}

static rl_tensor *logical_and(rl_call *c) { return logical(c, &and_loops, rl_input(c, 1)); }
static rl_tensor *logical_or(rl_call *c) { return logical(c, &or_loops, rl_input(c, 1)); }
static rl_tensor *logical_xor(rl_call *c) { return logical(c, &xor_loops, rl_input(c, 1)); }

static rl_tensor *logical_not(rl_call *c) {
  return rl_map(c, &not_loops, RL_BOOL, RL_TENSORS(rl_truth(rl_input(c, 0))), NULL);
}

RL_OP(logical_and, "logicalAnd(Tensor input, Tensor other) -> Tensor", "Where both are nonzero.",
      .forms = RL_ALL_FORMS, .forward = logical_and, .flops = rl_flop_per_element,
      .dtypes = RL_UNWIDENED);

RL_OP(logical_or, "logicalOr(Tensor input, Tensor other) -> Tensor", "Where either is nonzero.",
      .forms = RL_ALL_FORMS, .forward = logical_or, .flops = rl_flop_per_element,
      .dtypes = RL_UNWIDENED);

RL_OP(logical_xor, "logicalXor(Tensor input, Tensor other) -> Tensor",
      "Where exactly one is nonzero.", .forms = RL_ALL_FORMS, .forward = logical_xor,
      .flops = rl_flop_per_element, .dtypes = RL_UNWIDENED);

RL_OP(logical_not, "logicalNot(Tensor input) -> Tensor", "Where the input is zero.",
      .forms = RL_ALL_FORMS, .forward = logical_not, .flops = rl_flop_per_element,
      .dtypes = RL_UNWIDENED);

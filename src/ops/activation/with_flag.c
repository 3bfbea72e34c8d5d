// Overloads that take PyTorch's `inplace` flag. They are tried after the plain forms, whose
// parameters they repeat, so calls without the flag do not pay for it.
#include "ops/op.h"

static rl_tensor *with_flag(rl_call *c, const rl_op *plain) {
  bool in_place = rl_args(c)[strlen(plain->kinds)].flag;
  rl_value args[RL_MAX_PARAMS];
  rl_copy_arguments(c, args);
  return rl_dispatch_one(plain, args, in_place ? rl_input(c, 0) : NULL, in_place);
}

static rl_tensor *relu(rl_call *c) { return with_flag(c, &rl_op_relu); }

RL_OP(relu_with_flag, "relu(Tensor input, bool inplace=false) -> Tensor",
      "With `inplace`, the result overwrites `input`.", .forms = RL_FUNCTIONAL,
      .dtypes = RL_REAL_DTYPES, .compose = relu);

static rl_tensor *relu6(rl_call *c) { return with_flag(c, &rl_op_relu6); }

RL_OP(relu6_with_flag, "relu6(Tensor input, bool inplace=false) -> Tensor",
      "With `inplace`, the result overwrites `input`.", .forms = RL_FUNCTIONAL, .compose = relu6);

static rl_tensor *leaky_relu(rl_call *c) { return with_flag(c, &rl_op_leaky_relu); }

RL_OP(leaky_relu_with_flag,
      "leakyRelu(Tensor input, float negativeSlope=0.01, bool inplace=false) -> Tensor",
      "With `inplace`, the result overwrites `input`.", .forms = RL_FUNCTIONAL,
      .compose = leaky_relu);

static rl_tensor *hardtanh(rl_call *c) { return with_flag(c, &rl_op_hardtanh); }

RL_OP(hardtanh_with_flag,
      "hardtanh(Tensor input, float minVal=-1, float maxVal=1, bool inplace=false) -> Tensor",
      "With `inplace`, the result overwrites `input`.", .forms = RL_FUNCTIONAL,
      .compose = hardtanh);

static rl_tensor *hardsigmoid(rl_call *c) { return with_flag(c, &rl_op_hardsigmoid); }

RL_OP(hardsigmoid_with_flag, "hardsigmoid(Tensor input, bool inplace=false) -> Tensor",
      "With `inplace`, the result overwrites `input`.", .forms = RL_FUNCTIONAL,
      .compose = hardsigmoid);

static rl_tensor *hardswish(rl_call *c) { return with_flag(c, &rl_op_hardswish); }

RL_OP(hardswish_with_flag, "hardswish(Tensor input, bool inplace=false) -> Tensor",
      "With `inplace`, the result overwrites `input`.", .forms = RL_FUNCTIONAL,
      .compose = hardswish);

static rl_tensor *silu(rl_call *c) { return with_flag(c, &rl_op_silu); }

RL_OP(silu_with_flag, "silu(Tensor input, bool inplace=false) -> Tensor",
      "With `inplace`, the result overwrites `input`.", .forms = RL_FUNCTIONAL,
      .dtypes = RL_REAL_DTYPES, .compose = silu);

static rl_tensor *elu(rl_call *c) { return with_flag(c, &rl_op_elu); }

RL_OP(elu_with_flag, "elu(Tensor input, float alpha=1, bool inplace=false) -> Tensor",
      "With `inplace`, the result overwrites `input`.", .forms = RL_FUNCTIONAL, .compose = elu);

static rl_tensor *selu(rl_call *c) { return with_flag(c, &rl_op_selu); }

RL_OP(selu_with_flag, "selu(Tensor input, bool inplace=false) -> Tensor",
      "With `inplace`, the result overwrites `input`.", .forms = RL_FUNCTIONAL, .compose = selu);

static rl_tensor *mish(rl_call *c) { return with_flag(c, &rl_op_mish); }

RL_OP(mish_with_flag, "mish(Tensor input, bool inplace=false) -> Tensor",
      "With `inplace`, the result overwrites `input`.", .forms = RL_FUNCTIONAL, .compose = mish);

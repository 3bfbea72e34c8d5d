// Ways to run a real op on complex arguments, by calling it on their parts.
#include "ops/complex/complex.h"

// The dtype that the call asks for, or else the one that the `values` promote to.
static rl_dtype dtype_of_values(const rl_call *c, unsigned values) {
  rl_tensor *operands[RL_MAX_PARAMS];
  int count = 0;
  for (int i = 0; c->op->kinds[i]; i++) {
    const rl_value *arg = &rl_args(c)[i];
    if (c->op->kinds[i] == RL_KIND_DTYPE && arg->dtype != RL_NO_DTYPE) return arg->dtype;
    if (values >> i & 1) operands[count++] = arg->tensor;
    else if (c->op->kinds[i] == RL_KIND_TENSOR && arg->tensor && rl_is_complex(arg->tensor->dtype))
      rl_check_dtype(arg->tensor->dtype, 0);
  }
  return rl_result_dtype((rl_tensors){operands, count});
}

static rl_tensor *combine_parts(rl_call *c, unsigned values,
                                rl_tensor *(*combine)(rl_tensor *, rl_tensor *)) {
  rl_dtype dtype = dtype_of_values(c, values);
  RL_REQUIRE(rl_is_complex(dtype), RL_ERR_DTYPE,
             "a result of %s would lose the imaginary parts; take real() first",
             rl_dtype_name(dtype));
  rl_value re[RL_MAX_PARAMS], im[RL_MAX_PARAMS];
  for (int i = 0; c->op->kinds[i]; i++) {
    re[i] = im[i] = rl_args(c)[i];
    if (c->op->kinds[i] == RL_KIND_DTYPE) re[i].dtype = im[i].dtype = RL_NO_DTYPE;
    if (!(values >> i & 1)) continue;
    rl_tensor *whole = rl_to(rl_input(c, i), dtype, false);
    re[i].tensor = rl_real(whole);
    im[i].tensor = rl_imag(whole);
  }
  rl_tensor *of_real = rl_dispatch_one(c->op, re, NULL, false);
  return combine(of_real, rl_dispatch_one(c->op, im, NULL, false));
}

rl_tensor *rl_on_each_part(rl_call *c, unsigned values) {
  return combine_parts(c, values, rl_complex);
}

rl_tensor *rl_linear_in_input(rl_call *c) { return rl_on_each_part(c, 1); }

static unsigned tested(const rl_call *c) { return c->op->kinds[1] == RL_KIND_TENSOR ? 3 : 1; }
rl_tensor *rl_true_of_both_parts(rl_call *c) { return combine_parts(c, tested(c), rl_logical_and); }
rl_tensor *rl_true_of_either_part(rl_call *c) { return combine_parts(c, tested(c), rl_logical_or); }

static rl_tensor *real_product(const rl_call *c, rl_tensor *left, rl_tensor *right,
                               rl_tensor *bias) {
  rl_value args[RL_MAX_PARAMS];
  rl_copy_arguments(c, args);
  args[0].tensor = left;
  args[1].tensor = right;
  if (c->op->kinds[2] == RL_KIND_TENSOR) args[2].tensor = bias;
  return rl_dispatch_one(c->op, args, NULL, false);
}

// Four products, since the way with three loses accuracy in the imaginary part.
rl_tensor *rl_bilinear_in_factors(rl_call *c) {
  rl_tensor *x = rl_input(c, 0), *y = rl_input(c, 1);
  rl_tensor *bias = c->op->kinds[2] == RL_KIND_TENSOR ? rl_input(c, 2) : NULL;
  if (!rl_check_same_dtype(x, y, "the other factor") || !rl_check_same_dtype(x, bias, "bias"))
    return NULL;
  rl_tensor *x_re = rl_contiguous(rl_real(x)), *x_im = rl_contiguous(rl_imag(x));
  rl_tensor *y_re = rl_contiguous(rl_real(y)), *y_im = rl_contiguous(rl_imag(y));
  rl_tensor *re = real_product(c, x_re, y_re, bias ? rl_real(bias) : NULL);
  rl_tensor *im = real_product(c, x_re, y_im, bias ? rl_imag(bias) : NULL);
  re = rl_sub(re, real_product(c, x_im, y_im, NULL), 1);
  return rl_complex(re, rl_add(im, real_product(c, x_im, y_re, NULL), 1));
}

rl_tensor *rl_on_pairs(rl_call *c) {
  rl_value args[RL_MAX_PARAMS];
  rl_copy_arguments(c, args);
  for (int i = 0; c->op->kinds[i]; i++)
    if (c->op->kinds[i] == RL_KIND_TENSOR || c->op->kinds[i] == RL_KIND_MUTATED)
      args[i].tensor = rl_as_pairs(args[i].tensor);
  return rl_dispatch_one(c->op, args, NULL, false);
}

// Vector norms.
#include "ops/elementwise/elementwise.h"
#include "ops/reduce/reduction.h"

static rl_tensor *power_norm(rl_call *c) {
  rl_power_norm_args *a = c->args;
  rl_tensor *powers = rl_pow(a->p == 2 ? a->input : rl_abs(a->input), rl_float(a->p));
  return rl_pow_(rl_sum(powers, a->dim, a->keepdim, RL_NO_DTYPE), rl_float(1 / a->p));
}

// y is the input and z its norm. Zeros get no gradient.
RL_FLOAT_LOOPS(euclidean_grad_loops, 3, rl_v_drop(z == 0, (x * (y / z))), z == 0 ? 0 : x * (y / z));
RL_WIDE_LOOPS(power_grad_loops, 3,
              y == 0 || z == 0 ? 0 : x * copysign(pow(fabs(y) / z, p0 - 1), y));

static void power_norm_grad(rl_call *c) {
  rl_power_norm_args *a = c->args;
  uint32_t mask;
  rl_reduced_dims(a->input, a->dim, &mask);
  rl_tensor *grad = rl_unreduce(c->grad, a->input, mask),
            *result = rl_unreduce(c->result, a->input, mask);
  RL_GRAD(c, a->input,
          rl_map(NULL, a->p == 2 ? &euclidean_grad_loops : &power_grad_loops, c->grad->dtype,
                 RL_TENSORS(grad, a->input, result), RL_PARAMETERS(a->p)));
}

RL_OP(power_norm, "powerNorm(Tensor input, float p, int[]? dim, bool keepdim) -> Tensor",
      "The norm for a finite `p` other than 0.", .forward = power_norm, .grad = power_norm_grad,
      .saves = "input result", .flops = rl_flop_per_input);

static rl_tensor *norm_with(rl_call *c, double p) {
  rl_norm_args *a = c->args;
  rl_dtype dtype = rl_dtype_or(a->dtype, a->input->dtype);
  if (!rl_check_dtype(dtype, RL_FLOATS)) return NULL;
  rl_tensor *input = dtype == a->input->dtype ? a->input : rl_cast(a->input, dtype);
  if (p == 0)
    return rl_sum(rl_ceil(rl_clamp_max(rl_nan_to_num(rl_abs(input), 1, 1, 1), rl_int(1))), a->dim,
                  a->keepdim, dtype);
  if (p == 1) return rl_sum(rl_abs(input), a->dim, a->keepdim, dtype);
  if (isinf(p)) return (p > 0 ? rl_amax : rl_amin)(rl_abs(input), a->dim, a->keepdim);
  return rl_power_norm(input, p, a->dim, a->keepdim);
}

static rl_tensor *norm(rl_call *c) {
  double p = ((rl_norm_args *)c->args)->p;
  return norm_with(c, rl_float_given(p) ? p : 2);
}
static rl_tensor *frobenius_norm(rl_call *c) { return norm_with(c, 2); }

RL_OP(
    norm,
    "norm(Tensor input, float? p=2, int[]? dim=null, bool keepdim=false, *, dtype? dtype=null) -> "
    "Tensor",
    "The `p`-norm of the elements over `dim`, or of all. `p` may be 0 or infinite.",
    .forms = RL_USUAL | RL_OUT, .compose = norm);

RL_OP(frobenius_norm,
      "norm(Tensor input, {fro} p, int[]? dim=null, bool keepdim=false, *, dtype? dtype=null) -> "
      "Tensor",
      "The Frobenius norm, which is the 2-norm of the elements.", .forms = RL_USUAL | RL_OUT,
      .compose = frobenius_norm);

static rl_tensor *normalize(rl_call *c) {
  rl_normalize_args *a = c->args;
  rl_tensor *length = rl_norm(a->input, a->p, a->dim, true, RL_NO_DTYPE);
  return rl_div(a->input, rl_clamp_min(length, rl_float(a->eps)), RL_NO_INT);
}

RL_OP(normalize, "normalize(Tensor input, float p=2, int[]? dim=1, float eps=1e-12) -> Tensor",
      "`input / max(norm(input, p, dim), eps)`.", .forms = RL_FUNCTIONAL | RL_OUT,
      .compose = normalize);

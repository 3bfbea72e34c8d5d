// Vector norms.
#include "ops/reduce/reduction.h"
#include "ops/shorthand.h"

static bool needs_root(double p) { return p != 0 && p != 1 && !isinf(p); }

static rl_tensor *norm_terms(rl_tensor *x, double p) {
  if (p == 0) return rl_ceil(rl_clamp_max(rl_nan_to_num(rl_abs(x), 1, 1, 1), rl_int(1)));
  return needs_root(p) ? rl_pow(p == 2 ? x : rl_abs(x), rl_float(p)) : rl_abs(x);
}

static rl_tensor *piece_terms(const rl_reduction *r, rl_tensor *piece, rl_tensor *beside) {
  return norm_terms(piece, *(double *)r->context);
}

static rl_tensor *power_norm(rl_call *c) {
  rl_power_norm_args *a = c->args;
  rl_fold fold = !isinf(a->p) ? RL_FOLD_SUM : a->p > 0 ? RL_FOLD_MAX : RL_FOLD_MIN;
  rl_reduction r = {0, a->keepdim, fold, a->input->dtype, piece_terms, &a->p};
  if (!rl_reduced_dims(a->input, a->dim, &r.mask)) return NULL;
  rl_tensor *folded = rl_reduce_terms(&r, a->input, NULL);
  return needs_root(a->p) ? rl_pow_(folded, rl_float(1 / a->p)) : folded;
}

// Zeros get no gradient. They are kept out of the quotients, for the sake of the next derivative.
static rl_tensor *norm_input_grad(rl_tensor *grad, rl_tensor *input, rl_tensor *norm, double p) {
  rl_tensor *divisor = rl_as_divisor(norm);
  if (p == 2) return rl_mul(input, rl_quotient(grad, divisor));
  rl_tensor *ratio = rl_quotient(rl_abs(input), divisor), *is_zero = rl_is_zero(ratio);
  rl_tensor *power = rl_pow(rl_masked_fill(ratio, is_zero, rl_int(1)), rl_float(p - 1));
  return rl_unless(is_zero, rl_mul(grad, rl_mul(rl_sign(input), power)));
}

static void power_norm_grad(rl_call *c) {
  rl_power_norm_args *a = c->args;
  uint32_t mask;
  rl_reduced_dims(a->input, a->dim, &mask);
  rl_tensor *grad = rl_unreduce(c->grad, a->input, mask),
            *result = rl_unreduce(c->result, a->input, mask);
  RL_GRAD(c, a->input, norm_input_grad(grad, a->input, result, a->p));
}

RL_OP(power_norm, "powerNorm(Tensor input, float p, int[]? dim, bool keepdim) -> Tensor",
      "The norm. Its gradient is for a finite `p` other than 0.", .forward = power_norm,
      .grad = power_norm_grad, .saves = "input result", .flops = rl_flop_per_input);

static rl_tensor *norm_with(rl_call *c, double p) {
  rl_norm_args *a = c->args;
  if (rl_is_complex(a->input->dtype) && !(a->input = rl_abs(a->input))) return NULL;
  rl_dtype dtype = rl_real_dtype(rl_dtype_or(a->dtype, a->input->dtype));
  if (!rl_check_dtype(dtype, RL_FLOATS)) return NULL;
  rl_tensor *input = dtype == a->input->dtype ? a->input : rl_cast(a->input, dtype);
  if (needs_root(p) || (!c->records && a->input->numel))
    return rl_power_norm(input, p, a->dim, a->keepdim);
  if (isinf(p)) return (p > 0 ? rl_amax : rl_amin)(norm_terms(input, p), a->dim, a->keepdim);
  return rl_sum(norm_terms(input, p), a->dim, a->keepdim, dtype);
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
    .forms = RL_USUAL | RL_OUT, .compose = norm, .dtypes = RL_UNWIDENED);

RL_OP(frobenius_norm,
      "norm(Tensor input, {fro} p, int[]? dim=null, bool keepdim=false, *, dtype? dtype=null) -> "
      "Tensor",
      "The Frobenius norm, which is the 2-norm of the elements.", .forms = RL_USUAL | RL_OUT,
      .compose = frobenius_norm, .dtypes = RL_UNWIDENED);

static rl_tensor *normalize(rl_call *c) {
  rl_normalize_args *a = c->args;
  rl_tensor *length = rl_norm(a->input, a->p, a->dim, true, RL_NO_DTYPE);
  return rl_div(a->input, rl_clamp_min(length, rl_float(a->eps)), RL_NO_INT);
}

RL_OP(normalize, "normalize(Tensor input, float p=2, int[]? dim=1, float eps=1e-12) -> Tensor",
      "`input / max(norm(input, p, dim), eps)`.", .forms = RL_FUNCTIONAL | RL_OUT,
      .compose = normalize, .dtypes = RL_UNWIDENED);

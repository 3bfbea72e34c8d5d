#include "ops/complex/complex.h"
#include "ops/op.h"
#include "ops/reduce/reduction.h"

static rl_tensor *sum(rl_call *c) {
  rl_sum_args *a = c->args;
  uint32_t mask;
  if (!rl_reduced_dims(a->input, a->dim, &mask)) return NULL;
  return rl_reduce(a->input, mask, a->keepdim, RL_FOLD_SUM,
                   rl_dtype_or(a->dtype, rl_compute_dtype(a->input->dtype)));
}

static void spread_grad(rl_call *c, bool averaged) {
  rl_sum_args *a = c->args;
  uint32_t mask;
  rl_reduced_dims(a->input, a->dim, &mask);
  rl_tensor *grad = rl_unreduce(c->grad, a->input, mask);
  if (averaged) grad = rl_div(grad, rl_int(rl_reduced_count(a->input, mask)), RL_NO_INT);
  RL_GRAD(c, a->input, rl_expand(grad, rl_shape(a->input)));
}

static void sum_grad(rl_call *c) { spread_grad(c, false); }

RL_OP(sum, "sum(Tensor input, int[]? dim=null, bool keepdim=false, *, dtype? dtype=null) -> Tensor",
      "The sum over `dim`, or of everything. Integers and booleans give int64.",
      .forms = RL_USUAL | RL_OUT, .forward = sum, .grad = sum_grad, .casts = "input",
      .flops = rl_flop_per_input, .on_complex = rl_linear_in_input);

static rl_tensor *mean(rl_call *c) {
  rl_sum_args *a = c->args;
  rl_dtype dtype = rl_dtype_or(a->dtype, a->input->dtype);
  uint32_t mask;
  if (!rl_check_dtype(dtype, RL_FLOATS) || !rl_reduced_dims(a->input, a->dim, &mask)) return NULL;
  return rl_div_(rl_reduce(a->input, mask, a->keepdim, RL_FOLD_SUM, dtype),
                 rl_int(rl_reduced_count(a->input, mask)), RL_NO_INT);
}

static void mean_grad(rl_call *c) { spread_grad(c, true); }

RL_OP(mean,
      "mean(Tensor input, int[]? dim=null, bool keepdim=false, *, dtype? dtype=null) -> Tensor",
      "The mean over `dim`, or of everything.", .forms = RL_USUAL | RL_OUT, .forward = mean,
      .grad = mean_grad, .casts = "input", .flops = rl_flop_per_input,
      .on_complex = rl_linear_in_input);

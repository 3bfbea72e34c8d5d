#include "ops/elementwise/elementwise.h"
#include "ops/reduce/reduction.h"

static rl_tensor *shifted_exp(const rl_reduction *r, rl_tensor *piece, rl_tensor *top) {
  return rl_exp_(rl_sub(piece->dtype == r->dtype ? piece : rl_dense_as(piece, r->dtype), top, 1));
}

static rl_tensor *logsumexp(rl_call *c) {
  rl_logsumexp_args *a = c->args;
  uint32_t mask;
  if (!rl_reduced_dims(a->input, a->dim, &mask)) return NULL;
  rl_dtype dtype = rl_is_float(a->input->dtype) ? a->input->dtype : RL_F32;
  // Shifting by an infinity would give NaN, and is not needed.
  rl_tensor *top = rl_nan_to_num_(rl_reduce(a->input, mask, true, RL_FOLD_MAX, dtype), 0, 0, 0);
  rl_reduction r = {mask, true, RL_FOLD_SUM, dtype, shifted_exp};
  rl_tensor *result = rl_add_(rl_log_(rl_reduce_terms(&r, a->input, top)), top, 1);
  rl_dims shape = rl_reduced_shape(a->input, mask, a->keepdim);
  return rl_reshape(result, rl_list(&shape));
}

static void logsumexp_grad(rl_call *c) {
  rl_logsumexp_args *a = c->args;
  uint32_t mask;
  rl_reduced_dims(a->input, a->dim, &mask);
  rl_tensor *grad = rl_unreduce(c->grad, a->input, mask),
            *result = rl_unreduce(c->result, a->input, mask);
  RL_GRAD(c, a->input, rl_mul(grad, rl_exp(rl_sub(a->input, result, 1))));
}

RL_OP(logsumexp, "logsumexp(Tensor input, int[]? dim=null, bool keepdim=false) -> Tensor",
      "`log(sum(exp(input)))` over `dim`, without overflow.", .forms = RL_USUAL | RL_OUT,
      .forward = logsumexp, .grad = logsumexp_grad, .saves = "input result",
      .flops = rl_flop_per_input);

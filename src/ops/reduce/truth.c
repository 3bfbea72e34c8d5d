// Reductions over whether elements are nonzero.
#include "ops/elementwise/elementwise.h"
#include "ops/reduce/reduction.h"

static rl_tensor *truths(const rl_reduction *r, rl_tensor *piece, rl_tensor *beside) {
  return rl_truth(piece);
}

static rl_tensor *fold_truth(rl_call *c, rl_fold fold) {
  rl_all_args *a = c->args;
  uint32_t mask = 0;
  // Unlike in other reductions, an empty list names no dimension.
  if (a->dim.n != 0 && !rl_reduced_dims(a->input, a->dim, &mask)) return NULL;
  rl_reduction r = {mask, a->keepdim, fold, RL_BOOL, truths};
  return rl_dense_as(rl_reduce_terms(&r, a->input, NULL),
                     a->input->dtype == RL_U8 ? RL_U8 : RL_BOOL);
}

static rl_tensor *all(rl_call *c) { return fold_truth(c, RL_FOLD_MIN); }
static rl_tensor *any(rl_call *c) { return fold_truth(c, RL_FOLD_MAX); }

RL_OP(all, "all(Tensor input, int[]? dim=null, bool keepdim=false) -> Tensor",
      "Whether every element is nonzero. The result is bool, or uint8 for uint8.",
      .forms = RL_USUAL | RL_OUT, .forward = all, .flops = rl_flop_per_input,
      .dtypes = RL_UNWIDENED);

RL_OP(any, "any(Tensor input, int[]? dim=null, bool keepdim=false) -> Tensor",
      "Whether some element is nonzero. The result is bool, or uint8 for uint8.",
      .forms = RL_USUAL | RL_OUT, .forward = any, .flops = rl_flop_per_input,
      .dtypes = RL_UNWIDENED);

static rl_tensor *count_nonzero(rl_call *c) {
  rl_count_nonzero_args *a = c->args;
  rl_reduction r = {.fold = RL_FOLD_SUM, .dtype = RL_I64, .terms = truths};
  return rl_reduced_dims(a->input, a->dim, &r.mask) ? rl_reduce_terms(&r, a->input, NULL) : NULL;
}

RL_OP(count_nonzero, "countNonzero(Tensor input, int[]? dim=null) -> Tensor",
      "How many elements are nonzero.", .forms = RL_USUAL, .forward = count_nonzero,
      .flops = rl_flop_per_input, .dtypes = RL_UNWIDENED);

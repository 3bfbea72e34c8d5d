// The largest and smallest elements, and where they are. NaN beats everything, and the first of
// equal elements wins.
#include "ops/op.h"
#include "ops/reduce/reduction.h"

static rl_tensor *extreme(rl_tensor *input, uint32_t mask, bool keepdim, rl_fold fold) {
  RL_REQUIRE(rl_reduced_count(input, mask), RL_ERR_SHAPE,
             "cannot reduce over an empty dimension of shape %s", rl_shape_text(input));
  return rl_reduce(input, mask, keepdim, fold, input->dtype);
}

// Equal elements share the gradient.
static void extreme_grad(rl_call *c, rl_ints dims) {
  rl_tensor *input = rl_input(c, 0);
  uint32_t mask;
  rl_reduced_dims(input, dims, &mask);
  rl_tensor *hits =
      rl_logical_or(rl_eq(input, rl_unreduce(c->result, input, mask)), rl_isnan(input));
  rl_tensor *counts = rl_sum(hits, dims, true, input->dtype);
  RL_GRAD(c, input,
          rl_where(hits, rl_div(rl_unreduce(c->grad, input, mask), counts, RL_NO_INT), rl_int(0)));
}

static rl_tensor *extreme_over_dims(rl_call *c, rl_fold fold) {
  rl_amax_args *a = c->args;
  uint32_t mask;
  return rl_reduced_dims(a->input, a->dim, &mask) ? extreme(a->input, mask, a->keepdim, fold)
                                                  : NULL;
}

static rl_tensor *amax(rl_call *c) { return extreme_over_dims(c, RL_FOLD_MAX); }
static rl_tensor *amin(rl_call *c) { return extreme_over_dims(c, RL_FOLD_MIN); }
static void amax_grad(rl_call *c) { extreme_grad(c, ((rl_amax_args *)c->args)->dim); }

RL_OP(amax, "amax(Tensor input, int[]? dim=null, bool keepdim=false) -> Tensor",
      "The largest value over `dim`, or of all. Equal values share the gradient.",
      .forms = RL_USUAL | RL_OUT, .forward = amax, .grad = amax_grad, .saves = "input result",
      .flops = rl_flop_per_input);

RL_OP(amin, "amin(Tensor input, int[]? dim=null, bool keepdim=false) -> Tensor",
      "The smallest value over `dim`, or of all. Equal values share the gradient.",
      .forms = RL_USUAL | RL_OUT, .forward = amin, .grad = amax_grad, .saves = "input result",
      .flops = rl_flop_per_input);

// Finds the extremes with the fast reduction, then their first places. Returns the indices.
static rl_tensor *locate(rl_call *c, rl_fold fold, rl_tensor **values) {
  rl_argmax_args *a = c->args;
  bool whole = a->dim == RL_NO_INT;
  if (!whole && !rl_wrap_dim(&a->dim, a->input->ndim)) return NULL;
  *values = extreme(a->input, whole ? UINT32_MAX : 1u << a->dim, a->keepdim, fold);
  return rl_locate(*values, a->input, a->dim);
}

static rl_tensor *argmax(rl_call *c) { return locate(c, RL_FOLD_MAX, &(rl_tensor *){NULL}); }
static rl_tensor *argmin(rl_call *c) { return locate(c, RL_FOLD_MIN, &(rl_tensor *){NULL}); }

RL_OP(argmax, "argmax(Tensor input, int? dim=null, bool keepdim=false) -> Tensor",
      "The index of the first largest value along `dim`, or in the flattened tensor.",
      .forms = RL_USUAL | RL_OUT, .forward = argmax, .flops = rl_flop_per_input);

RL_OP(argmin, "argmin(Tensor input, int? dim=null, bool keepdim=false) -> Tensor",
      "The index of the first smallest value along `dim`, or in the flattened tensor.",
      .forms = RL_USUAL | RL_OUT, .forward = argmin, .flops = rl_flop_per_input);

static rl_tensor *max_all(rl_call *c) {
  return extreme(rl_input(c, 0), UINT32_MAX, false, RL_FOLD_MAX);
}
static rl_tensor *min_all(rl_call *c) {
  return extreme(rl_input(c, 0), UINT32_MAX, false, RL_FOLD_MIN);
}
static void all_grad(rl_call *c) { extreme_grad(c, RL_NO_INTS); }

RL_OP(max, "max(Tensor input) -> Tensor", "The largest element.", .forms = RL_USUAL | RL_OUT,
      .forward = max_all, .grad = all_grad, .saves = "input result", .flops = rl_flop_per_input);

RL_OP(min, "min(Tensor input) -> Tensor", "The smallest element.", .forms = RL_USUAL | RL_OUT,
      .forward = min_all, .grad = all_grad, .saves = "input result", .flops = rl_flop_per_input);

// These come before the forms with `dim`, which would take a tensor of one integer as that.
static rl_tensor *max_pair(rl_call *c) { return rl_maximum(rl_input(c, 0), rl_input(c, 1)); }
static rl_tensor *min_pair(rl_call *c) { return rl_minimum(rl_input(c, 0), rl_input(c, 1)); }

RL_OP(max_pair, "max(Tensor input, Tensor other) -> Tensor", "The same as `maximum`.",
      .forms = RL_USUAL | RL_OUT, .compose = max_pair);

RL_OP(min_pair, "min(Tensor input, Tensor other) -> Tensor", "The same as `minimum`.",
      .forms = RL_USUAL | RL_OUT, .compose = min_pair);

static rl_tensor *values_and_indices(rl_call *c, rl_fold fold) {
  rl_tensor *values = NULL;
  rl_tensor *indices = locate(c, fold, &values);
  return rl_return_list(c, RL_TENSORS(values, indices));
}

static rl_tensor *max_dim(rl_call *c) { return values_and_indices(c, RL_FOLD_MAX); }
static rl_tensor *min_dim(rl_call *c) { return values_and_indices(c, RL_FOLD_MIN); }

static void indexed_grad(rl_call *c) {
  rl_max_dim_args *a = c->args;
  rl_tensor *indices = rl_unreduce(c->results.v[1], a->input, 1u << a->dim);
  rl_tensor *grad = rl_unreduce(c->grad, a->input, 1u << a->dim);
  RL_GRAD(c, a->input, rl_scatter(rl_zero_grad(a->input), a->dim, indices, grad));
}

RL_OP(max_dim, "max(Tensor input, int dim, bool keepdim=false) -> (Tensor values, Tensor indices)",
      "The largest values along `dim`, and the first index of each.", .forms = RL_USUAL | RL_OUT,
      .forward = max_dim, .grad = indexed_grad, .saves = "indices", .flops = rl_flop_per_input);

RL_OP(min_dim, "min(Tensor input, int dim, bool keepdim=false) -> (Tensor values, Tensor indices)",
      "The smallest values along `dim`, and the first index of each.", .forms = RL_USUAL | RL_OUT,
      .forward = min_dim, .grad = indexed_grad, .saves = "indices", .flops = rl_flop_per_input);

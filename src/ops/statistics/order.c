// Statistics that are read off the sorted values.
#include "ops/shorthand.h"

// The values at `indices`, which have size 1 along `dim`, and those indices.
static rl_tensor *return_picked(rl_call *c, int64_t dim, bool keepdim, rl_tensor *indices) {
  rl_ints dropped = {&dim, !keepdim};
  rl_tensor *values = rl_squeeze(rl_gather(rl_input(c, 0), dim, indices), dropped);
  return rl_return_list(c, RL_TENSORS(values, rl_contiguous(rl_squeeze(indices, dropped))));
}

static bool wrap_filled_dim(int64_t *dim, const rl_tensor *input) {
  if (!rl_wrap_dim(dim, input->ndim)) return false;
  RL_REQUIRE(rl_dim_size(input, *dim) > 0, RL_ERR_INDEX, "dim %d of shape %s has no elements",
             (int)*dim, rl_shape_text(input));
  return true;
}

static rl_tensor *kthvalue(rl_call *c) {
  rl_kthvalue_args *a = c->args;
  if (!wrap_filled_dim(&a->dim, a->input)) return NULL;
  RL_REQUIRE(a->k >= 1, RL_ERR_INDEX, "k counts from 1, but is %lld", (long long)a->k);
  return return_picked(c, a->dim, a->keepdim, rl_pick_sorted(a->input, a->dim, a->k, RL_PICK_LAST));
}

RL_OP(kthvalue,
      "kthvalue(Tensor input, int k, int dim=-1, bool keepdim=false) -> (Tensor values, Tensor "
      "indices)",
      "The `k`th smallest values along `dim`, counting from 1, and where they are.",
      .forms = RL_USUAL | RL_OUT, .compose = kthvalue);

static rl_tensor *mode(rl_call *c) {
  rl_mode_args *a = c->args;
  if (!wrap_filled_dim(&a->dim, a->input)) return NULL;
  return return_picked(c, a->dim, a->keepdim,
                       rl_pick_sorted(a->input, a->dim, RL_NO_INT, RL_PICK_COMMONEST));
}

RL_OP(mode, "mode(Tensor input, int dim=-1, bool keepdim=false) -> (Tensor values, Tensor indices)",
      "The commonest values along `dim`, the smallest of them in a tie, and where they last are.",
      .forms = RL_USUAL | RL_OUT, .compose = mode);

// The rank of the largest number along `dim`. NaNs sort after it.
static rl_tensor *last_rank(rl_tensor *input, int64_t dim) {
  return rl_clamp_min(rl_sub(rl_sum_along(rl_eq(input, input), dim, true), rl_int(1), 1),
                      rl_int(0));
}

static rl_tensor *nanmedian(rl_call *c) {
  rl_tensor *input = rl_input(c, 0), *is_number = rl_eq(input, input);
  return rl_median(rl_holds_anywhere(is_number) ? rl_masked_select(input, is_number) : input);
}

RL_OP(nanmedian, "nanmedian(Tensor input) -> Tensor",
      "The `median` of the elements that are not NaN.", .forms = RL_USUAL, .compose = nanmedian);

static rl_tensor *nanmedian_dim(rl_call *c) {
  rl_nanmedian_dim_args *a = c->args;
  if (!wrap_filled_dim(&a->dim, a->input)) return NULL;
  return return_picked(c, a->dim, a->keepdim,
                       rl_pick_sorted(a->input, a->dim, RL_NO_INT, RL_PICK_MIDDLE));
}

RL_OP(nanmedian_dim,
      "nanmedian(Tensor input, int dim, bool keepdim=false) -> (Tensor values, Tensor indices)",
      "The same along `dim`, and where they are.", .forms = RL_USUAL | RL_OUT,
      .compose = nanmedian_dim);

static rl_tensor *read_ranks(rl_tensor *sorted, rl_tensor *ranks) {
  return rl_gather(sorted, -1, rl_to(ranks, RL_I64, false));
}

static rl_tensor *interpolate_ranks(rl_tensor *sorted, rl_tensor *ranks, int64_t interpolation) {
  if (interpolation == RL_INTERPOLATION_NEAREST) return read_ranks(sorted, rl_round(ranks, 0));
  if (interpolation == RL_INTERPOLATION_HIGHER) return read_ranks(sorted, rl_ceil(ranks));
  rl_tensor *below = read_ranks(sorted, ranks);
  if (interpolation == RL_INTERPOLATION_LOWER) return below;
  return rl_lerp(below, read_ranks(sorted, rl_ceil(ranks)),
                 interpolation == RL_INTERPOLATION_LINEAR ? rl_typed_like(rl_frac(ranks), sorted)
                                                          : rl_float(0.5));
}

static rl_tensor *quantile(rl_call *c) {
  rl_quantile_args *a = c->args;
  rl_tensor *input = a->input;
  bool whole = a->dim == RL_NO_INT || !input->ndim;
  if ((a->dim != RL_NO_INT && !rl_wrap_dim(&a->dim, input->ndim)) ||
      !rl_check_dims(a->q, "q", 0, 1))
    return NULL;
  RL_REQUIRE(input->numel > 0, RL_ERR_SHAPE, "an input of shape %s has no quantiles",
             rl_shape_text(input));
  RL_REQUIRE(!rl_holds_anywhere(rl_ne(a->q, rl_clamp(a->q, rl_int(0), rl_int(1)))),
             RL_ERR_INVALID_ARGUMENT, "q must be from 0 to 1");
  rl_tensor *lines =
      whole ? rl_flatten(input, 0, -1) : rl_movedim(input, RL_INTS(a->dim), RL_INTS(-1));
  rl_tensor *sorted = rl_nth(rl_sort(lines, -1, false, true), 0);
  if (!sorted) return NULL;
  // Ranks are in the input's dtype, so that ties fall as in PyTorch, while it can count that far.
  int64_t size = sorted->shape[sorted->ndim - 1];
  rl_tensor *q = rl_cast(a->q, size > 1 << 24 ? RL_F64 : input->dtype),
            *last = last_rank(lines, -1);
  rl_tensor *ranks = rl_mul(q, last);
  if (c->op == &rl_op_quantile)
    ranks = rl_replaced(ranks, rl_lt(last, rl_int(size - 1)), (double)(size - 1));
  rl_tensor *result =
      rl_movedim(interpolate_ranks(sorted, ranks, a->interpolation), RL_INTS(-1), RL_INTS(0));
  for (int d = 0; a->keepdim && d < input->ndim; d++)
    if (whole || d == a->dim) result = rl_unsqueeze(result, d + 1);
  return rl_contiguous(a->q->ndim ? result : rl_select(result, 0, 0));
}

RL_OP(
    quantile,
    "quantile(Tensor input, Operand q, int? dim=null, bool keepdim=false, *, "
    "{linear|lower|higher|midpoint|nearest} interpolation='linear') -> Tensor",
    "The values below which the fractions `q` lie, along `dim` or of everything. A vector `q` adds "
    "a first dimension.",
    .forms = RL_USUAL | RL_OUT, .dtypes = RL_FLOATS, .compose = quantile);

RL_OP(nanquantile,
      "nanquantile(Tensor input, Operand q, int? dim=null, bool keepdim=false, *, "
      "{linear|lower|higher|midpoint|nearest} interpolation='linear') -> Tensor",
      "The `quantile` of the elements that are not NaN.", .forms = RL_USUAL | RL_OUT,
      .dtypes = RL_FLOATS, .compose = quantile);

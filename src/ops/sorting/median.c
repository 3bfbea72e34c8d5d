// Of two middle values the median is the lower, and any NaN makes it NaN.
#include "ops/op.h"

// The index of the middle value along a valid `dim`, which is kept.
static rl_tensor *middle_indices(rl_tensor *input, int64_t dim) {
  return rl_pick_sorted(input, dim, RL_NO_INT, RL_PICK_MIDDLE);
}

static rl_tensor *median(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  // With no elements, mean gives NaN and max gives the error for integers.
  if (input->numel == 0)
    return rl_is_float(input->dtype) ? rl_mean(input, RL_NO_INTS, false, RL_NO_DTYPE)
                                     : rl_max(input);
  rl_tensor *flat = rl_flatten(input, 0, -1);
  rl_tensor *middle = rl_gather(flat, 0, middle_indices(flat, 0));
  // The maximum of the equal values shares the gradient among them, and lets NaN win.
  return rl_max(rl_masked_select(flat, rl_logical_or(rl_eq(flat, middle), rl_isnan(flat))));
}

RL_OP(median, "median(Tensor input) -> Tensor",
      "The middle element, or the lower of the two middle ones.", .forms = RL_USUAL,
      .compose = median);

static rl_tensor *median_dim(rl_call *c) {
  rl_median_dim_args *a = c->args;
  if (!rl_wrap_dim(&a->dim, a->input->ndim)) return NULL;
  rl_tensor *first_nan = rl_argmax(a->input, a->dim, true);
  rl_tensor *has_nan = rl_isnan(rl_gather(a->input, a->dim, first_nan));
  rl_tensor *indices = rl_where(has_nan, first_nan, middle_indices(a->input, a->dim));
  rl_tensor *values = rl_gather(a->input, a->dim, indices);
  rl_ints dropped = a->keepdim ? RL_EMPTY_INTS : RL_INTS(a->dim);
  return rl_return_list(c, RL_TENSORS(rl_squeeze(values, dropped), rl_squeeze(indices, dropped)));
}

RL_OP(median_dim,
      "median(Tensor input, int dim, bool keepdim=false) -> (Tensor values, Tensor indices)",
      "The medians along `dim`, and where they are.", .forms = RL_USUAL | RL_OUT,
      .compose = median_dim);

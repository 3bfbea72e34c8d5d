// Ops that make lists of indices, or move elements by one.
#include "ops/indexing/selection.h"
#include "ops/shorthand.h"

static rl_tensor *triangle_indices(rl_call *c) {
  rl_tril_indices_args *a = c->args;
  rl_tensor *mask = (c->op == &rl_op_tril_indices ? rl_tril : rl_triu)(
      rl_ones(RL_INTS(a->row, a->col), RL_BOOL), a->offset);
  return rl_contiguous(rl_to(rl_t(rl_nonzero(mask)), rl_dtype_or(a->dtype, RL_I64), false));
}

RL_OP(tril_indices, "trilIndices(int row, int col, int offset=0, *, dtype? dtype=null) -> Tensor",
      "The rows and the columns of what `tril` keeps, as `[2, count]`.", .forms = RL_FUNCTION,
      .flags = RL_MOVES, .compose = triangle_indices);

RL_OP(triu_indices, "triuIndices(int row, int col, int offset=0, *, dtype? dtype=null) -> Tensor",
      "The rows and the columns of what `triu` keeps, as `[2, count]`.", .forms = RL_FUNCTION,
      .flags = RL_MOVES, .compose = triangle_indices);

static rl_tensor *unravel_index(rl_call *c) {
  rl_unravel_index_args *a = c->args;
  if (!rl_check_index_dtype(a->indices) || !rl_check_shape(a->shape)) return NULL;
  rl_tensor *rest = rl_to(a->indices, RL_I64, false), *coordinates[RL_MAX_DIMS];
  for (int d = a->shape.n - 1; d >= 0; d--) {
    coordinates[d] = rl_remainder(rest, rl_int(a->shape.v[d]));
    rest = rl_floor_divide(rest, rl_int(a->shape.v[d]));
  }
  return rl_return_list(c, (rl_tensors){coordinates, a->shape.n});
}

RL_OP(unravel_index, "unravelIndex(Tensor indices, int[] shape) -> Tensor[]",
      "Places in a flattened tensor of this shape, as one index for each dimension.",
      .forms = RL_FUNCTION, .compose = unravel_index);

static rl_tensor *combination_indices(rl_call *c) {
  rl_combination_indices_args *a = c->args;
  // With replacement, they are the combinations of a longer list, with each place's number taken
  // off.
  int64_t r = a->r, spare = a->with_replacement ? a->size - 1 : a->size - r,
          rise = !a->with_replacement;
  double count = r > 0 && spare >= 0;
  for (int64_t k = 1; k <= r && k <= spare && count <= (double)RL_MAX_NUMEL; k++)
    count = round(count * (double)(spare + r + 1 - k) / (double)k);
  RL_REQUIRE(count <= (double)RL_MAX_NUMEL, RL_ERR_SHAPE,
             "there are more than 2^32 - 1 combinations");
  rl_tensor *result = rl_new_tensor(RL_I64, r ? RL_INTS((int64_t)count, r) : RL_INTS(0));
  if (!result || !result->numel) return result;
  int64_t *row = result->data, *end = row + result->numel;
  for (int64_t k = 0; k < r; k++) row[k] = k * rise;
  for (row += r; row < end; row += r) {
    int64_t moved = r - 1;
    while (row[moved - r] == spare + moved * rise) moved--;
    for (int64_t k = 0; k < r; k++)
      row[k] = k < moved ? row[k - r] : row[moved - r] + 1 + (k - moved) * rise;
  }
  return result;
}

RL_OP(combination_indices, "combinationIndices(int size, int r, bool withReplacement) -> Tensor",
      "The combinations of the numbers below `size`, in order.", .flags = RL_CONSTANT | RL_MOVES,
      .forward = combination_indices);

static rl_tensor *combinations(rl_call *c) {
  rl_combinations_args *a = c->args;
  if (!rl_check_dims(a->input, "input", 1, 1)) return NULL;
  RL_REQUIRE(a->r >= 0, RL_ERR_INVALID_ARGUMENT, "r must be at least 0, not %lld", (long long)a->r);
  return rl_take_flat(a->input, rl_combination_indices(a->input->numel, a->r, a->with_replacement));
}

RL_OP(combinations, "combinations(Tensor input, int r=2, bool withReplacement=false) -> Tensor",
      "Each choice of `r` elements of a vector, one in each row.", .forms = RL_FUNCTION,
      .flags = RL_MOVES, .compose = combinations);

static rl_tensor *masked_scatter(rl_call *c) {
  rl_masked_scatter_args *a = c->args;
  RL_REQUIRE(a->mask->dtype == RL_BOOL, RL_ERR_DTYPE, "mask must be bool, not %s",
             rl_dtype_name(a->mask->dtype));
  rl_dims shape = rl_copy_shape(a->input);
  if (!rl_broadcast_shape(&shape, rl_shape(a->mask))) return NULL;
  rl_tensor *places = rl_select(rl_nonzero(rl_ravel(rl_expand(a->mask, rl_list(&shape)))), 1, 0);
  if (!places) return NULL;
  RL_REQUIRE(places->numel <= a->source->numel, RL_ERR_SHAPE,
             "the mask picks %lld elements, but source has only %lld", (long long)places->numel,
             (long long)a->source->numel);
  rl_tensor *values = rl_narrow(rl_flatten(a->source, 0, -1), 0, 0, places->numel);
  return rl_view(
      rl_index_copy(rl_flatten(rl_expand(a->input, rl_list(&shape)), 0, -1), 0, places, values),
      rl_list(&shape));
}

RL_OP(masked_scatter, "maskedScatter(Tensor input, Tensor mask, Tensor source) -> Tensor",
      "`input`, with the elements of `source` in turn where `mask` holds.",
      .forms = RL_USUAL | RL_IN_PLACE, .flags = RL_MOVES, .compose = masked_scatter);

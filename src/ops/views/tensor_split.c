// NumPy's ways to split: into a number of pieces, or at given places.
#include "ops/indexing/selection.h"
#include "ops/shorthand.h"

enum { MOST_PIECES = 1 << 22 };

static int64_t *new_sizes(rl_tensor *input, int64_t *dim, int64_t count) {
  RL_REQUIRE(count > 0 && count <= MOST_PIECES, RL_ERR_INVALID_ARGUMENT,
             "there must be from 1 to 2^22 pieces, not %lld", (long long)count);
  if (!rl_check_dims(input, "input", 1, RL_MAX_DIMS) || !rl_wrap_dim(dim, input->ndim)) return NULL;
  return rl_scratch((uint64_t)count, sizeof(int64_t));
}

static rl_tensor *split_evenly(rl_call *c, int64_t count, int64_t dim) {
  rl_tensor *input = rl_input(c, 0);
  int64_t *sizes = new_sizes(input, &dim, count);
  if (!sizes) return NULL;
  for (int64_t i = 0; i < count; i++)
    sizes[i] = input->shape[dim] / count + (i < input->shape[dim] % count);
  return rl_return_list(c, rl_split_sections(input, (rl_ints){sizes, (int)count}, dim));
}

// Places count as in a slice, so pieces overlap if they are out of order.
static rl_tensor *split_at(rl_call *c, rl_ints places, int64_t dim) {
  rl_tensor *input = rl_input(c, 0);
  int count = places.n + 1;
  int64_t *sizes = new_sizes(input, &dim, count),
          *starts = rl_scratch((uint64_t)count, sizeof *starts);
  rl_tensor **pieces = rl_scratch((uint64_t)count, sizeof *pieces);
  if (rl_failed()) return NULL;
  bool ordered = true;
  for (int64_t i = 0, start = 0, size = input->shape[dim]; i < count; i++) {
    int64_t end = i == places.n ? size : places.v[i] + (places.v[i] < 0 ? size : 0);
    end = end < 0 ? 0 : end > size ? size : end;
    ordered &= end >= start;
    starts[i] = start;
    sizes[i] = end > start ? end - start : 0;
    start = end;
  }
  // One split has one gradient to fill, where views that are made apart have one each.
  if (ordered) return rl_return_list(c, rl_split_sections(input, (rl_ints){sizes, count}, dim));
  for (int i = 0; i < count; i++) pieces[i] = rl_narrow(input, dim, starts[i], sizes[i]);
  return rl_return_list(c, (rl_tensors){pieces, count});
}

static rl_tensor *tensor_split_by_tensor(rl_call *c) {
  rl_tensor_split_by_tensor_args *a = c->args;
  rl_tensor *given = a->tensor_indices_or_sections;
  if (!rl_check_index_dtype(given) || !rl_check_dims(given, "the indices", 0, 1)) return NULL;
  if (!given->ndim) return split_evenly(c, rl_read_int(given), a->dim);
  int64_t *places = new_sizes(a->input, &a->dim, given->numel + 1);
  for (int64_t i = 0; !rl_failed() && i < given->numel; i++) {
    rl_tensor *place = rl_select(given, 0, i);
    if (place) places[i] = rl_read_int(place);
  }
  return rl_failed() ? NULL : split_at(c, (rl_ints){places, (int)given->numel}, a->dim);
}

static rl_tensor *split_along(rl_call *c, int64_t dim) {
  const rl_value *how = &rl_args(c)[1];
  return c->op->kinds[1] == RL_KIND_INT ? split_evenly(c, how->integer, dim)
                                        : split_at(c, how->ints, dim);
}

static rl_tensor *tensor_split(rl_call *c) { return split_along(c, rl_args(c)[2].integer); }

RL_OP(tensor_split_by_tensor,
      "tensorSplit(Tensor input, Tensor tensorIndicesOrSections, int dim=0) -> Tensor[]",
      "Splits into as many views as a 0-d tensor says, or at the places in a vector.",
      .forms = RL_USUAL, .flags = RL_MOVES, .compose = tensor_split_by_tensor);

RL_OP(tensor_split, "tensorSplit(Tensor input, int sections, int dim=0) -> Tensor[]",
      "Exactly this many views along `dim`. The first ones may be longer by one.",
      .forms = RL_USUAL, .flags = RL_MOVES, .compose = tensor_split);

RL_OP(tensor_split_at, "tensorSplit(Tensor input, int[] indices, int dim=0) -> Tensor[]",
      "The views before, between and after these places along `dim`.", .forms = RL_USUAL,
      .flags = RL_MOVES, .compose = tensor_split);

static rl_tensor *split_exactly(rl_call *c, int dim, int least_rank) {
  const rl_tensor *input = rl_input(c, 0);
  if (!rl_check_dims(input, "input", least_rank, RL_MAX_DIMS)) return NULL;
  int64_t count = c->op->kinds[1] == RL_KIND_INT ? rl_args(c)[1].integer : 1;
  RL_REQUIRE(count <= 0 || input->shape[dim] % count == 0, RL_ERR_SHAPE,
             "dim %d of shape %s does not divide into %lld equal pieces", dim, rl_shape_text(input),
             (long long)count);
  return split_along(c, dim);
}

static rl_tensor *hsplit(rl_call *c) { return split_exactly(c, rl_input(c, 0)->ndim > 1, 1); }
static rl_tensor *vsplit(rl_call *c) { return split_exactly(c, 0, 2); }

RL_OP(hsplit, "hsplit(Tensor input, int sections) -> Tensor[]",
      "Equal views along the second dimension, or along a vector.", .forms = RL_USUAL,
      .flags = RL_MOVES, .compose = hsplit);

RL_OP(hsplit_at, "hsplit(Tensor input, int[] indices) -> Tensor[]",
      "The same, cut at these places.", .forms = RL_USUAL, .flags = RL_MOVES, .compose = hsplit);

RL_OP(vsplit, "vsplit(Tensor input, int sections) -> Tensor[]",
      "Equal views along the first dimension.", .forms = RL_USUAL, .flags = RL_MOVES,
      .compose = vsplit);

RL_OP(vsplit_at, "vsplit(Tensor input, int[] indices) -> Tensor[]",
      "The same, cut at these places.", .forms = RL_USUAL, .flags = RL_MOVES, .compose = vsplit);

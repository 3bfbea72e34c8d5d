#include "ops/op.h"

static bool multiply_size(int64_t *size, int64_t times) {
  RL_REQUIRE(times >= 0, RL_ERR_INVALID_ARGUMENT, "cannot repeat %lld times", (long long)times);
  RL_REQUIRE((double)*size * (double)times < (double)RL_MAX_VIEW_NUMEL, RL_ERR_SHAPE,
             "%lld repeats of %lld entries are too many", (long long)times, (long long)*size);
  *size *= times;
  return true;
}

// A copy in which each of `blocks` equal stretches of the elements comes `times` times over.
static rl_tensor *repeat_blocks(rl_tensor *t, int64_t blocks, int64_t times) {
  if (!t) return NULL;
  int64_t length = blocks ? t->numel / blocks : 0;
  rl_tensor *once = rl_reshape(t, RL_INTS(blocks, 1, length));
  return rl_clone(rl_expand(once, RL_INTS(blocks, times, length)));
}

// The shorter of the shape and `repeats` is padded with leading ones.
static rl_tensor *tile(rl_call *c) {
  rl_repeat_args *a = c->args;
  const rl_tensor *input = a->input;
  int ndim = a->repeats.n > input->ndim ? a->repeats.n : input->ndim;
  if (!rl_check_rank(ndim)) return NULL;
  rl_dims shape = {.n = ndim};
  int64_t sizes[RL_MAX_DIMS], times[RL_MAX_DIMS];
  for (int d = 0; d < ndim; d++) {
    int own = d - ndim + input->ndim, given = d - ndim + a->repeats.n;
    shape.v[d] = sizes[d] = own < 0 ? 1 : input->shape[own];
    times[d] = given < 0 ? 1 : a->repeats.v[given];
    if (!multiply_size(&shape.v[d], times[d])) return NULL;
  }
  if (!rl_check_shape(rl_list(&shape))) return NULL;
  int64_t numel = rl_product(rl_list(&shape), 0, ndim);
  RL_REQUIRE(numel <= RL_MAX_NUMEL, RL_ERR_SHAPE, "shape %s is too large",
             rl_ints_text(rl_list(&shape)));
  // Innermost first, so that the copies of short stretches are made while there are few of them.
  rl_tensor *result = numel ? a->input : repeat_blocks(a->input, 1, 0);
  for (int d = ndim - 1; d >= 0 && numel; d--)
    if (times[d] > 1)
      result = repeat_blocks(result, rl_product((rl_ints){sizes, ndim}, 0, d), times[d]);
  return rl_view(result == input ? rl_clone(result) : result, rl_list(&shape));
}

RL_OP(tile, "tile(Tensor input, int... dims) -> Tensor",
      "Repeats the whole tensor along each of the last dimensions.", .forms = RL_USUAL,
      .flags = RL_MOVES, .compose = tile);

static rl_tensor *repeat(rl_call *c) {
  rl_repeat_args *a = c->args;
  RL_REQUIRE(a->repeats.n >= a->input->ndim, RL_ERR_SHAPE,
             "repeats %s has fewer dimensions than shape %s", rl_ints_text(a->repeats),
             rl_shape_text(a->input));
  return tile(c);
}

RL_OP(repeat, "repeat(Tensor input, int... repeats) -> Tensor",
      "Repeats the whole tensor along each dimension. Further repeats add leading dimensions.",
      .forms = RL_METHOD, .flags = RL_MOVES, .compose = repeat);

static rl_tensor *repeated_indices(rl_call *c) {
  rl_tensor *counts = rl_dense_as(rl_input(c, 0), RL_I64);
  if (!counts) return NULL;
  const int64_t *count = counts->data;
  int64_t total = 0;
  for (int64_t i = 0; i < counts->numel; i++) {
    int64_t entries = 1;
    if (!multiply_size(&entries, count[i])) return NULL;
    if (total < RL_MAX_VIEW_NUMEL) total += entries;
  }
  rl_tensor *result = rl_new_tensor(RL_I64, RL_INTS(total));
  if (!result) return NULL;
  int64_t *next = result->data;
  for (int64_t i = 0; i < counts->numel; i++)
    for (int64_t k = 0; k < count[i]; k++) *next++ = i;
  return result;
}

RL_OP(repeated_indices, "repeatedIndices(Tensor counts) -> Tensor",
      "Lists each i, `counts[i]` times.", .flags = RL_MOVES | RL_CONSTANT,
      .forward = repeated_indices);

static rl_tensor *repeat_interleave(rl_call *c) {
  rl_repeat_interleave_args *a = c->args;
  rl_tensor *input = a->input, *repeats = a->repeats;
  int64_t dim = a->dim == RL_NO_INT ? 0 : a->dim;
  if (a->dim == RL_NO_INT || input->ndim == 0) input = rl_flatten(input, 0, -1);
  if (!input || !rl_wrap_dim(&dim, input->ndim)) return NULL;
  RL_REQUIRE(RL_INTEGERS >> repeats->dtype & 1, RL_ERR_DTYPE, "repeats must be integers, not %s",
             rl_dtype_name(repeats->dtype));
  RL_REQUIRE(repeats->ndim <= 1 && (repeats->numel == 1 || repeats->numel == input->shape[dim]),
             RL_ERR_SHAPE, "repeats of shape %s does not fit the %lld entries to repeat",
             rl_shape_text(repeats), (long long)input->shape[dim]);
  if (repeats->numel != 1) return rl_index_select(input, dim, rl_repeated_indices(repeats));
  int64_t times = rl_read_int(repeats);
  rl_dims shape = rl_copy_shape(input);
  if (!multiply_size(&shape.v[dim], times)) return NULL;
  int64_t blocks = rl_product(rl_shape(input), 0, (int)dim + 1);
  return rl_view(repeat_blocks(input, blocks, times), rl_list(&shape));
}

RL_OP(repeat_interleave, "repeatInterleave(Tensor input, Operand repeats, int? dim=null) -> Tensor",
      "Repeats each entry of `dim`, or each element, by one count or by its own.",
      .forms = RL_USUAL, .flags = RL_MOVES, .compose = repeat_interleave);

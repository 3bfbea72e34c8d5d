#include "kernels/cast.h"
#include "ops/op.h"

enum { CHUNK = 4096 };

// Reads whether the elements from `first` on are nonzero, and returns how many it read.
static size_t read_flags(uint8_t *flags, const rl_iter *it, rl_dtype dtype, size_t first) {
  size_t count = rl_min_size(CHUNK, it->numel - first);
  for (rl_run run = rl_runs(it, first, first + count); rl_next_run(&run); flags += run.n)
    rl_cast_run(flags, RL_BOOL, 1, run.at[0], dtype, it->stride[0][0], run.n);
  return count;
}

static rl_tensor *nonzero(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  uint8_t flags[CHUNK];
  rl_iter it;
  rl_iter_init(&it, rl_shape(input), RL_TENSORS(input));
  size_t found = 0;
  for (size_t done = 0, count; done < it.numel; done += count) {
    count = read_flags(flags, &it, input->dtype, done);
    for (size_t i = 0; i < count; i++) found += flags[i] != 0;
  }
  rl_tensor *result = rl_new_tensor(RL_I64, RL_INTS((int64_t)found, input->ndim));
  if (!result || result->numel == 0) return result;

  int last = input->ndim - 1;
  int64_t *next = result->data, position[RL_MAX_DIMS] = {0};
  size_t width = (size_t)input->shape[last], column = 0;
  for (size_t done = 0, count; done < it.numel; done += count) {
    count = read_flags(flags, &it, input->dtype, done);
    for (size_t first = 0, n; first < count; first += n) {
      n = rl_min_size(count - first, width - column);
      for (size_t i = 0; i < n; i++) {
        if (!flags[first + i]) continue;
        for (int d = 0; d < last; d++) *next++ = position[d];
        *next++ = (int64_t)(column + i);
      }
      column += n;
      if (column < width) continue;
      column = 0;
      for (int d = last - 1; d >= 0 && ++position[d] == input->shape[d]; d--) position[d] = 0;
    }
  }
  return result;
}

RL_OP(argwhere, "argwhere(Tensor input) -> Tensor",
      "The indices of the elements that are not zero, one in each row.", .forms = RL_USUAL | RL_OUT,
      .flags = RL_MOVES, .forward = nonzero, .dtypes = RL_UNWIDENED);

RL_OP(nonzero, "nonzero(Tensor input) -> Tensor",
      "`argwhere` under the name that js/tensor/search.ts gives an `asTuple` option.",
      .flags = RL_MOVES | RL_CONSTANT, .forward = nonzero, .dtypes = RL_UNWIDENED);

static rl_tensor *masked_select(rl_call *c) {
  rl_masked_select_args *a = c->args;
  RL_REQUIRE(a->mask->dtype == RL_BOOL, RL_ERR_DTYPE, "mask must be bool, not %s",
             rl_dtype_name(a->mask->dtype));
  rl_dims shape = rl_copy_shape(a->input);
  if (!rl_broadcast_shape(&shape, rl_shape(a->mask))) return NULL;
  rl_tensor *mask = rl_flatten(rl_expand(a->mask, rl_list(&shape)), 0, -1);
  rl_tensor *places = rl_select(rl_nonzero(mask), 1, 0);
  return rl_take(rl_expand(a->input, rl_list(&shape)), places, RL_NO_INT, RL_MODE_RAISE);
}

RL_OP(masked_select, "maskedSelect(Tensor input, Tensor mask) -> Tensor",
      "The elements where `mask` is true, in one dimension. The two broadcast together.",
      .forms = RL_USUAL | RL_OUT, .flags = RL_MOVES, .compose = masked_select);

#include "kernels/sort.h"
#include "ops/op.h"

typedef struct {
  const rl_tensor *sorted, *values;
  int64_t *places;
  size_t size, values_per_row;
  bool right;
} search_job;

static void search_values(void *context, size_t begin, size_t end, int thread) {
  const search_job job = *(const search_job *)context;
  const void *sorted = job.sorted->data;
  rl_dtype dtype = job.sorted->dtype;
  for (size_t i = begin; i < end; i++) {
    uint64_t key = rl_sort_key(job.values->data, dtype, i);
    size_t row = i / job.values_per_row * job.size, low = 0, high = job.size;
    while (low < high) {
      size_t middle = low + (high - low) / 2;
      uint64_t found = rl_sort_key(sorted, dtype, row + middle);
      if (found < key || (job.right && found == key)) low = middle + 1;
      else high = middle;
    }
    job.places[i] = (int64_t)low;
  }
}

static rl_tensor *searchsorted(rl_call *c) {
  rl_searchsorted_args *a = c->args;
  rl_tensor *sorted = a->sorted_sequence, *values = a->input;
  int last = sorted->ndim - 1;
  RL_REQUIRE(
      last == 0 || (last > 0 && values->ndim == sorted->ndim &&
                    rl_ints_equal((rl_ints){sorted->shape, last}, (rl_ints){values->shape, last})),
      RL_ERR_SHAPE, "a sequence of shape %s must be 1-d, or have the rows of the input's %s",
      rl_shape_text(sorted), rl_shape_text(values));
  RL_REQUIRE(!a->right || a->side != RL_SIDE_LEFT, RL_ERR_INVALID_ARGUMENT,
             "side is 'left', but right is true");
  RL_REQUIRE(!a->sorter || rl_ints_equal(rl_shape(a->sorter), rl_shape(sorted)), RL_ERR_SHAPE,
             "sorter has shape %s, but the sequence has shape %s", rl_shape_text(a->sorter),
             rl_shape_text(sorted));
  rl_dtype dtype = rl_compute_dtype(rl_result_dtype(RL_TENSORS(sorted, values)));
  rl_tensor *places = rl_new_tensor(RL_I64, rl_shape(values));
  search_job job = {
      .sorted = rl_dense_as(a->sorter ? rl_gather(sorted, last, a->sorter) : sorted, dtype),
      .values = rl_dense_as(values, dtype),
      .size = (size_t)sorted->shape[last],
      .values_per_row = (size_t)(last ? values->shape[last] : values->numel),
      .right = a->right || a->side == RL_SIDE_RIGHT};
  if (rl_failed()) return NULL;
  job.places = places->data;
  rl_parallel_for((size_t)values->numel, rl_grain(64), search_values, &job);
  return rl_dense_as(places, a->out_int32 ? RL_I32 : RL_I64);
}

RL_OP(searchsorted,
      "searchsorted(Tensor sortedSequence, Operand input, *, bool outInt32=false, bool "
      "right=false, {left|right}? side=null, Tensor? sorter=null) -> Tensor",
      "Where each value would go in the last dimension of `sortedSequence`: before its equals, or "
      "with `right` after them.",
      .forms = RL_FUNCTION | RL_OUT, .flags = RL_MOVES, .forward = searchsorted);

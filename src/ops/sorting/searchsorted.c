#include "kernels/cast.h"
#include "kernels/sort.h"
#include "ops/op.h"

typedef struct {
  rl_iter it; // The places, the values, and the start of each one's sequence.
  rl_dtype dtype, value_dtype, sorted_dtype;
  size_t size;
  ptrdiff_t stride;
  bool right, narrow;
} search_job;

static uint64_t widened_key(const void *element, rl_dtype from, rl_dtype to) {
  _Alignas(8) char wide[8];
  rl_cast_run(wide, to, 0, element, from, 0, 1);
  return rl_sort_key(wide, to, 0);
}

static inline uint64_t key_of(const void *element, rl_dtype from, rl_dtype to) {
  return from == to ? rl_sort_key(element, to, 0) : widened_key(element, from, to);
}

static size_t place_of(const search_job *job, uint64_t key, const char *sorted) {
  size_t low = 0;
  // No branch depends on the data, since it would be guessed wrong half the time.
  for (size_t places = job->size + 1; places > 1; places -= places / 2) {
    uint64_t found = key_of(rl_advance(sorted, low + places / 2 - 1, job->stride),
                            job->sorted_dtype, job->dtype);
    low += places / 2 & -(size_t)((found < key) | (job->right & (found == key)));
  }
  return low;
}

static void search_values(void *context, size_t begin, size_t end, int thread) {
  const search_job *job = context;
  const rl_iter *it = &job->it;
  for (rl_run run = rl_runs(it, begin, end); rl_next_run(&run);)
    for (size_t i = 0; i < run.n; i++) {
      uint64_t key =
          key_of(rl_advance(run.at[1], i, it->stride[1][0]), job->value_dtype, job->dtype);
      size_t place = place_of(job, key, rl_advance(run.at[2], i, it->stride[2][0]));
      if (job->narrow) ((int32_t *)run.at[0])[i] = (int32_t)place;
      else ((int64_t *)run.at[0])[i] = (int64_t)place;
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
  rl_tensor *places = rl_new_tensor(a->out_int32 ? RL_I32 : RL_I64, rl_shape(values));
  if (a->sorter) sorted = rl_gather(sorted, last, a->sorter);
  // Widening the sequence once pays if it is searched often.
  if (sorted && sorted->numel <= values->numel) sorted = rl_dense_as(sorted, dtype);
  if (rl_failed() || !values->numel) return places;
  search_job job = {.dtype = dtype,
                    .value_dtype = values->dtype,
                    .sorted_dtype = sorted->dtype,
                    .size = (size_t)sorted->shape[last],
                    .stride = (ptrdiff_t)((size_t)sorted->strides[last] * rl_item_size(sorted)),
                    .right = a->right || a->side == RL_SIDE_RIGHT,
                    .narrow = a->out_int32};
  rl_dims rows = rl_copy_shape(sorted);
  rows.v[last] = 1;
  // An empty sequence has no first element, and is never read.
  rl_tensor *starts =
      job.size ? rl_restride(sorted, rl_list(&rows), sorted->strides, sorted->offset) : values;
  if (!starts) return NULL;
  rl_iter_init(&job.it, rl_shape(values), RL_TENSORS(places, values, starts));
  rl_parallel_for(job.it.numel, rl_grain(64), search_values, &job);
  return places;
}

RL_OP(searchsorted,
      "searchsorted(Tensor sortedSequence, Operand input, *, bool outInt32=false, bool "
      "right=false, {left|right}? side=null, Tensor? sorter=null) -> Tensor",
      "Where each value would go in the last dimension of `sortedSequence`: before its equals, or "
      "with `right` after them.",
      .forms = RL_FUNCTION | RL_OUT, .flags = RL_MOVES, .forward = searchsorted);

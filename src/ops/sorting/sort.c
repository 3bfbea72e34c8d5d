// Every sort is stable, and NaN counts as the largest value.
#include "kernels/sort.h"

#include "ops/op.h"

typedef struct {
  const rl_tensor *input;
  int64_t *indices;
  size_t size, wanted, inner; // The lines to sort have `size` elements that lie `inner` apart.
  uint64_t reversal;          // All ones to sort downwards.
  rl_sort_entry *scratch;
  bool shared; // Whether more than one thread may take part.
} sort_job;

static void sort_lines(void *context, size_t begin, size_t end, int thread) {
  const sort_job job = *(const sort_job *)context;
  rl_sort_entry *entries = job.scratch + (job.shared ? (size_t)thread * 2 * job.size : 0);
  const void *data = job.input->data;
  rl_dtype dtype = job.input->dtype;
  for (size_t line = begin; line < end; line++) {
    size_t outer = line / job.inner, column = line % job.inner;
    size_t first = outer * job.size * job.inner + column;
    for (size_t i = 0; i < job.size; i++) {
      uint64_t key = rl_sort_key(data, dtype, first + i * job.inner);
      entries[i] = (rl_sort_entry){key ^ job.reversal, (uint32_t)i};
    }
    const rl_sort_entry *sorted =
        rl_sort_entries(entries, entries + job.size, job.size, job.wanted);
    for (size_t i = 0; i < job.wanted; i++)
      job.indices[(outer * job.wanted + i) * job.inner + column] = sorted[i].index;
  }
}

// The first `wanted` indices of the sorted order along a valid `dim`.
static rl_tensor *leading_indices(rl_tensor *input, int64_t dim, int64_t wanted, bool descending) {
  rl_dims shape = rl_copy_shape(input);
  shape.v[dim] = wanted;
  rl_tensor *indices = rl_new_tensor(RL_I64, rl_list(&shape));
  if (!indices || indices->numel == 0) return indices;
  size_t size = (size_t)rl_dim_size(input, dim), lines = (size_t)input->numel / size;
  size_t grain = rl_grain(size) / 16 + 1;
  sort_job job = {.input = rl_dense_as(input, rl_compute_dtype(input->dtype)),
                  .indices = indices->data,
                  .size = size,
                  .wanted = (size_t)wanted,
                  .inner = (size_t)rl_product(rl_shape(input), (int)dim + 1, input->ndim),
                  .reversal = descending ? UINT64_MAX : 0,
                  .shared = lines > grain};
  uint64_t threads = job.shared ? (uint64_t)rl_thread_count() : 1;
  job.scratch = rl_scratch(threads * 2 * size, sizeof *job.scratch);
  if (rl_failed()) return NULL;
  rl_parallel_for(lines, grain, sort_lines, &job);
  return indices;
}

static rl_tensor *argsort(rl_call *c) {
  rl_argsort_args *a = c->args;
  if (!rl_wrap_dim(&a->dim, a->input->ndim)) return NULL;
  return leading_indices(a->input, a->dim, rl_dim_size(a->input, a->dim), a->descending);
}

RL_OP(argsort,
      "argsort(Tensor input, int dim=-1, bool descending=false, *, bool stable=false) -> Tensor",
      "The indices that sort along `dim`. The sort is always stable, and NaN is the largest value.",
      .forms = RL_USUAL | RL_OUT, .flags = RL_MOVES, .forward = argsort);

static rl_tensor *return_with_values(rl_call *c, int64_t dim, rl_tensor *indices) {
  c->saved[0] = indices;
  return rl_return_list(c, RL_TENSORS(rl_gather(rl_input(c, 0), dim, indices), indices));
}

static void give_sorted_grad(rl_call *c, int64_t dim) {
  rl_tensor *input = rl_input(c, 0);
  RL_GRAD(c, input, rl_scatter(rl_zero_grad(input), dim, c->saved[0], c->grad));
}

static rl_tensor *sort(rl_call *c) {
  rl_tensor *indices = argsort(c);
  return return_with_values(c, ((rl_sort_args *)c->args)->dim, indices);
}

static void sort_grad(rl_call *c) { give_sorted_grad(c, ((rl_sort_args *)c->args)->dim); }

RL_OP(sort,
      "sort(Tensor input, int dim=-1, bool descending=false, *, bool stable=false) -> (Tensor "
      "values, Tensor indices)",
      "Sorts along `dim`. The sort is always stable, and NaN is the largest value.",
      .forms = RL_USUAL | RL_OUT, .flags = RL_MOVES, .forward = sort, .grad = sort_grad);

static rl_tensor *topk(rl_call *c) {
  rl_topk_args *a = c->args;
  if (!rl_wrap_dim(&a->dim, a->input->ndim)) return NULL;
  int64_t size = rl_dim_size(a->input, a->dim);
  RL_REQUIRE(a->k >= 0 && a->k <= size, RL_ERR_INDEX, "k is %lld, but dim %d has size %lld",
             (long long)a->k, (int)a->dim, (long long)size);
  int64_t wanted = a->input->ndim ? a->k : 1;
  return return_with_values(c, a->dim, leading_indices(a->input, a->dim, wanted, a->largest));
}

static void topk_grad(rl_call *c) { give_sorted_grad(c, ((rl_topk_args *)c->args)->dim); }

RL_OP(
    topk,
    "topk(Tensor input, int k, int dim=-1, bool largest=true, bool sorted=true) -> (Tensor "
    "values, Tensor indices)",
    "The `k` largest or smallest entries along `dim`, always in order. Ties go to the earlier one.",
    .forms = RL_USUAL | RL_OUT, .flags = RL_MOVES, .forward = topk, .grad = topk_grad);

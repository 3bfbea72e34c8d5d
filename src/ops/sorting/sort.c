// Every sort is stable, and NaN counts as the largest value.
#include "kernels/sort.h"

#include "kernels/cast.h"
#include "ops/op.h"
#include "ops/reduce/reduction.h"

typedef struct {
  size_t wanted;     // How many of a line's first entries must be in order.
  uint64_t reversal; // All ones to sort downwards.
  int64_t pick;      // Which one of them to keep, or RL_NO_INT for all.
} sort_request;

typedef struct {
  sort_request request;
  rl_lines lines;
  rl_dtype dtype;
  int64_t *indices;
  size_t kept, inner; // Each line gives `kept` indices that lie `inner` apart.
  rl_sort_entry *scratch;
  bool shared; // Whether more than one thread may take part.
} sort_job;

// `entries` has room for the line twice.
static const rl_sort_entry *sort_line(const sort_job *job, rl_sort_entry *entries, const void *x) {
  const size_t n = job->lines.length, wanted = job->request.wanted;
  const uint64_t reversal = job->request.reversal;
  rl_dtype dtype = rl_compute_dtype(job->dtype);
  ptrdiff_t size = (ptrdiff_t)rl_dtype_size(dtype);
  if (dtype != job->dtype || job->lines.stride != size) {
    rl_cast_run(entries + n, dtype, size, x, job->dtype, job->lines.stride, n);
    x = entries + n;
  }
  if (dtype == RL_F32 && wanted <= RL_MOST_TO_INSERT) {
    rl_select_floats(entries, x, n, wanted, reversal);
    return entries;
  }
  for (size_t i = 0; i < n; i++)
    entries[i] = (rl_sort_entry){rl_sort_key(x, dtype, i) ^ reversal, (uint32_t)i};
  return rl_sort_entries(entries, entries + n, n, wanted);
}

static size_t picked_rank(const sort_job *job, const rl_sort_entry *sorted) {
  size_t n = job->request.wanted, best = 0;
  if (job->request.pick == RL_PICK_LAST) return n - 1;
  if (job->request.pick == RL_PICK_MIDDLE) {
    while (n > 1 && rl_is_float(job->dtype) && sorted[n - 1].key == RL_NAN_KEY) n--;
    return (n - 1) / 2;
  }
  for (size_t i = 0, run = 0, longest = 0; i < n; i++) {
    run = i && sorted[i].key == sorted[i - 1].key ? run + 1 : 1;
    if (run > longest) longest = run, best = i;
  }
  return best;
}

static void sort_lines(void *context, size_t begin, size_t end, int thread) {
  const sort_job *job = context;
  const size_t kept = job->kept, inner = job->inner;
  rl_sort_entry *entries =
      job->scratch + (job->shared ? (size_t)thread * 2 * job->lines.length : 0);
  size_t line = begin;
  for (rl_run run = rl_runs(&job->lines.starts, begin, end); rl_next_run(&run);)
    for (size_t k = 0; k < run.n; k++, line++) {
      const rl_sort_entry *sorted =
          sort_line(job, entries, rl_advance(run.at[0], k, job->lines.starts.stride[0][0]));
      if (job->request.pick != RL_NO_INT) sorted += picked_rank(job, sorted);
      int64_t *indices = job->indices + line / inner * kept * inner + line % inner;
      for (size_t i = 0; i < kept; i++) indices[i * inner] = sorted[i].index;
    }
}

static rl_tensor *sorted_indices(rl_tensor *input, int64_t dim, sort_request request) {
  sort_job job = {.request = request, .dtype = input->dtype};
  job.kept = request.pick == RL_NO_INT ? request.wanted : 1;
  rl_dims shape = rl_copy_shape(input);
  shape.v[dim] = (int64_t)job.kept;
  rl_tensor *indices = rl_new_tensor(RL_I64, rl_list(&shape));
  if (!indices || indices->numel == 0) return indices;
  rl_lines_along(&job.lines, input, dim);
  size_t lines = job.lines.starts.numel, grain = rl_grain(job.lines.length) / 16 + 1;
  job.indices = indices->data;
  job.inner = rl_axis_along(input, dim).inner;
  job.shared = lines > grain;
  uint64_t threads = job.shared ? (uint64_t)rl_thread_count() : 1;
  job.scratch = rl_scratch(threads * 2 * job.lines.length, sizeof *job.scratch);
  if (rl_failed()) return NULL;
  rl_parallel_for(lines, grain, sort_lines, &job);
  return indices;
}

// The first `wanted` indices of the sorted order along a valid `dim`.
static rl_tensor *leading_indices(rl_tensor *input, int64_t dim, int64_t wanted, bool descending) {
  return sorted_indices(input, dim,
                        (sort_request){(size_t)wanted, descending ? UINT64_MAX : 0, RL_NO_INT});
}

static rl_tensor *pick_sorted(rl_call *c) {
  rl_pick_sorted_args *a = c->args;
  int64_t size = rl_dim_size(a->input, a->dim), k = a->k == RL_NO_INT ? size : a->k;
  RL_REQUIRE(k >= 1 && k <= size, RL_ERR_INDEX, "k is %lld, but dim %d has size %lld", (long long)k,
             (int)a->dim, (long long)size);
  return sorted_indices(a->input, a->dim, (sort_request){(size_t)k, 0, a->pick});
}

RL_OP(
    pick_sorted,
    "pickSorted(Tensor input, int dim, int? k, {last|middle|commonest} pick) -> Tensor",
    "The index of one of the `k` lowest values, or of all, along a valid `dim`, which is kept. The "
    "middle is that of the numbers.",
    .flags = RL_MOVES | RL_CONSTANT, .forward = pick_sorted);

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
  return rl_return_list(c, RL_TENSORS(rl_gather(rl_input(c, 0), dim, indices), indices));
}

static void give_sorted_grad(rl_call *c, int64_t dim) {
  rl_tensor *input = rl_input(c, 0);
  RL_GRAD(c, input, rl_scatter(rl_zero_grad(input), dim, c->results.v[1], c->grad));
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
      .forms = RL_USUAL | RL_OUT, .flags = RL_MOVES, .forward = sort, .grad = sort_grad,
      .saves = "indices");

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
    .forms = RL_USUAL | RL_OUT, .flags = RL_MOVES, .forward = topk, .grad = topk_grad,
    .saves = "indices");

#include "kernels/sort.h"
#include "ops/op.h"
#include "ops/reduce/reduction.h"

// A dense matrix whose rows are the items to compare.
typedef struct {
  const rl_tensor *values;
  size_t count, width;
} rows;

static uint64_t key_at(const rows *r, size_t row, size_t column) {
  return rl_sort_key(r->values->data, r->values->dtype, row * r->width + column);
}

// Stable sorts from the last column to the first give the lexicographic order.
static const rl_sort_entry *order_rows(const rows *r, bool sorted) {
  rl_sort_entry *room = rl_scratch(2 * (uint64_t)r->count, sizeof *room), *entries = room;
  if (rl_failed()) return NULL;
  for (size_t i = 0; i < r->count; i++) entries[i].index = (uint32_t)i;
  for (size_t column = r->width; sorted && r->count && column-- > 0;) {
    for (size_t i = 0; i < r->count; i++) entries[i].key = key_at(r, entries[i].index, column);
    entries =
        rl_sort_entries(entries, entries == room ? room + r->count : room, r->count, r->count);
  }
  return entries;
}

// As in PyTorch, no NaN equals another.
static bool same_row(const rows *r, size_t a, size_t b) {
  for (size_t column = 0; column < r->width; column++) {
    uint64_t key = key_at(r, a, column);
    if (key != key_at(r, b, column) || (key == RL_NAN_KEY && rl_is_float(r->values->dtype)))
      return false;
  }
  return true;
}

static rl_tensor *unique(rl_call *c) {
  rl_unique_args *a = c->args;
  bool flat = a->dim == RL_NO_INT;
  int64_t dim = flat ? 0 : a->dim;
  rl_tensor *input = flat || !a->input->ndim ? rl_flatten(a->input, 0, -1) : a->input;
  if (!input || !rl_wrap_dim(&dim, input->ndim)) return NULL;
  int64_t size = input->shape[dim];
  rl_tensor *inverse = rl_new_tensor(RL_I64, flat ? rl_shape(a->input) : RL_INTS(size));
  rl_tensor *firsts = rl_new_tensor(RL_I64, RL_INTS(size));
  rl_tensor *counts = rl_new_zeros(RL_I64, RL_INTS(size));
  rl_tensor *leading = rl_movedim(input, RL_INTS(dim), RL_INTS(0));
  rows r = {rl_dense_as(leading, rl_compute_dtype(input->dtype)), (size_t)size,
            size ? (size_t)(input->numel / size) : 0};
  const rl_sort_entry *order = order_rows(&r, !a->consecutive);
  if (!order) return NULL;
  int64_t group = -1;
  for (size_t i = 0; i < r.count; i++) {
    size_t row = order[i].index;
    if (i == 0 || !same_row(&r, order[i - 1].index, row))
      ((int64_t *)firsts->data)[++group] = (int64_t)row;
    ((int64_t *)inverse->data)[row] = group;
    ((int64_t *)counts->data)[group]++;
  }
  rl_tensor *values = rl_index_select(input, dim, rl_narrow(firsts, 0, 0, group + 1));
  return rl_return_list(c,
                        RL_TENSORS(values, inverse, rl_clone(rl_narrow(counts, 0, 0, group + 1))));
}

RL_OP(unique,
      "unique(Tensor input, int? dim, bool consecutive) -> (Tensor values, Tensor inverse, Tensor "
      "counts)",
      "All three results of `unique` or `uniqueConsecutive`, among which js/tensor/search.ts "
      "chooses.",
      .flags = RL_MOVES, .forward = unique);

static rl_tensor *bincount(rl_call *c) {
  rl_bincount_args *a = c->args;
  RL_REQUIRE(a->input->ndim == 1, RL_ERR_SHAPE, "input must be 1-d, not of shape %s",
             rl_shape_text(a->input));
  RL_REQUIRE(!a->weights || rl_ints_equal(rl_shape(a->weights), rl_shape(a->input)), RL_ERR_SHAPE,
             "weights has shape %s, but input has shape %s", rl_shape_text(a->weights),
             rl_shape_text(a->input));
  RL_REQUIRE(a->minlength >= 0, RL_ERR_INVALID_ARGUMENT, "minlength must not be negative, not %lld",
             (long long)a->minlength);
  int64_t length = a->minlength, size = a->input->numel;
  for (rl_fold fold = RL_FOLD_MAX; size && fold <= RL_FOLD_MIN; fold++) {
    rl_tensor *extreme = rl_reduce(a->input, UINT32_MAX, false, fold, RL_I64);
    if (!extreme) return NULL;
    int64_t bin = rl_read_int(extreme);
    RL_REQUIRE(bin >= 0 && bin < RL_MAX_NUMEL, RL_ERR_INDEX, "there is no bin %lld",
               (long long)bin);
    if (bin >= length) length = bin + 1;
  }
  rl_dtype dtype = !a->weights ? RL_I64 : a->weights->dtype == RL_F32 ? RL_F32 : RL_F64;
  rl_tensor *sums = rl_new_zeros(dtype, RL_INTS(length));
  for (int64_t done = 0; done < size && !rl_failed(); done += RL_PIECE_NUMEL) {
    size_t mark = rl_mark();
    int64_t count = size - done < RL_PIECE_NUMEL ? size - done : RL_PIECE_NUMEL;
    rl_tensor *terms =
        a->weights ? rl_dense_as(rl_narrow(a->weights, 0, done, count), dtype) : rl_int(1);
    rl_scatter_add_(sums, 0, rl_dense_as(rl_narrow(a->input, 0, done, count), RL_I64), terms);
    rl_unwind(mark);
  }
  return sums;
}

RL_OP(bincount, "bincount(Tensor input, Tensor? weights=null, int minlength=0) -> Tensor",
      "How often each integer from 0 occurs, or the sum of its `weights`.", .forms = RL_USUAL,
      .dtypes = RL_INTEGERS, .forward = bincount, .flops = rl_flop_per_input);

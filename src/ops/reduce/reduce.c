// Runs a reduction over any dimensions of any layout, as passes over the middle axis of a block.
#include <stdlib.h>

#include "ops/op.h"
#include "ops/reduce/reduction.h"

// A pass cuts the axis into pieces of a fixed length, and folds each band of columns of each piece.
typedef struct {
  rl_axis axis;
  size_t piece_length, pieces, bands;
  rl_fold fold;
  const rl_tensor *in;
  rl_tensor *out;
} fold_job;

static void fold_whole_rows(void *context, size_t begin, size_t end, int thread) {
  const fold_job *job = context;
  size_t n = job->axis.length;
  rl_fold_rows(job->fold, (char *)job->out->data + begin * rl_item_size(job->out), job->out->dtype,
               (char *)job->in->data + begin * n * rl_item_size(job->in), job->in->dtype,
               end - begin, n);
}

static void fold_pieces(void *context, size_t begin, size_t end, int thread) {
  const fold_job *job = context;
  size_t length = job->axis.length, inner = job->axis.inner;
  for (size_t i = begin; i < end; i++) {
    size_t piece = i / job->bands, left = i % job->bands * RL_FOLD_MAX_COLUMNS;
    size_t top = piece % job->pieces * job->piece_length;
    size_t rows = rl_min_size(job->piece_length, length - top);
    char *to = (char *)job->out->data + (piece * inner + left) * rl_item_size(job->out);
    char *from = (char *)job->in->data +
                 ((piece / job->pieces * length + top) * inner + left) * rl_item_size(job->in);
    if (inner == 1) rl_fold_rows(job->fold, to, job->out->dtype, from, job->in->dtype, 1, rows);
    else
      rl_fold_columns(job->fold, to, job->out->dtype, from, job->in->dtype, rows,
                      rl_min_size(RL_FOLD_MAX_COLUMNS, inner - left), inner);
  }
}

static rl_tensor *fold_axis(rl_tensor *in, rl_axis axis, rl_fold fold, rl_dtype dtype) {
  size_t columns = rl_min_size(axis.inner, RL_FOLD_MAX_COLUMNS);
  while (in && axis.length > 1) {
    fold_job job = {axis, rl_min_size(axis.length, rl_grain(columns)), .fold = fold, .in = in};
    job.pieces = rl_ceil_div(axis.length, job.piece_length);
    job.bands = rl_ceil_div(axis.inner, RL_FOLD_MAX_COLUMNS);
    job.out = rl_new_tensor(dtype, RL_INTS((int64_t)(axis.outer * job.pieces * axis.inner)));
    if (!job.out) return NULL;
    rl_parallel_for(axis.outer * job.pieces * job.bands, rl_grain(job.piece_length * columns),
                    axis.inner == 1 && job.pieces == 1 ? fold_whole_rows : fold_pieces, &job);
    in = job.out;
    axis.length = job.pieces;
  }
  return in;
}

// The input's dimensions in memory order, without those of size 1 or that only repeat elements.
typedef struct {
  rl_dims shape, strides;
  int source[RL_MAX_DIMS];
  int64_t repeats; // How often the dropped dimensions would have counted each element.
} memory_order;

static void order_by_memory(memory_order *order, const rl_tensor *input, uint32_t mask,
                            rl_fold fold) {
  int count = 0;
  order->repeats = 1;
  for (int d = 0; d < input->ndim; d++) {
    if (input->shape[d] == 1) continue;
    bool reduced = mask >> d & 1;
    if (input->strides[d] == 0 && !(reduced && fold == RL_FOLD_PRODUCT)) {
      if (reduced) order->repeats *= input->shape[d];
      continue;
    }
    int place = count++;
    for (; place && llabs(input->strides[order->source[place - 1]]) < llabs(input->strides[d]);
         place--)
      order->source[place] = order->source[place - 1];
    order->source[place] = d;
  }
  order->shape.n = order->strides.n = count;
  for (int i = 0; i < count; i++) {
    order->shape.v[i] = input->shape[order->source[i]];
    order->strides.v[i] = input->strides[order->source[i]];
  }
}

rl_tensor *rl_fold_at_once(rl_tensor *input, uint32_t mask, bool keepdim, rl_fold fold,
                           rl_dtype dtype, rl_dtype stored) {
  if (rl_failed()) return NULL;
  rl_dims result_shape = rl_reduced_shape(input, mask, keepdim);
  if (input->numel == 0) {
    rl_tensor *result = rl_new_tensor(stored, rl_list(&result_shape));
    rl_copy_elements(result, rl_int(fold == RL_FOLD_PRODUCT || fold == RL_FOLD_MIN));
    return result;
  }
  memory_order order;
  order_by_memory(&order, input, mask, fold);
  rl_tensor *t = input->contiguous
                     ? input
                     : rl_restride(input, rl_list(&order.shape), order.strides.v, input->offset);
  // The kernels widen to 8 bytes as they read, which spares a copy.
  t = rl_dense_as(t, rl_dtype_size(dtype) == 8 ? input->dtype : dtype);
  rl_dtype working = rl_folding_dtype(fold, dtype);

  // Neighbouring dimensions go together, the innermost first.
  int64_t steps[RL_MAX_DIMS] = {0}, step = 1;
  for (int to = order.shape.n, from; to > 0; to = from - 1) {
    for (from = to; from > 0 && mask >> order.source[from - 1] & 1;) from--;
    rl_axis axis = rl_axis_of(rl_list(&order.shape), from, to);
    axis.inner = (size_t)step;
    t = fold_axis(t, axis, fold, working);
    if (from == 0) break;
    steps[order.source[from - 1]] = step;
    step *= order.shape.v[from - 1];
  }
  if (fold == RL_FOLD_SUM && order.repeats > 1)
    t = rl_mul(rl_dense_as(t, working), rl_int(order.repeats));
  if (!t) return NULL;

  int kept = 0;
  for (int d = 0; d < input->ndim; d++)
    if (keepdim || !(mask >> d & 1)) steps[kept++] = steps[d];
  t = rl_restride(t, rl_list(&result_shape), steps, t->offset);
  t = t && t->storage == input->storage ? rl_dense_copy(t, stored) : rl_dense_as(t, stored);
  return rl_restride(t, rl_list(&result_shape), NULL,
                     0); // Size-1 dimensions get the usual strides.
}

// Whether some order of the dimensions is contiguous, as after a transpose.
static bool is_dense(const rl_tensor *input, uint32_t mask, rl_fold fold) {
  memory_order order;
  order_by_memory(&order, input, mask, fold);
  int64_t strides[RL_MAX_DIMS];
  rl_dense_strides(rl_list(&order.shape), strides);
  return rl_ints_equal(rl_list(&order.strides), (rl_ints){strides, order.shape.n});
}

rl_tensor *rl_reduce(rl_tensor *input, uint32_t mask, bool keepdim, rl_fold fold, rl_dtype dtype) {
  if (rl_failed()) return NULL;
  if (input->dtype == dtype && dtype == rl_compute_dtype(dtype) &&
      (input->contiguous || is_dense(input, mask, fold)))
    return rl_fold_at_once(input, mask, keepdim, fold, dtype, dtype);
  return rl_reduce_terms(&(rl_reduction){mask, keepdim, fold, dtype}, input, NULL);
}

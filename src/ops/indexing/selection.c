#include "ops/indexing/selection.h"

#include "kernels/indexed.h"
#include "ops/creation/fill_value.h"

static const rl_selection NO_SELECTION = {NULL, NULL};

bool rl_check_index_dtype(const rl_tensor *index) {
  RL_REQUIRE(RL_INTEGERS >> index->dtype & 1, RL_ERR_DTYPE,
             "indices must be integers, not %s; convert them with to('int64')",
             rl_dtype_name(index->dtype));
  return true;
}

static rl_tensor *new_offsets(rl_ints shape) {
  return rl_new_zeros(sizeof(ptrdiff_t) == 4 ? RL_I32 : RL_I64, shape);
}

static bool bring_in_range(int64_t *index, int64_t size, rl_index_rule rule) {
  int64_t given = *index;
  RL_REQUIRE(
      size > 0 && rule != RL_REFUSED && (rule != RL_FROM_END || (given < 0 && given >= -size)),
      RL_ERR_INDEX, "index %lld is out of range for a dimension of size %lld", (long long)given,
      (long long)size);
  *index = rule != RL_CLIPPED ? (given % size + size) % size : given < 0 ? 0 : size - 1;
  return true;
}

static void add_steps(rl_tensor *offsets, rl_tensor *index, int64_t size, size_t step,
                      rl_index_rule rule) {
  if (index && index->dtype != RL_I64) index = rl_dense_copy(index, RL_I64);
  if (rl_failed()) return;
  size_t *offset = offsets->data;
  rl_iter it;
  rl_iter_init(&it, rl_shape(offsets), RL_TENSORS(index));
  for (rl_run run = rl_runs(&it, 0, it.numel); rl_next_run(&run);) {
    const char *at = run.at[0];
    ptrdiff_t stride = it.stride[0][0];
    for (size_t *end = offset + run.n; offset < end; at = rl_advance(at, 1, stride)) {
      int64_t entry = *(const int64_t *)at;
      if ((uint64_t)entry >= (uint64_t)size) {
        int64_t outside = entry;
        if (!bring_in_range(&outside, size, rule)) return;
        entry = outside;
      }
      *offset++ += (size_t)entry * step;
    }
  }
}

static void add_offsets(rl_tensor *offsets, rl_tensor *index, const rl_tensor *target, int64_t dim,
                        rl_index_rule rule) {
  size_t step = target->ndim ? (size_t)target->strides[dim] * rl_item_size(target) : 0;
  add_steps(offsets, index, rl_dim_size(target, dim), step, rule);
}

static rl_selection finish(rl_tensor *target, rl_ints shape, const int64_t *strides,
                           rl_tensor *offsets) {
  rl_tensor *walk = rl_restride(target, shape, strides, target->offset);
  if (walk && walk->numel > RL_MAX_NUMEL)
    rl_fail(RL_ERR_SHAPE, "the indices select shape %s, which has more than 2^32 - 1 elements",
            rl_shape_text(walk));
  return rl_failed() ? NO_SELECTION : (rl_selection){walk, offsets};
}

rl_selection rl_select_entries(rl_tensor *target, rl_tensors indices, rl_ints dims, int64_t place,
                               rl_index_rule rule) {
  if (rl_failed()) return NO_SELECTION;
  rl_dims picked = {.n = 0};
  uint32_t indexed = 0;
  for (int i = 0; i < indices.n; i++) {
    if (!rl_broadcast_shape(&picked, rl_shape(indices.v[i]))) return NO_SELECTION;
    indexed |= 1u << dims.v[i];
  }
  int64_t shape[2 * RL_MAX_DIMS], strides[2 * RL_MAX_DIMS];
  int kept = 0;
  for (int d = 0; d < target->ndim; d++) {
    if (indexed >> d & 1) continue;
    int to = kept < place ? kept : kept + picked.n;
    shape[to] = target->shape[d];
    strides[to] = target->strides[d];
    kept++;
  }
  for (int d = 0; d < picked.n; d++) {
    shape[place + d] = picked.v[d];
    strides[place + d] = 0;
  }
  rl_tensor *offsets = new_offsets(rl_list(&picked));
  for (int i = 0; i < indices.n; i++) add_offsets(offsets, indices.v[i], target, dims.v[i], rule);

  int ndim = kept + picked.n;
  if (!rl_check_rank(ndim)) return NO_SELECTION;
  while (picked.n < ndim - place) picked.v[picked.n++] = 1;
  offsets = rl_restride(offsets, rl_list(&picked), NULL, 0);
  return finish(target, (rl_ints){shape, ndim}, strides, offsets);
}

rl_selection rl_select_flat(rl_tensor *target, rl_tensor *index, rl_index_rule rule) {
  rl_tensor *offsets = new_offsets(rl_shape(index));
  add_steps(offsets, index, target->numel, 1, rule);
  if (rl_failed()) return NO_SELECTION;
  for (size_t *offset = offsets->data, *end = offset + offsets->numel; offset < end; offset++) {
    size_t place = *offset;
    *offset = 0;
    for (int d = target->ndim - 1; d >= 0; place /= (size_t)target->shape[d--])
      *offset +=
          place % (size_t)target->shape[d] * (size_t)target->strides[d] * rl_item_size(target);
  }
  return finish(target, rl_shape(index), (int64_t[RL_MAX_DIMS]){0}, offsets);
}

rl_selection rl_select_along(rl_tensor *target, int64_t dim, rl_tensor *index) {
  if (rl_failed()) return NO_SELECTION;
  // An expanded index is checked once, and what it repeats over moves as a run.
  rl_dims distinct = rl_copy_shape(index), strides = {.n = index->ndim};
  for (int d = 0; d < index->ndim; d++) {
    if (index->numel && index->strides[d] == 0) distinct.v[d] = 1;
    if (d != dim && d < target->ndim) strides.v[d] = target->strides[d];
  }
  rl_tensor *offsets = new_offsets(rl_list(&distinct));
  add_offsets(offsets, rl_restride(index, rl_list(&distinct), index->strides, index->offset),
              target, dim, RL_REFUSED);
  return finish(target, rl_shape(index), strides.v, offsets);
}

typedef struct {
  rl_iter it;
  rl_dtype dtype;
  rl_indexed_move move;
} move_job;

static void move_runs(void *context, size_t begin, size_t end, int thread) {
  const move_job *job = context;
  const rl_iter *it = &job->it;
  rl_indexed_strides strides = {it->stride[0][0], it->stride[1][0], it->stride[2][0]};
  for (rl_run run = rl_runs(it, begin, end); rl_next_run(&run);)
    rl_move_indexed(job->move, job->dtype, run.at[0], run.at[1], run.at[2], &strides, run.n);
}

// Indices may repeat, so only reads are split among threads.
static void move(rl_indexed_move kind, rl_selection s, rl_tensor *values) {
  if (rl_failed() || s.walk->numel == 0) return;
  move_job job;
  job.dtype = s.walk->dtype;
  job.move = kind;
  rl_iter_init(&job.it, rl_shape(s.walk), RL_TENSORS(values, s.walk, s.offsets));
  if (kind == RL_GATHER) rl_parallel_for(job.it.numel, rl_grain(1), move_runs, &job);
  else move_runs(&job, 0, job.it.numel, 0);
}

rl_tensor *rl_read_selected(rl_call *c, rl_selector *select, rl_tensor *from) {
  rl_selection s = select(c, from);
  if (!s.walk) return NULL;
  rl_tensor *result = rl_new_tensor(from->dtype, rl_shape(s.walk));
  move(RL_GATHER, s, result);
  return result;
}

rl_tensor *rl_write_selected(rl_call *c, rl_selector *select, rl_tensor *values, bool accumulate) {
  // Sums of half precision are made in float32, and rounded once.
  rl_dtype dtype = rl_input(c, 0)->dtype;
  bool widens = accumulate && rl_is_half(dtype);
  rl_tensor *result = widens ? rl_dense_copy(rl_input(c, 0), RL_F32) : rl_result_to_update(c);
  if (rl_failed() || !rl_check_storable(values, result->dtype)) return NULL;
  rl_selection s = select(c, result);
  if (!s.walk) return NULL;
  RL_REQUIRE(rl_broadcasts_to(rl_shape(values), rl_shape(s.walk)), RL_ERR_SHAPE,
             "values of shape %s do not broadcast to the selected shape %s", rl_shape_text(values),
             rl_shape_text(s.walk));
  values = values->dtype == result->dtype ? rl_unaliased(values, result)
                                          : rl_dense_copy(values, result->dtype);
  move(accumulate ? RL_SCATTER_ADD : RL_SCATTER, s, values);
  return widens ? rl_dense_copy(result, dtype) : result;
}

// Storing each element's own number, and reading it back, shows whose store was the last.
rl_tensor *rl_stored_values_grad(rl_call *c, rl_reading *read, rl_storing *store) {
  rl_tensor *grad = read(c, c->grad);
  if (!grad) return NULL;
  rl_dtype dtype = grad->numel <= INT32_MAX ? RL_I32 : RL_I64;
  rl_tensor *numbers = rl_view(rl_arange_to(rl_int(grad->numel), rl_int(1), dtype), rl_shape(grad));
  rl_tensor *blank = rl_expand(rl_zeros(RL_EMPTY_INTS, dtype), rl_shape(c->grad));
  return rl_where(rl_eq(read(c, store(c, blank, numbers)), numbers), grad, rl_int(0));
}

#include "ops/linalg/batch.h"

#include <stdio.h>

#include "kernels/linalg/gemm_f64.h"
#include "kernels/linalg/householder.h"
#include "kernels/linalg/implicit_qr.h"
#include "ops/linalg/matrices.h"

// Below this many multiplications one problem cannot keep threads busy, and above this many doubles
// a workspace for each thread would be a burden.
enum { LEAST_SHARED_WORK = 1 << 21, MOST_REPEATED_SPACE = 1 << 21, WORK_PER_PIECE = 1 << 16 };

typedef struct {
  rl_matrix_task *task;
  const void *context;
  double *memory;
  size_t space;
  bool threaded;
  rl_batch_failure *failures; // The first that each thread met.
} batch;

static void run_range(void *context, size_t begin, size_t end, int thread) {
  const batch *b = context;
  double *memory = b->memory + thread * b->space;
  for (size_t i = begin; i < end && !b->failures[thread].code; i++) {
    size_t code = b->task(b->context, i, (rl_workspace){memory, memory + b->space, b->threaded});
    if (code) b->failures[thread] = (rl_batch_failure){i, code};
  }
}

rl_batch_failure rl_run_batch(size_t count, double work, uint64_t space, size_t size,
                              rl_matrix_task *task, const void *context) {
  rl_batch_failure first = {0};
  if (!count || rl_failed()) return first;
  size_t threads = (size_t)rl_thread_count(), mark = rl_mark();
  bool together =
      count == 1 || (work >= LEAST_SHARED_WORK && (count < 4 || space > MOST_REPEATED_SPACE));
  space = (space + 7) / 8 * 8 + rl_gemm_f64_space(size) * (together ? threads : 1);
  batch b = {task,          context,  rl_scratch(space * (together ? 1 : threads), sizeof(double)),
             (size_t)space, together, rl_scratch(threads, sizeof first)};
  if (rl_failed()) return first;
  for (size_t i = 0; i < threads; i++) b.failures[i] = first;
  if (together) run_range(&b, 0, count, 0);
  else rl_parallel_for(count, (size_t)(WORK_PER_PIECE / (work + 256)) + 1, run_range, &b);
  for (size_t i = 0; i < threads; i++)
    if (b.failures[i].code && (!first.code || b.failures[i].index < first.index))
      first = b.failures[i];
  rl_unwind(mark);
  return first;
}

rl_batch_failure rl_factor_each(const rl_call *c, const rl_tensor *a, uint64_t space,
                                rl_matrix_task *task) {
  if (rl_failed()) return (rl_batch_failure){0};
  bool empty = true;
  for (int i = 0; i < c->results.n; i++) empty &= !c->results.v[i] || !c->results.v[i]->numel;
  if (empty) return (rl_batch_failure){0};
  size_t least = (size_t)rl_shorter_side(a), most = (size_t)rl_longer_side(a);
  // Two blocks for reflections, and their triangle; the logs of rotations, and a few vectors.
  space += 3 * rl_mat_space(most, rl_min_size(least, RL_REFLECTION_BLOCK)) +
           (RL_ITERATION_SPACE + 16) * ((uint64_t)least + 8);
  return rl_run_batch((size_t)rl_product(rl_shape(a), 0, a->ndim - 2),
                      4.0 * (double)most * (double)least * (double)least, space, most, task, c);
}

static ptrdiff_t offset_of(const rl_tensor *t, size_t index) {
  ptrdiff_t offset = 0;
  for (int d = t->ndim - 3; d >= 0 && index; index /= (size_t)t->shape[d--])
    offset += (ptrdiff_t)(index % (size_t)t->shape[d]) * (ptrdiff_t)t->strides[d];
  return offset;
}

rl_mat rl_matrix_at(const rl_tensor *t, size_t index) {
  return (rl_mat){t->dtype == RL_F64 ? (double *)t->data + offset_of(t, index) : NULL,
                  (size_t)rl_rows(t), (size_t)rl_columns(t),
                  rl_rows(t) > 1 ? (ptrdiff_t)t->strides[t->ndim - 2] : 0,
                  rl_columns(t) > 1 ? (ptrdiff_t)t->strides[t->ndim - 1] : 0};
}

void rl_load_matrix(rl_mat to, const rl_tensor *t, size_t index) {
  if (!t->numel) return;
  rl_mat from = rl_matrix_at(t, index);
  ptrdiff_t row = offset_of(t, index);
  for (size_t i = 0; i < to.rows; i++, row += from.down) {
    double *out = &RL_AT(to, i, 0);
    ptrdiff_t at = row;
    for (size_t j = 0; j < to.columns; j++, at += from.across)
      out[(ptrdiff_t)j * to.across] = from.data ? ((double *)t->data)[at] : ((float *)t->data)[at];
  }
}

void rl_store_matrix(rl_tensor *t, size_t index, rl_mat from) {
  size_t at = index * from.rows * from.columns;
  bool wide = rl_real_dtype(t->dtype) == RL_F64;
  void *data = t->data;
  for (size_t i = 0; i < from.rows; i++) {
    for (size_t j = 0; j < from.columns; j++, at++) {
      if (wide) ((double *)data)[at] = RL_AT(from, i, j);
      else ((float *)data)[at] = (float)RL_AT(from, i, j);
    }
  }
}

rl_tensor *rl_new_batch(const rl_tensor *a, rl_dtype dtype, rl_ints sizes) {
  rl_dims shape = rl_batch_and(a, sizes);
  return rl_new_tensor(dtype, rl_list(&shape));
}

const char *rl_matrix_name(const rl_tensor *a, size_t index) {
  if (a->ndim == 2) return "the matrix";
  rl_dims place = {.n = a->ndim - 2};
  for (int d = place.n - 1; d >= 0; index /= (size_t)a->shape[d--])
    place.v[d] = (int64_t)(index % (size_t)a->shape[d]);
  static char text[160];
  snprintf(text, sizeof text, "the matrix at %s in the batch", rl_ints_text(rl_list(&place)));
  return text;
}

#include "core/iter.h"

#include <stdlib.h>

#include "core/error.h"

static int64_t broadcast_stride(const rl_tensor *t, int dim, int ndim) {
  int own = dim - (ndim - t->ndim);
  return own < 0 || t->shape[own] == 1 ? 0 : t->strides[own];
}

// `order` lists the dimensions of `shape` from the innermost outwards.
static void init(rl_iter *it, rl_ints shape, rl_tensors operands, const int *order) {
  RL_ASSERT(operands.n <= RL_MAX_OPERANDS);
  it->count = operands.n;
  it->ndim = 0;
  it->numel = (size_t)rl_product(shape, 0, shape.n);
  for (int i = 0; i < shape.n && it->numel; i++) {
    int dim = order[i], next = it->ndim;
    if (shape.v[dim] == 1) continue;
    bool merges = next > 0;
    for (int k = 0; k < operands.n; k++) {
      const rl_tensor *t = operands.v[k];
      it->stride[k][next] =
          (ptrdiff_t)(broadcast_stride(t, dim, shape.n) * (int64_t)rl_item_size(t));
      merges = merges &&
               (size_t)it->stride[k][next] == (size_t)it->stride[k][next - 1] * it->size[next - 1];
    }
    if (merges) it->size[next - 1] *= (size_t)shape.v[dim];
    else it->size[it->ndim++] = (size_t)shape.v[dim];
  }
  for (int k = 0; k < operands.n; k++) {
    rl_assert_has_data(operands.v[k]);
    it->start[k] = operands.v[k]->data;
    if (it->ndim == 0) it->stride[k][0] = (ptrdiff_t)rl_item_size(operands.v[k]);
  }
  if (it->ndim == 0) it->size[it->ndim++] = 1;
}

void rl_iter_init(rl_iter *it, rl_ints shape, rl_tensors operands) {
  int order[RL_MAX_DIMS];
  for (int i = 0; i < shape.n; i++) order[i] = shape.n - 1 - i;
  init(it, shape, operands, order);
}

void rl_iter_init_any_order(rl_iter *it, rl_ints shape, rl_tensors operands) {
  int order[RL_MAX_DIMS];
  int64_t step[RL_MAX_DIMS];
  for (int i = 0; i < shape.n; i++) {
    int dim = shape.n - 1 - i, place = i;
    step[dim] = llabs(broadcast_stride(operands.v[0], dim, shape.n));
    for (; place > 0 && step[order[place - 1]] > step[dim]; place--)
      order[place] = order[place - 1];
    order[place] = dim;
  }
  init(it, shape, operands, order);
}

void rl_iter_lengthen_runs(rl_iter *it) {
  enum { SHORT_RUN = 8 };
  size_t size = it->size[0];
  if (it->ndim < 2 || size >= SHORT_RUN || it->size[1] <= 2 * size) return;
  it->size[0] = it->size[1];
  it->size[1] = size;
  for (int k = 0; k < it->count; k++) {
    ptrdiff_t stride = it->stride[k][0];
    it->stride[k][0] = it->stride[k][1];
    it->stride[k][1] = stride;
  }
}

void rl_iter_drop_innermost(rl_iter *it) {
  it->numel /= it->size[0];
  it->ndim--;
  for (int d = 0; d < it->ndim; d++) {
    it->size[d] = it->size[d + 1];
    for (int k = 0; k < it->count; k++) it->stride[k][d] = it->stride[k][d + 1];
  }
}

rl_run rl_runs(const rl_iter *it, size_t begin, size_t end) {
  rl_run run;
  run.n = 0;
  run.it = it;
  run.remaining = end - begin;
  for (int k = 0; k < it->count; k++) run.at[k] = it->start[k];
  for (int d = 0; d < it->ndim; d++) {
    run.index[d] = begin % it->size[d];
    begin /= it->size[d];
    for (int k = 0; k < it->count; k++)
      run.at[k] = rl_advance(run.at[k], run.index[d], it->stride[k][d]);
  }
  return run;
}

bool rl_next_run(rl_run *run) {
  const rl_iter *it = run->it;
  if (run->remaining == 0) return false;
  if (run->n) {
    int d = 0;
    do {
      for (int k = 0; k < it->count; k++)
        run->at[k] = rl_advance(run->at[k], -run->index[d], it->stride[k][d]);
      run->index[d++] = 0;
    } while (run->index[d] + 1 == it->size[d]);
    run->index[d]++;
    for (int k = 0; k < it->count; k++) run->at[k] = rl_advance(run->at[k], 1, it->stride[k][d]);
  }
  size_t rest_of_row = it->size[0] - run->index[0];
  run->n = rest_of_row < run->remaining ? rest_of_row : run->remaining;
  run->remaining -= run->n;
  return true;
}

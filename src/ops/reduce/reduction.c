#include "ops/reduce/reduction.h"

#include "ops/op.h"

bool rl_reduced_dims(const rl_tensor *input, rl_ints dims, uint32_t *mask) {
  *mask = UINT32_MAX;
  return dims.n <= 0 || rl_dim_mask(dims, input->ndim, mask);
}

rl_dims rl_reduced_shape(const rl_tensor *input, uint32_t mask, bool keepdim) {
  rl_dims shape = {.n = 0};
  for (int d = 0; d < input->ndim; d++) {
    if (!(mask >> d & 1)) shape.v[shape.n++] = input->shape[d];
    else if (keepdim) shape.v[shape.n++] = 1;
  }
  return shape;
}

int64_t rl_reduced_count(const rl_tensor *input, uint32_t mask) {
  int64_t count = 1;
  for (int d = 0; d < input->ndim; d++)
    if (mask >> d & 1) count *= input->shape[d];
  return count;
}

rl_tensor *rl_unreduce(rl_tensor *reduced, const rl_tensor *input, uint32_t mask) {
  rl_dims shape = rl_reduced_shape(input, mask, true);
  return rl_reshape(reduced, rl_list(&shape));
}

rl_axis rl_axis_along(const rl_tensor *t, int64_t dim) {
  return t->ndim ? rl_axis_of(rl_shape(t), (int)dim, (int)dim + 1) : (rl_axis){1, 1, 1};
}

void rl_lines_along(rl_lines *lines, rl_tensor *t, int64_t dim) {
  rl_dims shape = rl_reduced_shape(t, 1u << dim, true);
  rl_iter_init(&lines->starts, rl_list(&shape), RL_TENSORS(t));
  lines->stride = t->ndim ? (ptrdiff_t)((size_t)t->strides[dim] * rl_item_size(t)) : 0;
  lines->length = (size_t)rl_dim_size(t, dim);
}

#include "core/tensor.h"

#include <string.h>

#include "core/alloc.h"
#include "core/error.h"

rl_tensor *rl_newest_tensor;

void rl_finalize_tensor(void *self) {
  rl_tensor *t = self;
  *(t->previous ? &t->previous->next : &rl_newest_tensor) = t->next;
  if (t->next) t->next->previous = t->previous;
  rl_free(t->name);
  rl_release(t->storage);
  rl_release(t->node);
  rl_release(t->base);
}

void rl_dense_strides(rl_ints shape, int64_t *strides) {
  int64_t stride = 1;
  for (int d = shape.n - 1; d >= 0; d--) {
    strides[d] = stride;
    if (shape.v[d]) stride *= shape.v[d];
  }
}

// A tensor with this valid layout and no storage yet. The caller holds its reference.
static rl_tensor *new_layout(rl_dtype dtype, rl_ints shape, const int64_t *strides,
                             int64_t offset) {
  static uint32_t last_id;
  rl_tensor *t = rl_new_object(sizeof *t, rl_finalize_tensor);
  if (!t) return NULL;
  t->previous = NULL;
  t->next = rl_newest_tensor;
  if (t->next) t->next->previous = t;
  rl_newest_tensor = t;
  t->id = ++last_id;
  t->handles = 0;
  t->name = NULL;
  t->storage = NULL;
  t->data = NULL;
  t->is_number = t->requires_grad = t->grad_wanted = t->untracked_view = false;
  t->output = 0;
  t->node = NULL;
  t->base = NULL;
  t->base_sequence = 0;

  t->dtype = dtype;
  t->ndim = shape.n;
  t->offset = offset;
  if (!strides) rl_dense_strides(shape, t->strides);
  int64_t numel = 1;
  bool dense = true;
  for (int d = shape.n - 1; d >= 0; d--) {
    t->shape[d] = shape.v[d];
    if (strides) t->strides[d] = strides[d];
    dense &= shape.v[d] == 1 || t->strides[d] == numel;
    numel *= shape.v[d];
  }
  t->numel = numel;
  t->contiguous = dense || numel == 0;
  return t;
}

static void attach(rl_tensor *t, rl_storage *storage) {
  t->storage = storage;
  t->data = storage->data + (t->numel ? (size_t)t->offset * rl_item_size(t) : 0);
}

rl_tensor *rl_new_tensor(rl_dtype dtype, rl_ints shape) {
  if (rl_failed() || !rl_check_shape(shape)) return NULL;
  rl_tensor *t = rl_own(new_layout(dtype, shape, NULL, 0));
  if (!t) return NULL;
  uint64_t bytes = (uint64_t)t->numel * rl_item_size(t);
  RL_REQUIRE(bytes <= RL_MAX_BYTES, RL_ERR_OUT_OF_MEMORY,
             "a %s tensor of shape %s needs %llu bytes, and WebAssembly has 4 GiB at most",
             rl_dtype_name(dtype), rl_shape_text(t), (unsigned long long)bytes);
  rl_storage *storage = rl_new_storage(bytes, true);
  if (!storage) return NULL;
  attach(t, storage);
  return t;
}

rl_tensor *rl_new_zeros(rl_dtype dtype, rl_ints shape) {
  rl_tensor *t = rl_new_tensor(dtype, shape);
  if (t) memset(t->data, 0, t->storage->bytes);
  return t;
}

// Doubles cannot wrap, and they are exact for every layout near enough to fit.
static bool fits(const rl_tensor *t, const rl_storage *storage) {
  double lowest = (double)t->offset, highest = lowest;
  if (t->numel == 0) return t->offset >= 0 && t->offset < RL_MAX_VIEW_NUMEL;
  for (int d = 0; d < t->ndim; d++) {
    double reach = (double)(t->shape[d] - 1) * (double)t->strides[d];
    *(reach < 0 ? &lowest : &highest) += reach;
  }
  return lowest >= 0 && (highest + 1) * (double)rl_item_size(t) <= (double)storage->bytes;
}

// A stride that no element uses may be anything. Bounding it keeps later view arithmetic in range.
static void bound_unused_strides(rl_tensor *t) {
  for (int d = 0; d < t->ndim; d++) {
    double reach = (double)t->shape[d] * (double)t->strides[d];
    if (t->strides[d] > RL_MAX_NUMEL || t->strides[d] < -RL_MAX_NUMEL ||
        reach * reach > (double)RL_MAX_VIEW_NUMEL * (double)RL_MAX_VIEW_NUMEL)
      t->strides[d] = 1;
  }
}

rl_tensor *rl_on_storage(rl_storage *storage, rl_dtype dtype, rl_ints shape, const int64_t *strides,
                         int64_t offset) {
  if (rl_failed() || !rl_check_shape(shape)) return NULL;
  rl_tensor *t = rl_own(new_layout(dtype, shape, strides, offset));
  if (!t) return NULL;
  RL_REQUIRE(fits(t, storage), RL_ERR_INDEX,
             "shape %s with strides %s and offset %lld leaves a storage of %zu elements",
             rl_shape_text(t), rl_ints_text(rl_strides(t)), (long long)offset,
             storage->bytes / rl_item_size(t));
  bound_unused_strides(t);
  attach(t, rl_retain(storage));
  return t;
}

rl_tensor *rl_restride(const rl_tensor *t, rl_ints shape, const int64_t *strides, int64_t offset) {
  if (rl_failed()) return NULL;
  rl_assert_has_data(t);
  return rl_on_storage(t->storage, t->dtype, shape, strides, offset);
}

static rl_tensor *same_layout(const rl_tensor *t, bool with_data) {
  if (rl_failed()) return NULL;
  if (with_data) rl_assert_has_data(t);
  rl_tensor *copy = new_layout(t->dtype, rl_shape(t), t->strides, t->offset);
  if (!copy) return NULL;
  copy->is_number = t->is_number;
  if (with_data) attach(copy, rl_retain(t->storage));
  return copy;
}

rl_tensor *rl_alias(const rl_tensor *t) { return rl_own(same_layout(t, true)); }

rl_tensor *rl_snapshot(const rl_tensor *t, bool with_data) {
  rl_tensor *copy = same_layout(t, with_data);
  if (!copy || !t->name) return copy;
  size_t bytes = strlen(t->name) + 1;
  copy->name = rl_alloc(bytes);
  if (!copy->name) {
    rl_release(copy);
    return NULL;
  }
  memcpy(copy->name, t->name, bytes);
  return copy;
}

static rl_tensor *number(rl_dtype dtype, const void *value) {
  rl_tensor *t = rl_own(new_layout(dtype, RL_EMPTY_INTS, NULL, 0));
  rl_storage *storage = rl_new_storage(rl_dtype_size(dtype), false);
  if (!storage) return NULL;
  attach(t, storage);
  t->is_number = true;
  memcpy(t->data, value, rl_dtype_size(dtype));
  return t;
}

rl_tensor *rl_float(double value) { return number(RL_F64, &value); }
rl_tensor *rl_int(int64_t value) { return number(RL_I64, &value); }
rl_tensor *rl_boolean(bool value) { return number(RL_BOOL, &value); }

rl_tensor *rl_complex_number(double real, double imaginary) {
  return number(RL_C128, (double[]){real, imaginary});
}

static rl_dims copy_dims(rl_ints list) {
  rl_dims dims = {.n = list.n};
  for (int d = 0; d < list.n; d++) dims.v[d] = list.v[d];
  return dims;
}

rl_dims rl_copy_shape(const rl_tensor *t) { return copy_dims(rl_shape(t)); }
rl_dims rl_copy_strides(const rl_tensor *t) { return copy_dims(rl_strides(t)); }

rl_tensor rl_parts_layout(const rl_tensor *t) {
  rl_tensor parts = *t;
  if (!rl_is_complex(t->dtype) || t->ndim == RL_MAX_DIMS) return parts;
  for (int d = 0; d < t->ndim; d++) parts.strides[d] *= 2;
  parts.strides[parts.ndim] = 1;
  parts.shape[parts.ndim++] = 2;
  parts.offset *= 2;
  parts.numel *= 2;
  parts.dtype = rl_real_dtype(t->dtype);
  return parts;
}

void rl_offset_range(const rl_tensor *t, int64_t *lowest, int64_t *highest) {
  *lowest = *highest = t->offset;
  for (int d = 0; d < t->ndim; d++) {
    int64_t reach = (t->shape[d] - 1) * t->strides[d];
    *(reach < 0 ? lowest : highest) += reach;
  }
}

static bool are_of_one_dtype(rl_tensors operands) {
  for (int i = 0; i < operands.n; i++) {
    const rl_tensor *t = operands.v[i];
    if (!t || t->is_number || t->dtype != operands.v[0]->dtype) return false;
  }
  return operands.n > 0;
}

rl_dtype rl_result_dtype(rl_tensors operands) {
  if (are_of_one_dtype(operands)) return operands.v[0]->dtype;
  rl_dtype by_rank[3] = {RL_NO_DTYPE, RL_NO_DTYPE, RL_NO_DTYPE};
  for (int i = 0; i < operands.n; i++) {
    const rl_tensor *t = operands.v[i];
    if (!t) continue;
    int rank = t->is_number ? 2 : t->ndim == 0;
    rl_dtype dtype = t->is_number && t->dtype == RL_F64 ? RL_F32 : t->dtype;
    if (t->is_number && dtype == RL_C128) dtype = RL_C64;
    by_rank[rank] = rl_promote_dtypes(by_rank[rank], dtype);
  }
  rl_dtype result = RL_NO_DTYPE;
  for (int rank = 2; rank >= 0; rank--) {
    rl_dtype dtype = by_rank[rank];
    if (dtype == RL_NO_DTYPE) continue;
    if (rl_dtype_kind(dtype) >= rl_dtype_kind(result)) result = dtype;
    else if (rl_is_float(dtype)) result = rl_promote_dtypes(dtype, RL_C64); // Keeps its precision.
  }
  return result;
}

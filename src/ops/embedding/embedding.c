#include "ops/embedding/rows.h"
#include "ops/op.h"

rl_tensor *rl_checked_indices(rl_tensor *input, int64_t limit, const char *what) {
  RL_REQUIRE(RL_INTEGERS >> input->dtype & 1, RL_ERR_DTYPE,
             "indices must be int64, not %s: write them as bigints (3n) or use to('int64')",
             rl_dtype_name(input->dtype));
  rl_tensor *dense = rl_dense_as(input, RL_I64);
  if (!dense) return NULL;
  const int64_t *indices = dense->data;
  for (size_t i = 0; i < (size_t)dense->numel; i++) {
    RL_REQUIRE(indices[i] >= 0, RL_ERR_INDEX, "index %lld is negative", (long long)indices[i]);
    RL_REQUIRE(indices[i] < limit, RL_ERR_INDEX, "index %lld is out of range for %lld %s",
               (long long)indices[i], (long long)limit, what);
  }
  return dense;
}

rl_tensor *rl_new_rows(rl_dtype dtype, const rl_tensor *input, int64_t width, bool zeroed) {
  if (!rl_check_rank(input->ndim + 1)) return NULL;
  rl_dims shape = rl_copy_shape(input);
  shape.v[shape.n++] = width;
  return (zeroed ? rl_new_zeros : rl_new_tensor)(dtype, rl_list(&shape));
}

static rl_tensor *embedding(rl_call *c) {
  rl_embedding_args *a = c->args;
  const rl_tensor *table = a->weight;
  RL_REQUIRE(table->ndim == 2, RL_ERR_SHAPE, "weight must be 2-d, not of shape %s",
             rl_shape_text(table));
  int64_t rows = table->shape[0];
  if (a->padding_idx != RL_NO_INT) {
    RL_REQUIRE(a->padding_idx >= -rows && a->padding_idx < rows, RL_ERR_INDEX,
               "paddingIdx %lld is out of range for %lld rows", (long long)a->padding_idx,
               (long long)rows);
    if (a->padding_idx < 0) a->padding_idx += rows;
  }
  const rl_tensor *indices = rl_checked_indices(a->input, rows, "rows");
  rl_tensor *result = rl_new_rows(table->dtype, a->input, table->shape[1], false);
  if (!result || result->numel == 0) return result;
  // A table with gaps in its rows is read item by item, which is cheaper than copying all of it.
  size_t item = rl_item_size(table), width = (size_t)table->shape[1];
  size_t run = table->strides[1] == 1 ? width : 1;
  char *to = result->data;
  for (size_t i = 0; i < (size_t)indices->numel; i++)
    for (size_t k = 0; k < width; k += run, to += run * item) {
      int64_t offset =
          ((int64_t *)indices->data)[i] * table->strides[0] + (int64_t)k * table->strides[1];
      memcpy(to, rl_advance(table->data, (size_t)offset, (ptrdiff_t)item), run * item);
    }
  return result;
}

RL_LOOP_F32(add_row_f32, 2, x + y)
RL_LOOP_F64(add_row_f64, 2, x + y)

static rl_tensor *embedding_backward(rl_call *c) {
  rl_embedding_backward_args *a = c->args;
  const rl_tensor *indices = rl_checked_indices(a->input, a->size.v[0], "rows");
  const rl_tensor *grad = rl_dense(a->grad);
  rl_tensor *sums = rl_new_zeros(a->grad->dtype, a->size);
  if (!sums) return NULL;
  size_t width = (size_t)sums->shape[1], bytes = width * rl_item_size(sums);
  rl_loop *add_row = sums->dtype == RL_F32 ? add_row_f32 : add_row_f64;
  for (size_t i = 0; i < (size_t)indices->numel; i++) {
    int64_t index = ((int64_t *)indices->data)[i];
    if (index == a->padding_idx) continue;
    char *sum = (char *)sums->data + (size_t)index * bytes;
    add_row(sum, (const void *[]){sum, (char *)grad->data + i * bytes}, width, RL_PARAMETERS(0));
  }
  return sums;
}

static void embedding_backward_grad(rl_call *c) {
  rl_embedding_backward_args *a = c->args;
  rl_tensor *rows = rl_embedding(a->input, c->grad, a->padding_idx);
  if (a->padding_idx != RL_NO_INT) {
    rl_tensor *padding = rl_eq(rl_to(a->input, RL_I64, false), rl_int(a->padding_idx));
    rows = rl_masked_fill(rows, rl_unsqueeze(padding, -1), rl_int(0));
  }
  RL_GRAD(c, a->grad, rows);
}

RL_OP(embedding_backward,
      "embeddingBackward(Tensor grad, Tensor input, int[] size, int? paddingIdx) -> Tensor",
      "The gradient of a `weight` of this size.", .forward = embedding_backward,
      .grad = embedding_backward_grad, .saves = "input");

static void embedding_grad(rl_call *c) {
  rl_embedding_args *a = c->args;
  RL_GRAD(c, a->weight,
          rl_embedding_backward(c->grad, a->input, rl_shape(a->weight), a->padding_idx));
}

RL_OP(embedding, "embedding(Tensor input, Tensor weight, int? paddingIdx=null) -> Tensor",
      "The rows of `weight` at the indices `input`. Row `paddingIdx` gets no gradient.",
      .forms = RL_FUNCTIONAL, .flags = RL_MOVES, .dtypes = RL_REAL_DTYPES, .forward = embedding,
      .grad = embedding_grad, .saves = "input");

static rl_tensor *one_hot(rl_call *c) {
  rl_one_hot_args *a = c->args;
  int64_t classes = a->num_classes;
  bool inferred = classes == -1;
  RL_REQUIRE(inferred || classes > 0, RL_ERR_INVALID_ARGUMENT,
             "numClasses must be positive, or -1 to infer it, not %lld", (long long)classes);
  RL_REQUIRE(!inferred || a->tensor->numel > 0, RL_ERR_INVALID_ARGUMENT,
             "numClasses cannot be inferred from an empty tensor");
  const rl_tensor *dense = rl_checked_indices(a->tensor, inferred ? INT64_MAX : classes, "classes");
  if (!dense) return NULL;
  const int64_t *indices = dense->data;
  size_t count = (size_t)dense->numel;
  for (size_t i = 0; i < count; i++)
    if (indices[i] >= classes) classes = indices[i] + 1;
  rl_tensor *result = rl_new_rows(RL_I64, dense, classes, true);
  for (size_t i = 0; result && i < count; i++)
    ((int64_t *)result->data)[i * (size_t)classes + (size_t)indices[i]] = 1;
  return result;
}

RL_OP(one_hot, "oneHot(Tensor tensor, int numClasses=-1) -> Tensor",
      "Adds a last dimension that is 1 at each index and 0 elsewhere. The result is int64.",
      .forms = RL_FUNCTIONAL, .flags = RL_MOVES, .forward = one_hot);

#include "ops/op.h"

// As in PyTorch, a tensor of shape [0] joins anything.
static bool is_skipped(const rl_tensor *t) { return t->ndim == 1 && t->numel == 0; }

// Fills a new tensor with the parts, one after another along `dim`. Stacked parts lack that dim.
static rl_tensor *join(rl_tensors parts, rl_ints shape, int64_t dim) {
  rl_dtype dtype = RL_NO_DTYPE;
  for (int i = 0; i < parts.n; i++) dtype = rl_promote_dtypes(dtype, parts.v[i]->dtype);
  rl_tensor *result = rl_new_tensor(dtype, shape);
  if (!result) return NULL;
  // One layout slides along the result, which spares a view for each part.
  rl_tensor slot = *result;
  size_t entry_bytes = (size_t)result->strides[dim] * rl_item_size(result);
  for (int i = 0; i < parts.n; i++) {
    rl_tensor *part = parts.v[i];
    if (part->numel == 0) continue;
    bool stacked = part->ndim < shape.n;
    slot.ndim = part->ndim;
    slot.numel = part->numel;
    slot.contiguous = false;
    for (int d = 0; d < part->ndim; d++) {
      slot.shape[d] = part->shape[d];
      slot.strides[d] = result->strides[d + (stacked && d >= dim)];
    }
    rl_copy_elements(&slot, part);
    slot.data = (char *)slot.data + entry_bytes * (stacked ? 1 : (size_t)part->shape[dim]);
  }
  return result;
}

static rl_tensor *cat(rl_call *c) {
  rl_cat_args *a = c->args;
  RL_REQUIRE(a->tensors.n > 0, RL_ERR_INVALID_ARGUMENT, "there are no tensors to join");
  const rl_tensor *model = a->tensors.v[0];
  for (int i = 1; i < a->tensors.n && is_skipped(model); i++) model = a->tensors.v[i];
  RL_REQUIRE(model->ndim > 0, RL_ERR_SHAPE, "0-d tensors have no dimension to join; use stack");
  if (is_skipped(model)) a->dim = 0;
  if (!rl_wrap_dim(&a->dim, model->ndim)) return NULL;
  rl_dims shape = rl_copy_shape(model);
  int64_t total = 0;
  for (int i = 0; i < a->tensors.n; i++) {
    const rl_tensor *part = a->tensors.v[i];
    if (is_skipped(part)) continue;
    if (part->ndim == shape.n) shape.v[a->dim] = part->shape[a->dim];
    RL_REQUIRE(rl_ints_equal(rl_shape(part), rl_list(&shape)), RL_ERR_SHAPE,
               "tensor %d has shape %s, which must match %s except in dim %d", i,
               rl_shape_text(part), rl_shape_text(model), (int)a->dim);
    if (total < RL_MAX_VIEW_NUMEL) total += shape.v[a->dim];
  }
  shape.v[a->dim] = total;
  return join(a->tensors, rl_list(&shape), a->dim);
}

static void cat_grad(rl_call *c) {
  rl_cat_args *a = c->args;
  int64_t start = 0;
  for (int i = 0; i < a->tensors.n; i++) {
    const rl_tensor *part = a->tensors.v[i];
    int64_t size = is_skipped(part) ? 0 : part->shape[a->dim];
    RL_GRAD(c, part, size ? rl_narrow(c->grad, a->dim, start, size) : rl_zero_grad(part));
    start += size;
  }
}

RL_OP(cat, "cat(Tensor[] tensors, int dim=0) -> Tensor", "Joins tensors along `dim`.",
      .forms = RL_FUNCTION | RL_OUT, .flags = RL_MOVES, .dtypes = RL_ANY_DTYPE, .forward = cat,
      .grad = cat_grad);

RL_OP(concat, "concat(Tensor[] tensors, int dim=0) -> Tensor", "Another name for `cat`.",
      .forms = RL_FUNCTION | RL_OUT, .flags = RL_MOVES, .dtypes = RL_ANY_DTYPE, .forward = cat,
      .grad = cat_grad);

RL_OP(concatenate, "concatenate(Tensor[] tensors, int axis=0) -> Tensor", "NumPy's name for `cat`.",
      .forms = RL_FUNCTION | RL_OUT, .flags = RL_MOVES, .dtypes = RL_ANY_DTYPE, .forward = cat,
      .grad = cat_grad);

static rl_tensor *stack(rl_call *c) {
  rl_stack_args *a = c->args;
  RL_REQUIRE(a->tensors.n > 0, RL_ERR_INVALID_ARGUMENT, "there are no tensors to join");
  const rl_tensor *first = a->tensors.v[0];
  if (!rl_wrap_dim(&a->dim, first->ndim + 1)) return NULL;
  for (int i = 1; i < a->tensors.n; i++)
    RL_REQUIRE(rl_ints_equal(rl_shape(a->tensors.v[i]), rl_shape(first)), RL_ERR_SHAPE,
               "tensor %d has shape %s, but the first has shape %s", i,
               rl_shape_text(a->tensors.v[i]), rl_shape_text(first));
  int64_t shape[RL_MAX_DIMS + 1];
  for (int d = 0; d < first->ndim; d++) shape[d + (d >= a->dim)] = first->shape[d];
  shape[a->dim] = a->tensors.n;
  return join(a->tensors, (rl_ints){shape, first->ndim + 1}, a->dim);
}

static void stack_grad(rl_call *c) {
  rl_stack_args *a = c->args;
  for (int i = 0; i < a->tensors.n; i++) RL_GRAD(c, a->tensors.v[i], rl_select(c->grad, a->dim, i));
}

RL_OP(stack, "stack(Tensor[] tensors, int dim=0) -> Tensor",
      "Joins tensors of one shape along a new dimension.", .forms = RL_FUNCTION | RL_OUT,
      .flags = RL_MOVES, .dtypes = RL_ANY_DTYPE, .forward = stack, .grad = stack_grad);

static rl_tensor *cat_at_rank(rl_call *c, int least_rank, int64_t dim) {
  rl_tensors given = rl_args(c)[0].tensors;
  rl_tensor **parts = rl_scratch((uint64_t)given.n, sizeof *parts);
  if (!parts) return NULL;
  for (int i = 0; i < given.n; i++)
    for (parts[i] = given.v[i]; parts[i] && parts[i]->ndim < least_rank;)
      parts[i] = rl_unsqueeze(parts[i], 0);
  if (rl_failed()) return NULL;
  return rl_cat((rl_tensors){parts, given.n}, given.n && parts[0]->ndim == 1 ? 0 : dim);
}

static rl_tensor *hstack(rl_call *c) { return cat_at_rank(c, 1, 1); }
static rl_tensor *vstack(rl_call *c) { return cat_at_rank(c, 2, 0); }

RL_OP(hstack, "hstack(Tensor[] tensors) -> Tensor",
      "Joins along the second dimension, or vectors end to end.", .forms = RL_FUNCTION | RL_OUT,
      .flags = RL_MOVES, .compose = hstack);

RL_OP(vstack, "vstack(Tensor[] tensors) -> Tensor",
      "Joins along the first dimension. A vector counts as a row.", .forms = RL_FUNCTION | RL_OUT,
      .flags = RL_MOVES, .compose = vstack);

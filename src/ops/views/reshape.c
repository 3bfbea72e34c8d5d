#include "ops/op.h"

// Fills in a size of -1.
static bool resolve_shape(const rl_tensor *input, rl_ints wanted, rl_dims *shape) {
  if (!rl_check_rank(wanted.n)) return false;
  int unknown = -1;
  shape->n = wanted.n;
  for (int d = 0; d < wanted.n; d++) {
    RL_REQUIRE(wanted.v[d] >= 0 || (wanted.v[d] == -1 && unknown < 0), RL_ERR_SHAPE,
               "shape %s may have one size of -1 and no other negative size", rl_ints_text(wanted));
    if (wanted.v[d] == -1) unknown = d;
    shape->v[d] = d == unknown ? 1 : wanted.v[d];
  }
  if (!rl_check_shape(rl_list(shape))) return false;
  int64_t known = rl_product(rl_list(shape), 0, shape->n);
  RL_REQUIRE(unknown < 0 ? known == input->numel : known && input->numel % known == 0, RL_ERR_SHAPE,
             "shape %s does not fit the %lld elements of shape %s", rl_ints_text(wanted),
             (long long)input->numel, rl_shape_text(input));
  if (unknown >= 0) shape->v[unknown] = input->numel / known;
  return true;
}

// Each evenly spaced stretch of the input must be covered by whole dimensions of the new shape.
static bool find_strides(const rl_tensor *input, rl_ints shape, int64_t *strides) {
  if (input->contiguous) {
    rl_dense_strides(shape, strides);
    return true;
  }
  int next = shape.n - 1;
  int64_t step = input->strides[input->ndim - 1], stretch = 1, covered = 1;
  for (int d = input->ndim - 1; d >= 0; d--) {
    stretch *= input->shape[d];
    if (d > 0 && (input->shape[d - 1] == 1 || input->strides[d - 1] == stretch * step)) continue;
    for (; next >= 0 && (covered < stretch || shape.v[next] == 1); next--) {
      strides[next] = (int64_t)((uint64_t)covered * (uint64_t)step);
      covered *= shape.v[next];
    }
    if (covered != stretch) return false;
    if (d > 0) step = input->strides[d - 1];
    stretch = covered = 1;
  }
  return next < 0;
}

static rl_tensor *view(rl_call *c) {
  rl_view_args *a = c->args;
  rl_dims shape;
  int64_t strides[RL_MAX_DIMS];
  if (!resolve_shape(a->input, a->size, &shape)) return NULL;
  RL_REQUIRE(find_strides(a->input, rl_list(&shape), strides), RL_ERR_SHAPE,
             "shape %s with strides %s cannot be viewed as %s; use reshape",
             rl_shape_text(a->input), rl_ints_text(rl_strides(a->input)), rl_ints_text(a->size));
  return rl_restride(a->input, rl_list(&shape), strides, a->input->offset);
}

RL_OP(view, "view(Tensor input, int... size) -> Tensor",
      "A view with another shape. One size may be -1.", .forms = RL_METHOD,
      .flags = RL_VIEW | RL_MOVES, .forward = view, .grad = rl_reshaping_grad);

static rl_tensor *view_dtype(rl_call *c) {
  rl_view_dtype_args *a = c->args;
  const rl_tensor *input = a->input;
  int64_t from = (int64_t)rl_item_size(input), to = (int64_t)rl_dtype_size(a->dtype);
  rl_dims shape = rl_copy_shape(input), strides = rl_copy_strides(input);
  if (from != to) {
    int last = input->ndim - 1;
    RL_REQUIRE(last >= 0 && strides.v[last] == 1, RL_ERR_SHAPE,
               "viewing %s as %s needs a last dimension of stride 1, but the strides are %s",
               rl_dtype_name(input->dtype), rl_dtype_name(a->dtype),
               rl_ints_text(rl_strides(input)));
    bool divides = shape.v[last] * from % to == 0 && input->offset * from % to == 0;
    shape.v[last] = shape.v[last] * from / to;
    for (int d = 0; d < last; d++) {
      divides &= strides.v[d] * from % to == 0;
      strides.v[d] = strides.v[d] * from / to;
    }
    RL_REQUIRE(divides, RL_ERR_SHAPE,
               "%s of shape %s, strides %s and offset %lld does not divide into %s elements",
               rl_dtype_name(input->dtype), rl_shape_text(input), rl_ints_text(rl_strides(input)),
               (long long)input->offset, rl_dtype_name(a->dtype));
  }
  return rl_on_storage(input->storage, a->dtype, rl_list(&shape), strides.v,
                       input->offset * from / to);
}

RL_OP(view_dtype, "view(Tensor input, dtype dtype) -> Tensor",
      "The same bytes as another dtype, without history.", .forms = RL_METHOD, .flags = RL_MOVES,
      .dtypes = RL_ANY_DTYPE, .forward = view_dtype);

static rl_tensor *reshape(rl_call *c) {
  rl_reshape_args *a = c->args;
  rl_dims shape;
  int64_t strides[RL_MAX_DIMS];
  if (!resolve_shape(a->input, a->shape, &shape)) return NULL;
  bool viewable = find_strides(a->input, rl_list(&shape), strides);
  return rl_view(viewable ? a->input : rl_clone(a->input), rl_list(&shape));
}

RL_OP(reshape, "reshape(Tensor input, int... shape) -> Tensor",
      "The elements in another shape: a view if the strides allow it, and otherwise a copy.",
      .forms = RL_USUAL, .flags = RL_MOVES, .compose = reshape);

static rl_tensor *flatten(rl_call *c) {
  rl_flatten_args *a = c->args;
  const rl_tensor *input = a->input;
  if (!rl_wrap_dim(&a->start_dim, input->ndim) || !rl_wrap_dim(&a->end_dim, input->ndim))
    return NULL;
  RL_REQUIRE(a->start_dim <= a->end_dim, RL_ERR_INVALID_ARGUMENT,
             "startDim %d comes after endDim %d", (int)a->start_dim, (int)a->end_dim);
  rl_dims shape = {.v = {1}, .n = input->ndim == 0};
  for (int d = 0; d < input->ndim; d++) {
    if (d > a->start_dim && d <= a->end_dim) shape.v[shape.n - 1] *= input->shape[d];
    else shape.v[shape.n++] = input->shape[d];
  }
  return rl_reshape(a->input, rl_list(&shape));
}

RL_OP(flatten, "flatten(Tensor input, int startDim=0, int endDim=-1) -> Tensor",
      "Merges the dimensions from `startDim` to `endDim`.", .forms = RL_USUAL, .flags = RL_MOVES,
      .compose = flatten);

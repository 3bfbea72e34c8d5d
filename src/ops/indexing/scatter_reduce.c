// Scatters that combine the values which meet in one place.
#include "ops/indexing/selection.h"
#include "ops/shorthand.h"

#define COMBINE(type, product)                                                               \
  ({                                                                                         \
    type *total = to, value = *(const type *)from;                                           \
    if (reduce == RL_REDUCE_PROD) *total = product;                                          \
    else if (value != value || (reduce == RL_REDUCE_AMAX ? value > *total : value < *total)) \
      *total = value;                                                                        \
  })

static void combine(void *to, const void *from, rl_dtype dtype, int64_t reduce) {
  if (dtype == RL_F32) COMBINE(float, (*total * value));
  else if (dtype == RL_F64) COMBINE(double, (*total * value));
  else COMBINE(int64_t, (int64_t)((uint64_t)*total * (uint64_t)value));
}

static rl_tensor *scatter_fold(rl_call *c) {
  rl_scatter_fold_args *a = c->args;
  rl_dtype dtype = rl_compute_dtype(a->input->dtype);
  rl_tensor *result = rl_dense_copy(a->input, dtype);
  rl_tensor *values = a->src->dtype == dtype ? a->src : rl_dense_copy(a->src, dtype);
  rl_selection s = rl_select_along(result, a->dim, a->index);
  if (rl_failed()) return NULL;
  rl_iter it;
  rl_iter_init(&it, rl_shape(s.walk), RL_TENSORS(s.walk, s.offsets, values));
  for (rl_run run = rl_runs(&it, 0, it.numel); rl_next_run(&run);)
    for (size_t i = 0; i < run.n; i++) {
      ptrdiff_t offset = *(const ptrdiff_t *)rl_advance(run.at[1], i, it.stride[1][0]);
      combine(rl_advance(rl_advance(run.at[0], i, it.stride[0][0]), 1, offset),
              rl_advance(run.at[2], i, it.stride[2][0]), dtype, a->reduce);
    }
  return rl_dense_as(result, a->input->dtype);
}

// Equal extremes share the gradient.
static void extreme_grad(rl_call *c) {
  rl_scatter_fold_args *a = c->args;
  rl_tensor *own = rl_typed_like(rl_eq(a->input, c->result), c->grad);
  rl_tensor *given = rl_typed_like(rl_eq(a->src, rl_gather(c->result, a->dim, a->index)), c->grad);
  rl_tensor *share = rl_quotient(c->grad, rl_scatter_add(own, a->dim, a->index, given));
  RL_GRAD(c, a->input, rl_mul(own, share));
  RL_GRAD(c, a->src, rl_mul(given, rl_gather(share, a->dim, a->index)));
}

// A product in parts, from which one factor can be taken out again even if it is 0. The zeros are
// summed for the sake of the next derivative.
enum { NONZERO_PRODUCT, ZERO_COUNT, ZERO_SUM, PART_COUNT };

static void split_factors(rl_tensor *t, rl_tensor **parts) {
  rl_tensor *is_zero = rl_is_zero(t);
  parts[NONZERO_PRODUCT] = rl_replaced(t, is_zero, 1);
  parts[ZERO_COUNT] = rl_typed_like(is_zero, t);
  parts[ZERO_SUM] = rl_where(is_zero, t, rl_int(0));
}

static rl_tensor *product_of_others(rl_tensor **all, rl_tensor **own) {
  rl_tensor *zeros = rl_sub(all[ZERO_COUNT], own[ZERO_COUNT], 1);
  rl_tensor *lone_zero =
      rl_unless(rl_gt(zeros, rl_int(1)), rl_sub(all[ZERO_SUM], own[ZERO_SUM], 1));
  return rl_mul(rl_quotient(all[NONZERO_PRODUCT], own[NONZERO_PRODUCT]),
                rl_replaced(lone_zero, rl_is_zero(zeros), 1));
}

static void scatter_fold_grad(rl_call *c) {
  rl_scatter_fold_args *a = c->args;
  if (a->reduce != RL_REDUCE_PROD) return extreme_grad(c);
  rl_tensor *own[PART_COUNT], *given[PART_COUNT], *all[PART_COUNT], *gathered[PART_COUNT];
  split_factors(a->input, own);
  split_factors(a->src, given);
  for (int i = 0; i < PART_COUNT; i++) {
    all[i] = i == NONZERO_PRODUCT ? rl_scatter_fold(own[i], a->dim, a->index, given[i], a->reduce)
                                  : rl_scatter_add(own[i], a->dim, a->index, given[i]);
    gathered[i] = rl_gather(all[i], a->dim, a->index);
  }
  RL_GRAD(c, a->input, rl_mul(c->grad, product_of_others(all, own)));
  RL_GRAD(c, a->src,
          rl_mul(rl_gather(c->grad, a->dim, a->index), product_of_others(gathered, given)));
}

static double flop_per_index(const rl_call *c) { return (double)rl_input(c, 2)->numel; }

RL_OP(scatter_fold,
      "scatterFold(Tensor input, int dim, Tensor index, Tensor src, int reduce) -> Tensor",
      "The product or an extreme for `scatterReduce`, with `src` in the shape of `index`.",
      .forward = scatter_fold, .grad = scatter_fold_grad, .saves = "input index src result",
      .flops = flop_per_index);

// What takes the place of the input's own values, so that they do not count.
static rl_tensor *neutral(int64_t reduce, rl_tensor *src) {
  if (reduce != RL_REDUCE_AMAX && reduce != RL_REDUCE_AMIN) return rl_int(reduce == RL_REDUCE_PROD);
  return rl_is_float(src->dtype) ? rl_float(reduce == RL_REDUCE_AMAX ? -INFINITY : INFINITY) : src;
}

static rl_tensor *scatter_reduce(rl_call *c) {
  rl_scatter_reduce_args *a = c->args;
  rl_tensor *input = a->input, *index = a->index, *src = a->src;
  if (!rl_wrap_dim(&a->dim, input->ndim) || !rl_check_same_dtype(input, src, "src")) return NULL;
  if (!index->numel) return rl_clone(input);
  if (!rl_check_index_dtype(index) || !rl_check_within(index, input, "input", a->dim) ||
      !rl_check_within(index, src, "src", -1))
    return NULL;
  for (int d = 0; d < a->src->ndim; d++)
    if (a->src->shape[d] != rl_dim_size(index, d))
      src = rl_narrow(src, d, 0, rl_dim_size(index, d));
  src = rl_reshape(src, rl_shape(index));
  if (!src) return NULL;
  rl_tensor *start =
      a->include_self ? input : rl_scatter(input, a->dim, index, neutral(a->reduce, src));
  if (a->reduce != RL_REDUCE_SUM && a->reduce != RL_REDUCE_MEAN)
    return rl_scatter_fold(start, a->dim, index, src, a->reduce);
  rl_tensor *sums = rl_scatter_add(start, a->dim, index, src);
  if (a->reduce == RL_REDUCE_SUM) return sums;
  rl_tensor *counts = rl_scatter_add(rl_full_like(input, rl_int(a->include_self), RL_I32), a->dim,
                                     index, rl_int(1));
  return rl_typed_like(rl_div(sums, rl_clamp_min(counts, rl_int(1)),
                              rl_is_float(input->dtype) ? RL_NO_INT : RL_ROUNDING_MODE_FLOOR),
                       input);
}

RL_OP(scatter_reduce,
      "scatterReduce(Tensor input, int dim, Tensor index, Tensor src, {prod|mean|amax|amin|sum} "
      "reduce, "
      "*, bool includeSelf=true) -> Tensor",
      "`input` with `src` combined into it where `gather` would read.", .forms = RL_ALL_FORMS,
      .compose = scatter_reduce);

static rl_tensor *scatter_with_reduce(rl_call *c) {
  rl_scatter_with_reduce_args *a = c->args;
  rl_tensor *src =
      a->src->is_number ? rl_expand(rl_typed_like(a->src, a->input), rl_shape(a->index)) : a->src;
  return rl_scatter_reduce(a->input, a->dim, a->index, src,
                           a->reduce == RL_REDUCE_ADD ? RL_REDUCE_SUM : RL_REDUCE_PROD, true);
}

RL_OP(
    scatter_with_reduce,
    "scatter(Tensor input, int dim, Tensor index, Operand src, *, {add|multiply} reduce) -> Tensor",
    "The older spelling of `scatterReduce`.", .forms = RL_ALL_FORMS, .compose = scatter_with_reduce,
    .casts = "src");

RL_OP(scatter_value_with_reduce,
      "scatter(Tensor input, int dim, Tensor index, Operand value, *, {add|multiply} reduce) -> "
      "Tensor",
      "The same, with one `value`.", .forms = RL_ALL_FORMS, .compose = scatter_with_reduce,
      .casts = "value");

static rl_tensor *index_reduce(rl_call *c) {
  rl_index_reduce_args *a = c->args;
  if (!rl_wrap_dim(&a->dim, a->input->ndim) || !rl_check_dims(a->index, "index", 0, 1) ||
      !rl_check_source_shape(a->input, a->dim, a->index, a->source))
    return NULL;
  rl_tensor *index =
      rl_expand(rl_lying_along(a->index, a->dim, a->source->ndim), rl_shape(a->source));
  return rl_scatter_reduce(a->input, a->dim, index, a->source, a->reduce, a->include_self);
}

RL_OP(
    index_reduce,
    "indexReduce(Tensor input, int dim, Tensor index, Tensor source, {prod|mean|amax|amin} reduce, "
    "*, bool includeSelf=true) -> Tensor",
    "`input` with `source` combined into the entries of `dim` that `index` lists.",
    .forms = RL_ALL_FORMS, .compose = index_reduce);

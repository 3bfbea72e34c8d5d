// Ops whose index has one element for each that moves.
#include "ops/indexing/selection.h"

static int rank(const rl_tensor *t) { return t->ndim ? t->ndim : 1; }

bool rl_check_within(const rl_tensor *index, const rl_tensor *t, const char *name,
                     int64_t free_dim) {
  bool fits = rank(index) == rank(t);
  for (int d = 0; fits && d < rank(t); d++)
    fits = d == free_dim || rl_dim_size(index, d) <= rl_dim_size(t, d);
  RL_REQUIRE(fits || index->numel == 0, RL_ERR_SHAPE,
             "index of shape %s does not fit within %s of shape %s", rl_shape_text(index), name,
             rl_shape_text(t));
  return true;
}

static rl_selection along_dim(rl_call *c, rl_tensor *target) {
  rl_gather_args *a = c->args;
  bool valid = rl_wrap_dim(&a->dim, target->ndim) &&
               (a->index->numel == 0 || rl_check_index_dtype(a->index)) &&
               rl_check_within(a->index, target, "input", a->dim);
  return valid ? rl_select_along(target, a->dim, a->index) : (rl_selection){0};
}

static rl_tensor *gather(rl_call *c) { return rl_read_selected(c, along_dim, rl_input(c, 0)); }

static void gather_grad(rl_call *c) {
  rl_gather_args *a = c->args;
  RL_GRAD(c, a->input, rl_scatter_add(rl_zero_grad(a->input), a->dim, a->index, c->grad));
}

RL_OP(gather, "gather(Tensor input, int dim, Tensor index) -> Tensor",
      "For each position of `index`, the element of `input` there, with `index` deciding `dim`.",
      .forms = RL_USUAL | RL_OUT, .flags = RL_MOVES, .dtypes = RL_ANY_DTYPE, .forward = gather,
      .grad = gather_grad, .saves = "index");

// The part of `src` that the index covers.
static rl_tensor *corner(const rl_tensor *src, const rl_tensor *index) {
  if (!src) return NULL;
  return rl_restride(src, rl_shape(index), src->ndim == index->ndim ? src->strides : NULL,
                     src->offset);
}

static rl_tensor *scatter(rl_call *c) {
  rl_scatter_args *a = c->args;
  rl_tensor *src = a->src;
  if (!src->is_number) {
    if (!rl_check_same_dtype(a->input, src, "src") || !rl_check_within(a->index, src, "src", -1))
      return NULL;
    src = corner(src, a->index);
  }
  return rl_write_selected(c, along_dim, src, c->op == &rl_op_scatter_add);
}

static rl_tensor *read_along(rl_call *c, rl_tensor *from) {
  rl_scatter_args *a = c->args;
  return rl_gather(from, a->dim, a->index);
}

static rl_tensor *store_along(rl_call *c, rl_tensor *into, rl_tensor *values) {
  rl_scatter_args *a = c->args;
  return rl_scatter(into, a->dim, a->index, values);
}

// Puts the gradient of the corner that the index covers among zeros for the rest of `src`.
static rl_tensor *whole_src_grad(rl_tensor *grad, const rl_tensor *src) {
  if (!grad || grad->numel == src->numel) return rl_reshape(grad, rl_shape(src));
  if (!grad->numel) return rl_zero_grad(src);
  rl_tensor *whole = rl_zeros(rl_shape(src), src->dtype), *part = whole;
  for (int d = 0; d < src->ndim; d++) part = rl_narrow(part, d, 0, rl_dim_size(grad, d));
  rl_copy_(part, grad);
  return whole;
}

static void scatter_grad(rl_call *c) {
  rl_scatter_args *a = c->args;
  bool adds = c->op == &rl_op_scatter_add;
  RL_GRAD(c, a->input, adds ? c->grad : store_along(c, c->grad, rl_int(0)));
  RL_GRAD(c, a->src,
          whole_src_grad(
              adds ? read_along(c, c->grad) : rl_stored_values_grad(c, read_along, store_along),
              a->src));
}

RL_OP(scatter, "scatter(Tensor input, int dim, Tensor index, Operand src) -> Tensor",
      "`input` with `src` stored where `gather` would read. Of repeated indices the last wins.",
      .forms = RL_ALL_FORMS, .flags = RL_MOVES, .dtypes = RL_ANY_DTYPE, .forward = scatter,
      .grad = scatter_grad, .saves = "index", .casts = "src");

RL_OP(scatter_value, "scatter(Tensor input, int dim, Tensor index, Operand value) -> Tensor",
      "`input` with `value` stored where `gather` would read.", .forms = RL_ALL_FORMS,
      .flags = RL_MOVES, .dtypes = RL_ANY_DTYPE, .forward = scatter, .grad = scatter_grad,
      .saves = "index", .casts = "value");

static double flop_per_index(const rl_call *c) { return (double)rl_input(c, 2)->numel; }

RL_OP(scatter_add, "scatterAdd(Tensor input, int dim, Tensor index, Tensor src) -> Tensor",
      "`input` with `src` added where `gather` would read.", .forms = RL_ALL_FORMS,
      .forward = scatter, .grad = scatter_grad, .saves = "index", .flops = flop_per_index,
      .dtypes = RL_UNWIDENED);

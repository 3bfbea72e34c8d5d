// Ops that move whole entries of one dimension.
#include "ops/creation/fill_value.h"
#include "ops/indexing/selection.h"

static bool check_list(rl_index_select_args *a) {
  if (!rl_wrap_dim(&a->dim, a->input->ndim) || !rl_check_index_dtype(a->index)) return false;
  RL_REQUIRE(a->index->ndim <= 1 && (a->input->ndim || a->index->numel == 1), RL_ERR_SHAPE,
             "index must be 1-d, with one element for a 0-d input, but has shape %s",
             rl_shape_text(a->index));
  return true;
}

static rl_selection listed_entries(rl_call *c, rl_tensor *target) {
  rl_index_select_args *a = c->args;
  rl_tensor *index = a->index;
  if (index->ndim != (target->ndim > 0))
    index = rl_restride(index, target->ndim ? RL_INTS(1) : RL_EMPTY_INTS, NULL, index->offset);
  return rl_select_entries(target, RL_TENSORS(index), RL_INTS(a->dim), a->dim,
                           c->op == &rl_op_index_fill ? RL_FROM_END : RL_REFUSED);
}

static rl_tensor *index_select(rl_call *c) {
  return check_list(c->args) ? rl_read_selected(c, listed_entries, rl_input(c, 0)) : NULL;
}

static void index_select_grad(rl_call *c) {
  rl_index_select_args *a = c->args;
  RL_GRAD(c, a->input, rl_index_add(rl_zero_grad(a->input), a->dim, a->index, c->grad, 1));
}

RL_OP(index_select, "indexSelect(Tensor input, int dim, Tensor index) -> Tensor",
      "The entries of `dim` that `index` lists.", .forms = RL_USUAL | RL_OUT, .flags = RL_MOVES,
      .dtypes = RL_ANY_DTYPE, .forward = index_select, .grad = index_select_grad, .saves = "index");

bool rl_check_source_shape(const rl_tensor *input, int64_t dim, const rl_tensor *index,
                           const rl_tensor *source) {
  rl_dims shape = rl_copy_shape(input);
  shape.v[dim] = index->numel;
  RL_REQUIRE(rl_ints_equal(rl_list(&shape), rl_shape(source)), RL_ERR_SHAPE,
             "source has shape %s, but the index selects shape %s", rl_shape_text(source),
             rl_ints_text(rl_list(&shape)));
  return true;
}

static bool check_source(rl_call *c) {
  rl_index_copy_args *a = c->args;
  return check_list(c->args) && rl_check_same_dtype(a->input, a->source, "source") &&
         rl_check_source_shape(a->input, a->dim, a->index, a->source);
}

static rl_tensor *scaled(rl_tensor *t, double alpha) {
  if (!t || alpha == 1) return t;
  if (rl_is_differentiable(t->dtype)) return rl_mul(t, rl_float(alpha));
  RL_REQUIRE(alpha == trunc(alpha) && fabs(alpha) < 0x1p63, RL_ERR_DTYPE,
             "alpha must be a whole number for integer tensors, not %g", alpha);
  return rl_mul(t, rl_int((int64_t)alpha));
}

static rl_tensor *index_add(rl_call *c) {
  rl_index_add_args *a = c->args;
  if (!check_source(c)) return NULL;
  return rl_write_selected(c, listed_entries, scaled(a->source, a->alpha), true);
}

static void index_add_grad(rl_call *c) {
  rl_index_add_args *a = c->args;
  RL_GRAD(c, a->input, c->grad);
  RL_GRAD(c, a->source, scaled(rl_index_select(c->grad, a->dim, a->index), a->alpha));
}

static double flop_per_source(const rl_call *c) { return (double)rl_input(c, 3)->numel; }

RL_OP(index_add,
      "indexAdd(Tensor input, int dim, Tensor index, Tensor source, *, float alpha=1) -> Tensor",
      "`input` with `alpha * source` added to the entries of `dim` that `index` lists.",
      .forms = RL_ALL_FORMS, .forward = index_add, .grad = index_add_grad, .saves = "index:source",
      .flops = flop_per_source, .dtypes = RL_UNWIDENED);

static rl_tensor *index_copy(rl_call *c) {
  return check_source(c) ? rl_write_selected(c, listed_entries, rl_input(c, 3), false) : NULL;
}

// indexFill also counts from the end.
static rl_tensor *from_start(const rl_index_fill_args *a) {
  return rl_remainder(rl_to(a->index, RL_I64, false), rl_int(rl_dim_size(a->input, a->dim)));
}

static rl_tensor *read_listed(rl_call *c, rl_tensor *from) {
  rl_index_fill_args *a = c->args;
  return rl_index_select(from, a->dim, from_start(a));
}

static rl_tensor *store_listed(rl_call *c, rl_tensor *into, rl_tensor *values) {
  rl_index_fill_args *a = c->args;
  return rl_index_copy(into, a->dim, from_start(a), values);
}

static void overwrite_grad(rl_call *c) {
  rl_index_fill_args *a = c->args;
  RL_GRAD(c, a->input, rl_index_fill(c->grad, a->dim, a->index, rl_int(0)));
  RL_GRAD(c, a->value, rl_stored_values_grad(c, read_listed, store_listed));
}

RL_OP(index_copy, "indexCopy(Tensor input, int dim, Tensor index, Tensor source) -> Tensor",
      "`input` with `source` stored in the entries of `dim` that `index` lists.",
      .forms = RL_ALL_FORMS, .flags = RL_MOVES, .dtypes = RL_ANY_DTYPE, .forward = index_copy,
      .grad = overwrite_grad, .saves = "index");

static rl_tensor *index_fill(rl_call *c) {
  rl_index_fill_args *a = c->args;
  if (!rl_check_fill_value(a->value, a->input->dtype)) return NULL;
  return check_list(c->args) ? rl_write_selected(c, listed_entries, a->value, false) : NULL;
}

RL_OP(index_fill, "indexFill(Tensor input, int dim, Tensor index, Operand value) -> Tensor",
      "`input` with `value` in the entries of `dim` that `index` lists.",
      .forms = RL_USUAL | RL_IN_PLACE, .flags = RL_MOVES, .dtypes = RL_ANY_DTYPE,
      .forward = index_fill, .grad = overwrite_grad, .saves = "index", .casts = "value");

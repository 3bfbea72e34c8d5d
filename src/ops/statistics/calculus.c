// Differences and integrals of sampled functions.
#include "ops/shorthand.h"

// `t` without its last entry along a valid `dim`, or with `later` without its first.
static rl_tensor *neighbours(rl_tensor *t, int64_t dim, bool later) {
  if (!t || !t->shape[dim]) return t;
  return rl_narrow(t, dim, later, t->shape[dim] - 1);
}

static rl_tensor *diff(rl_call *c) {
  rl_diff_args *a = c->args;
  if (!rl_check_dims(a->input, "input", 1, RL_MAX_DIMS) || !rl_wrap_dim(&a->dim, a->input->ndim))
    return NULL;
  RL_REQUIRE(a->n >= 0, RL_ERR_INVALID_ARGUMENT, "n must be at least 0, not %lld", (long long)a->n);
  rl_tensor *parts[] = {a->prepend, a->input, a->append}, *t = a->input;
  if (a->n && (a->prepend || a->append))
    t = rl_cat((rl_tensors){parts + !a->prepend, 3 - !a->prepend - !a->append}, a->dim);
  if (!t) return NULL;
  int64_t size = t->shape[a->dim];
  if (!a->n || a->n >= size || !t->numel)
    return rl_clone(rl_narrow(t, a->dim, 0, a->n < size ? size - a->n : 0));
  for (int64_t i = 0; t && i < a->n; i++) {
    rl_tensor *later = neighbours(t, a->dim, true), *earlier = neighbours(t, a->dim, false);
    t = t->dtype == RL_BOOL ? rl_ne(later, earlier) : rl_sub(later, earlier, 1);
  }
  return t;
}

RL_OP(
    diff,
    "diff(Tensor input, int n=1, int dim=-1, Tensor? prepend=null, Tensor? append=null) -> Tensor",
    "Each entry along `dim` less the one before, `n` times over.", .forms = RL_USUAL | RL_OUT,
    .compose = diff);

static rl_tensor *trapezoid(rl_call *c) {
  rl_trapezoid_args *a = c->args;
  rl_tensor *y = a->y, *x = a->x, *widths = rl_float(rl_float_given(a->dx) ? a->dx : 1);
  if (!rl_check_dims(y, "y", 1, RL_MAX_DIMS) || !rl_wrap_dim(&a->dim, y->ndim)) return NULL;
  RL_REQUIRE(!x || !rl_float_given(a->dx), RL_ERR_INVALID_ARGUMENT, "give either x or dx");
  int64_t from_end = a->dim - y->ndim;
  if (x) {
    RL_REQUIRE(x->ndim != 1 || x->numel == y->shape[a->dim], RL_ERR_SHAPE,
               "x has shape %s, but y has %lld samples", rl_shape_text(x),
               (long long)y->shape[a->dim]);
    if (x->ndim == 1) x = rl_lying_along(x, a->dim, y->ndim);
    widths = rl_diff(x, 1, from_end, NULL, NULL);
  }
  y = rl_floated(y);
  rl_tensor *areas = rl_mul_scaled(
      rl_add(neighbours(y, a->dim, false), neighbours(y, a->dim, true), 1), widths, 0.5);
  return c->op == &rl_op_trapezoid ? rl_sum_along(areas, from_end, false)
                                   : rl_cumsum(areas, from_end, RL_NO_DTYPE);
}

RL_OP(trapezoid, "trapezoid(Tensor y, Tensor? x=null, *, float? dx=null, int dim=-1) -> Tensor",
      "The integral along `dim` by the trapezoid rule, for samples at `x`, or `dx` or 1 apart.",
      .forms = RL_FUNCTION, .dtypes = RL_NUMBERS, .compose = trapezoid);

RL_OP(cumulative_trapezoid,
      "cumulativeTrapezoid(Tensor y, Tensor? x=null, *, float? dx=null, int dim=-1) -> Tensor",
      "The same, up to each sample after the first.", .forms = RL_FUNCTION, .dtypes = RL_NUMBERS,
      .compose = trapezoid);

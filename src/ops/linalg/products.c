// Products of vectors, and of chains of matrices.
#include "ops/linalg/matrices.h"
#include "ops/shorthand.h"

static rl_tensor *linalg_cross(rl_call *c) {
  rl_linalg_cross_args *a = c->args;
  rl_tensor *x = a->input, *y = a->other;
  if (!rl_wrap_dim(&a->dim, x->ndim) || !rl_check_same_dtype(x, y, "other")) return NULL;
  int64_t dim = a->dim;
  RL_REQUIRE(x->ndim == y->ndim && rl_dim_size(x, dim) == 3 && rl_dim_size(y, dim) == 3,
             RL_ERR_SHAPE, "shapes %s and %s must be equally long, with size 3 in dimension %d",
             rl_shape_text(x), rl_shape_text(y), (int)dim);
  rl_tensors xs = rl_unbind(x, dim), ys = rl_unbind(y, dim);
  rl_tensor *parts[3];
  for (int i = 0; i < 3; i++) {
    int next = (i + 1) % 3, last = (i + 2) % 3;
    parts[i] = rl_difference(rl_mul(rl_nth(xs, next), rl_nth(ys, last)),
                             rl_mul(rl_nth(xs, last), rl_nth(ys, next)));
  }
  return rl_stack((rl_tensors){parts, 3}, dim);
}

RL_OP(linalg_cross, "cross(Tensor input, Tensor other, *, int dim=-1) -> Tensor",
      "The cross products of the 3-vectors along `dim`.", .forms = RL_LINALG, .dtypes = RL_NUMBERS,
      .compose = linalg_cross);

static rl_tensor *cross(rl_call *c) {
  rl_cross_args *a = c->args;
  int64_t dim = a->dim;
  for (int d = 0; dim == RL_NO_INT && d < a->input->ndim; d++)
    if (a->input->shape[d] == 3) dim = d;
  return rl_linalg_cross(a->input, a->other, dim == RL_NO_INT ? -1 : dim);
}

RL_OP(cross, "cross(Tensor input, Tensor other, int? dim=null) -> Tensor",
      "`linalg.cross`, by default along the first dimension of size 3.", .forms = RL_USUAL,
      .dtypes = RL_NUMBERS, .compose = cross);

static rl_tensor *vecdot(rl_call *c) {
  rl_vecdot_args *a = c->args;
  if (!rl_check_same_dtype(a->x, a->y, "y")) return NULL;
  return rl_sum_along(rl_mul(a->x, a->y), a->dim, false);
}

RL_OP(vecdot, "vecdot(Tensor x, Tensor y, *, int dim=-1) -> Tensor",
      "The dot products of the vectors along `dim`. The others broadcast.", .forms = RL_LINALG,
      .dtypes = RL_FLOATS, .compose = vecdot);

// The search for the best order takes cubic time.
enum { LONGEST_CHAIN = 512 };

// The cheapest way to multiply a run of the matrices: where its second factor starts.
typedef struct {
  double cost;
  int split;
} plan;

static rl_tensor *multiply_run(rl_tensors chain, const plan *plans, int first, int last) {
  if (first == last) return chain.v[first];
  int split = plans[first * chain.n + last].split;
  rl_tensor *left = multiply_run(chain, plans, first, split - 1);
  return rl_matmul(left, multiply_run(chain, plans, split, last));
}

static rl_tensor *multi_dot(rl_call *c) {
  rl_tensors chain = ((rl_multi_dot_args *)c->args)->tensors;
  int n = chain.n;
  RL_REQUIRE(n >= 2 && n <= LONGEST_CHAIN, RL_ERR_INVALID_ARGUMENT,
             "it takes 2 to %d tensors, not %d", LONGEST_CHAIN, n);
  double *sizes = rl_scratch(n + 1, sizeof *sizes);
  plan *plans = rl_scratch((uint64_t)n * n, sizeof *plans);
  if (rl_failed()) return NULL;
  for (int i = 0; i < n; i++) {
    const rl_tensor *t = chain.v[i];
    RL_REQUIRE(t->ndim == 2 || (t->ndim == 1 && (i == 0 || i == n - 1)), RL_ERR_SHAPE,
               "tensor %d has shape %s, but all must be matrices, or vectors at the ends", i,
               rl_shape_text(t));
    sizes[i] = t->ndim == 1 && i == 0 ? 1 : (double)t->shape[0];
    sizes[i + 1] = t->ndim == 1 ? 1 : (double)t->shape[1];
  }
  for (int first = n - 1; first >= 0; first--) {
    for (int last = first; last < n; last++) {
      plan best = {first == last ? 0 : INFINITY, last};
      for (int split = last; split > first; split--) {
        double cost = plans[first * n + split - 1].cost + plans[split * n + last].cost +
                      sizes[first] * sizes[split] * sizes[last + 1];
        if (cost < best.cost) best = (plan){cost, split};
      }
      plans[first * n + last] = best;
    }
  }
  return multiply_run(chain, plans, 0, n - 1);
}

RL_OP(multi_dot, "multiDot(Tensor[] tensors) -> Tensor",
      "The product of matrices, in the cheapest order. The first and last may be vectors.",
      .forms = RL_LINALG, .compose = multi_dot);

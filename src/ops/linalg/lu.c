// Gaussian elimination with partial pivoting.
#include "kernels/linalg/triangular.h"
#include "ops/linalg/batch.h"
#include "ops/linalg/matrices.h"
#include "ops/op.h"

static size_t eliminate_one(const void *context, size_t index, rl_workspace w) {
  const rl_call *c = context;
  rl_elimination_args *a = c->args;
  rl_mat lu = rl_take_rows(&w, (size_t)rl_rows(a->a), (size_t)rl_columns(a->a));
  size_t steps = (size_t)rl_shorter_side(a->a), first_zero = 0;
  int32_t *pivots = (int32_t *)c->results.v[1]->data + index * steps;
  rl_load_matrix(lu, a->a, index);
  rl_factor_lu(w, lu, a->pivot, pivots);
  rl_store_matrix(c->results.v[0], index, lu);
  for (size_t i = steps; i--;) {
    pivots[i]++;
    // A pivot that rounds to zero in the result is no use either.
    double pivot = RL_AT(lu, i, i);
    if ((a->a->dtype == RL_F32 ? (float)pivot : pivot) == 0) first_zero = i + 1;
  }
  return a->regular ? first_zero : 0;
}

static rl_tensor *elimination(rl_call *c) {
  rl_elimination_args *args = c->args;
  rl_tensor *a = args->a;
  if (!rl_check_matrices(a, "A")) return NULL;
  rl_tensor *lu =
      rl_return_list(c, RL_TENSORS(rl_new_tensor(a->dtype, rl_shape(a)),
                                   rl_new_batch(a, RL_I32, RL_INTS(rl_shorter_side(a)))));
  rl_batch_failure failure =
      rl_factor_each(c, a, rl_mat_space(rl_rows(a), rl_columns(a)), eliminate_one);
  RL_REQUIRE(!failure.code, RL_ERR_INVALID_ARGUMENT, "%s %s: pivot %d is zero",
             rl_matrix_name(a, failure.index), args->pivot ? "is singular" : "needs pivoting",
             (int)failure.code - 1);
  return lu;
}

// Row i of L U is row order[i] of A. With `inverse`, row i of A is row order[i] of L U.
static rl_tensor *row_order(rl_call *c) {
  rl_row_order_args *a = c->args;
  rl_tensor *pivots = rl_dense(a->pivots);
  rl_dims shape = rl_copy_shape(a->pivots);
  int64_t steps = shape.v[shape.n - 1], rows = shape.v[shape.n - 1] = a->rows;
  rl_tensor *result = rl_new_tensor(RL_I64, rl_list(&shape));
  if (rl_failed()) return NULL;
  for (int64_t matrix = 0; matrix * rows < result->numel; matrix++) {
    int64_t *order = (int64_t *)result->data + matrix * rows;
    for (int64_t i = 0; i < rows; i++) order[i] = i;
    for (int64_t step = 0; step < steps; step++) {
      int64_t i = a->inverse ? steps - 1 - step : step, kept = order[i];
      int32_t pivot = ((int32_t *)pivots->data)[matrix * steps + i];
      RL_REQUIRE(pivot >= 1 && pivot <= rows, RL_ERR_INDEX,
                 "pivots count rows from 1 to %lld, but one is %d", (long long)rows, (int)pivot);
      order[i] = order[pivot - 1];
      order[pivot - 1] = kept;
    }
  }
  return result;
}

RL_OP(row_order, "rowOrder(Tensor pivots, int rows, bool inverse) -> Tensor",
      "The permutation that the swaps in `pivots` make.", .flags = RL_CONSTANT,
      .forward = row_order);

// P' b, or P b if `inverse`.
static rl_tensor *permute_rows(rl_tensor *b, rl_tensor *pivots, bool inverse) {
  if (rl_failed()) return NULL;
  rl_tensor *order = rl_row_order(pivots, rl_rows(b), inverse);
  if (pivots->ndim == 1) return rl_index_select(b, -2, order);
  order = rl_per_row(order);
  b = rl_expand_batch(b, order);
  return b ? rl_gather(b, -2, rl_expand(order, rl_shape(b))) : NULL;
}

static rl_tensor *unit_lower(rl_tensor *lu) {
  return rl_sum_of(rl_tril(lu, -1), rl_identity_like(lu));
}

// For square matrices it is P L^-T (tril(L' G, -1) + triu(G U')) U^-T. The rest of a wide U is
// L^-1 times the rest of A, and the rest of a tall L is the rest of A times U^-1.
static void elimination_grad(rl_call *c) {
  rl_tensor *lu = c->result, *rest_grad = NULL;
  int64_t k = rl_shorter_side(lu), dim = rl_rows(lu) > k ? -2 : -1;
  int64_t extra = lu->shape[lu->ndim + dim] - k;
  rl_tensor *square = rl_narrow(lu, dim, 0, k), *transposed = rl_mt(square);
  rl_tensor *l_grad = rl_narrow(c->grad, dim, 0, k), *u_grad = l_grad;
  if (extra) {
    rl_tensor *rest = rl_narrow(lu, dim, k, extra), *grad = rl_narrow(c->grad, dim, k, extra);
    if (dim == -1) {
      rest_grad = rl_left_solve(transposed, grad, true, true);
      l_grad = rl_difference(l_grad, rl_matmul_nt(rest_grad, rest));
    } else {
      rest_grad = rl_mt(rl_left_solve(square, rl_mt(grad), true, false));
      u_grad = rl_difference(u_grad, rl_matmul_tn(rest, rest_grad));
    }
  }
  rl_tensor *grad = rl_sum_of(rl_tril(rl_matmul_tn(unit_lower(square), l_grad), -1),
                              rl_triu(rl_matmul_nt(u_grad, rl_triu(square, 0)), 0));
  grad = rl_left_solve(transposed, grad, true, true);
  grad = rl_mt(rl_left_solve(square, rl_mt(grad), true, false));
  if (extra) grad = rl_cat(RL_TENSORS(grad, rest_grad), dim);
  RL_GRAD(c, rl_input(c, 0), permute_rows(grad, c->results.v[1], true));
}

static double elimination_flops(const rl_call *c) { return rl_cubic_flops(c, 2.0 / 3); }

RL_OP(elimination, "elimination(Tensor A, bool pivot, bool regular) -> (Tensor LU, Tensor pivots)",
      "`luFactor`, for which a zero pivot is an error only if the matrix must be `regular`.",
      .flags = RL_WIDE_INSIDE, .forward = elimination, .grad = elimination_grad,
      .saves = "LU pivots", .flops = elimination_flops);

static rl_tensor *lu_factor(rl_call *c) {
  rl_lu_factor_args *a = c->args;
  return rl_return_list(c, rl_elimination(a->a, a->pivot, true));
}

RL_OP(lu_factor, "luFactor(Tensor A, *, bool pivot=true) -> (Tensor LU, Tensor pivots)",
      "`L` and `U` in one matrix, and the rows that were swapped, counted from 1, for `luSolve`.",
      .forms = RL_LINALG, .dtypes = RL_FLOATS, .compose = lu_factor);

static rl_tensor *lu(rl_call *c) {
  rl_lu_args *a = c->args;
  rl_tensors factors = rl_elimination(a->a, a->pivot, !a->pivot);
  if (rl_failed()) return NULL;
  int64_t m = rl_rows(a->a), k = rl_shorter_side(a->a);
  rl_tensor *p = a->pivot ? permute_rows(rl_eye(m, m, a->a->dtype), factors.v[1], true)
                          : rl_zeros(RL_INTS(0), a->a->dtype);
  return rl_return_list(c, RL_TENSORS(p, unit_lower(rl_narrow(factors.v[0], -1, 0, k)),
                                      rl_triu(rl_narrow(factors.v[0], -2, 0, k), 0)));
}

RL_OP(lu, "lu(Tensor A, *, bool pivot=true) -> (Tensor P, Tensor L, Tensor U)",
      "`A = P L U`, with a permutation, a unit lower triangle and an upper one.",
      .forms = RL_LINALG, .dtypes = RL_FLOATS, .compose = lu);

static rl_tensor *lu_solve(rl_call *c) {
  rl_lu_solve_args *a = c->args;
  if (!rl_check_square(a->lu, "LU") || !rl_check_matrices(a->b, "B") ||
      !rl_check_system(a->lu, a->b, a->left))
    return NULL;
  RL_REQUIRE(a->pivots->dtype == RL_I32, RL_ERR_DTYPE, "pivots must be int32, not %s",
             rl_dtype_name(a->pivots->dtype));
  RL_REQUIRE(rl_ints_equal(rl_shape(a->pivots), (rl_ints){a->lu->shape, a->lu->ndim - 1}),
             RL_ERR_SHAPE, "pivots of shape %s do not belong to an LU of shape %s",
             rl_shape_text(a->pivots), rl_shape_text(a->lu));
  bool transposed = a->left == a->adjoint;
  rl_tensor *x = rl_mt_if(!a->left, a->b), *factors = rl_mt_if(transposed, a->lu);
  if (!transposed) x = permute_rows(x, a->pivots, false);
  x = rl_left_solve(factors, rl_left_solve(factors, x, false, !transposed), true, transposed);
  if (transposed) x = permute_rows(x, a->pivots, true);
  return rl_mt_if(!a->left, x);
}

RL_OP(
    lu_solve,
    "luSolve(Tensor LU, Tensor pivots, Tensor B, *, bool left=true, bool adjoint=false) -> Tensor",
    "`solve`, given the result of `luFactor`. With `adjoint`, the matrix is transposed.",
    .forms = RL_LINALG, .dtypes = RL_FLOATS, .compose = lu_solve);

// What is computed from an LU factorisation: solutions, inverses and determinants.
#include "ops/linalg/matrices.h"
#include "ops/shorthand.h"

static rl_tensor *general_solve(rl_call *c) {
  rl_general_solve_args *a = c->args;
  rl_tensors factors = rl_elimination(a->a, true, a->regular);
  c->saved[0] = rl_nth(factors, 0);
  c->saved[1] = rl_nth(factors, 1);
  return rl_lu_solve(c->saved[0], c->saved[1], a->b, true, false);
}

// The saved factors have no history, so a recorded pass factors the matrix again.
static void general_solve_grad(rl_call *c) {
  rl_general_solve_args *a = c->args;
  rl_tensor *b_grad = rl_grad_enabled ? rl_general_solve(rl_mt(a->a), c->grad, false)
                                      : rl_lu_solve(c->saved[0], c->saved[1], c->grad, true, true);
  RL_GRAD(c, a->a, rl_matmul_nt(rl_neg(b_grad), c->result));
  RL_GRAD(c, a->b, b_grad);
}

RL_OP(general_solve, "generalSolve(Tensor A, Tensor B, bool regular) -> Tensor",
      "Solves `A X = B` for matrices. A singular `A` is an error only if it must be `regular`.",
      .forward = general_solve, .grad = general_solve_grad, .saves = "A result");

static rl_tensor *solve(rl_call *c) {
  rl_solve_args *a = c->args;
  if (!rl_check_square(a->a, "A")) return NULL;
  bool vectors = rl_holds_vectors(a->a, a->b);
  RL_REQUIRE(a->left || !vectors, RL_ERR_SHAPE,
             "without left, B cannot be a vector; unsqueeze its shape %s to make it a row",
             rl_shape_text(a->b));
  rl_tensor *b = vectors ? rl_per_row(a->b) : a->b;
  if (!b || !rl_check_matrices(b, "B") || !rl_check_system(a->a, b, a->left)) return NULL;
  rl_tensor *x = rl_general_solve(rl_mt_if(!a->left, a->a), rl_mt_if(!a->left, b), true);
  return vectors ? rl_squeeze(x, RL_INTS(-1)) : rl_mt_if(!a->left, x);
}

RL_OP(solve, "solve(Tensor A, Tensor B, *, bool left=true) -> Tensor",
      "Solves `A X = B`, or `X A = B` if not `left`. `B` holds matrices or vectors.",
      .forms = RL_LINALG, .dtypes = RL_FLOATS, .compose = solve);

static rl_tensor *inverse(rl_tensor *a, bool regular) {
  return rl_general_solve(a, rl_identity_like(a), regular);
}

static rl_tensor *inv(rl_call *c) {
  return rl_check_square(rl_input(c, 0), "A") ? inverse(rl_input(c, 0), true) : NULL;
}

RL_OP(inv, "inv(Tensor A) -> Tensor", "The inverse of a square matrix.", .forms = RL_LINALG,
      .dtypes = RL_FLOATS, .compose = inv);

static rl_tensor *row_products(rl_tensor *t) { return rl_prod(t, -1, false, RL_NO_DTYPE); }

// Float64 numbers whose product is the determinant: the pivots, negated where rows were swapped.
static rl_tensor *signed_pivots(rl_tensor *a) {
  if (!rl_check_square(a, "A")) return NULL;
  rl_tensors factors = rl_elimination(rl_as_dtype(a, RL_F64), true, false);
  rl_tensor *pivots = rl_diagonals(rl_nth(factors, 0));
  rl_tensor *unswapped = rl_arange(rl_int(1), rl_int(rl_rows(a) + 1), rl_int(1), RL_I32);
  return rl_where(rl_eq(rl_nth(factors, 1), unswapped), pivots, rl_neg(pivots));
}

static rl_tensor *det(rl_call *c) {
  rl_tensor *a = rl_input(c, 0);
  return rl_as_dtype(row_products(signed_pivots(a)), a->dtype);
}

// For U S V', the matrix of cofactors is det(U V') U C V', where each element of the diagonal C is
// the product of the other singular values.
static rl_tensor *cofactors(rl_tensor *a) {
  rl_tensors usv = rl_svd(a, false);
  rl_tensor *u = rl_nth(usv, 0), *vh = rl_nth(usv, 2);
  rl_tensor *diagonal = rl_eye(rl_rows(a), RL_NO_INT, RL_BOOL);
  rl_tensor *others = row_products(rl_where(diagonal, rl_int(1), rl_per_column(rl_nth(usv, 1))));
  rl_tensor *sign = rl_per_matrix(rl_det(rl_detach(rl_matmul(u, vh))));
  return rl_matmul(rl_mul(u, rl_mul(sign, rl_per_column(others))), vh);
}

// The gradient is the cofactors, which are det(A) A^-T unless A is singular. Each formula gets a
// harmless stand-in for the matrices that the other one serves.
static void det_grad(rl_call *c) {
  rl_tensor *a = rl_input(c, 0), *det = rl_per_matrix(c->result), *singular = rl_is_zero(det);
  rl_tensor *regular = a, *special = NULL;
  if (rl_holds_anywhere(singular)) {
    rl_tensor *stand_in = rl_diag(rl_linspace(1, 0.5, rl_rows(a), a->dtype), 0);
    regular = rl_where(singular, stand_in, a);
    special = cofactors(rl_where(singular, a, stand_in));
  }
  rl_tensor *slopes = rl_mul(det, inverse(rl_mt(regular), false));
  if (special) slopes = rl_where(singular, special, slopes);
  RL_GRAD(c, a, rl_mul(rl_per_matrix(c->grad), slopes));
}

RL_OP(det, "det(Tensor A) -> Tensor", "The determinant.", .forms = RL_LINALG,
      .flags = RL_WIDE_INSIDE, .dtypes = RL_FLOATS, .forward = det, .grad = det_grad,
      .saves = "A result");

static rl_tensor *slogdet(rl_call *c) {
  rl_tensor *a = rl_input(c, 0), *pivots = signed_pivots(a);
  rl_tensor *size = rl_sum_along(rl_log(rl_abs(pivots)), -1, false);
  return rl_return_list(c, RL_TENSORS(rl_as_dtype(row_products(rl_sign(pivots)), a->dtype),
                                      rl_as_dtype(size, a->dtype)));
}

static void slogdet_grad(rl_call *c) {
  rl_tensor *a = rl_input(c, 0), *grad = c->grads.v[1];
  RL_GRAD(c, a, grad ? rl_mul(rl_per_matrix(grad), inverse(rl_mt(a), false)) : rl_zero_grad(a));
}

RL_OP(slogdet, "slogdet(Tensor A) -> (Tensor sign, Tensor logabsdet)",
      "The sign of the determinant, and the logarithm of its magnitude.", .forms = RL_LINALG,
      .dtypes = RL_FLOATS, .forward = slogdet, .grad = slogdet_grad, .saves = "A");

static rl_tensor *logdet(rl_call *c) {
  rl_tensors parts = rl_slogdet(rl_input(c, 0));
  return rl_replaced(rl_nth(parts, 1), rl_lt(rl_nth(parts, 0), rl_int(0)), NAN);
}

RL_OP(logdet, "logdet(Tensor input) -> Tensor",
      "The logarithm of the determinant, which is NaN if that is negative.", .forms = RL_USUAL,
      .dtypes = RL_FLOATS, .compose = logdet);

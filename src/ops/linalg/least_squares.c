// What is computed from the singular values that are not negligible: ranks, pseudoinverses and
// least squares. The gradients are Golub and Pereyra's, which hold while the rank does not change.
#include <float.h>

#include "ops/linalg/matrices.h"
#include "ops/shorthand.h"

// Which `values` of `a` are above max(atol, rtol * the largest). Either tolerance may be NULL.
static rl_tensor *significant(const rl_tensor *a, rl_tensor *values, rl_tensor *atol,
                              rl_tensor *rtol) {
  if (rl_failed()) return NULL;
  if (!values->numel) return rl_zeros_like(values, RL_BOOL);
  atol = atol ? rl_as_dtype(atol, RL_F64) : rl_zeros(RL_EMPTY_INTS, RL_F64);
  if (!rtol) {
    double longer_side = (double)rl_longer_side(a);
    rtol = rl_times(rl_as_dtype(rl_le(atol, rl_int(0)), RL_F64),
                    longer_side * (a->dtype == RL_F32 ? FLT_EPSILON : DBL_EPSILON));
  }
  rl_tensor *sizes = rl_as_dtype(rl_abs(values), RL_F64);
  rl_tensor *limit = rl_maximum(atol, rl_mul(rtol, rl_amax(sizes, RL_INTS(-1), false)));
  RL_REQUIRE(!limit || rl_ints_equal(rl_shape(limit), (rl_ints){a->shape, a->ndim - 2}),
             RL_ERR_SHAPE, "the tolerances must broadcast to the batch of shape %s",
             rl_shape_text(a));
  return rl_gt(sizes, rl_per_row(limit));
}

static rl_tensor *count_rows(rl_tensor *mask) { return rl_sum(mask, RL_INTS(-1), false, RL_I64); }

// The columns of `vectors` over their `values`, or zeros where those are not `kept`.
static rl_tensor *divide_kept(rl_tensor *vectors, rl_tensor *values, rl_tensor *kept) {
  rl_tensor *inverses = rl_mul(kept, rl_reciprocal(rl_where(kept, values, rl_int(1))));
  return rl_mul(vectors, rl_per_column(inverses));
}

static rl_tensor *matrix_rank(rl_call *c) {
  rl_matrix_rank_args *a = c->args;
  rl_tensor *values = a->hermitian ? rl_eigvalsh(a->a, RL_UPLO_L) : rl_svdvals(a->a);
  return count_rows(significant(a->a, values, a->atol, a->rtol));
}

RL_OP(matrix_rank,
      "matrixRank(Tensor A, *, Operand? atol=null, Operand? rtol=null, bool hermitian=false) -> "
      "Tensor",
      "How many singular values are above `max(atol, rtol * largest)`.", .forms = RL_LINALG,
      .dtypes = RL_FLOATS, .forward = matrix_rank);

static rl_tensor *pinv(rl_call *c) {
  rl_pinv_args *a = c->args;
  rl_tensors parts = a->hermitian ? rl_eigh(a->a, RL_UPLO_L) : rl_svd(a->a, false);
  if (rl_failed()) return NULL;
  rl_tensor *values = parts.v[!a->hermitian], *u = parts.v[a->hermitian];
  rl_tensor *v = a->hermitian ? u : rl_mt(parts.v[2]);
  return rl_matmul_nt(divide_kept(v, values, significant(a->a, values, a->atol, a->rtol)), u);
}

// For a wide A with the pseudoinverse P, and K = G' P: -(P K)' + (I - A P) K P' + P' P (G' - K A).
// A tall one is transposed, so that no product has the longer side twice.
static void pinv_grad(rl_call *c) {
  rl_pinv_args *args = c->args;
  bool tall = rl_rows(args->a) > rl_columns(args->a);
  rl_tensor *a = rl_mt_if(tall, args->a), *p = rl_mt_if(tall, c->result);
  rl_tensor *g = rl_mt_if(!tall, c->grad), *k = rl_matmul(g, p), *kp = rl_matmul_nt(k, p);
  rl_tensor *grad = rl_difference(kp, rl_mt(rl_matmul(p, k)));
  grad = rl_difference(grad, rl_matmul(rl_matmul(a, p), kp));
  grad = rl_sum_of(grad, rl_matmul(rl_matmul_tn(p, p), rl_difference(g, rl_matmul(k, a))));
  RL_GRAD(c, args->a, rl_mt_if(tall, grad));
}

RL_OP(
    pinv,
    "pinv(Tensor A, *, Operand? atol=null, Operand? rtol=null, bool hermitian=false) -> Tensor",
    "The pseudoinverse, in which singular values up to `max(atol, rtol * largest)` count as zero.",
    .forms = RL_LINALG, .dtypes = RL_FLOATS, .forward = pinv, .grad = pinv_grad,
    .saves = "A result");

// The factors are applied one after the other, which is stable where a product with pinv is not.
static rl_tensor *shortest_solution(rl_call *c) {
  rl_shortest_solution_args *a = c->args;
  rl_tensors usv = rl_svd(rl_as_dtype(a->a, RL_F64), false);
  if (rl_failed()) return NULL;
  rl_tensor *kept = significant(a->a, usv.v[1], NULL, a->rtol);
  rl_tensor *x = rl_matmul(divide_kept(rl_mt(usv.v[2]), usv.v[1], kept),
                           rl_matmul_tn(usv.v[0], rl_as_dtype(a->b, RL_F64)));
  return rl_return_list(c, RL_TENSORS(rl_as_dtype(x, a->a->dtype), count_rows(kept),
                                      rl_as_dtype(usv.v[1], a->a->dtype)));
}

// With H = P' G for B, that of A is -H X' + (B - A X) (P H)' + P' X (G - A' H)'.
static void shortest_solution_grad(rl_call *c) {
  rl_shortest_solution_args *a = c->args;
  rl_tensor *x = c->result, *g = rl_grad_or_zeros(c, 0);
  rl_tensor *p = rl_pinv(a->a, NULL, a->rtol, false), *h = rl_matmul_tn(p, g);
  if (rl_needs_grad(a->a)) {
    rl_tensor *grad = rl_matmul_nt(rl_difference(a->b, rl_matmul(a->a, x)), rl_matmul(p, h));
    rl_tensor *unseen = rl_difference(g, rl_matmul_tn(a->a, h));
    grad = rl_sum_of(grad, rl_matmul_nt(rl_matmul_tn(p, x), unseen));
    rl_give_grad(c, a->a, rl_difference(grad, rl_matmul_nt(h, x)));
  }
  RL_GRAD(c, a->b, h);
}

RL_OP(shortest_solution,
      "shortestSolution(Tensor A, Tensor B, Tensor? rtol) -> (Tensor X, Tensor rank, Tensor S)",
      "`pinv(A) B`. Only that result has a gradient.", .forward = shortest_solution,
      .grad = shortest_solution_grad, .saves = "A B rtol X");

static bool has_full_rank(rl_tensor *rank, int64_t full) {
  rl_tensor *all = rl_all(rl_eq(rank, rl_int(full)), RL_NO_INTS, false);
  return all && rl_read_int(all);
}

// Every driver is the SVD. They differ, as in PyTorch, in which results they leave empty.
static rl_tensor *lstsq(rl_call *c) {
  rl_lstsq_args *a = c->args;
  if (!rl_check_matrices(a->a, "A")) return NULL;
  bool vectors = rl_holds_vectors(a->a, a->b);
  rl_tensor *b = vectors ? rl_per_row(a->b) : a->b;
  if (!b || !rl_check_matrices(b, "B") || !rl_check_system(a->a, b, true)) return NULL;
  // A negative rcond asks for the precision of the dtype.
  double rcond = a->rcond < 0 ? (a->a->dtype == RL_F32 ? FLT_EPSILON : DBL_EPSILON) : a->rcond;
  rl_tensors found =
      rl_shortest_solution(a->a, b, rl_float_given(a->rcond) ? rl_float(rcond) : NULL);
  if (rl_failed()) return NULL;
  rl_tensor *x = found.v[0], *residuals = NULL;
  bool plain = a->driver == RL_DRIVER_GELS;
  bool spectral = a->driver == RL_DRIVER_GELSD || a->driver == RL_DRIVER_GELSS;
  int64_t n = rl_columns(a->a);
  if (rl_rows(a->a) > n && (plain || (spectral && has_full_rank(found.v[1], n))))
    residuals = rl_sum_along(rl_square(rl_difference(rl_matmul(a->a, x), b)), -2, false);
  return rl_return_list(
      c, RL_TENSORS(vectors ? rl_squeeze(x, RL_INTS(-1)) : x,
                    residuals ? residuals : rl_zeros(RL_INTS(0), x->dtype),
                    plain ? rl_zeros(RL_INTS(0), RL_I64) : found.v[1],
                    spectral ? rl_detach(found.v[2]) : rl_zeros(RL_INTS(0), x->dtype)));
}

RL_OP(lstsq,
      "lstsq(Tensor A, Tensor B, float? rcond=null, *, {gelsy|gels|gelsd|gelss}? driver=null) -> "
      "(Tensor solution, Tensor residuals, Tensor rank, Tensor singularValues)",
      "The shortest `X` that minimises the norm of `A X - B`, for any shape and rank of `A`.",
      .forms = RL_LINALG, .dtypes = RL_FLOATS, .compose = lstsq);

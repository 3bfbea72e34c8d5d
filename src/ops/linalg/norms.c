// Norms of vectors and matrices, and condition numbers.
#include "ops/linalg/matrices.h"
#include "ops/shorthand.h"

static rl_tensor *vector_norm(rl_call *c) {
  rl_vector_norm_args *a = c->args;
  uint32_t mask = UINT32_MAX;
  if (a->dim.n > 0 && !rl_dim_mask(a->dim, a->x->ndim, &mask)) return NULL;
  for (int d = 0; d < a->x->ndim && (a->ord < 0 || isinf(a->ord)); d++)
    RL_REQUIRE(a->x->shape[d] || !(mask >> d & 1), RL_ERR_SHAPE,
               "the norm of order %g needs elements, but the shape is %s", a->ord,
               rl_shape_text(a->x));
  return rl_norm(a->x, a->ord, a->dim, a->keepdim, a->dtype);
}

RL_OP(vector_norm,
      "vectorNorm(Tensor x, float ord=2, int[]? dim=null, bool keepdim=false, *, dtype? "
      "dtype=null) -> Tensor",
      "The norm of order `ord` of the elements over `dim`, or of all.", .forms = RL_LINALG,
      .dtypes = RL_FLOATS, .compose = vector_norm);

// The matrices of a call of matrixNorm, in the last two dimensions. It wraps the call's `dims`.
static rl_tensor *matrices_of(const rl_call *c, int64_t *dims) {
  rl_matrix_norm_args *a = c->args;
  uint32_t mask;
  if (!rl_check_matrices(a->a, "A") || !rl_dim_mask(a->dim, a->a->ndim, &mask)) return NULL;
  RL_REQUIRE(a->dim.n == 2, RL_ERR_INVALID_ARGUMENT, "dim must name two dimensions, not %s",
             rl_ints_text(a->dim));
  dims[0] = __builtin_ctz(mask);
  dims[1] = 31 - __builtin_clz(mask);
  rl_dtype dtype = rl_dtype_or(a->dtype, a->a->dtype);
  if (!rl_check_dtype(dtype, RL_FLOATS)) return NULL;
  return rl_movedim(rl_as_dtype(a->a, dtype), a->dim, RL_INTS(-2, -1));
}

static rl_tensor *keeping_dims(const rl_call *c, rl_tensor *norms, const int64_t *dims) {
  bool keepdim = ((rl_matrix_norm_args *)c->args)->keepdim;
  return keepdim ? rl_unsqueeze(rl_unsqueeze(norms, dims[0]), dims[1]) : norms;
}

static rl_tensor *matrix_norm(rl_call *c) {
  double ord = ((rl_matrix_norm_args *)c->args)->ord, kind = fabs(ord);
  RL_REQUIRE(kind == 1 || kind == 2 || isinf(kind), RL_ERR_INVALID_ARGUMENT,
             "a matrix norm's order is 'fro', 'nuc', or plus or minus 1, 2 or Infinity, not %g",
             ord);
  int64_t dims[2];
  rl_tensor *a = matrices_of(c, dims);
  if (!a) return NULL;
  rl_tensor *sizes =
      kind == 2 ? rl_svdvals(a) : rl_sum_along(rl_abs(a), kind == 1 ? -2 : -1, false);
  if (!sizes) return NULL;
  // The largest of no sizes is 0.
  if (ord > 0 && !rl_columns(sizes)) return keeping_dims(c, rl_sum_along(sizes, -1, false), dims);
  return keeping_dims(c, (ord > 0 ? rl_amax : rl_amin)(sizes, RL_INTS(-1), false), dims);
}

static rl_tensor *named_matrix_norm(rl_call *c) {
  int64_t dims[2];
  rl_tensor *a = matrices_of(c, dims);
  if (!a) return NULL;
  bool nuclear = ((rl_named_matrix_norm_args *)c->args)->ord == RL_ORD_NUC;
  rl_tensor *norms = nuclear ? rl_sum_along(rl_svdvals(a), -1, false)
                             : rl_norm(a, 2, RL_INTS(-2, -1), false, RL_NO_DTYPE);
  return keeping_dims(c, norms, dims);
}

RL_OP(named_matrix_norm,
      "matrixNorm(Tensor A, {fro|nuc} ord='fro', int[] dim=[-2,-1], bool keepdim=false, *, dtype? "
      "dtype=null) -> Tensor",
      "The Frobenius norm, or the nuclear one: the sum of the singular values.", .forms = RL_LINALG,
      .dtypes = RL_FLOATS, .compose = named_matrix_norm);

RL_OP(
    matrix_norm,
    "matrixNorm(Tensor A, float ord, int[] dim=[-2,-1], bool keepdim=false, *, dtype? dtype=null) "
    "-> Tensor",
    "The largest column sum (1), singular value (2) or row sum (Infinity). A negative `ord` gives "
    "the smallest.",
    .forms = RL_LINALG, .dtypes = RL_FLOATS, .compose = matrix_norm);

// The dimensions that `norm` takes for a vector or a matrix.
static bool norm_dims(const rl_call *c, rl_ints *dim) {
  static const int64_t first_two[] = {0, 1};
  rl_linalg_norm_args *a = c->args;
  *dim = a->dim.n >= 0 ? a->dim : (rl_ints){first_two, a->a->ndim};
  RL_REQUIRE(dim->n == 1 || dim->n == 2, RL_ERR_SHAPE,
             "a norm is over one dimension or two, not %d; vectorNorm takes any number", dim->n);
  return true;
}

static rl_tensor *linalg_norm(rl_call *c) {
  rl_linalg_norm_args *a = c->args;
  rl_ints dim = a->dim;
  bool given = rl_float_given(a->ord);
  if ((given || dim.n >= 0) && !norm_dims(c, &dim)) return NULL;
  if (given && dim.n == 2) return rl_matrix_norm(a->a, a->ord, dim, a->keepdim, a->dtype);
  return rl_vector_norm(a->a, given ? a->ord : 2, dim, a->keepdim, a->dtype);
}

RL_OP(linalg_norm,
      "norm(Tensor A, float? ord=null, int[]? dim=null, bool keepdim=false, *, dtype? dtype=null) "
      "-> Tensor",
      "`vectorNorm` over one dimension, or `matrixNorm` over two. With no `ord`, the 2-norm of the "
      "elements.",
      .forms = RL_LINALG, .dtypes = RL_FLOATS, .compose = linalg_norm);

static rl_tensor *named_linalg_norm(rl_call *c) {
  rl_named_linalg_norm_args *a = c->args;
  rl_ints dim;
  return norm_dims(c, &dim) ? rl_named_matrix_norm(a->a, a->ord, dim, a->keepdim, a->dtype) : NULL;
}

RL_OP(named_linalg_norm,
      "norm(Tensor A, {fro|nuc} ord, int[]? dim=null, bool keepdim=false, *, dtype? dtype=null) -> "
      "Tensor",
      "`matrixNorm` over two dimensions.", .forms = RL_LINALG, .dtypes = RL_FLOATS,
      .compose = named_linalg_norm);

static rl_tensor *norm_for_cond(const rl_call *c, rl_tensor *a, double p) {
  if (c->op == &rl_op_cond) return rl_matrix_norm(a, p, RL_INTS(-2, -1), false, RL_NO_DTYPE);
  return rl_named_matrix_norm(a, rl_args(c)[1].integer, RL_INTS(-2, -1), false, RL_NO_DTYPE);
}

// A singular matrix's inverse has infinities and NaN, and its condition number is infinite.
static rl_tensor *cond_by_inverse(const rl_call *c, double p) {
  rl_tensor *a = rl_input(c, 0);
  if (!rl_check_square(a, "A")) return NULL;
  rl_tensor *inverse = rl_general_solve(a, rl_identity_like(a), false);
  rl_tensor *broken = rl_logical_not(rl_all(rl_isfinite(inverse), RL_INTS(-2, -1), false));
  rl_tensor *size = norm_for_cond(c, rl_unless(rl_per_matrix(broken), inverse), p);
  return rl_replaced(rl_mul(norm_for_cond(c, a, p), size), broken, INFINITY);
}

static rl_tensor *cond(rl_call *c) {
  rl_cond_args *a = c->args;
  double p = rl_float_given(a->p) ? a->p : 2;
  if (fabs(p) != 2) return cond_by_inverse(c, p);
  rl_tensor *values = rl_svdvals(a->a);
  if (!values || !rl_columns(values)) return rl_sum_along(values, -1, false);
  return rl_quotient(rl_select(values, -1, p > 0 ? 0 : -1), rl_select(values, -1, p > 0 ? -1 : 0));
}

static rl_tensor *named_cond(rl_call *c) { return cond_by_inverse(c, 0); }

RL_OP(
    cond, "cond(Tensor A, float? p=null) -> Tensor",
    "The condition number in the matrix norm `p`: by default, the largest singular value over the "
    "smallest.",
    .forms = RL_LINALG, .dtypes = RL_FLOATS, .compose = cond);

RL_OP(named_cond, "cond(Tensor A, {fro|nuc} p) -> Tensor",
      "The condition number in the Frobenius or the nuclear norm.", .forms = RL_LINALG,
      .dtypes = RL_FLOATS, .compose = named_cond);

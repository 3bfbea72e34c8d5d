// Eigenvalues and singular values. A call with one result asks for no vectors.
#include "kernels/linalg/spectral.h"

#include "ops/elementwise/elementwise.h"
#include "ops/linalg/batch.h"
#include "ops/linalg/matrices.h"

static rl_tensor *decompose_each(rl_call *c, uint64_t space, rl_matrix_task *task) {
  const rl_tensor *a = rl_input(c, 0);
  rl_batch_failure failure = rl_factor_each(c, a, space, task);
  RL_REQUIRE(!failure.code, RL_ERR_INVALID_ARGUMENT,
             failure.code == RL_NOT_FINITE ? "%s holds a NaN or an infinity"
                                           : "the iteration did not converge for %s",
             rl_matrix_name(a, failure.index));
  return rl_nth(c->results, 0);
}

// `matrices` counts those of the input's size that finding vectors takes.
static rl_tensor *eigen(rl_call *c, bool is_complex, int matrices, rl_matrix_task *task) {
  const rl_tensor *a = rl_input(c, 0);
  if (!rl_check_square(a, "A")) return NULL;
  rl_dtype dtype = !is_complex ? a->dtype : a->dtype == RL_F32 ? RL_C64 : RL_C128;
  rl_tensor *results[] = {rl_new_batch(a, dtype, RL_INTS(rl_rows(a))),
                          matrices ? rl_new_tensor(dtype, rl_shape(a)) : NULL};
  rl_return_list(c, (rl_tensors){results, matrices ? 2 : 1});
  return decompose_each(c, (1 + matrices) * rl_mat_space(rl_rows(a), rl_rows(a)), task);
}

static size_t eigh_one(const void *context, size_t index, rl_workspace w) {
  const rl_call *c = context;
  rl_eigh_args *args = c->args;
  size_t n = (size_t)rl_rows(args->a);
  rl_mat a = rl_take_columns(&w, n, n), vectors = rl_take_columns(&w, c->results.n > 1 ? n : 0, n);
  double *values = rl_take_doubles(&w, n);
  rl_load_matrix(args->uplo == RL_UPLO_L ? a : rl_mat_t(a), args->a, index);
  rl_convergence status = rl_symmetric_eigen(w, a, values, vectors);
  if (status) return status;
  rl_store_matrix(c->results.v[0], index, rl_mat_row(values, n));
  if (vectors.rows) rl_store_matrix(c->results.v[1], index, vectors);
  return 0;
}

static rl_tensor *eigh(rl_call *c) { return eigen(c, false, 1, eigh_one); }
static rl_tensor *eigvalsh(rl_call *c) { return eigen(c, false, 0, eigh_one); }

static rl_tensor *skew(rl_tensor *a) { return rl_difference(a, rl_mt(a)); }

// values[j] - values[i] at [i, j], with ones on the diagonal.
static rl_tensor *gaps(rl_tensor *values) {
  rl_tensor *differences = rl_difference(rl_per_column(values), rl_per_row(values));
  return rl_sum_of(differences, rl_identity_like(differences));
}

// Giles, "An extended collection of matrix derivative results". The gradient is symmetric.
static void eigh_grad(rl_call *c) {
  rl_tensor *v = c->results.v[1], *left = rl_mul(v, rl_per_column(rl_grad_or_zeros(c, 0)));
  if (c->grads.v[1]) {
    rl_tensor *turns = rl_times(skew(rl_matmul_tn(v, c->grads.v[1])), 0.5);
    left = rl_sum_of(left, rl_matmul(v, rl_quotient(turns, gaps(c->result))));
  }
  RL_GRAD(c, rl_input(c, 0), rl_matmul_nt(left, v));
}

RL_OP(eigh, "eigh(Tensor A, {L|U} UPLO='L') -> (Tensor eigenvalues, Tensor eigenvectors)",
      "The ascending eigenvalues of a symmetric matrix, and its eigenvectors as columns. It reads "
      "the triangle `UPLO`.",
      .forms = RL_LINALG, .flags = RL_WIDE_INSIDE, .dtypes = RL_FLOATS, .forward = eigh,
      .grad = eigh_grad, .saves = "eigenvalues eigenvectors");

static rl_tensor *eigvalsh_with_vectors(rl_call *c) {
  rl_eigvalsh_args *a = c->args;
  return rl_nth(rl_eigh(a->a, a->uplo), 0);
}

RL_OP(eigvalsh, "eigvalsh(Tensor A, {L|U} UPLO='L') -> Tensor", "The eigenvalues of `eigh`.",
      .forms = RL_LINALG, .flags = RL_WIDE_INSIDE, .dtypes = RL_FLOATS, .forward = eigvalsh,
      .compose = eigvalsh_with_vectors);

static size_t eig_one(const void *context, size_t index, rl_workspace w) {
  const rl_call *c = context;
  size_t n = (size_t)rl_rows(rl_input(c, 0));
  rl_mat a = rl_take_columns(&w, n, n), vectors = rl_take_rows(&w, c->results.n > 1 ? n : 0, 2 * n);
  double *values = rl_take_doubles(&w, 2 * n);
  rl_load_matrix(a, rl_input(c, 0), index);
  rl_convergence status = rl_general_eigen(w, a, values, vectors);
  if (status) return status;
  rl_store_matrix(c->results.v[0], index, rl_mat_row(values, 2 * n));
  if (vectors.rows) rl_store_matrix(c->results.v[1], index, vectors);
  return 0;
}

static rl_tensor *eig(rl_call *c) { return eigen(c, true, 4, eig_one); }
static rl_tensor *eigvals(rl_call *c) { return eigen(c, true, 0, eig_one); }

RL_OP(eig, "eig(Tensor A) -> (Tensor eigenvalues, Tensor eigenvectors)",
      "The complex eigenvalues of a square matrix, and its eigenvectors as columns. No gradient.",
      .forms = RL_LINALG, .flags = RL_WIDE_INSIDE, .dtypes = RL_FLOATS, .forward = eig);

RL_OP(eigvals, "eigvals(Tensor A) -> Tensor", "The eigenvalues of `eig`.", .forms = RL_LINALG,
      .flags = RL_WIDE_INSIDE, .dtypes = RL_FLOATS, .forward = eigvals);

// A wide matrix is decomposed as its transpose.
static size_t svd_one(const void *context, size_t index, rl_workspace w) {
  const rl_call *c = context;
  const rl_tensor *input = rl_input(c, 0);
  bool wide = rl_rows(input) < rl_columns(input);
  bool vectors = c->results.n > 1;
  size_t n = (size_t)rl_shorter_side(input), m = (size_t)rl_longer_side(input);
  bool full = vectors && ((rl_svd_args *)c->args)->full_matrices;
  rl_mat a = rl_take_columns(&w, m, n), u = rl_take_columns(&w, vectors ? m : 0, full ? m : n);
  rl_mat v = rl_take_columns(&w, vectors ? n : 0, n);
  double *values = rl_take_doubles(&w, n);
  rl_load_matrix(wide ? rl_mat_t(a) : a, input, index);
  rl_convergence status = rl_singular_values(w, a, values, u, v);
  if (status) return status;
  rl_store_matrix(c->results.v[vectors], index, rl_mat_row(values, n));
  if (!vectors) return 0;
  rl_mat left = wide ? v : u, right = wide ? u : v;
  rl_choose_signs(left, right, n);
  rl_store_matrix(c->results.v[0], index, left);
  rl_store_matrix(c->results.v[2], index, rl_mat_t(right));
  return 0;
}

static rl_tensor *svd(rl_call *c) {
  const rl_tensor *a = rl_input(c, 0);
  if (!rl_check_matrices(a, "A")) return NULL;
  int64_t m = rl_rows(a), n = rl_columns(a), k = rl_shorter_side(a);
  rl_tensor *values = rl_new_batch(a, a->dtype, RL_INTS(k));
  uint64_t space = rl_mat_space(m, n) + rl_mat_space(k, k);
  if (c->op == &rl_op_svd) {
    bool full = ((rl_svd_args *)c->args)->full_matrices;
    rl_return_list(c, RL_TENSORS(rl_new_batch(a, a->dtype, RL_INTS(m, full ? m : k)), values,
                                 rl_new_batch(a, a->dtype, RL_INTS(full ? n : k, n))));
    space += rl_mat_space(m, full ? m : k) + rl_mat_space(n, full ? n : k);
  } else rl_return_list(c, RL_TENSORS(values));
  return decompose_each(c, space, svd_one);
}

// The part of `grad` that is outside the span of `basis`, over the singular values.
static rl_tensor *outside_span(rl_tensor *basis, rl_tensor *grad, rl_tensor *values) {
  rl_tensor *outside = rl_difference(grad, rl_matmul(basis, rl_matmul_tn(basis, grad)));
  return rl_quotient(outside, rl_per_column(values));
}

// Townsend, "Differentiating the singular value decomposition". The vectors that only complete a
// basis are arbitrary, and are left out.
static void svd_grad(rl_call *c) {
  rl_tensor *a = rl_input(c, 0), *s = c->results.v[1];
  int64_t k = rl_shorter_side(a);
  rl_tensor *u = rl_narrow(c->results.v[0], -1, 0, k),
            *v = rl_mt(rl_narrow(c->results.v[2], -2, 0, k));
  rl_tensor *left = rl_mul(u, rl_per_column(rl_grad_or_zeros(c, 1))), *right = NULL;
  if (c->grads.v[0] || c->grads.v[2]) {
    rl_tensor *u_grad = rl_narrow(rl_grad_or_zeros(c, 0), -1, 0, k);
    rl_tensor *v_grad = rl_mt(rl_narrow(rl_grad_or_zeros(c, 2), -2, 0, k));
    rl_tensor *turns = rl_sum_of(rl_mul(skew(rl_matmul_tn(u, u_grad)), rl_per_column(s)),
                                 rl_mul(skew(rl_matmul_tn(v, v_grad)), rl_per_row(s)));
    left = rl_sum_of(left, rl_matmul(u, rl_quotient(turns, gaps(rl_square(s)))));
    if (rl_rows(a) > k && c->grads.v[0]) left = rl_sum_of(left, outside_span(u, u_grad, s));
    if (rl_columns(a) > k && c->grads.v[2]) right = outside_span(v, v_grad, s);
  }
  rl_tensor *grad = rl_matmul_nt(left, v);
  RL_GRAD(c, a, right ? rl_sum_of(grad, rl_matmul_nt(u, right)) : grad);
}

RL_OP(svd, "svd(Tensor A, bool fullMatrices=true) -> (Tensor U, Tensor S, Tensor Vh)",
      "`A = U diag(S) Vh`, with `S` descending. With `fullMatrices`, `U` and `Vh` are square.",
      .forms = RL_LINALG, .flags = RL_WIDE_INSIDE, .dtypes = RL_FLOATS, .forward = svd,
      .grad = svd_grad, .saves = "U S Vh");

static rl_tensor *svdvals_with_vectors(rl_call *c) {
  return rl_nth(rl_svd(rl_input(c, 0), false), 1);
}

RL_OP(svdvals, "svdvals(Tensor A) -> Tensor", "The singular values, descending.",
      .forms = RL_LINALG, .flags = RL_WIDE_INSIDE, .dtypes = RL_FLOATS, .forward = svd,
      .compose = svdvals_with_vectors);

// Triangular systems, and Cholesky's factorisation.
#include "kernels/linalg/triangular.h"

#include "ops/linalg/batch.h"
#include "ops/linalg/matrices.h"
#include "ops/op.h"

typedef struct {
  rl_tensor *a, *b, *result;
  bool upper, unit;
} systems;

static size_t substitute_one(const void *context, size_t index, rl_workspace w) {
  const systems *s = context;
  rl_mat t = rl_matrix_at(s->a, index), x = rl_take_rows(&w, t.rows, (size_t)rl_columns(s->b));
  if (!t.data) rl_load_matrix(t = rl_take_rows(&w, t.rows, t.rows), s->a, index);
  rl_load_matrix(x, s->b, index);
  rl_substitute(w, t, s->upper, s->unit, x);
  rl_store_matrix(s->result, index, x);
  return 0;
}

static rl_tensor *left_solve(rl_call *c) {
  rl_left_solve_args *a = c->args;
  systems s = {rl_expand_batch(a->a, a->b), rl_expand_batch(a->b, a->a), NULL, a->upper, a->unit};
  if (rl_failed()) return NULL;
  s.result = rl_new_tensor(s.b->dtype, rl_shape(s.b));
  if (!s.result || !s.result->numel) return s.result;
  size_t n = (size_t)rl_rows(s.b), k = (size_t)rl_columns(s.b);
  rl_run_batch((size_t)s.result->numel / (n * k), (double)n * (double)n * (double)k,
               rl_mat_space(n, k) + (s.a->dtype == RL_F64 ? 0 : rl_mat_space(n, n)),
               rl_max_size(n, k), substitute_one, &s);
  return s.result;
}

static void left_solve_grad(rl_call *c) {
  rl_left_solve_args *a = c->args;
  rl_tensor *b_grad = rl_left_solve(rl_mt(a->a), c->grad, !a->upper, a->unit);
  if (rl_needs_grad(a->a)) {
    rl_tensor *whole = rl_matmul_nt(rl_neg(b_grad), c->result);
    rl_give_grad(c, a->a, a->upper ? rl_triu(whole, a->unit) : rl_tril(whole, -a->unit));
  }
  RL_GRAD(c, a->b, b_grad);
}

static double left_solve_flops(const rl_call *c) {
  return (double)c->result->numel * (double)rl_rows(c->result);
}

RL_OP(left_solve, "leftSolve(Tensor A, Tensor B, bool upper, bool unit) -> Tensor",
      "Solves a checked triangular system `A X = B`.", .flags = RL_WIDE_INSIDE,
      .forward = left_solve, .grad = left_solve_grad, .saves = "A result",
      .flops = left_solve_flops);

static rl_tensor *solve_triangular(rl_call *c) {
  rl_solve_triangular_args *a = c->args;
  if (!rl_check_square(a->a, "A") || !rl_check_matrices(a->b, "B") ||
      !rl_check_system(a->a, a->b, a->left))
    return NULL;
  if (a->left) return rl_left_solve(a->a, a->b, a->upper, a->unitriangular);
  return rl_mt(rl_left_solve(rl_mt(a->a), rl_mt(a->b), !a->upper, a->unitriangular));
}

RL_OP(solve_triangular,
      "solveTriangular(Tensor A, Tensor B, *, bool upper, bool left=true, bool "
      "unitriangular=false) -> Tensor",
      "Solves `A X = B`, or `X A = B` if not `left`, reading one triangle of `A`.",
      .forms = RL_LINALG, .dtypes = RL_FLOATS, .compose = solve_triangular);

static size_t cholesky_one(const void *context, size_t index, rl_workspace w) {
  const rl_call *c = context;
  rl_cholesky_args *a = c->args;
  size_t n = (size_t)rl_rows(a->a);
  rl_mat lower = rl_take_columns(&w, n, n), as_given = a->upper ? rl_mat_t(lower) : lower;
  rl_load_matrix(as_given, a->a, index);
  size_t failed = rl_factor_cholesky(w, lower);
  rl_mat_zero_below_diagonal(rl_mat_t(lower));
  rl_store_matrix(c->results.v[0], index, as_given);
  return failed;
}

static rl_tensor *cholesky(rl_call *c) {
  rl_tensor *a = rl_input(c, 0);
  if (!rl_check_square(a, "A")) return NULL;
  rl_tensor *result = rl_return_list(c, RL_TENSORS(rl_new_tensor(a->dtype, rl_shape(a))));
  rl_batch_failure failure =
      rl_factor_each(c, a, rl_mat_space(rl_rows(a), rl_rows(a)), cholesky_one);
  RL_REQUIRE(!failure.code, RL_ERR_INVALID_ARGUMENT,
             "%s is not positive definite: its leading minor of order %d is not positive",
             rl_matrix_name(a, failure.index), (int)failure.code);
  return result;
}

// Murray, "Differentiation of the Cholesky decomposition". The gradient is symmetric.
static void cholesky_grad(rl_call *c) {
  rl_cholesky_args *a = c->args;
  rl_tensor *upper = rl_mt_if(!a->upper, c->result);
  rl_tensor *middle = rl_mirror_lower(rl_matmul(upper, rl_mt_if(a->upper, c->grad)));
  rl_tensor *half = rl_left_solve(upper, rl_mul(middle, rl_float(0.5)), true, false);
  RL_GRAD(c, a->a, rl_left_solve(upper, rl_mt(half), true, false));
}

static double cholesky_flops(const rl_call *c) { return rl_cubic_flops(c, 1.0 / 3); }

RL_OP(cholesky, "cholesky(Tensor A, *, bool upper=false) -> Tensor",
      "The lower triangular `L` with `A = L Lᵀ`, or its transpose, for a positive definite `A`.",
      .forms = RL_LINALG, .flags = RL_WIDE_INSIDE, .dtypes = RL_FLOATS, .forward = cholesky,
      .grad = cholesky_grad, .saves = "result", .flops = cholesky_flops);

static rl_tensor *cholesky_solve(rl_call *c) {
  rl_cholesky_solve_args *a = c->args;
  if (!rl_check_matrices(a->input, "input") || !rl_check_square(a->input2, "input2") ||
      !rl_check_system(a->input2, a->input, true))
    return NULL;
  rl_tensor *lower = rl_mt_if(a->upper, a->input2);
  return rl_left_solve(rl_mt(lower), rl_left_solve(lower, a->input, false, false), true, false);
}

// As in PyTorch, this is the gradient of (L L')^-1 B by all of L, the zeros included.
static void cholesky_solve_grad(rl_call *c) {
  rl_cholesky_solve_args *a = c->args;
  rl_tensor *b_grad = rl_cholesky_solve(c->grad, a->input2, a->upper);
  if (rl_needs_grad(a->input2)) {
    rl_tensor *half = rl_matmul_nt(rl_neg(b_grad), c->result), *both = rl_sum_of(half, rl_mt(half));
    rl_give_grad(c, a->input2, a->upper ? rl_matmul(a->input2, both) : rl_matmul(both, a->input2));
  }
  RL_GRAD(c, a->input, b_grad);
}

RL_OP(cholesky_solve, "choleskySolve(Tensor input, Tensor input2, bool upper=false) -> Tensor",
      "Solves `A X = input`, given the Cholesky factor `input2` of `A`.", .forms = RL_USUAL,
      .dtypes = RL_FLOATS, .forward = cholesky_solve, .grad = cholesky_solve_grad,
      .saves = "input2 result");

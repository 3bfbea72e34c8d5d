#include "kernels/linalg/householder.h"
#include "ops/linalg/batch.h"
#include "ops/linalg/matrices.h"
#include "ops/op.h"

static size_t qr_one(const void *context, size_t index, rl_workspace w) {
  const rl_call *c = context;
  rl_qr_args *args = c->args;
  size_t m = (size_t)rl_rows(args->a), n = (size_t)rl_columns(args->a);
  size_t inner = (size_t)rl_rows(c->results.v[1]);
  rl_mat a = rl_take_columns(&w, m, n), r = rl_mat_part(a, 0, 0, inner, n);
  double *tau = rl_take_doubles(&w, rl_min_size(m, n));
  rl_load_matrix(a, args->a, index);
  rl_factor_qr(w, a, tau);
  if (args->mode != RL_MODE_R) {
    rl_mat q = rl_take_columns(&w, m, inner);
    rl_mat_identity(q);
    rl_apply_reflections(w, a, tau, q, true);
    rl_store_matrix(c->results.v[0], index, q);
  }
  rl_mat_zero_below_diagonal(r);
  rl_store_matrix(c->results.v[1], index, r);
  return 0;
}

static rl_tensor *qr(rl_call *c) {
  rl_qr_args *args = c->args;
  rl_tensor *a = args->a;
  if (!rl_check_matrices(a, "A")) return NULL;
  int64_t m = rl_rows(a), n = rl_columns(a);
  int64_t inner = args->mode == RL_MODE_COMPLETE ? m : rl_shorter_side(a);
  rl_tensor *q = args->mode == RL_MODE_R ? rl_new_tensor(a->dtype, RL_INTS(0))
                                         : rl_new_batch(a, a->dtype, RL_INTS(m, inner));
  rl_return_list(c, RL_TENSORS(q, rl_new_batch(a, a->dtype, RL_INTS(inner, n))));
  rl_factor_each(c, a, rl_mat_space(m, n) + rl_mat_space(m, args->mode == RL_MODE_R ? 0 : inner),
                 qr_one);
  return q;
}

// Seeger et al., "Auto-differentiating linear algebra". The rest of a wide R is Q' times the rest
// of A.
static void qr_grad(rl_call *c) {
  rl_qr_args *a = c->args;
  int64_t k = rl_shorter_side(a->a), extra = rl_columns(a->a) - k;
  if (a->mode == RL_MODE_R || (a->mode == RL_MODE_COMPLETE && rl_rows(a->a) > k)) {
    rl_fail(RL_ERR_AUTOGRAD, "the gradient of qr needs the mode 'reduced'");
    return;
  }
  rl_tensor *q = c->results.v[0], *r = c->results.v[1], *rest_grad = NULL;
  rl_tensor *q_grad = rl_grad_or_zeros(c, 0), *r_grad = rl_grad_or_zeros(c, 1);
  if (extra) {
    rest_grad = rl_narrow(r_grad, -1, k, extra);
    q_grad = rl_sum_of(q_grad, rl_matmul(q, rl_matmul_nt(rl_narrow(r, -1, k, extra), rest_grad)));
    r = rl_narrow(r, -1, 0, k);
    r_grad = rl_narrow(r_grad, -1, 0, k);
  }
  rl_tensor *middle = rl_difference(rl_matmul_nt(r, r_grad), rl_matmul_tn(q_grad, q));
  rl_tensor *grad = rl_sum_of(q_grad, rl_matmul(q, rl_mirror_lower(middle)));
  grad = rl_mt(rl_left_solve(r, rl_mt(grad), true, false));
  RL_GRAD(c, a->a, extra ? rl_cat(RL_TENSORS(grad, rl_matmul(q, rest_grad)), -1) : grad);
}

static double qr_flops(const rl_call *c) { return rl_cubic_flops(c, 8.0 / 3); }

RL_OP(qr, "qr(Tensor A, {reduced|complete|r} mode='reduced') -> (Tensor Q, Tensor R)",
      "`A = Q R`, with orthonormal columns and an upper triangle. In mode `r`, `Q` is empty.",
      .forms = RL_LINALG, .flags = RL_WIDE_INSIDE, .dtypes = RL_FLOATS, .forward = qr,
      .grad = qr_grad, .saves = "Q R", .flops = qr_flops);

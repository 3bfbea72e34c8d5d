// Distances between vectors. Those between all pairs never store the pairs' differences.
#include "kernels/distance.h"
#include "kernels/normalize.h"
#include "ops/shorthand.h"

typedef struct {
  const double *x1, *x2, *grad; // With `grad` the pass is backward.
  void *result;
  size_t rows, others, width;
  double p;
  bool f64;
} pairs_job;

static void measure_rows(void *context, size_t begin, size_t end, int thread) {
  const pairs_job job = *(const pairs_job *)context;
  for (size_t row = begin; row < end; row++) {
    const double *a = job.x1 + row * job.width,
                 *b = job.x2 + row / job.rows * job.others * job.width;
    for (size_t pair = row * job.others; pair < (row + 1) * job.others; pair++, b += job.width) {
      if (job.grad)
        rl_add_distance_grad((double *)job.result + row * job.width, a, b, job.width, job.p,
                             job.grad[pair]);
      else rl_set_real(job.result, pair, job.f64, rl_row_distance(a, b, job.width, job.p));
    }
  }
}

// Both ops that run this start with the same parameters, and their batches are already broadcast.
static rl_tensor *measure_pairs(rl_call *c, rl_tensor *grad) {
  rl_pair_distances_args *a = c->args;
  int last = a->x1->ndim - 1;
  rl_dims shape = rl_copy_shape(a->x1);
  if (!grad) shape.v[last] = a->x2->shape[last - 1];
  rl_tensor *result = rl_new_zeros(grad ? RL_F64 : a->x1->dtype, rl_list(&shape));
  rl_tensor *x1 = rl_dense_as(a->x1, RL_F64), *x2 = rl_dense_as(a->x2, RL_F64);
  grad = rl_dense_as(grad, RL_F64);
  if (rl_failed()) return NULL;
  pairs_job job = {x1->data,
                   x2->data,
                   grad ? grad->data : NULL,
                   result->data,
                   (size_t)x1->shape[last - 1],
                   (size_t)x2->shape[last - 1],
                   (size_t)x1->shape[last],
                   a->p,
                   result->dtype == RL_F64};
  if (x1->numel && x2->numel)
    rl_parallel_for((size_t)x1->numel / job.width, rl_grain(job.others * job.width), measure_rows,
                    &job);
  return rl_dense_as(result, a->x1->dtype);
}

static rl_tensor *pair_distances_backward(rl_call *c) { return measure_pairs(c, rl_input(c, 3)); }

static rl_tensor *compose_pair_distances_backward(rl_call *c) {
  rl_pair_distances_backward_args *a = c->args;
  if (a->p == 0 || !a->x1->numel) return rl_zero_grad(a->x1);
  rl_tensor *gaps = rl_sub(rl_unsqueeze(a->x1, -2), rl_unsqueeze(a->x2, -3), 1),
            *sizes = rl_abs(gaps);
  rl_tensor *distances = rl_norm(gaps, a->p, RL_INTS(-1), true, RL_NO_DTYPE),
            *at_kink = rl_is_zero(gaps);
  rl_tensor *divisor = rl_replaced(distances, rl_is_zero(distances), INFINITY), *slopes;
  if (a->p == 2) slopes = rl_quotient(gaps, divisor);
  else if (isinf(a->p)) slopes = rl_mul(rl_sign(gaps), rl_eq(sizes, distances));
  else
    slopes = rl_mul(rl_sign(gaps), rl_pow(rl_replaced(rl_quotient(sizes, divisor), at_kink, 1),
                                          rl_float(a->p - 1)));
  return rl_sum_along(rl_mul(slopes, rl_unsqueeze(a->grad, -1)), -2, false);
}

static double pair_flops(const rl_call *c) {
  const rl_tensor *x2 = rl_input(c, 1);
  return 3 * rl_flop_per_input(c) * (double)x2->shape[x2->ndim - 2];
}

RL_OP(pair_distances_backward,
      "pairDistancesBackward(Tensor x1, Tensor x2, float p, Tensor grad) -> Tensor",
      "The gradient of `pairDistances` by `x1`.", .forward = pair_distances_backward,
      .compose = compose_pair_distances_backward, .flops = pair_flops);

static rl_tensor *squared_lengths(rl_tensor *rows) {
  return rl_sum_along(rl_square(rows), -1, true);
}
static rl_tensor *turned(rl_tensor *t) { return rl_transpose(t, -1, -2); }

static rl_tensor *pair_distances(rl_call *c) {
  rl_pair_distances_args *a = c->args;
  if (!a->by_product) return measure_pairs(c, NULL);
  rl_tensor *squares = rl_matmul(rl_times(a->x1, -2), turned(a->x2));
  rl_add_(rl_add_(squares, squared_lengths(a->x1), 1), turned(squared_lengths(a->x2)), 1);
  return rl_sqrt_(rl_clamp_min_(squares, rl_int(0)));
}

static rl_tensor *product_side_grad(rl_tensor *own, rl_tensor *other, rl_tensor *ratios) {
  return rl_sub(rl_mul(own, rl_sum_along(ratios, -1, true)), rl_matmul(ratios, other), 1);
}

static void pair_distances_grad(rl_call *c) {
  rl_pair_distances_args *a = c->args;
  if (a->by_product) {
    rl_tensor *ratios =
        rl_quotient(c->grad, rl_replaced(c->result, rl_is_zero(c->result), INFINITY));
    RL_GRAD(c, a->x1, product_side_grad(a->x1, a->x2, ratios));
    RL_GRAD(c, a->x2, product_side_grad(a->x2, a->x1, turned(ratios)));
    return;
  }
  RL_GRAD(c, a->x1, rl_pair_distances_backward(a->x1, a->x2, a->p, c->grad));
  RL_GRAD(c, a->x2, rl_pair_distances_backward(a->x2, a->x1, a->p, turned(c->grad)));
}

RL_OP(pair_distances, "pairDistances(Tensor x1, Tensor x2, float p, bool byProduct) -> Tensor",
      "`cdist` for equal batches.", .forward = pair_distances, .grad = pair_distances_grad,
      .saves = "x1 x2 result", .flops = pair_flops);

static rl_tensor *with_batch(rl_tensor *rows, rl_dims shape) {
  for (int d = 2; d > 0; d--) shape.v[shape.n++] = rows->shape[rows->ndim - d];
  return rl_expand(rows, rl_list(&shape));
}

static rl_tensor *cdist(rl_call *c) {
  enum { FEW_ROWS = 25 };
  rl_cdist_args *a = c->args;
  rl_tensor *x1 = a->x1, *x2 = a->x2;
  if (!rl_check_dims(x1, "x1", 2, RL_MAX_DIMS) || !rl_check_dims(x2, "x2", 2, RL_MAX_DIMS) ||
      !rl_check_same_dtype(x1, x2, "x2"))
    return NULL;
  RL_REQUIRE(x1->shape[x1->ndim - 1] == x2->shape[x2->ndim - 1], RL_ERR_SHAPE,
             "the rows of shapes %s and %s differ in length", rl_shape_text(x1), rl_shape_text(x2));
  RL_REQUIRE(a->p >= 0, RL_ERR_INVALID_ARGUMENT, "p must be at least 0, not %g", a->p);
  rl_dims batch = rl_copy_shape(x1);
  batch.n -= 2;
  if (!rl_broadcast_shape(&batch, (rl_ints){x2->shape, x2->ndim - 2})) return NULL;
  bool many = x1->shape[x1->ndim - 2] > FEW_ROWS || x2->shape[x2->ndim - 2] > FEW_ROWS;
  bool by_product = a->compute_mode == RL_COMPUTE_MODE_USE_MM_FOR_EUCLID_DIST_IF_NECESSARY
                        ? many
                        : a->compute_mode == RL_COMPUTE_MODE_USE_MM_FOR_EUCLID_DIST;
  return rl_pair_distances(with_batch(x1, batch), with_batch(x2, batch), a->p,
                           by_product && a->p == 2);
}

RL_OP(cdist,
      "cdist(Tensor x1, Tensor x2, float p=2, "
      "{use_mm_for_euclid_dist_if_necessary|use_mm_for_euclid_dist|"
      "donot_use_mm_for_euclid_dist} computeMode='use_mm_for_euclid_dist_if_necessary') -> Tensor",
      "The `p`-norm distance from each row of `x1` to each of `x2`. For `p` of 2 and over 25 rows "
      "it uses a "
      "matrix product, which is quick but inexact for rows that nearly agree.",
      .forms = RL_FUNCTION, .dtypes = RL_FLOATS, .compose = cdist);

static rl_tensor *pdist(rl_call *c) {
  rl_pdist_args *a = c->args;
  if (!rl_check_dims(a->input, "input", 2, 2)) return NULL;
  rl_tensor *all = rl_cdist(a->input, a->input, a->p, RL_COMPUTE_MODE_DONOT_USE_MM_FOR_EUCLID_DIST);
  return rl_masked_select(all, rl_triu(rl_ones_like(all, RL_BOOL), 1));
}

RL_OP(pdist, "pdist(Tensor input, float p=2) -> Tensor",
      "The `p`-norm distance from each row to each later one.",
      .forms = RL_FUNCTION | RL_FUNCTIONAL, .compose = pdist);

static rl_tensor *dist(rl_call *c) {
  rl_dist_args *a = c->args;
  return rl_norm(rl_sub(a->input, a->other, 1), a->p, RL_NO_INTS, false, RL_NO_DTYPE);
}

RL_OP(dist, "dist(Tensor input, Tensor other, float p=2) -> Tensor", "`norm(input - other, p)`.",
      .forms = RL_USUAL, .compose = dist);

static rl_tensor *pairwise_distance(rl_call *c) {
  rl_pairwise_distance_args *a = c->args;
  return rl_norm(rl_plus(rl_sub(a->x1, a->x2, 1), a->eps), a->p, RL_INTS(-1), a->keepdim,
                 RL_NO_DTYPE);
}

RL_OP(pairwise_distance,
      "pairwiseDistance(Tensor x1, Tensor x2, float p=2, float eps=1e-6, bool keepdim=false) -> "
      "Tensor",
      "The `p`-norm of `x1 - x2 + eps` along the last dimension.", .forms = RL_FUNCTIONAL,
      .compose = pairwise_distance);

static rl_tensor *renorm(rl_call *c) {
  rl_renorm_args *a = c->args;
  if (!rl_check_dims(a->input, "input", 2, RL_MAX_DIMS) || !rl_wrap_dim(&a->dim, a->input->ndim))
    return NULL;
  RL_REQUIRE(a->p > 0 && a->maxnorm >= 0, RL_ERR_INVALID_ARGUMENT,
             "p must be positive and maxnorm at least 0, not %g and %g", a->p, a->maxnorm);
  rl_dims others = {.n = 0};
  for (int d = 0; d < a->input->ndim; d++)
    if (d != a->dim) others.v[others.n++] = d;
  rl_tensor *norms = rl_norm(a->input, a->p, rl_list(&others), true, RL_NO_DTYPE);
  rl_tensor *factors = rl_quotient(rl_float(a->maxnorm), rl_plus(norms, 1e-7));
  return rl_mul(a->input, rl_where(rl_gt(norms, rl_float(a->maxnorm)), factors, rl_int(1)));
}

RL_OP(renorm, "renorm(Tensor input, float p, int dim, float maxnorm) -> Tensor",
      "Scales down each entry of `dim` whose `p`-norm is above `maxnorm`.", .forms = RL_ALL_FORMS,
      .compose = renorm);

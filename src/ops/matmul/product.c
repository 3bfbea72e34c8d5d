#include "ops/matmul/product.h"

#include "kernels/gemm_pack.h"
#include "kernels/gemm_skinny.h"
#include "kernels/linalg/gemm_f64.h"
#include "ops/linalg/batch.h"
#include "ops/matmul/parallel_gemm.h"
#include "ops/op.h"

bool rl_check_batches(const rl_tensor *a, const rl_tensor *b) {
  RL_REQUIRE(a->ndim == 3 && b->ndim == 3 && a->shape[0] == b->shape[0], RL_ERR_SHAPE,
             "the factors must be 3-d with the same batch size, but have shapes %s and %s",
             rl_shape_text(a), rl_shape_text(b));
  return true;
}

bool rl_check_addend(const rl_tensor *bias, rl_ints shape) {
  RL_REQUIRE(!bias || rl_broadcasts_to(rl_shape(bias), shape), RL_ERR_SHAPE,
             "the added tensor has shape %s, which does not broadcast to the product's %s",
             rl_shape_text(bias), rl_ints_text(shape));
  return true;
}

rl_tensor *rl_swap_matrix_dims(rl_tensor *t) {
  return t && t->ndim >= 2 ? rl_transpose(t, -2, -1) : t;
}

rl_tensor *rl_swapped_layout(rl_tensor *t) {
  if (!t || t->ndim < 2) return t;
  rl_dims shape = rl_copy_shape(t), strides = rl_copy_strides(t);
  for (int i = 1; i <= 2; i++) {
    shape.v[t->ndim - i] = t->shape[t->ndim - 3 + i];
    strides.v[t->ndim - i] = t->strides[t->ndim - 3 + i];
  }
  return rl_restride(t, rl_list(&shape), strides.v, t->offset);
}

// Products of the matrices in `a` and `b`, for each index of `batch`.
typedef struct {
  rl_tensor *a, *b, *result;
  rl_dims batch;
  size_t m, n, k;
} product;

// Where the matrix of `t` for an index of the batch starts.
static ptrdiff_t batch_offset(const product *p, const rl_tensor *t, size_t index) {
  if (t->ndim == 3 && p->batch.n == 1)
    return t->shape[0] > 1 ? (ptrdiff_t)index * (ptrdiff_t)t->strides[0] : 0;
  ptrdiff_t offset = 0;
  for (int d = t->ndim - 3, b = p->batch.n - 1; d >= 0; d--, b--) {
    size_t size = (size_t)p->batch.v[b];
    if (t->shape[d] > 1) offset += (ptrdiff_t)(index % size) * (ptrdiff_t)t->strides[d];
    index /= size;
  }
  return offset;
}

// The stride of the dimension that is `back` from the end, or 0 if there is no step to take.
static ptrdiff_t stride_from_end(const rl_tensor *t, int back) {
  return t->ndim >= back && t->shape[t->ndim - back] > 1 ? (ptrdiff_t)t->strides[t->ndim - back]
                                                         : 0;
}

static void locate(const void *context, size_t index, rl_gemm *g) {
  const product *p = context;
  g->a.data += batch_offset(p, p->a, index);
  g->b.data += batch_offset(p, p->b, index);
  g->c.data += index * p->m * p->n;
}

// With a modest batch against large [out, in] weights, packing the weights is a real share of the
// work. The transposed product reads them where they lie, and packs the batch instead.
static bool repays_transposing(const rl_gemm *g) {
  return g->b.rows.stride == 1 && g->m <= 128 && g->n >= 4 * g->m && g->k >= 4 * g->m &&
         g->m > RL_MAX_SKINNY_ROWS;
}

static void multiply_transposed(const product *p, const rl_gemm *g) {
  rl_tensor *flipped = rl_new_tensor(RL_F32, RL_INTS((int64_t)g->n, (int64_t)g->m));
  if (!flipped) return;
  rl_gemm transposed = {g->n,
                        g->m,
                        g->k,
                        rl_transposed_matrix(&g->b),
                        rl_transposed_matrix(&g->a),
                        rl_strided_matrix(flipped->data, (ptrdiff_t)g->m, 1),
                        .row_bias = g->column_bias};
  rl_parallel_gemm(&transposed, 1, NULL, NULL);
  rl_tensor *result = rl_restride(p->result, RL_INTS((int64_t)g->m, (int64_t)g->n), NULL, 0);
  rl_copy_elements(result, rl_swapped_layout(flipped));
}

static void multiply_f32(const product *p, size_t count, const rl_tensor *bias) {
  bool b_is_vector = p->b->ndim == 1;
  rl_gemm g = {p->m,
               p->n,
               p->k,
               rl_strided_matrix(p->a->data, stride_from_end(p->a, 2),
                                 p->k == 1 ? 1 : stride_from_end(p->a, 1)),
               rl_strided_matrix(p->b->data, stride_from_end(p->b, b_is_vector ? 1 : 2),
                                 b_is_vector ? 0 : stride_from_end(p->b, 1)),
               rl_strided_matrix(p->result->data, (ptrdiff_t)p->n, 1),
               .column_bias = bias ? bias->data : NULL};
  if (count == 1 && repays_transposing(&g)) multiply_transposed(p, &g);
  else rl_parallel_gemm(&g, count, locate, p);
}

static size_t multiply_f64(const void *context, size_t index, rl_workspace w) {
  const product *p = context;
  bool b_is_vector = p->b->ndim == 1;
  rl_mat a = {(double *)p->a->data + batch_offset(p, p->a, index), p->m, p->k,
              stride_from_end(p->a, 2), stride_from_end(p->a, 1)};
  rl_mat b = {(double *)p->b->data + batch_offset(p, p->b, index), p->k, p->n,
              stride_from_end(p->b, b_is_vector ? 1 : 2),
              b_is_vector ? 0 : stride_from_end(p->b, 1)};
  rl_mat c = {(double *)p->result->data + index * p->m * p->n, p->m, p->n, (ptrdiff_t)p->n, 1};
  rl_gemm_f64(w, c, RL_SET_PRODUCT, a, b);
  return 0;
}

enum { BAND_ROWS = 16 };

// Each item is a band of rows.
static void multiply_i64(void *context, size_t begin, size_t end, int thread) {
  const product *p = context;
  size_t bands = rl_ceil_div(p->m, BAND_ROWS);
  ptrdiff_t row_stride = stride_from_end(p->a, 2);
  for (size_t i = begin; i < end; i++) {
    size_t index = i / bands, row = i % bands * BAND_ROWS;
    rl_gemm_i64(rl_min_size(BAND_ROWS, p->m - row), p->n, p->k,
                (int64_t *)p->a->data + batch_offset(p, p->a, index) + (ptrdiff_t)row * row_stride,
                row_stride, stride_from_end(p->a, 1),
                (int64_t *)p->b->data + batch_offset(p, p->b, index),
                (int64_t *)p->result->data + (index * p->m + row) * p->n);
  }
}

static rl_ints batch_shape(const rl_tensor *t) {
  return (rl_ints){t->shape, t->ndim > 2 ? t->ndim - 2 : 0};
}

rl_tensor *rl_stacked_rows(rl_tensor *t) {
  if (!t || t->ndim == 2) return t;
  return rl_reshape(t, RL_INTS(rl_product(rl_shape(t), 0, t->ndim - 1), t->shape[t->ndim - 1]));
}

static bool check_factors(const rl_tensor *a, const rl_tensor *b, const rl_tensor *bias) {
  RL_REQUIRE(a->ndim && b->ndim, RL_ERR_SHAPE,
             "both factors must be at least 1-d, but have shapes %s and %s", rl_shape_text(a),
             rl_shape_text(b));
  int64_t k = a->shape[a->ndim - 1], other_k = b->shape[b->ndim > 1 ? b->ndim - 2 : 0];
  RL_REQUIRE(k == other_k, RL_ERR_SHAPE,
             "shapes %s and %s cannot be multiplied: the inner sizes are %lld and %lld",
             rl_shape_text(a), rl_shape_text(b), (long long)k, (long long)other_k);
  RL_REQUIRE(k <= INT32_MAX, RL_ERR_SHAPE, "the inner size %lld is over the limit of %d",
             (long long)k, INT32_MAX);
  if (rl_has_halves(a, b, bias)) return true;
  return rl_check_dtype(a->dtype, RL_NUMBERS) && rl_check_same_dtype(a, b, "the second factor") &&
         rl_check_same_dtype(a, bias, "the added tensor");
}

// Packing transposes `a` again for each block of the result's columns, so a small one is copied
// once.
static bool repays_dense_copy(const product *p, size_t count) {
  return count == 1 && stride_from_end(p->a, 1) > 1 && p->n > 2 * RL_MAX_PACKED && p->m >= 32 &&
         p->a->numel <= 1 << 18;
}

rl_tensor *rl_matrix_product(rl_tensor *a, rl_tensor *b, rl_tensor *bias) {
  if (rl_failed() || !check_factors(a, b, bias)) return NULL;
  if (rl_has_halves(a, b, bias)) return rl_half_product(a, b, bias);
  product p = {a, b};
  if (!rl_broadcast_shape(&p.batch, batch_shape(a)) ||
      !rl_broadcast_shape(&p.batch, batch_shape(b)))
    return NULL;
  rl_dims shape = p.batch;
  int64_t m = 1, n = 1;
  if (a->ndim > 1) m = shape.v[shape.n++] = a->shape[a->ndim - 2];
  if (b->ndim > 1) n = shape.v[shape.n++] = b->shape[b->ndim - 1];
  if (!rl_check_addend(bias, rl_list(&shape))) return NULL;
  rl_dtype dtype = rl_compute_dtype(a->dtype);
  p.result = rl_new_tensor(dtype, rl_list(&shape));
  if (!p.result || !p.result->numel) return rl_dense_as(p.result, a->dtype);
  p.m = (size_t)m;
  p.n = (size_t)n;
  p.k = (size_t)a->shape[a->ndim - 1];
  size_t count = (size_t)p.result->numel / (p.m * p.n);
  // One tall product packs `b` once.
  if (a->ndim > 2 && rl_product(rl_shape(b), 0, batch_shape(b).n) == 1 &&
      (a->contiguous || p.m < 64)) {
    p.a = rl_stacked_rows(a);
    p.m *= count;
    count = 1;
    if (!p.a) return NULL;
  }
  if (dtype == RL_F32) {
    if (repays_dense_copy(&p, count) && !(p.a = rl_dense(p.a))) return NULL;
    bool fuses = bias && b->ndim > 1 && bias->ndim && bias->numel == n &&
                 bias->shape[bias->ndim - 1] == n && bias->contiguous;
    multiply_f32(&p, count, fuses ? bias : NULL);
    if (fuses) bias = NULL;
  } else if (dtype == RL_F64) {
    rl_run_batch(count, (double)p.m * (double)p.n * (double)p.k, 0,
                 rl_max_size(rl_max_size(p.m, p.n), p.k), multiply_f64, &p);
  } else {
    if (p.a->dtype != dtype) p.a = rl_dense_as(p.a, dtype);
    p.b = rl_dense_as(b, dtype);
    if (rl_failed()) return NULL;
    rl_parallel_for(count * rl_ceil_div(p.m, BAND_ROWS),
                    rl_grain(rl_min_size(p.m, BAND_ROWS) * rl_min_size(p.n * p.k, 1 << 20)),
                    multiply_i64, &p);
  }
  if (bias) rl_add_(p.result, bias, 1);
  return rl_failed() ? NULL : rl_dense_as(p.result, a->dtype);
}

static rl_tensor *multiply(rl_tensor *a, rl_tensor *b) {
  if (rl_failed()) return NULL;
  return a->ndim == 2 && b->ndim == 2 ? rl_mm(a, b) : rl_matmul(a, b);
}

// x times y, laid out like `factor`: the gradient of a transposed weight then needs no copy.
static rl_tensor *multiply_like(const rl_tensor *factor, rl_tensor *x, rl_tensor *y) {
  if (stride_from_end(factor, 2) != 1 || stride_from_end(factor, 1) <= 1) return multiply(x, y);
  return rl_swap_matrix_dims(multiply(rl_swap_matrix_dims(y), rl_swap_matrix_dims(x)));
}

// Puts back the dimensions that the product dropped because a factor was a vector.
static rl_tensor *matrix_grad(rl_tensor *grad, const rl_tensor *a, const rl_tensor *b) {
  if (b->ndim == 1) grad = rl_unsqueeze(grad, -1);
  return a->ndim == 1 ? rl_unsqueeze(grad, -2) : grad;
}

// The sum over the batch of x' y, as one product.
static rl_tensor *summed_products(const rl_tensor *factor, rl_tensor *x, rl_tensor *y) {
  rl_tensor *sum =
      multiply_like(factor, rl_swap_matrix_dims(rl_stacked_rows(x)), rl_stacked_rows(y));
  return factor->ndim == 1 ? rl_reshape(sum, rl_shape(factor)) : sum;
}

rl_tensor *rl_left_factor_grad(rl_tensor *grad, const rl_tensor *a, rl_tensor *b) {
  if (rl_failed()) return NULL;
  grad = matrix_grad(grad, a, b);
  rl_tensor *transposed = b->ndim == 1 ? rl_unsqueeze(b, 0) : rl_swap_matrix_dims(b);
  return a->ndim <= 2 ? summed_products(a, rl_swap_matrix_dims(grad), transposed)
                      : multiply(grad, transposed);
}

rl_tensor *rl_right_factor_grad(rl_tensor *grad, rl_tensor *a, const rl_tensor *b) {
  if (rl_failed()) return NULL;
  grad = matrix_grad(grad, a, b);
  if (a->ndim == 1) a = rl_unsqueeze(a, 0);
  return b->ndim <= 2 ? summed_products(b, a, grad)
                      : multiply_like(b, rl_swap_matrix_dims(a), grad);
}

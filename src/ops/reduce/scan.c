// Running sums and products, and the plain product, whose gradient is that of a running one.
#include "ops/complex/complex.h"
#include "ops/op.h"
#include "ops/reduce/reduction.h"

typedef struct {
  rl_axis axis;
  rl_fold fold;
  bool backwards;
  rl_tensor *t;
} scan_job;

static void scan_bands(void *context, size_t begin, size_t end, int thread) {
  const scan_job *job = context;
  size_t inner = job->axis.inner, length = job->axis.length,
         bands = rl_ceil_div(inner, RL_FOLD_MAX_COLUMNS);
  size_t size = rl_item_size(job->t), first = job->backwards ? length - 1 : 0;
  for (size_t i = begin; i < end; i++) {
    size_t left = i % bands * RL_FOLD_MAX_COLUMNS;
    rl_scan_columns(job->fold,
                    (char *)job->t->data + ((i / bands * length + first) * inner + left) * size,
                    job->t->dtype, length, rl_min_size(RL_FOLD_MAX_COLUMNS, inner - left),
                    job->backwards ? -(ptrdiff_t)inner : (ptrdiff_t)inner);
  }
}

static rl_tensor *scan(rl_tensor *input, int64_t dim, rl_dtype dtype, rl_fold fold,
                       bool backwards) {
  rl_dtype working = rl_folding_dtype(fold, dtype);
  rl_axis axis = rl_axis_along(input, dim);
  scan_job job = {axis, fold, backwards,
                  rl_dense_copy(working == dtype ? input : rl_dense_as(input, dtype), working)};
  if (job.t && input->numel)
    rl_parallel_for(axis.outer * rl_ceil_div(axis.inner, RL_FOLD_MAX_COLUMNS),
                    rl_grain(axis.length * rl_min_size(axis.inner, RL_FOLD_MAX_COLUMNS)),
                    scan_bands, &job);
  return rl_dense_as(job.t, dtype);
}

static rl_tensor *scan_forward(rl_call *c, rl_fold fold) {
  rl_cumsum_args *a = c->args;
  if (!rl_wrap_dim(&a->dim, a->input->ndim)) return NULL;
  return scan(a->input, a->dim, rl_dtype_or(a->dtype, rl_compute_dtype(a->input->dtype)), fold,
              false);
}

static rl_tensor *cumsum(rl_call *c) { return scan_forward(c, RL_FOLD_SUM); }

static rl_tensor *cumsum_backward(rl_call *c) {
  rl_cumsum_backward_args *a = c->args;
  return scan(a->grad, a->dim, a->grad->dtype, RL_FOLD_SUM, true);
}

static void cumsum_backward_grad(rl_call *c) {
  rl_cumsum_backward_args *a = c->args;
  RL_GRAD(c, a->grad, rl_cumsum(c->grad, a->dim, RL_NO_DTYPE));
}

RL_OP(cumsum_backward, "cumsumBackward(Tensor grad, int dim) -> Tensor",
      "The running sum from the far end.", .forward = cumsum_backward, .grad = cumsum_backward_grad,
      .flops = rl_flop_per_input);

static void cumsum_grad(rl_call *c) {
  rl_cumsum_args *a = c->args;
  RL_GRAD(c, a->input, rl_cumsum_backward(c->grad, a->dim));
}

RL_OP(cumsum, "cumsum(Tensor input, int dim, *, dtype? dtype=null) -> Tensor",
      "The running sum along `dim`. Integers and booleans give int64.", .forms = RL_ALL_FORMS,
      .forward = cumsum, .grad = cumsum_grad, .casts = "input", .flops = rl_flop_per_input,
      .on_complex = rl_linear_in_input);

// `t` moved one place along `dim`, with `fill` in the place that this leaves.
static rl_tensor *shifted(rl_tensor *t, int64_t dim, bool backwards, double fill) {
  if (!t) return NULL;
  int64_t sides[2 * RL_MAX_DIMS] = {0};
  int count = 2 * (t->ndim - (int)dim);
  sides[count - 2] = backwards ? -1 : 1;
  sides[count - 1] = backwards ? 1 : -1;
  return rl_pad(t, (rl_ints){sides, count}, RL_MODE_CONSTANT, fill);
}

static rl_tensor *recurrence(rl_call *c) {
  rl_recurrence_args *a = c->args;
  rl_tensor *result = rl_dense_copy(a->terms, RL_F64), *factors = rl_dense_as(a->factors, RL_F64);
  if (rl_failed()) return NULL;
  rl_axis axis = rl_axis_along(result, a->dim);
  const double *factor = factors->data;
  double *sum = result->data;
  size_t step = a->backwards ? -axis.inner : axis.inner, first = a->backwards ? axis.length - 1 : 0;
  for (size_t line = 0; line < axis.outer * axis.inner; line++) {
    size_t at = rl_line_start(axis, line) + first * axis.inner;
    for (size_t i = 1; i < axis.length; i++, at += step) sum[at + step] += factor[at] * sum[at];
  }
  return result;
}

static void recurrence_grad(rl_call *c) {
  rl_recurrence_args *a = c->args;
  rl_tensor *factors = shifted(a->factors, a->dim, a->backwards, 0);
  rl_tensor *carried = rl_recurrence(c->grad, factors, a->dim, !a->backwards);
  RL_GRAD(c, a->terms, carried);
  RL_GRAD(c, a->factors, rl_mul(c->result, shifted(carried, a->dim, !a->backwards, 0)));
}

RL_OP(recurrence, "recurrence(Tensor terms, Tensor factors, int dim, bool backwards) -> Tensor",
      "The running sum in float64, multiplied by the factor of each place that it leaves.",
      .forward = recurrence, .grad = recurrence_grad, .saves = "factors result",
      .flops = rl_flop_per_input);

// The gradients below divide by nothing, so zeros need no special care.
static rl_tensor *products_before(rl_tensor *input, int64_t dim) {
  return shifted(rl_cumprod(input, dim, RL_F64), dim, false, 1);
}

static rl_tensor *cumprod(rl_call *c) { return scan_forward(c, RL_FOLD_PRODUCT); }

// At i, it is the product of the elements before i, times the sum over j >= i of grad[j] times the
// product of the elements in (i, j].
static void cumprod_grad(rl_call *c) {
  rl_cumprod_args *a = c->args;
  if (a->input->numel <= 1) return rl_identity_grad(c);
  rl_tensor *after = rl_recurrence(c->grad, a->input, a->dim, true);
  RL_GRAD(c, a->input, rl_mul(products_before(a->input, a->dim), after));
}

RL_OP(cumprod, "cumprod(Tensor input, int dim, *, dtype? dtype=null) -> Tensor",
      "The running product along `dim`. Integers and booleans give int64.", .forms = RL_ALL_FORMS,
      .forward = cumprod, .grad = cumprod_grad, .casts = "input", .saves = "input",
      .flops = rl_flop_per_input, .on_complex = rl_cumprod_complex);

static rl_tensor *prod(rl_call *c) {
  rl_prod_args *a = c->args;
  if (a->dim != RL_NO_INT && !rl_wrap_dim(&a->dim, a->input->ndim)) return NULL;
  return rl_reduce(a->input, a->dim == RL_NO_INT ? UINT32_MAX : 1u << a->dim, a->keepdim,
                   RL_FOLD_PRODUCT, rl_dtype_or(a->dtype, rl_compute_dtype(a->input->dtype)));
}

static rl_tensor *product_of_others(rl_call *c) {
  rl_product_of_others_args *a = c->args;
  rl_tensor *result = rl_new_tensor(RL_F64, rl_shape(a->input)),
            *factors = rl_dense_as(a->input, RL_F64);
  if (rl_failed()) return NULL;
  rl_axis axis = rl_axis_along(result, a->dim);
  const double *factor = factors->data;
  double *others = result->data;
  for (size_t line = 0; line < axis.outer * axis.inner; line++) {
    size_t first = rl_line_start(axis, line), at = first;
    double before = 1, after = 1;
    for (size_t i = 0; i < axis.length; i++, at += axis.inner) {
      others[at] = before;
      before *= factor[at];
    }
    while (at != first) {
      at -= axis.inner;
      others[at] *= after;
      after *= factor[at];
    }
  }
  return result;
}

static rl_tensor *compose_product_of_others(rl_call *c) {
  rl_product_of_others_args *a = c->args;
  rl_ints dim = RL_INTS(a->dim);
  return rl_mul(products_before(a->input, a->dim),
                rl_flip(products_before(rl_flip(a->input, dim), a->dim), dim));
}

RL_OP(product_of_others, "productOfOthers(Tensor input, int dim) -> Tensor",
      "For each element, the product in float64 of the others along `dim`.",
      .forward = product_of_others, .compose = compose_product_of_others,
      .flops = rl_flop_per_input);

static void prod_grad(rl_call *c) {
  rl_prod_args *a = c->args;
  bool whole = a->dim == RL_NO_INT;
  if (!a->input->numel) return rl_give_grad(c, a->input, rl_zero_grad(a->input));
  rl_tensor *lines = whole || !a->input->ndim ? rl_flatten(a->input, 0, -1) : a->input;
  int64_t dim = whole ? 0 : a->dim;
  rl_tensor *others = rl_reshape(rl_product_of_others(lines, dim), rl_shape(a->input));
  RL_GRAD(c, a->input,
          rl_mul(others, rl_unreduce(c->grad, a->input, whole ? UINT32_MAX : 1u << dim)));
}

RL_OP(prod, "prod(Tensor input, int? dim=null, bool keepdim=false, *, dtype? dtype=null) -> Tensor",
      "The product over `dim`, or of everything. Integers and booleans give int64.",
      .forms = RL_USUAL | RL_OUT, .forward = prod, .grad = prod_grad, .casts = "input",
      .saves = "input", .flops = rl_flop_per_input, .on_complex = rl_prod_complex);

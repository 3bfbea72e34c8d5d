// Running sums and products, and the plain product, whose gradient is that of a running one.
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
  rl_dtype working = dtype == RL_F32 && fold == RL_FOLD_PRODUCT ? RL_F64 : rl_compute_dtype(dtype);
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

static void cumsum_grad(rl_call *c) {
  rl_cumsum_args *a = c->args;
  RL_GRAD(c, a->input, scan(c->grad, a->dim, c->grad->dtype, RL_FOLD_SUM, true));
}

RL_OP(cumsum, "cumsum(Tensor input, int dim, *, dtype? dtype=null) -> Tensor",
      "The running sum along `dim`. Integers and booleans give int64.", .forms = RL_ALL_FORMS,
      .forward = cumsum, .grad = cumsum_grad, .flops = rl_flop_per_input);

// The gradient at i is the product of the elements before i, times the sum over j >= i of grad[j]
// times the product of the elements in (i, j]. Nothing is divided, so zeros need no special care.
// With `only_last`, `grad` has just the last j of each line.
static rl_tensor *product_grad(rl_tensor *input, rl_tensor *grad, rl_axis axis, bool only_last) {
  rl_tensor *result = rl_new_tensor(RL_F64, rl_shape(input));
  input = rl_dense_as(input, RL_F64);
  grad = rl_dense_as(grad, RL_F64);
  if (rl_failed() || input->numel == 0) return result;
  const double *x = input->data, *g = grad->data;
  double *out = result->data;
  for (size_t line = 0; line < axis.outer * axis.inner; line++) {
    size_t at = line / axis.inner * axis.length * axis.inner + line % axis.inner;
    double before = 1, after = only_last ? g[line] : 0;
    for (size_t i = 0; i < axis.length; i++, at += axis.inner) {
      out[at] = before;
      before *= x[at];
    }
    for (size_t i = 0; i < axis.length; i++) {
      at -= axis.inner;
      if (!only_last) after += g[at];
      out[at] *= after;
      after *= x[at];
    }
  }
  return result;
}

static rl_tensor *cumprod(rl_call *c) { return scan_forward(c, RL_FOLD_PRODUCT); }

static void cumprod_grad(rl_call *c) {
  rl_cumprod_args *a = c->args;
  RL_GRAD(c, a->input, product_grad(a->input, c->grad, rl_axis_along(a->input, a->dim), false));
}

RL_OP(cumprod, "cumprod(Tensor input, int dim, *, dtype? dtype=null) -> Tensor",
      "The running product along `dim`. Integers and booleans give int64.", .forms = RL_ALL_FORMS,
      .forward = cumprod, .grad = cumprod_grad, .saves = "input", .flops = rl_flop_per_input);

static rl_tensor *prod(rl_call *c) {
  rl_prod_args *a = c->args;
  if (a->dim != RL_NO_INT && !rl_wrap_dim(&a->dim, a->input->ndim)) return NULL;
  return rl_reduce(a->input, a->dim == RL_NO_INT ? UINT32_MAX : 1u << a->dim, a->keepdim,
                   RL_FOLD_PRODUCT, rl_dtype_or(a->dtype, rl_compute_dtype(a->input->dtype)));
}

static void prod_grad(rl_call *c) {
  rl_prod_args *a = c->args;
  rl_axis axis = a->dim == RL_NO_INT ? (rl_axis){1, (size_t)a->input->numel, 1}
                                     : rl_axis_along(a->input, a->dim);
  RL_GRAD(c, a->input, product_grad(a->input, c->grad, axis, true));
}

RL_OP(prod, "prod(Tensor input, int? dim=null, bool keepdim=false, *, dtype? dtype=null) -> Tensor",
      "The product over `dim`, or of everything. Integers and booleans give int64.",
      .forms = RL_USUAL | RL_OUT, .forward = prod, .grad = prod_grad, .saves = "input",
      .flops = rl_flop_per_input);

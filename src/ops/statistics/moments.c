// Sums that skip NaN, pairs of statistics, and covariances.
#include "ops/reduce/reduction.h"
#include "ops/shorthand.h"

static rl_tensor *numbers_of(const rl_reduction *r, rl_tensor *x, rl_tensor *beside) {
  return rl_masked_fill(x, rl_isnan(x), rl_int(0));
}

static rl_tensor *is_number(const rl_reduction *r, rl_tensor *x, rl_tensor *beside) {
  return rl_eq(x, x);
}

static rl_tensor *sum_terms(const rl_nansum_args *a, rl_reduction r) {
  r.keepdim = a->keepdim;
  r.fold = RL_FOLD_SUM;
  return rl_reduced_dims(a->input, a->dim, &r.mask) ? rl_reduce_terms(&r, a->input, NULL) : NULL;
}

static rl_tensor *nansum(rl_call *c) {
  rl_nansum_args *a = c->args;
  rl_dtype dtype = rl_dtype_or(a->dtype, rl_compute_dtype(a->input->dtype));
  return sum_terms(a, (rl_reduction){.dtype = dtype, .terms = numbers_of});
}

static rl_tensor *compose_nansum(rl_call *c) {
  rl_nansum_args *a = c->args;
  return rl_sum(numbers_of(NULL, a->input, NULL), a->dim, a->keepdim, a->dtype);
}

RL_OP(nansum,
      "nansum(Tensor input, int[]? dim=null, bool keepdim=false, *, dtype? dtype=null) -> Tensor",
      "The sum of the elements that are not NaN.", .forms = RL_USUAL | RL_OUT, .forward = nansum,
      .compose = compose_nansum, .casts = "input", .flops = rl_flop_per_input);

static rl_tensor *nanmean(rl_call *c) {
  rl_tensor *sums = nansum(c);
  return rl_quotient(sums, sum_terms(c->args, (rl_reduction){.dtype = RL_I64, .terms = is_number}));
}

static rl_tensor *compose_nanmean(rl_call *c) {
  rl_nanmean_args *a = c->args;
  return rl_quotient(compose_nansum(c),
                     rl_sum(rl_eq(a->input, a->input), a->dim, a->keepdim, RL_NO_DTYPE));
}

RL_OP(nanmean,
      "nanmean(Tensor input, int[]? dim=null, bool keepdim=false, *, dtype? dtype=null) -> Tensor",
      "The mean of the elements that are not NaN.", .forms = RL_USUAL | RL_OUT, .dtypes = RL_FLOATS,
      .forward = nanmean, .compose = compose_nanmean, .casts = "input", .flops = rl_flop_per_input);

static rl_tensor *aminmax(rl_call *c) {
  rl_aminmax_args *a = c->args;
  rl_ints dims = {&a->dim, a->dim == RL_NO_INT ? -1 : 1};
  rl_tensor *least = rl_amin(a->input, dims, a->keepdim);
  return rl_return_list(c, RL_TENSORS(least, rl_amax(a->input, dims, a->keepdim)));
}

RL_OP(aminmax,
      "aminmax(Tensor input, *, int? dim=null, bool keepdim=false) -> (Tensor min, Tensor max)",
      "`amin` and `amax`.", .forms = RL_USUAL | RL_OUT, .compose = aminmax);

static rl_tensor *spread_and_mean(rl_call *c) {
  rl_var_mean_args *a = c->args;
  rl_tensor *spread = (c->op == &rl_op_var_mean ? rl_var : rl_std)(a->input, a->dim, a->unbiased,
                                                                   a->keepdim, a->correction);
  return rl_return_list(c, RL_TENSORS(spread, rl_mean(a->input, a->dim, a->keepdim, RL_NO_DTYPE)));
}

static rl_tensor *spread_and_mean_of_all(rl_call *c) {
  rl_var_mean_all_args *a = c->args;
  return rl_return_list(c, (c->op == &rl_op_var_mean_all ? rl_var_mean : rl_std_mean)(
                               a->input, RL_NO_INTS, a->unbiased, false, RL_NO_FLOAT));
}

RL_OP(var_mean,
      "varMean(Tensor input, int[]? dim=null, bool? unbiased=null, bool keepdim=false, *, "
      "float? correction=null) -> (Tensor var, Tensor mean)",
      "`var` and `mean`.", .forms = RL_FUNCTION, .compose = spread_and_mean);

RL_OP(var_mean_all, "varMean(Tensor input, bool unbiased) -> (Tensor var, Tensor mean)",
      "The same, of everything.", .forms = RL_FUNCTION, .compose = spread_and_mean_of_all);

RL_OP(std_mean,
      "stdMean(Tensor input, int[]? dim=null, bool? unbiased=null, bool keepdim=false, *, "
      "float? correction=null) -> (Tensor std, Tensor mean)",
      "`std` and `mean`.", .forms = RL_FUNCTION, .compose = spread_and_mean);

RL_OP(std_mean_all, "stdMean(Tensor input, bool unbiased) -> (Tensor std, Tensor mean)",
      "The same, of everything.", .forms = RL_FUNCTION, .compose = spread_and_mean_of_all);

// `weights` in the dtype of `rows`, or ones if there are none.
static rl_tensor *read_weights(rl_tensor *weights, const char *name, unsigned dtypes,
                               const rl_tensor *rows) {
  if (!weights) return rl_ones(RL_INTS(rows->shape[1]), rows->dtype);
  RL_REQUIRE(weights->ndim <= 1 && weights->numel == rows->shape[1], RL_ERR_SHAPE,
             "%s must have one element for each of the %lld observations, not shape %s", name,
             (long long)rows->shape[1], rl_shape_text(weights));
  if (!rl_check_dtype(weights->dtype, dtypes)) return NULL;
  RL_REQUIRE(!rl_holds_anywhere(rl_lt(weights, rl_int(0))), RL_ERR_INVALID_ARGUMENT,
             "%s cannot be negative", name);
  return rl_typed_like(rl_flatten(weights, 0, -1), rows);
}

static rl_tensor *cov(rl_call *c) {
  rl_cov_args *a = c->args;
  if (!rl_check_dims(a->input, "input", 0, 2)) return NULL;
  // With uneven reliabilities the degrees of freedom cancel, so those are worked in float64.
  rl_dtype dtype = a->input->dtype == RL_F64 ? RL_F64 : RL_F32;
  rl_tensor *rows = rl_to(rl_atleast2d(a->input), a->aweights ? RL_F64 : dtype, false);
  if (!rows) return NULL;
  rl_tensor *reliability = read_weights(a->aweights, "aweights", RL_FLOATS, rows);
  rl_tensor *weights =
      rl_mul(read_weights(a->fweights, "fweights", RL_INTEGERS, rows), reliability);
  rl_tensor *total = rl_sum_along(weights, 0, false);
  rl_tensor *lost = a->aweights ? rl_quotient(rl_dot(weights, reliability), total) : rl_int(1);
  rl_tensor *freedom = rl_clamp_min(rl_sub(total, lost, (double)a->correction), rl_int(0));
  rl_tensor *centered = rl_sub(rows, rl_unsqueeze(rl_quotient(rl_mv(rows, weights), total), 1), 1);
  rl_tensor *products = rl_linear(centered, rl_mul(centered, weights), NULL);
  return rl_to(rl_squeeze(rl_quotient(products, freedom), RL_NO_INTS), dtype, false);
}

RL_OP(cov,
      "cov(Tensor input, *, int correction=1, Tensor? fweights=null, Tensor? aweights=null) -> "
      "Tensor",
      "The covariances of the rows. The weights give each column's frequency and its reliability.",
      .forms = RL_USUAL, .dtypes = RL_NUMBERS, .compose = cov);

static rl_tensor *corrcoef(rl_call *c) {
  rl_tensor *covariance = rl_cov(rl_input(c, 0), 1, NULL, NULL);
  if (!covariance || !covariance->ndim) return rl_quotient(covariance, covariance);
  rl_tensor *deviations = rl_sqrt(rl_diagonal(covariance, 0, 0, 1));
  return rl_clamp(rl_quotient(rl_quotient(covariance, rl_unsqueeze(deviations, 1)), deviations),
                  rl_int(-1), rl_int(1));
}

RL_OP(corrcoef, "corrcoef(Tensor input) -> Tensor", "The correlation coefficients of the rows.",
      .forms = RL_USUAL, .compose = corrcoef);

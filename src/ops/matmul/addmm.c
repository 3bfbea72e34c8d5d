#include "ops/complex/complex.h"
#include "ops/matmul/product.h"
#include "ops/shorthand.h"

// An integer tensor stays one, since its factors are whole.
static rl_tensor *scaled(rl_tensor *t, double factor) {
  if (!t || factor == 1) return t;
  return rl_mul(t, rl_is_float(t->dtype) ? rl_float(factor) : rl_int((int64_t)factor));
}

static bool is_whole(double x) { return fabs(x) < 0x1p63 && x == trunc(x); }

static rl_tensor *add_scaled_product(const rl_addmm_args *a, rl_tensor *input) {
  // A factor of 0 hides even a NaN.
  rl_tensor *addend = a->beta == 0 ? rl_zero_grad(input) : scaled(input, a->beta);
  if (a->alpha == 1) return rl_matrix_product(a->mat1, a->mat2, addend);
  rl_tensor *product = rl_matrix_product(a->mat1, a->mat2, rl_zero_grad(input));
  return rl_add(a->alpha == 0 && product ? rl_zero_grad(product) : scaled(product, a->alpha),
                addend, 1);
}

// baddbmm's arguments lie in the same slots as addmm's.
static rl_tensor *add_product(rl_addmm_args *a) {
  RL_REQUIRE(rl_is_float(a->input->dtype) || (is_whole(a->alpha) && is_whole(a->beta)),
             RL_ERR_DTYPE, "alpha and beta must be whole numbers for %s tensors",
             rl_dtype_name(a->input->dtype));
  if (!rl_is_half(a->input->dtype)) return add_scaled_product(a, a->input);
  // A float32 addend keeps the parts in float32, so that only their sum is rounded.
  rl_dtype dtype =
      rl_promote_dtypes(a->input->dtype, rl_promote_dtypes(a->mat1->dtype, a->mat2->dtype));
  return rl_dense_as(add_scaled_product(a, rl_dense_copy(a->input, rl_compute_dtype(dtype))),
                     dtype);
}

static void addmm_grad(rl_call *c) {
  rl_addmm_args *a = c->args;
  RL_GRAD(c, a->input, scaled(c->grad, a->beta));
  RL_GRAD(c, a->mat1, scaled(rl_left_factor_grad(c->grad, a->mat1, a->mat2), a->alpha));
  RL_GRAD(c, a->mat2, scaled(rl_right_factor_grad(c->grad, a->mat1, a->mat2), a->alpha));
}

static double addmm_flops(const rl_call *c) { return rl_product_flops(c, rl_input(c, 1)); }

static rl_tensor *addmm(rl_call *c) {
  rl_addmm_args *a = c->args;
  if (!rl_check_dims(a->mat1, "mat1", 2, 2) || !rl_check_dims(a->mat2, "mat2", 2, 2)) return NULL;
  return add_product(a);
}

RL_OP(addmm,
      "addmm(Tensor input, Tensor mat1, Tensor mat2, *, float beta=1, float alpha=1) -> Tensor",
      "`beta * input + alpha * mm(mat1, mat2)`.", .forms = RL_ALL_FORMS, .dtypes = RL_REAL_DTYPES,
      .forward = addmm, .grad = addmm_grad, .saves = "mat1:mat2 mat2:mat1", .flops = addmm_flops,
      .on_complex = rl_addmm_complex);

static rl_tensor *baddbmm(rl_call *c) {
  return rl_check_batches(rl_input(c, 1), rl_input(c, 2)) ? add_product(c->args) : NULL;
}

RL_OP(baddbmm,
      "baddbmm(Tensor input, Tensor batch1, Tensor batch2, "
      "*, float beta=1, float alpha=1) -> Tensor",
      "`beta * input + alpha * bmm(batch1, batch2)`.", .forms = RL_ALL_FORMS,
      .dtypes = RL_REAL_DTYPES, .forward = baddbmm, .grad = addmm_grad,
      .saves = "batch1:batch2 batch2:batch1", .flops = addmm_flops, .on_complex = rl_addmm_complex);

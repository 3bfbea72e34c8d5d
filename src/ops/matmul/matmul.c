#include "ops/complex/complex.h"
#include "ops/matmul/product.h"
#include "ops/shorthand.h"

static rl_tensor *matmul(rl_call *c) {
  return rl_matrix_product(rl_input(c, 0), rl_input(c, 1), NULL);
}

static void matmul_grad(rl_call *c) {
  rl_tensor *a = rl_input(c, 0), *b = rl_input(c, 1);
  RL_GRAD(c, a, rl_left_factor_grad(c->grad, a, b));
  RL_GRAD(c, b, rl_right_factor_grad(c->grad, a, b));
}

static double matmul_flops(const rl_call *c) { return rl_product_flops(c, rl_input(c, 0)); }

RL_OP(matmul, "matmul(Tensor input, Tensor other) -> Tensor",
      "The matrix product. Leading dimensions broadcast, and either factor may be a vector.",
      .forms = RL_USUAL | RL_OUT, .dtypes = RL_REAL_DTYPES, .forward = matmul, .grad = matmul_grad,
      .saves = "input:other other:input", .flops = matmul_flops,
      .on_complex = rl_bilinear_in_factors);

static bool check_ranks(const rl_call *c, int first, int second, const char *second_name) {
  return rl_check_dims(rl_input(c, 0), "input", first, first) &&
         rl_check_dims(rl_input(c, 1), second_name, second, second);
}

static rl_tensor *mm(rl_call *c) { return check_ranks(c, 2, 2, "mat2") ? matmul(c) : NULL; }

RL_OP(mm, "mm(Tensor input, Tensor mat2) -> Tensor", "The product of two matrices.",
      .forms = RL_USUAL | RL_OUT, .dtypes = RL_REAL_DTYPES, .forward = mm, .grad = matmul_grad,
      .saves = "input:mat2 mat2:input", .flops = matmul_flops,
      .on_complex = rl_bilinear_in_factors);

static rl_tensor *bmm(rl_call *c) {
  return rl_check_batches(rl_input(c, 0), rl_input(c, 1)) ? matmul(c) : NULL;
}

RL_OP(bmm, "bmm(Tensor input, Tensor mat2) -> Tensor",
      "The products of two equally long batches of matrices.", .forms = RL_USUAL | RL_OUT,
      .dtypes = RL_REAL_DTYPES, .forward = bmm, .grad = matmul_grad,
      .saves = "input:mat2 mat2:input", .flops = matmul_flops,
      .on_complex = rl_bilinear_in_factors);

static rl_tensor *mv(rl_call *c) { return check_ranks(c, 2, 1, "vec") ? matmul(c) : NULL; }

RL_OP(mv, "mv(Tensor input, Tensor vec) -> Tensor", "The product of a matrix and a vector.",
      .forms = RL_USUAL | RL_OUT, .dtypes = RL_REAL_DTYPES, .forward = mv, .grad = matmul_grad,
      .saves = "input:vec vec:input", .flops = matmul_flops, .on_complex = rl_bilinear_in_factors);

static rl_tensor *dot(rl_call *c) { return check_ranks(c, 1, 1, "tensor") ? matmul(c) : NULL; }

RL_OP(dot, "dot(Tensor input, Tensor tensor) -> Tensor", "The dot product of two vectors.",
      .forms = RL_USUAL | RL_OUT, .dtypes = RL_REAL_DTYPES, .forward = dot, .grad = matmul_grad,
      .saves = "input:tensor tensor:input", .flops = matmul_flops,
      .on_complex = rl_bilinear_in_factors);

static rl_tensor *outer(rl_call *c) {
  rl_outer_args *a = c->args;
  return check_ranks(c, 1, 1, "vec2") ? rl_mul(rl_unsqueeze(a->input, 1), a->vec2) : NULL;
}

RL_OP(outer, "outer(Tensor input, Tensor vec2) -> Tensor", "The outer product of two vectors.",
      .forms = RL_USUAL | RL_OUT, .compose = outer, .dtypes = RL_UNWIDENED);

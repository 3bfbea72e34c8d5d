// Powers and the exponential of square matrices.
#include "ops/elementwise/elementwise.h"
#include "ops/linalg/matrices.h"

static rl_tensor *matrix_power(rl_call *c) {
  rl_matrix_power_args *a = c->args;
  if (!rl_check_square(a->a, "A")) return NULL;
  // The identity stays in the graph, with a gradient of zero.
  if (a->n == 0) return rl_where(rl_boolean(true), rl_identity_like(a->a), a->a);
  if (a->n == 1) return rl_clone(a->a);
  rl_tensor *square = a->n < 0 ? rl_inv(a->a) : a->a, *result = NULL;
  for (uint64_t bits = a->n < 0 ? -(uint64_t)a->n : (uint64_t)a->n; bits; bits >>= 1) {
    if (bits & 1) result = result ? rl_matmul(result, square) : square;
    if (bits > 1) square = rl_matmul(square, square);
  }
  return result;
}

RL_OP(matrix_power, "matrixPower(Tensor A, int n) -> Tensor",
      "A square matrix to a whole power. A negative one is that of the inverse.",
      .forms = RL_LINALG, .dtypes = RL_NUMBERS, .compose = matrix_power);

// Higham, "The scaling and squaring method for the matrix exponential revisited": up to this
// 1-norm, the Pade approximant of degree 13 is exact in float64.
static const double LARGEST_NORM = 5.371920351148152;
enum { DEGREE = 13 };

// The sum of b[2i] A^2i for i up to 6, given A^0, A^2, A^4 and A^6.
static rl_tensor *even_polynomial(rl_tensor *const *powers, const double *b) {
  rl_tensor *sum = rl_times(powers[3], b[12]);
  for (int i = 2; i > 0; i--) sum = rl_add(sum, powers[i], b[6 + 2 * i]);
  sum = rl_matmul(sum, powers[3]);
  for (int i = 3; i >= 0; i--) sum = rl_add(sum, powers[i], b[2 * i]);
  return sum;
}

static rl_tensor *pade_approximant(rl_tensor *a) {
  double b[DEGREE + 1] = {1};
  for (int i = 0; i < DEGREE; i++) b[i + 1] = b[i] * (DEGREE - i) / ((2 * DEGREE - i) * (i + 1));
  rl_tensor *powers[4] = {rl_identity_like(a), rl_matmul(a, a)};
  for (int i = 2; i < 4; i++) powers[i] = rl_matmul(powers[i - 1], powers[1]);
  rl_tensor *even = even_polynomial(powers, b), *odd = rl_matmul(a, even_polynomial(powers, b + 1));
  return rl_general_solve(rl_difference(even, odd), rl_sum_of(even, odd), false);
}

// Each matrix is halved as often as it needs, and its exponential squared as often.
static rl_tensor *matrix_exp(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  if (!rl_check_square(input, "A")) return NULL;
  if (!input->numel) return rl_clone(input);
  rl_tensor *a = rl_as_dtype(input, RL_F64);
  rl_tensor *norms = rl_matrix_norm(rl_detach(a), 1, RL_INTS(-2, -1), true, RL_NO_DTYPE);
  rl_tensor *excess =
      rl_clamp_min(rl_times(rl_nan_to_num(norms, 0, 0, 0), 1 / LARGEST_NORM), rl_int(1));
  rl_tensor *halvings = rl_ceil(rl_log2(excess)), *most = rl_cast(rl_max(halvings), RL_I64);
  rl_tensor *result = pade_approximant(rl_mul(a, rl_exp2(rl_neg(halvings))));
  for (int64_t i = 0; !rl_failed() && i < rl_read_int(most); i++)
    result = rl_where(rl_gt(halvings, rl_int(i)), rl_matmul(result, result), result);
  return rl_as_dtype(result, input->dtype);
}

RL_OP(matrix_exp, "matrixExp(Tensor A) -> Tensor", "The exponential of a square matrix.",
      .forms = RL_USUAL | RL_LINALG, .dtypes = RL_FLOATS, .compose = matrix_exp);

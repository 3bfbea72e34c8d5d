#include "ops/complex/complex.h"
#include "ops/random/draw.h"

// Both standard distributions have the parameters 0 and 1.
static rl_tensor *standard(rl_distribution distribution, rl_ints shape, rl_dtype dtype,
                           rl_generator *generator) {
  if (!rl_check_dtype(dtype, RL_FLOATS | RL_HALVES | RL_COMPLEXES)) return NULL;
  // The parts of a complex normal number share its variance.
  double spread = rl_is_complex(dtype) && distribution == RL_DRAW_NORMAL ? sqrt(0.5) : 1;
  rl_tensor *result = rl_new_tensor(dtype, shape);
  rl_draw(rl_as_pairs(result), generator, distribution, 0, spread);
  return result;
}

static rl_tensor *rand_forward(rl_call *c) {
  rl_rand_args *a = c->args;
  return standard(RL_DRAW_UNIFORM, a->size, rl_dtype_or(a->dtype, RL_F32), a->generator);
}

RL_OP(rand, "rand(int... size, *, Generator? generator=null, dtype? dtype=null) -> Tensor",
      "Uniform numbers in [0, 1).", .forms = RL_FUNCTION | RL_FACTORY, .dtypes = RL_ANY_DTYPE,
      .forward = rand_forward);

static rl_tensor *randn(rl_call *c) {
  rl_randn_args *a = c->args;
  return standard(RL_DRAW_NORMAL, a->size, rl_dtype_or(a->dtype, RL_F32), a->generator);
}

RL_OP(randn, "randn(int... size, *, Generator? generator=null, dtype? dtype=null) -> Tensor",
      "Normal numbers with mean 0 and variance 1.", .forms = RL_FUNCTION | RL_FACTORY,
      .dtypes = RL_ANY_DTYPE, .forward = randn);

static rl_tensor *rand_like(rl_call *c) {
  rl_rand_like_args *a = c->args;
  return rl_rand(rl_shape(a->input), a->generator, rl_dtype_or(a->dtype, a->input->dtype));
}

RL_OP(rand_like,
      "randLike(Tensor input, *, Generator? generator=null, dtype? dtype=null) -> Tensor",
      "`rand` with the shape and dtype of `input`.", .forms = RL_FUNCTION | RL_FACTORY,
      .dtypes = RL_ANY_DTYPE, .forward = rand_like);

static rl_tensor *randn_like(rl_call *c) {
  rl_randn_like_args *a = c->args;
  return rl_randn(rl_shape(a->input), a->generator, rl_dtype_or(a->dtype, a->input->dtype));
}

RL_OP(randn_like,
      "randnLike(Tensor input, *, Generator? generator=null, dtype? dtype=null) -> Tensor",
      "`randn` with the shape and dtype of `input`.", .forms = RL_FUNCTION | RL_FACTORY,
      .dtypes = RL_ANY_DTYPE, .forward = randn_like);

static rl_tensor *refill_target(rl_call *c) {
  const rl_tensor *input = rl_input(c, 0);
  return rl_direct_result(input->contiguous ? c : NULL, input->dtype, rl_shape(input));
}

static rl_tensor *uniform(rl_call *c) {
  rl_uniform_args *a = c->args;
  double width = a->to - a->from;
  rl_dtype dtype = a->input->dtype;
  bool fits = !rl_is_half(dtype) || fmax(-a->from, a->to) <= rl_largest_float(dtype);
  RL_REQUIRE(
      fits && width >= 0 && isfinite(dtype == RL_F64 ? width : (float)a->to - (float)a->from),
      RL_ERR_INVALID_ARGUMENT, "[%g, %g) is not a finite range", a->from, a->to);
  return rl_draw(refill_target(c), a->generator, RL_DRAW_UNIFORM, a->from, a->to);
}

RL_OP(uniform,
      "uniform(Tensor input, float from=0, float to=1, *, Generator? generator=null) -> Tensor",
      "Fills the tensor with uniform numbers in [`from`, `to`).", .forms = RL_IN_PLACE,
      .dtypes = RL_FLOATS | RL_HALVES, .forward = uniform, .on_complex = rl_linear_in_input);

static rl_tensor *exponential(rl_call *c) {
  rl_exponential_args *a = c->args;
  RL_REQUIRE(a->lambd > 0, RL_ERR_INVALID_ARGUMENT, "lambd must be positive, not %g", a->lambd);
  // In float64 a draw of 0, which callers divide by, has a chance of 2^-53 and not 2^-24.
  rl_tensor *units = rl_rand(rl_shape(a->input), a->generator, RL_F64);
  return rl_div_(rl_log1p_(rl_neg_(units)), rl_float(-a->lambd), RL_NO_INT);
}

RL_OP(exponential,
      "exponential(Tensor input, float lambd=1, *, Generator? generator=null) -> Tensor",
      "Fills the tensor with exponential numbers of mean `1 / lambd`.", .forms = RL_IN_PLACE,
      .dtypes = RL_FLOATS, .forward = exponential);

static bool check_std(double std) {
  RL_REQUIRE(std >= 0, RL_ERR_INVALID_ARGUMENT, "std must be at least 0, not %g", std);
  return true;
}

static rl_tensor *normal_fill(rl_call *c) {
  rl_normal_fill_args *a = c->args;
  if (!check_std(a->std)) return NULL;
  return rl_draw(refill_target(c), a->generator, RL_DRAW_NORMAL, a->mean, a->std);
}

// As in PyTorch, each part has the mean, and half of the variance.
static rl_tensor *normal_fill_complex(rl_call *c) {
  rl_normal_fill_args *a = c->args;
  if (!check_std(a->std)) return NULL;
  rl_tensor *noise = rl_randn(rl_shape(a->input), a->generator, a->input->dtype);
  return rl_add(rl_complex_number(a->mean, a->mean), noise, a->std);
}

RL_OP(normal_fill,
      "normal(Tensor input, float mean=0, float std=1, *, Generator? generator=null) -> Tensor",
      "Fills the tensor with normal numbers.", .forms = RL_IN_PLACE,
      .dtypes = RL_FLOATS | RL_HALVES, .forward = normal_fill, .on_complex = normal_fill_complex);

static rl_tensor *normal(rl_call *c) {
  rl_normal_args *a = c->args;
  rl_tensor *stds = rl_dense_as(a->std, RL_F64);
  if (!stds) return NULL;
  for (int64_t i = 0; i < stds->numel; i++)
    if (!check_std(((double *)stds->data)[i])) return NULL;
  rl_dims shape = rl_copy_shape(a->mean);
  if (!rl_broadcast_shape(&shape, rl_shape(a->std))) return NULL;
  if (a->size.n >= 0 && !(rl_check_shape(a->size) && rl_broadcast_shape(&shape, a->size)))
    return NULL;
  rl_dtype natural = rl_promote_dtypes(rl_result_dtype(RL_TENSORS(a->mean, a->std)), RL_F32);
  rl_tensor *noise = rl_randn(rl_list(&shape), a->generator, rl_dtype_or(a->dtype, natural));
  return rl_add_(rl_mul_(noise, a->std), a->mean, 1);
}

RL_OP(normal,
      "normal(Operand mean, Operand std=1, int[]? size=null, *, Generator? generator=null, dtype? "
      "dtype=null) -> Tensor",
      "Normal numbers with these means and standard deviations, which broadcast with `size`.",
      .forms = RL_FUNCTION | RL_FACTORY, .forward = normal);

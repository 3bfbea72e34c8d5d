#include "ops/op.h"
#include "ops/random/draw.h"

static rl_tensor *random_bits(rl_ints shape, rl_generator *generator) {
  return rl_draw(rl_new_tensor(RL_I64, shape), generator, RL_DRAW_WORDS, 0, 0);
}

static bool holds(rl_dtype dtype, int64_t value) {
  rl_tensor *stored = rl_dense_copy(rl_int(value), dtype);
  return stored && rl_read_int(stored) == value;
}

// Taking 64 bits modulo a range of at most 2^54 leaves a bias below 1 in 1,000, and for ranges up
// to 2^32 below 1 in 4 billion.
static rl_tensor *integers(int64_t low, int64_t high, rl_ints shape, rl_dtype dtype,
                           rl_generator *generator) {
  RL_REQUIRE(low < high, RL_ERR_INVALID_ARGUMENT, "there are no integers in [%lld, %lld)",
             (long long)low, (long long)high);
  RL_REQUIRE(rl_is_float(dtype) || (holds(dtype, low) && holds(dtype, high - 1)), RL_ERR_DTYPE,
             "[%lld, %lld) does not fit %s", (long long)low, (long long)high, rl_dtype_name(dtype));
  rl_tensor *result = dtype == RL_I64 ? NULL : rl_new_tensor(dtype, shape);
  rl_tensor *bits = random_bits(shape, generator);
  if (!bits) return NULL;
  int64_t *values = bits->data;
  for (int64_t i = 0; i < bits->numel; i++)
    values[i] = low + (int64_t)((uint64_t)values[i] % (uint64_t)(high - low));
  if (result) rl_copy_elements(result, bits);
  return result ? result : bits;
}

static rl_tensor *randint(rl_call *c) {
  rl_randint_args *a = c->args;
  return integers(a->low, a->high, a->size, rl_dtype_or(a->dtype, RL_I64), a->generator);
}

RL_OP(randint,
      "randint(int low, int high, int[] size, *, Generator? generator=null, dtype? dtype=null) -> "
      "Tensor",
      "Uniform integers in [`low`, `high`).", .forms = RL_FUNCTION | RL_FACTORY,
      .forward = randint);

static rl_tensor *randint_below(rl_call *c) {
  rl_randint_below_args *a = c->args;
  return integers(0, a->high, a->size, rl_dtype_or(a->dtype, RL_I64), a->generator);
}

RL_OP(randint_below,
      "randint(int high, int[] size, *, Generator? generator=null, dtype? dtype=null) -> Tensor",
      "Uniform integers in [0, `high`).", .forms = RL_FUNCTION | RL_FACTORY,
      .forward = randint_below);

static rl_tensor *randint_like(rl_call *c) {
  rl_randint_like_args *a = c->args;
  bool has_low = a->high != RL_NO_INT;
  return integers(has_low ? a->low : 0, has_low ? a->high : a->low, rl_shape(a->input),
                  rl_dtype_or(a->dtype, a->input->dtype), a->generator);
}

RL_OP(randint_like,
      "randintLike(Tensor input, int low=0, int? high=null, *, Generator? generator=null, dtype? "
      "dtype=null) -> Tensor",
      "`randint` with the shape and dtype of `input`. A single bound is the upper one.",
      .forms = RL_FUNCTION | RL_FACTORY, .forward = randint_like);

// Fisher and Yates's shuffle, inside out, so that each slot's random bits are read before it is
// set.
static rl_tensor *randperm(rl_call *c) {
  rl_randperm_args *a = c->args;
  rl_dtype dtype = rl_dtype_or(a->dtype, RL_I64);
  RL_REQUIRE(a->n <= 0 || holds(dtype, a->n - 1), RL_ERR_DTYPE, "%lld does not fit %s",
             (long long)a->n - 1, rl_dtype_name(dtype));
  rl_tensor *order = random_bits(RL_INTS(a->n), a->generator);
  if (!order) return NULL;
  uint64_t *slots = order->data;
  for (size_t i = 0; i < (size_t)a->n; i++) {
    size_t j = (size_t)(slots[i] % (i + 1));
    slots[i] = slots[j];
    slots[j] = i;
  }
  return rl_dense_as(order, dtype);
}

RL_OP(randperm, "randperm(int n, *, Generator? generator=null, dtype? dtype=null) -> Tensor",
      "The integers below `n` in random order.", .forms = RL_FUNCTION | RL_FACTORY,
      .forward = randperm);

RL_LOOP_F64(succeeds_f64, 2, x < y)
static const rl_loops succeeds = {.f64 = succeeds_f64};

static rl_tensor *trials(rl_tensor *probabilities, const rl_tensor *like, rl_generator *generator) {
  RL_REQUIRE(rl_broadcasts_to(rl_shape(probabilities), rl_shape(like)), RL_ERR_SHAPE,
             "p of shape %s does not broadcast to %s", rl_shape_text(probabilities),
             rl_shape_text(like));
  rl_tensor *p = rl_dense_as(probabilities, RL_F64);
  if (!p) return NULL;
  const double *values = p->data;
  for (int64_t i = 0; i < p->numel; i++)
    RL_REQUIRE(values[i] >= 0 && values[i] <= 1, RL_ERR_INVALID_ARGUMENT,
               "a probability must be in [0, 1], not %g", values[i]);
  rl_tensor *result = rl_new_tensor(like->dtype, rl_shape(like));
  rl_tensor *units = rl_rand(rl_shape(like), generator, RL_F64);
  rl_copy_elements(result, rl_map(NULL, &succeeds, RL_F64, RL_TENSORS(units, p), NULL));
  return result;
}

static rl_tensor *bernoulli(rl_call *c) {
  rl_bernoulli_args *a = c->args;
  return trials(a->input, a->input, a->generator);
}

RL_OP(bernoulli, "bernoulli(Tensor input, *, Generator? generator=null) -> Tensor",
      "1 with the probability in each element, and otherwise 0.", .forms = RL_USUAL | RL_OUT,
      .dtypes = RL_FLOATS, .forward = bernoulli);

static rl_tensor *bernoulli_fill(rl_call *c) {
  rl_bernoulli_fill_args *a = c->args;
  return trials(a->p, a->input, a->generator);
}

RL_OP(bernoulli_fill,
      "bernoulli(Tensor input, Operand p=0.5, *, Generator? generator=null) -> Tensor",
      "Fills the tensor with 1 with probability `p`, and otherwise 0.", .forms = RL_IN_PLACE,
      .forward = bernoulli_fill);

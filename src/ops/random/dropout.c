#include "ops/random/draw.h"
#include "ops/shorthand.h"

static rl_tensor *dropout_mask(rl_call *c) {
  rl_dropout_mask_args *a = c->args;
  return rl_draw(rl_new_tensor(a->dtype, a->size), NULL, RL_DRAW_BERNOULLI, 1 - a->p,
                 a->p < 1 ? 1 / (1 - a->p) : 0);
}

RL_OP(dropout_mask, "dropoutMask(int[] size, float p, dtype dtype) -> Tensor",
      "0 with probability `p`, and otherwise `1 / (1 - p)`.", .flags = RL_CONSTANT,
      .dtypes = RL_REAL_DTYPES, .forward = dropout_mask);

// One decision covers the last `shared_dims` dimensions.
static rl_tensor *drop(rl_call *c, int shared_dims) {
  rl_dropout_args *a = c->args;
  RL_REQUIRE(a->p >= 0 && a->p <= 1, RL_ERR_INVALID_ARGUMENT, "p must be in [0, 1], not %g", a->p);
  int kept_dims = a->input->ndim - shared_dims;
  RL_REQUIRE(!shared_dims || kept_dims == 1 || kept_dims == 2, RL_ERR_SHAPE,
             "the input must have %d or %d dimensions, not shape %s", shared_dims + 1,
             shared_dims + 2, rl_shape_text(a->input));
  if (!a->training || a->p == 0) return a->input;
  if (!rl_check_dtype(a->input->dtype, RL_FLOATS | RL_HALVES)) return NULL;
  rl_dims shape = rl_copy_shape(a->input);
  for (int d = kept_dims; d < shape.n; d++) shape.v[d] = 1;
  rl_tensor *mask = rl_dropout_mask(rl_list(&shape), a->p, a->input->dtype);
  return a->inplace ? rl_mul_(a->input, mask) : rl_mul(a->input, mask);
}

static rl_tensor *dropout(rl_call *c) { return drop(c, 0); }
static rl_tensor *dropout1d(rl_call *c) { return drop(c, 1); }

// As in PyTorch, a 3-d input is a batch of 1-d channels.
static rl_tensor *dropout2d(rl_call *c) { return drop(c, rl_input(c, 0)->ndim == 3 ? 1 : 2); }

RL_OP(dropout,
      "dropout(Tensor input, float p=0.5, bool training=true, bool inplace=false) -> Tensor",
      "Zeroes each element with probability `p`, and scales the rest by `1 / (1 - p)`.",
      .forms = RL_FUNCTIONAL, .dtypes = RL_REAL_DTYPES, .compose = dropout);

RL_OP(dropout1d,
      "dropout1d(Tensor input, float p=0.5, bool training=true, bool inplace=false) -> Tensor",
      "`dropout` of whole channels of `[N, C, L]`.", .forms = RL_FUNCTIONAL,
      .dtypes = RL_REAL_DTYPES, .compose = dropout1d);

RL_OP(dropout2d,
      "dropout2d(Tensor input, float p=0.5, bool training=true, bool inplace=false) -> Tensor",
      "`dropout` of whole channels of `[N, C, H, W]`.", .forms = RL_FUNCTIONAL,
      .dtypes = RL_REAL_DTYPES, .compose = dropout2d);

static rl_tensor *dropout3d(rl_call *c) { return drop(c, 3); }

RL_OP(dropout3d,
      "dropout3d(Tensor input, float p=0.5, bool training=true, bool inplace=false) -> Tensor",
      "`dropout` of whole channels of `[N, C, D, H, W]`.", .forms = RL_FUNCTIONAL,
      .dtypes = RL_REAL_DTYPES, .compose = dropout3d);

static rl_tensor *alpha_dropout(rl_call *c) {
  const double selu_floor = -1.7580993408473766;
  rl_alpha_dropout_args *a = c->args;
  if (!a->training || !(a->p > 0 && a->p < 1)) return drop(c, 0);
  rl_tensor *dropped = rl_is_zero(rl_dropout_mask(rl_shape(a->input), a->p, a->input->dtype));
  double scale = 1 / sqrt((selu_floor * selu_floor * a->p + 1) * (1 - a->p));
  rl_tensor *result = rl_add(rl_float(-scale * selu_floor * a->p),
                             rl_replaced(a->input, dropped, selu_floor), scale);
  return a->inplace ? rl_copy_(a->input, result) : result;
}

RL_OP(alpha_dropout,
      "alphaDropout(Tensor input, float p=0.5, bool training=false, bool inplace=false) -> Tensor",
      "The dropout for `selu`, which keeps a mean of 0 and a variance of 1.",
      .forms = RL_FUNCTIONAL, .dtypes = RL_FLOATS, .compose = alpha_dropout);

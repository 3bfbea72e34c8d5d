#include "ops/op.h"
#include "ops/random/draw.h"

// One decision covers the last `shared_dims` dimensions.
static rl_tensor *drop(rl_call *c, int shared_dims) {
  rl_dropout_args *a = c->args;
  RL_REQUIRE(a->p >= 0 && a->p <= 1, RL_ERR_INVALID_ARGUMENT, "p must be in [0, 1], not %g", a->p);
  int kept_dims = a->input->ndim - shared_dims;
  RL_REQUIRE(!shared_dims || kept_dims == 1 || kept_dims == 2, RL_ERR_SHAPE,
             "the input must have %d or %d dimensions, not shape %s", shared_dims + 1,
             shared_dims + 2, rl_shape_text(a->input));
  if (!a->training || a->p == 0) return a->input;
  if (!rl_check_dtype(a->input->dtype, RL_FLOATS)) return NULL;
  rl_dims shape = rl_copy_shape(a->input);
  for (int d = kept_dims; d < shape.n; d++) shape.v[d] = 1;
  rl_tensor *mask = rl_draw(rl_new_tensor(a->input->dtype, rl_list(&shape)), NULL,
                            RL_DRAW_BERNOULLI, 1 - a->p, a->p < 1 ? 1 / (1 - a->p) : 0);
  return a->inplace ? rl_mul_(a->input, mask) : rl_mul(a->input, mask);
}

static rl_tensor *dropout(rl_call *c) { return drop(c, 0); }
static rl_tensor *dropout1d(rl_call *c) { return drop(c, 1); }

// As in PyTorch, a 3-d input is a batch of 1-d channels.
static rl_tensor *dropout2d(rl_call *c) { return drop(c, rl_input(c, 0)->ndim == 3 ? 1 : 2); }

RL_OP(dropout,
      "dropout(Tensor input, float p=0.5, bool training=true, bool inplace=false) -> Tensor",
      "Zeroes each element with probability `p`, and scales the rest by `1 / (1 - p)`.",
      .forms = RL_FUNCTIONAL, .compose = dropout);

RL_OP(dropout1d,
      "dropout1d(Tensor input, float p=0.5, bool training=true, bool inplace=false) -> Tensor",
      "`dropout` of whole channels of `[N, C, L]`.", .forms = RL_FUNCTIONAL, .compose = dropout1d);

RL_OP(dropout2d,
      "dropout2d(Tensor input, float p=0.5, bool training=true, bool inplace=false) -> Tensor",
      "`dropout` of whole channels of `[N, C, H, W]`.", .forms = RL_FUNCTIONAL,
      .compose = dropout2d);

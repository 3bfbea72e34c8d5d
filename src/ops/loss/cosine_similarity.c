#include "ops/op.h"

static rl_tensor *cosine_similarity(rl_call *c) {
  rl_cosine_similarity_args *a = c->args;
  RL_REQUIRE(a->eps >= 0, RL_ERR_INVALID_ARGUMENT, "eps must be at least 0, not %g", a->eps);
  rl_dtype dtype = rl_result_dtype(RL_TENSORS(a->x1, a->x2));
  rl_dims shape = rl_copy_shape(a->x1);
  if (!rl_check_dtype(dtype, RL_FLOATS) || !rl_broadcast_shape(&shape, rl_shape(a->x2)) ||
      !rl_wrap_dim(&a->dim, shape.n))
    return NULL;
  // Only `dim` is broadcast before the norms, so comparing all pairs takes each norm once.
  int from_end = shape.n - (int)a->dim;
  rl_tensor *units[2];
  for (int i = 0; i < 2; i++) {
    rl_tensor *x = rl_input(c, i);
    rl_dims own = shape;
    for (int d = 1; d <= shape.n; d++)
      if (d != from_end) own.v[shape.n - d] = d <= x->ndim ? x->shape[x->ndim - d] : 1;
    units[i] =
        rl_normalize(rl_expand(rl_to(x, dtype, false), rl_list(&own)), 2, RL_INTS(a->dim), a->eps);
  }
  return rl_sum(rl_mul(units[0], units[1]), RL_INTS(a->dim), false, RL_NO_DTYPE);
}

RL_OP(cosine_similarity,
      "cosineSimilarity(Tensor x1, Tensor x2, int dim=1, float eps=1e-8) -> Tensor",
      "The cosine of the angle between `x1` and `x2` along `dim`. Norms count as at least `eps`.",
      .forms = RL_FUNCTION | RL_FUNCTIONAL, .compose = cosine_similarity);

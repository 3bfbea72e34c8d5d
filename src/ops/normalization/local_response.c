#include "ops/shorthand.h"

static rl_tensor *local_response_norm(rl_call *c) {
  rl_local_response_norm_args *a = c->args;
  if (!rl_check_dims(a->input, "input", 3, RL_MAX_DIMS)) return NULL;
  RL_REQUIRE(a->size > 0, RL_ERR_INVALID_ARGUMENT, "size must be positive, not %lld",
             (long long)a->size);
  if (!a->input->numel) return a->input;
  // Each sample is a plane with a row for each channel. An even size gives one window too many.
  rl_tensor *means = rl_avg_pool2d(rl_flatten(rl_square(a->input), 2, -1), RL_INTS(a->size, 1),
                                   RL_INTS(1), RL_INTS(a->size / 2, 0), false, true, RL_NO_INT);
  means = rl_reshape(rl_narrow(means, 1, 0, a->input->shape[1]), rl_shape(a->input));
  return rl_mul(a->input, rl_pow(rl_add(rl_float(a->k), means, a->alpha), rl_float(-a->beta)));
}

RL_OP(local_response_norm,
      "localResponseNorm(Tensor input, int size, float alpha=1e-4, float beta=0.75, float k=1) -> "
      "Tensor",
      "`input / (k + alpha * m) ** beta`, where `m` is the mean square over `size` neighbouring "
      "channels.",
      .forms = RL_FUNCTIONAL, .dtypes = RL_FLOATS, .compose = local_response_norm);

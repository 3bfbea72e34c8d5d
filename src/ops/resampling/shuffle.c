// Ops that trade channels for pixels, or reorder them.
#include "ops/shorthand.h"

static bool check_factor(int64_t factor, const char *name) {
  RL_REQUIRE(factor > 0 && factor <= INT32_MAX, RL_ERR_INVALID_ARGUMENT,
             "%s must be from 1 to 2^31 - 1, not %lld", name, (long long)factor);
  return true;
}

// A copy of `input`, seen as `parts`, with those in `order`. Its last three sizes become `sizes`.
static rl_tensor *rearranged(rl_tensor *input, rl_ints parts, rl_ints order, rl_ints sizes) {
  rl_dims shape = rl_copy_shape(input);
  for (int d = 0; d < 3; d++) shape.v[shape.n - 3 + d] = sizes.v[d];
  return rl_view(rl_clone(rl_permute(rl_reshape(input, parts), order)), rl_list(&shape));
}

static rl_tensor *pixel_shuffle(rl_call *c) {
  rl_pixel_shuffle_args *a = c->args;
  int64_t r = a->upscale_factor;
  if (!rl_check_dims(a->input, "input", 3, RL_MAX_DIMS) || !check_factor(r, "upscaleFactor"))
    return NULL;
  int lead = a->input->ndim - 3;
  const int64_t *size = a->input->shape + lead;
  RL_REQUIRE(size[0] % (r * r) == 0, RL_ERR_SHAPE,
             "the channels of shape %s are not a multiple of %lld squared", rl_shape_text(a->input),
             (long long)r);
  rl_ints parts =
      RL_INTS(rl_product(rl_shape(a->input), 0, lead), size[0] / (r * r), r, r, size[1], size[2]);
  if (!rl_check_shape(parts)) return NULL;
  return rearranged(a->input, parts, RL_INTS(0, 1, 4, 2, 5, 3),
                    RL_INTS(parts.v[1], size[1] * r, size[2] * r));
}

RL_OP(
    pixel_shuffle, "pixelShuffle(Tensor input, int upscaleFactor) -> Tensor",
    "Turns `[..., channels * r * r, height, width]` into `[..., channels, height * r, width * r]`.",
    .forms = RL_FUNCTIONAL, .flags = RL_MOVES, .compose = pixel_shuffle);

static rl_tensor *pixel_unshuffle(rl_call *c) {
  rl_pixel_unshuffle_args *a = c->args;
  int64_t r = a->downscale_factor;
  if (!rl_check_dims(a->input, "input", 3, RL_MAX_DIMS) || !check_factor(r, "downscaleFactor"))
    return NULL;
  int lead = a->input->ndim - 3;
  const int64_t *size = a->input->shape + lead;
  RL_REQUIRE(size[1] % r == 0 && size[2] % r == 0, RL_ERR_SHAPE,
             "the height and width of shape %s are not multiples of %lld", rl_shape_text(a->input),
             (long long)r);
  rl_ints parts =
      RL_INTS(rl_product(rl_shape(a->input), 0, lead), size[0], size[1] / r, r, size[2] / r, r);
  if (!rl_check_shape(parts)) return NULL;
  return rearranged(a->input, parts, RL_INTS(0, 1, 3, 5, 2, 4),
                    RL_INTS(size[0] * r * r, parts.v[2], parts.v[4]));
}

RL_OP(pixel_unshuffle, "pixelUnshuffle(Tensor input, int downscaleFactor) -> Tensor",
      "The inverse of `pixelShuffle`.", .forms = RL_FUNCTIONAL, .flags = RL_MOVES,
      .compose = pixel_unshuffle);

static rl_tensor *channel_shuffle(rl_call *c) {
  rl_channel_shuffle_args *a = c->args;
  if (!rl_check_dims(a->input, "input", 3, RL_MAX_DIMS) || !check_factor(a->groups, "groups"))
    return NULL;
  int64_t channels = a->input->shape[1];
  RL_REQUIRE(channels % a->groups == 0, RL_ERR_SHAPE,
             "the channels of shape %s do not divide into %lld groups", rl_shape_text(a->input),
             (long long)a->groups);
  rl_tensor *grouped = rl_unflatten(a->input, 1, RL_INTS(a->groups, channels / a->groups));
  return rl_view(rl_clone(rl_transpose(grouped, 1, 2)), rl_shape(a->input));
}

RL_OP(channel_shuffle, "channelShuffle(Tensor input, int groups) -> Tensor",
      "Deals out the channels, one from each group in turn.", .forms = RL_FUNCTIONAL,
      .flags = RL_MOVES, .compose = channel_shuffle);

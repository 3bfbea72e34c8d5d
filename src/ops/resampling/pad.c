// Along each padded dimension the result is three stretches: before, inside and after the input.
// Each choice of stretches is a box that is a strided view of the input, so padding is a few
// copies.
#include "ops/op.h"

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t most(int64_t a, int64_t b) { return a > b ? a : b; }

// `length` entries of `dim`, `step` apart from `start`.
static rl_tensor *stretch(const rl_tensor *t, int dim, int64_t start, int64_t length, int step) {
  rl_dims shape = rl_copy_shape(t), strides = rl_copy_strides(t);
  shape.v[dim] = length;
  strides.v[dim] *= step;
  return rl_restride(t, rl_list(&shape), strides.v, t->offset + start * t->strides[dim]);
}

// Copies `inner` into `padded` or, for padBackward, adds `padded` to `inner`.
static void transfer(const rl_call *c, rl_tensor *padded, rl_tensor *inner, size_t pair) {
  const rl_pad_args *a = c->args;
  if (rl_failed() || inner->numel == 0 || padded->numel == 0) return;
  if (2 * pair == (size_t)a->pad.n) {
    if (c->op == &rl_op_pad) rl_copy_elements(padded, inner);
    else if (a->mode == RL_MODE_CONSTANT) rl_copy_elements(inner, padded);
    else rl_accumulate_elements(inner, padded);
    return;
  }
  int dim = inner->ndim - 1 - (int)pair;
  int64_t size = inner->shape[dim], before = a->pad.v[2 * pair], after = a->pad.v[2 * pair + 1];
  // Positions count from the input's first entry.
  const int64_t edges[] = {-before, 0, size, size + after};
  for (int side = 0; side < 3; side++) {
    int64_t start = most(edges[side], -before), from = start;
    int64_t length = least(edges[side + 1], size + after) - start;
    if (length <= 0 || (side != 1 && a->mode == RL_MODE_CONSTANT)) continue;
    int step = 1;
    if (side != 1 && a->mode == RL_MODE_CIRCULAR) {
      from = side ? start - size - least(before, 0) : start + size + least(after, 0);
    } else if (side != 1) {
      int64_t edge = side ? size - 1 : 0;
      step = a->mode == RL_MODE_REFLECT ? -1 : 0;
      from = edge + step * (start - edge);
    }
    rl_tensor *box = stretch(padded, dim, start + before, length, 1);
    transfer(c, box, stretch(inner, dim, from, length, step), pair + 1);
  }
}

static bool check_sides(int64_t mode, int dim, int64_t size, int64_t before, int64_t after) {
  int64_t kept = size + least(before, 0) + least(after, 0), widest = most(before, after);
  bool crops_first = mode == RL_MODE_CONSTANT || mode == RL_MODE_CIRCULAR;
  RL_REQUIRE(crops_first ? kept >= 0 : size + before + after > 0, RL_ERR_SHAPE,
             "padding [%lld, %lld] removes too much of dim %d, which has size %lld",
             (long long)before, (long long)after, dim, (long long)size);
  int64_t limit = mode == RL_MODE_REFLECT                ? size - 1
                  : mode == RL_MODE_CIRCULAR             ? kept
                  : mode == RL_MODE_CONSTANT || size > 0 ? INT64_MAX
                                                         : 0;
  RL_REQUIRE(widest <= limit, RL_ERR_SHAPE,
             "padding %lld is too wide in this mode for dim %d, which has size %lld",
             (long long)widest, dim, (long long)size);
  return true;
}

static rl_tensor *pad(rl_call *c) {
  rl_pad_args *a = c->args;
  int ndim = a->input->ndim, pairs = a->pad.n / 2;
  bool constant = a->mode == RL_MODE_CONSTANT;
  double value = rl_float_given(a->value) ? a->value : 0;
  RL_REQUIRE(a->pad.n % 2 == 0 && pairs <= ndim, RL_ERR_INVALID_ARGUMENT,
             "pad must be pairs of sizes for at most %d dimensions, not %s", ndim,
             rl_ints_text(a->pad));
  RL_REQUIRE(constant || value == 0, RL_ERR_INVALID_ARGUMENT, "only mode 'constant' takes a value");
  RL_REQUIRE(constant || (pairs >= 1 && pairs <= 3 && ndim > pairs && ndim <= pairs + 2),
             RL_ERR_SHAPE,
             "this mode pads the 1 to 3 dimensions after [channels] or [batch, channels], "
             "not %d of shape %s",
             pairs, rl_shape_text(a->input));
  rl_dims shape = rl_copy_shape(a->input);
  for (int i = 0; i < a->pad.n; i += 2) {
    int dim = ndim - 1 - i / 2;
    int64_t before = a->pad.v[i], after = a->pad.v[i + 1];
    RL_REQUIRE(
        most(before, after) <= RL_MAX_VIEW_NUMEL && least(before, after) >= -RL_MAX_VIEW_NUMEL,
        RL_ERR_SHAPE, "pad %s is too large", rl_ints_text(a->pad));
    if (!check_sides(a->mode, dim, shape.v[dim], before, after)) return NULL;
    shape.v[dim] += before + after;
  }
  rl_tensor *result = rl_new_tensor(a->input->dtype, rl_list(&shape));
  if (constant) rl_copy_elements(result, rl_dense_as(rl_float(value), a->input->dtype));
  transfer(c, result, a->input, 0);
  return result;
}

static rl_tensor *pad_backward(rl_call *c) {
  rl_pad_backward_args *a = c->args;
  rl_tensor *sums = rl_new_zeros(a->grad->dtype, a->size);
  transfer(c, a->grad, sums, 0);
  return sums;
}

static void pad_backward_grad(rl_call *c) {
  rl_pad_backward_args *a = c->args;
  RL_GRAD(c, a->grad, rl_pad(c->grad, a->pad, a->mode, RL_NO_FLOAT));
}

RL_OP(pad_backward,
      "padBackward(Tensor grad, int[] pad, {constant|reflect|replicate|circular} mode, int[] size) "
      "-> Tensor",
      "The gradient of padding an input of this size.", .forward = pad_backward,
      .grad = pad_backward_grad, .dtypes = RL_UNWIDENED);

static void pad_grad(rl_call *c) {
  rl_pad_args *a = c->args;
  RL_GRAD(c, a->input, rl_pad_backward(c->grad, a->pad, a->mode, rl_shape(a->input)));
}

RL_OP(pad,
      "pad(Tensor input, int[] pad, {constant|reflect|replicate|circular} mode='constant', float? "
      "value=null) -> Tensor",
      "Pads the last dimensions by `[left, right, top, bottom, ...]`. Negative sizes crop.",
      .forms = RL_FUNCTIONAL, .flags = RL_MOVES, .dtypes = RL_ANY_DTYPE, .forward = pad,
      .grad = pad_grad, .casts = "value");

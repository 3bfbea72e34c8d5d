// Images as columns of patches, and back.
#include "ops/convolution/sliding.h"

static bool within(int64_t value, int least) { return value >= least && value <= INT32_MAX; }

bool rl_check_slide(const rl_slide *s) {
  RL_REQUIRE(
      within(s->kernel, 1) && within(s->stride, 1) && within(s->dilation, 1) &&
          within(s->before, 0),
      RL_ERR_INVALID_ARGUMENT,
      "the kernel size, stride and dilation must be from 1 and the padding from 0, up to 2^31 - 1, "
      "not %lld, %lld, %lld and %lld",
      (long long)s->kernel, (long long)s->stride, (long long)s->dilation, (long long)s->before);
  return true;
}

int64_t rl_count_windows(const rl_slide *s, int64_t size) {
  if (!rl_check_slide(s)) return 0;
  int64_t span = (s->kernel - 1) * s->dilation + 1, room = size + s->before + s->after;
  RL_REQUIRE(span <= room, RL_ERR_SHAPE,
             "the kernel spans %lld, but there are only %lld entries after padding",
             (long long)span, (long long)room);
  return (room - span) / s->stride + 1;
}

// Where the patches lie in dense, padded images, as [planes, kernel rows, kernel columns, rows,
// columns].
typedef struct {
  int64_t shape[5], strides[5];
  rl_dims padded;
} patches;

// `options` are the slots of the kernel size, dilation, padding and stride.
static bool find_patches(patches *p, rl_dims images, const rl_value *options) {
  if (!rl_check_shape(rl_list(&images))) return false;
  int64_t step = 1;
  for (int axis = 1; axis >= 0; axis--) {
    int64_t padding = options[2].ints.v[axis], *size = &images.v[images.n - 2 + axis];
    rl_slide s = {options[0].ints.v[axis], options[3].ints.v[axis], options[1].ints.v[axis],
                  padding, padding};
    int64_t windows = rl_count_windows(&s, *size);
    *size += 2 * padding;
    if (!windows || !rl_check_shape(rl_list(&images))) return false;
    p->shape[1 + axis] = s.kernel;
    p->strides[1 + axis] = rl_tap_step(&s, step);
    p->shape[3 + axis] = windows;
    p->strides[3 + axis] = rl_window_step(&s, windows, step);
    step *= *size;
  }
  p->shape[0] = rl_product(rl_list(&images), 0, images.n - 2);
  p->strides[0] = step;
  p->padded = images;
  return rl_check_shape((rl_ints){p->shape, 5});
}

static rl_tensor *pad_images(rl_tensor *images, rl_ints padding, int sign) {
  int64_t rows = sign * padding.v[0], columns = sign * padding.v[1];
  return rl_pad(images, RL_INTS(columns, columns, rows, rows), RL_MODE_CONSTANT, 0);
}

static rl_tensor *unfold_images(rl_call *c) {
  rl_unfold_images_args *a = c->args;
  patches p;
  if (!rl_check_dims(a->input, "input", 3, 4) ||
      !find_patches(&p, rl_copy_shape(a->input), rl_args(c) + 1))
    return NULL;
  rl_tensor *view = rl_as_strided(pad_images(a->input, a->padding, 1), (rl_ints){p.shape, 5},
                                  (rl_ints){p.strides, 5}, 0);
  if (!view) return NULL;
  rl_dims shape = rl_copy_shape(a->input);
  shape.n--;
  if (__builtin_mul_overflow(shape.v[shape.n - 2], p.shape[1] * p.shape[2], &shape.v[shape.n - 2]))
    return rl_fail(RL_ERR_SHAPE, "kernelSize %s is too large", rl_ints_text(a->kernel_size));
  shape.v[shape.n - 1] = p.shape[3] * p.shape[4];
  return rl_view(rl_contiguous(view), rl_list(&shape));
}

RL_OP(unfold_images,
      "unfold(Tensor input, int[2] kernelSize, int[2] dilation=1, int[2] padding=0, int[2] "
      "stride=1) -> Tensor",
      "The patches of `[batch, channels, height, width]`, as `[batch, channels * kernel area, "
      "patches]`.",
      .forms = RL_FUNCTIONAL, .flags = RL_MOVES, .compose = unfold_images);

static rl_tensor *fold(rl_call *c) {
  rl_fold_images_args *a = c->args;
  if (!rl_check_dims(a->input, "input", 2, 3) || !rl_check_shape(a->kernel_size)) return NULL;
  int last = a->input->ndim - 1;
  int64_t area = rl_product(a->kernel_size, 0, 2), rows = a->input->shape[last - 1];
  rl_dims images = rl_copy_shape(a->input);
  images.v[last - 1] = area ? rows / area : 0;
  images.v[last] = a->output_size.v[0];
  images.v[images.n++] = a->output_size.v[1];
  patches p;
  if (!find_patches(&p, images, rl_args(c) + 2)) return NULL;
  RL_REQUIRE(area && rows % area == 0 && a->input->shape[last] == p.shape[3] * p.shape[4],
             RL_ERR_SHAPE, "input must end in [channels * %lld, %lld], but has shape %s",
             (long long)area, (long long)(p.shape[3] * p.shape[4]), rl_shape_text(a->input));
  rl_tensor *sums = rl_spread_strided(rl_reshape(a->input, (rl_ints){p.shape, 5}),
                                      (rl_ints){p.strides, 5}, 0, p.shape[0] * p.strides[0]);
  return pad_images(rl_view(sums, rl_list(&p.padded)), a->padding, -1);
}

RL_OP(
    fold_images,
    "fold(Tensor input, int[2] outputSize, int[2] kernelSize, int[2] dilation=1, int[2] padding=0, "
    "int[2] stride=1) -> Tensor",
    "The transpose of `unfold`: adds up patches into images of `outputSize`.",
    .forms = RL_FUNCTIONAL, .dtypes = RL_FLOATS, .compose = fold);

// Sampling is linear in the image, and its derivative by a coordinate is sampling with the filter's
// derivative. So one op, with its transpose, gives derivatives of every order.
#include "kernels/grid_sample.h"

#include "ops/shorthand.h"

static rl_tensor *sample_grid(rl_call *c) {
  rl_sample_grid_args *a = c->args;
  int axes = a->grid->ndim - 2;
  rl_dims sampled = rl_copy_shape(a->grid);
  sampled.v[1] = a->image_size.v[1];
  for (int d = 0; d < axes; d++) sampled.v[2 + d] = a->grid->shape[1 + d];
  rl_tensor *input = rl_dense(a->input), *grid = rl_dense(a->grid);
  rl_tensor *result = a->transposed ? rl_new_zeros(a->input->dtype, a->image_size)
                                    : rl_new_tensor(a->input->dtype, rl_list(&sampled));
  if (rl_failed() || !input->numel || !result->numel) return result;
  rl_grid_sampling job = {.image = (a->transposed ? result : input)->data,
                          .samples = (a->transposed ? input : result)->data,
                          .grid = grid->data,
                          .batch = (size_t)sampled.v[0],
                          .channels = (size_t)sampled.v[1],
                          .points = (size_t)rl_product(rl_list(&sampled), 2, sampled.n),
                          .sizes = {1, 1, 1},
                          .axes = axes,
                          .filter = (rl_grid_filter)a->mode,
                          .padding = (rl_grid_padding)a->padding_mode,
                          .align_corners = a->align_corners,
                          .f64 = input->dtype == RL_F64,
                          .transposed = a->transposed};
  for (int axis = 0; axis < axes; axis++) {
    job.sizes[axis] = (size_t)a->image_size.v[axes + 1 - axis];
    job.orders[axis] = a->orders.v[axis];
  }
  rl_parallel_for(rl_grid_items(&job), a->transposed ? 1 : 8, rl_run_grid_items, &job);
  return result;
}

static void sample_grid_grad(rl_call *c) {
  rl_sample_grid_args *a = c->args;
  RL_GRAD(c, a->input,
          rl_sample_grid(c->grad, a->grid, a->mode, a->padding_mode, a->align_corners,
                         a->image_size, a->orders, !a->transposed));
  if (!rl_needs_grad(a->grid)) return;
  rl_tensor *image = a->transposed ? c->grad : a->input,
            *weights = a->transposed ? a->input : c->grad;
  rl_tensor *by_axis[3];
  int axes = a->grid->ndim - 2;
  for (int axis = 0; axis < axes; axis++) {
    int64_t orders[] = {a->orders.v[0], a->orders.v[1], a->orders.v[2]};
    orders[axis]++;
    rl_tensor *slopes = rl_sample_grid(image, a->grid, a->mode, a->padding_mode, a->align_corners,
                                       a->image_size, (rl_ints){orders, 3}, false);
    by_axis[axis] = rl_sum_along(rl_mul(slopes, weights), 1, false);
  }
  rl_give_grad(c, a->grid, rl_stack((rl_tensors){by_axis, axes}, -1));
}

static double sample_flops(const rl_call *c) { return 8 * rl_flop_per_element(c); }

RL_OP(sample_grid,
      "sampleGrid(Tensor input, Tensor grid, int mode, int paddingMode, bool alignCorners, "
      "int[] imageSize, int[] orders, bool transposed) -> Tensor",
      "`gridSample`, differentiated `orders` times by each coordinate, or its transpose.",
      .forward = sample_grid, .grad = sample_grid_grad, .saves = "input:grid grid",
      .flops = sample_flops);

static rl_tensor *grid_sample(rl_call *c) {
  rl_grid_sample_args *a = c->args;
  const rl_tensor *input = a->input, *grid = a->grid;
  int ndim = input->ndim;
  if (!rl_check_dims(input, "input", 4, a->mode == RL_SAMPLING_BICUBIC ? 4 : 5) ||
      !rl_check_same_dtype(input, grid, "grid"))
    return NULL;
  RL_REQUIRE(
      grid->ndim == ndim && grid->shape[0] == input->shape[0] && grid->shape[ndim - 1] == ndim - 2,
      RL_ERR_SHAPE, "an input of shape %s needs a grid of [%lld, %sheight, width, %d], not %s",
      rl_shape_text(input), (long long)input->shape[0], ndim == 5 ? "depth, " : "", ndim - 2,
      rl_shape_text(grid));
  RL_REQUIRE(rl_product(rl_shape(input), 2, ndim) > 0, RL_ERR_SHAPE,
             "an input of shape %s has no pixels", rl_shape_text(input));
  return rl_sample_grid(a->input, a->grid, a->mode, a->padding_mode, a->align_corners == 1,
                        rl_shape(input), RL_INTS(0, 0, 0), false);
}

RL_OP(grid_sample,
      "gridSample(Tensor input, Tensor grid, sampling{bilinear|nearest|bicubic} mode='bilinear', "
      "outside{zeros|border|reflection} paddingMode='zeros', bool? alignCorners=null) -> Tensor",
      "Reads images or volumes at the points `(x, y)` or `(x, y, z)` of `grid`, which run from -1 "
      "to 1.",
      .forms = RL_FUNCTIONAL, .dtypes = RL_FLOATS, .compose = grid_sample);

static rl_tensor *affine_grid(rl_call *c) {
  rl_affine_grid_args *a = c->args;
  int axes = a->size.n - 2;
  RL_REQUIRE((axes == 2 || axes == 3) &&
                 rl_ints_equal(rl_shape(a->theta), RL_INTS(a->size.v[0], axes, axes + 1)),
             RL_ERR_SHAPE,
             "theta and size must be [N, 2, 3] and [N, C, H, W], or [N, 3, 4] and [N, C, D, H, W], "
             "not %s and %s",
             rl_shape_text(a->theta), rl_ints_text(a->size));
  if (!rl_check_shape(a->size)) return NULL;
  rl_dims shape = {.v = {a->size.v[0]}, .n = axes + 2};
  for (int d = 0; d < axes; d++) shape.v[1 + d] = a->size.v[2 + d];
  shape.v[axes + 1] = axes;
  rl_ints points = {shape.v + 1, axes};
  rl_tensor *columns[4];
  for (int d = 0; d < axes; d++) {
    int64_t size = points.v[d];
    double edge = size <= 1 ? 0 : a->align_corners == 1 ? 1 : 1 - 1 / (double)size;
    columns[axes - 1 - d] =
        rl_expand(rl_lying_along(rl_linspace(-edge, edge, size, a->theta->dtype), d, axes), points);
  }
  columns[axes] = rl_ones(points, a->theta->dtype);
  rl_tensor *base = rl_flatten(rl_stack((rl_tensors){columns, axes + 1}, -1), 0, -2);
  return rl_reshape(rl_contiguous(rl_matmul(base, rl_transpose(a->theta, 1, 2))), rl_list(&shape));
}

RL_OP(
    affine_grid, "affineGrid(Tensor theta, int[] size, bool? alignCorners=null) -> Tensor",
    "The grid for `gridSample` that applies the affine maps `theta`, for a result of shape `size`.",
    .forms = RL_FUNCTIONAL, .dtypes = RL_FLOATS, .compose = affine_grid);

#include "ops/pooling/windows.h"

#include "ops/op.h"

static bool begin_plan(rl_pooling *pool, rl_dims *shape, const rl_tensor *input, int dims) {
  static const rl_pool_span only_row = {0, 1, 1};
  RL_REQUIRE(input->ndim == dims + 1 || input->ndim == dims + 2, RL_ERR_SHAPE,
             "input must be [batch, channels, %s], with or without the batch, not %s",
             dims == 1 ? "length" : "height, width", rl_shape_text(input));
  RL_REQUIRE(rl_product(rl_shape(input), input->ndim - dims - 1, input->ndim) > 0, RL_ERR_SHAPE,
             "only the batch may be empty, but input has shape %s", rl_shape_text(input));
  *shape = rl_copy_shape(input);
  *pool = (rl_pooling){.planes = (size_t)rl_product(rl_shape(input), 0, input->ndim - dims),
                       .rows = {1, 1, 1, 1, 0, 1, &only_row},
                       .f64 = input->dtype == RL_F64};
  return true;
}

// Sizes the axis, and returns its spans to be filled in. An empty batch needs none.
static rl_pool_span *new_spans(const rl_pooling *pool, rl_pool_axis *axis, int64_t in,
                               int64_t out) {
  if (!pool->planes) return NULL;
  rl_pool_span *spans = rl_scratch((uint64_t)out, sizeof *spans);
  axis->in = (size_t)in;
  axis->out = (size_t)out;
  axis->spans = spans;
  return spans;
}

static bool read_option(int64_t *value, rl_ints list, int d, int dims, const char *name,
                        int least) {
  RL_REQUIRE(list.n == 1 || list.n == dims, RL_ERR_INVALID_ARGUMENT,
             "%s must be one integer%s, not %s", name, dims == 1 ? "" : " or two",
             rl_ints_text(list));
  *value = list.v[list.n == 1 ? 0 : d];
  RL_REQUIRE(*value >= least && *value <= INT32_MAX, RL_ERR_INVALID_ARGUMENT,
             "%s must be from %d to 2^31 - 1, not %s", name, least, rl_ints_text(list));
  return true;
}

bool rl_plan_windows(rl_pooling *pool, rl_dims *shape, const rl_tensor *input, int dims,
                     const rl_window_options *options) {
  if (!begin_plan(pool, shape, input, dims)) return false;
  rl_ints strides = options->stride.n > 0 ? options->stride : options->kernel;
  for (int d = 0; d < dims; d++) {
    int64_t kernel, stride, padding, dilation, *size = &shape->v[shape->n - dims + d], in = *size;
    if (!read_option(&kernel, options->kernel, d, dims, "kernelSize", 1) ||
        !read_option(&stride, strides, d, dims, "stride", 1) ||
        !read_option(&padding, options->padding, d, dims, "padding", 0) ||
        !read_option(&dilation, options->dilation, d, dims, "dilation", 1))
      return false;
    RL_REQUIRE(padding <= kernel / 2, RL_ERR_INVALID_ARGUMENT,
               "padding %s is more than half of kernelSize %s", rl_ints_text(options->padding),
               rl_ints_text(options->kernel));
    int64_t reach = (kernel - 1) * dilation + 1;
    int64_t room = in + 2 * padding - reach + (options->ceil_mode ? stride - 1 : 0);
    RL_REQUIRE(room >= 0, RL_ERR_SHAPE, "input of shape %s is too small for a window of %lld",
               rl_shape_text(input), (long long)reach);
    // Rounding up may not add a window that starts in the padding.
    *size = room / stride + (!options->ceil_mode || room / stride * stride < in + padding);

    rl_pool_axis *axis = d == dims - 1 ? &pool->columns : &pool->rows;
    *axis = (rl_pool_axis){0, 0, (size_t)kernel, (size_t)stride, (size_t)padding, (size_t)dilation};
    rl_pool_span *spans = new_spans(pool, axis, in, *size);
    for (int64_t i = 0; spans && i < *size; i++) {
      int64_t start = i * stride - padding, end = start + reach;
      int64_t first = start >= 0 ? start : start + (dilation - 1 - start) / dilation * dilation;
      spans[i] = (rl_pool_span){(size_t)first, (size_t)(end < in ? end : in),
                                (size_t)((end < in + padding ? end : in + padding) - start)};
    }
  }
  return !rl_failed();
}

bool rl_plan_adaptive_windows(rl_pooling *pool, rl_dims *shape, const rl_tensor *input,
                              rl_ints sizes) {
  if (!begin_plan(pool, shape, input, sizes.n)) return false;
  for (int d = 0; d < sizes.n; d++) {
    int64_t *size = &shape->v[shape->n - sizes.n + d], in = *size;
    if (sizes.v[d] != RL_NO_INT) *size = sizes.v[d];
    RL_REQUIRE(*size >= 0, RL_ERR_INVALID_ARGUMENT, "outputSize cannot be negative, but has %lld",
               (long long)*size);
    rl_pool_span *spans =
        new_spans(pool, d == sizes.n - 1 ? &pool->columns : &pool->rows, in, *size);
    for (int64_t i = 0; spans && i < *size; i++) {
      size_t first = (size_t)(i * in / *size), end = (size_t)(((i + 1) * in - 1) / *size + 1);
      spans[i] = (rl_pool_span){first, end, end - first};
    }
  }
  return !rl_failed();
}

size_t rl_pool_grain(const rl_pooling *pool) {
  return rl_grain(RL_POOL_GROUP * pool->rows.in * pool->columns.in);
}

static void pool_groups(void *context, size_t begin, size_t end, int thread) {
  for (size_t group = begin; group < end; group++)
    rl_max_pool_group(context, group * RL_POOL_GROUP);
}

void rl_run_max_pool(rl_pooling *pool) {
  rl_parallel_for(rl_ceil_div(pool->planes, RL_POOL_GROUP), rl_pool_grain(pool), pool_groups, pool);
}

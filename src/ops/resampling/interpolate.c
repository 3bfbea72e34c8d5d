// Every mode is separable, so the spatial dimensions are resized one after another.
#include "kernels/resample.h"
#include "ops/op.h"

typedef struct {
  int64_t from, to;
  double step; // Old entries per new one.
} axis;

static double scale_factor(const rl_interpolate_args *a, int dim) {
  double factor;
  memcpy(&factor, &a->scale_factor.v[a->scale_factor.n == 1 ? 0 : dim - 2], sizeof factor);
  return factor;
}

static bool is_nearest(int64_t mode) {
  return mode == RL_MODE_NEAREST || mode == RL_MODE_NEAREST_EXACT;
}

static axis axis_of(const rl_interpolate_args *a, int dim, int64_t to) {
  int64_t from = a->input->shape[dim];
  double step = (double)from / (double)to;
  if (a->align_corners == 1) step = to > 1 ? (double)(from - 1) / (double)(to - 1) : 0;
  else if (a->scale_factor.n >= 0 && a->recompute_scale_factor != 1 && a->mode != RL_MODE_AREA)
    step = 1 / scale_factor(a, dim);
  return (axis){from, to, step};
}

static int64_t clamp_index(double position, int64_t size) {
  return position < 0 ? 0 : position >= (double)size ? size - 1 : (int64_t)position;
}

// The weight of an entry at distance `x`: a triangle, or Keys' cubic with parameter `a`.
static double filter(double x, bool cubic, double a) {
  x = fabs(x);
  if (!cubic) return x < 1 ? 1 - x : 0;
  return x < 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0;
}

// In float32 and with two exact cases, so that ties fall as they do in PyTorch.
static int64_t nearest_index(int64_t mode, axis x, int64_t j) {
  if (mode == RL_MODE_NEAREST_EXACT)
    return clamp_index((float)(((double)j + 0.5) * (float)x.step), x.from);
  if (x.to == x.from || x.to == 2 * x.from) return j / (x.to / x.from);
  return clamp_index((float)j * (float)x.step, x.from);
}

// How far the filter reaches on each side, in old entries.
static double reach(const rl_interpolate_args *a, axis x) {
  return (a->mode == RL_MODE_BICUBIC ? 2 : 1) * (a->antialias && x.step > 1 ? x.step : 1);
}

// `weights` starts as zeros.
static rl_taps find_taps(const rl_interpolate_args *a, axis x, int64_t j, double *weights) {
  bool cubic = a->mode == RL_MODE_BICUBIC;
  int64_t first, last;
  if (is_nearest(a->mode)) {
    first = last = nearest_index(a->mode, x, j);
    weights[0] = 1;
  } else if (a->mode == RL_MODE_AREA) {
    first = (int64_t)((uint64_t)j * (uint64_t)x.from / (uint64_t)x.to);
    last = (int64_t)(((uint64_t)(j + 1) * (uint64_t)x.from - 1) / (uint64_t)x.to);
    for (int64_t i = first; i <= last; i++) weights[i - first] = 1 / (double)(last - first + 1);
  } else if (a->antialias) {
    double centre = x.step * ((double)j + 0.5), total = 0;
    first = clamp_index(centre - reach(a, x) + 0.5, x.from);
    last = clamp_index(centre + reach(a, x) - 0.5, x.from);
    for (int64_t i = first; i <= last; i++)
      total += weights[i - first] =
          filter(((double)i + 0.5 - centre) / fmax(x.step, 1), cubic, -0.5);
    for (int64_t i = first; i <= last && total != 0; i++) weights[i - first] /= total;
  } else {
    // Entries beyond an edge repeat it.
    double centre = a->align_corners == 1 ? x.step * (double)j : x.step * ((double)j + 0.5) - 0.5;
    int count = cubic ? 4 : 2;
    double start = floor(centre) - cubic;
    first = clamp_index(start, x.from);
    last = clamp_index(start + count - 1, x.from);
    for (int k = 0; k < count; k++)
      weights[clamp_index(start + k, x.from) - first] += filter(start + k - centre, cubic, -0.75);
  }
  return (rl_taps){(size_t)first, (size_t)(last - first + 1)};
}

// Resizes `dim` of a dense tensor, or for the backward op takes a gradient back to the old size.
static rl_tensor *resize(const rl_call *c, rl_tensor *t, int dim, axis x) {
  const rl_interpolate_args *a = c->args;
  bool keeps_entries = x.step == 1 || a->antialias ||
                       !(a->mode == RL_MODE_BICUBIC || a->mode == RL_MODE_NEAREST_EXACT);
  if (!t || (x.from == x.to && keeps_entries)) return t;
  bool back = c->op != &rl_op_interpolate;
  rl_dims shape = rl_copy_shape(t);
  shape.v[dim] = back ? x.from : x.to;
  rl_tensor *result = (back ? rl_new_zeros : rl_new_tensor)(t->dtype, rl_list(&shape));
  if (!result || result->numel == 0) return result;
  double widest = a->mode == RL_MODE_AREA ? x.step : is_nearest(a->mode) ? 0 : 2 * reach(a, x);
  size_t width = (size_t)fmin(widest + 2, (double)x.from), to = (size_t)x.to;
  rl_taps *taps = rl_scratch(to, sizeof *taps);
  rl_tensor *weights = rl_new_zeros(RL_F64, RL_INTS(x.to, (int64_t)width));
  if (!weights) return NULL;
  for (size_t j = 0; j < to; j++)
    taps[j] = find_taps(a, x, (int64_t)j, (double *)weights->data + j * width);
  rl_resampling job = {.from = (size_t)x.from,
                       .to = to,
                       .inner = (size_t)rl_product(rl_shape(t), dim + 1, t->ndim),
                       .taps = taps,
                       .weights = weights->data,
                       .width = width,
                       .wide = t->dtype == RL_F64,
                       .transposed = back,
                       .original = (back ? result : t)->data,
                       .resized = (back ? t : result)->data};
  rl_parallel_for((size_t)rl_product(rl_shape(t), 0, dim), rl_grain(to * job.inner) / width + 1,
                  rl_resample, &job);
  return result;
}

static bool check_mode(const rl_interpolate_args *a) {
  int64_t mode = a->mode;
  int ndim = a->input->ndim;
  int needed = mode == RL_MODE_LINEAR                                ? 3
               : mode == RL_MODE_BILINEAR || mode == RL_MODE_BICUBIC ? 4
               : mode == RL_MODE_TRILINEAR                           ? 5
                                                                     : 0;
  RL_REQUIRE(ndim >= 3 && ndim <= 5, RL_ERR_SHAPE,
             "the input must be [batch, channels] and 1 to 3 more dimensions, not %s",
             rl_shape_text(a->input));
  RL_REQUIRE(!needed || ndim == needed, RL_ERR_SHAPE, "this mode needs a %d-d input, not shape %s",
             needed, rl_shape_text(a->input));
  RL_REQUIRE(needed || a->align_corners == RL_NO_INT, RL_ERR_INVALID_ARGUMENT,
             "alignCorners goes only with the linear and cubic modes");
  RL_REQUIRE(needed == 4 || !a->antialias, RL_ERR_INVALID_ARGUMENT,
             "antialias goes only with 'bilinear' and 'bicubic'");
  return rl_check_dtype(a->input->dtype, is_nearest(mode) ? RL_FLOATS | 1 << RL_U8 : RL_FLOATS);
}

static bool find_shape(const rl_interpolate_args *a, rl_dims *shape) {
  bool scaled = a->scale_factor.n >= 0;
  int count = scaled ? a->scale_factor.n : a->size.n;
  RL_REQUIRE(scaled != (a->size.n >= 0), RL_ERR_INVALID_ARGUMENT,
             "give either size or scaleFactor");
  RL_REQUIRE(scaled || a->recompute_scale_factor != 1, RL_ERR_INVALID_ARGUMENT,
             "recomputeScaleFactor needs a scaleFactor");
  RL_REQUIRE(count == 1 || count == shape->n - 2, RL_ERR_SHAPE,
             "shape %s needs one size or factor, or %d, not %d", rl_shape_text(a->input),
             shape->n - 2, count);
  for (int d = 2; d < shape->n; d++) {
    double size = scaled ? floor((double)shape->v[d] * scale_factor(a, d))
                         : (double)a->size.v[count == 1 ? 0 : d - 2];
    RL_REQUIRE(shape->v[d] > 0 && size >= 1 && size <= (double)RL_MAX_NUMEL, RL_ERR_SHAPE,
               "dim %d cannot go from size %lld to %g", d, (long long)shape->v[d], size);
    shape->v[d] = (int64_t)size;
  }
  return true;
}

// Dimensions that shrink go first, so that no step is larger than both the input and the result.
static rl_tensor *resize_all(const rl_call *c, rl_tensor *t, rl_ints resized) {
  for (int grows = 0; grows < 2; grows++)
    for (int d = resized.n - 1; d >= 2; d--) {
      axis x = axis_of(c->args, d, resized.v[d]);
      if ((c->op == &rl_op_interpolate ? x.to > x.from : x.from > x.to) == grows)
        t = resize(c, t, d, x);
    }
  return t;
}

static rl_tensor *interpolate(rl_call *c) {
  rl_interpolate_args *a = c->args;
  rl_dims shape = rl_copy_shape(a->input);
  if (!check_mode(a) || !find_shape(a, &shape)) return NULL;
  rl_dtype dtype = a->input->dtype;
  rl_tensor *t =
      resize_all(c, rl_dense_as(a->input, rl_promote_dtypes(dtype, RL_F32)), rl_list(&shape));
  return t == a->input ? rl_dense_copy(t, dtype) : rl_dense_as(t, dtype);
}

static rl_tensor *interpolate_backward(rl_call *c) {
  rl_tensor *grad = ((rl_interpolate_backward_args *)c->args)->grad;
  rl_tensor *t = resize_all(c, rl_dense(grad), rl_shape(grad));
  return t == grad ? rl_alias(t) : t;
}

static void interpolate_backward_grad(rl_call *c) {
  rl_interpolate_backward_args *a = c->args;
  RL_GRAD(c, a->grad,
          rl_interpolate(c->grad, a->size, a->scale_factor, a->mode, a->align_corners,
                         a->recompute_scale_factor, a->antialias));
}

static void interpolate_grad(rl_call *c) {
  rl_interpolate_args *a = c->args;
  RL_GRAD(c, a->input,
          rl_interpolate_backward(a->input, a->size, a->scale_factor, a->mode, a->align_corners,
                                  a->recompute_scale_factor, a->antialias, c->grad));
}

static double interpolate_flops(const rl_call *c) {
  int64_t mode = ((rl_interpolate_args *)c->args)->mode;
  int taps = is_nearest(mode) ? 0 : mode == RL_MODE_BICUBIC ? 4 : 2;
  return 2.0 * taps * (c->result->ndim - 2) * rl_flop_per_element(c);
}

RL_OP(interpolate,
      "interpolate(Tensor input, int[]? size=null, float[]? scaleFactor=null, "
      "{nearest|nearest-exact|linear|bilinear|trilinear|bicubic|area} mode='nearest', bool? "
      "alignCorners=null, bool? recomputeScaleFactor=null, bool antialias=false) -> Tensor",
      "Resizes the dimensions after `[batch, channels]` to `size`, or by `scaleFactor`.",
      .forms = RL_FUNCTIONAL, .forward = interpolate, .grad = interpolate_grad,
      .flops = interpolate_flops);

RL_OP(interpolate_backward,
      "interpolateBackward(Layout input, int[]? size, float[]? scaleFactor, int mode, "
      "bool? alignCorners, bool? recomputeScaleFactor, bool antialias, Tensor grad) -> Tensor",
      "The gradient of `interpolate`.", .forward = interpolate_backward,
      .grad = interpolate_backward_grad, .flops = interpolate_flops);

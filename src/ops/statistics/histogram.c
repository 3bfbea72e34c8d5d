// Counts by bin. A bin holds its lower edge, and the last one its upper edge too.
#include "kernels/normalize.h"
#include "ops/shorthand.h"

// Equal bounds are moved apart. With `from_input` they are first set to its extremes.
static bool settle_range(double *range, rl_tensor *input, bool from_input) {
  if (from_input && input->numel) {
    rl_tensors extremes = rl_aminmax(input, RL_NO_INT, false);
    for (int i = 0; i < extremes.n; i++) range[i] = rl_read_float(extremes.v[i]);
  }
  RL_REQUIRE(isfinite(range[0]) && isfinite(range[1]) && range[0] <= range[1],
             RL_ERR_INVALID_ARGUMENT, "the range must be finite and in order, not [%g, %g]",
             range[0], range[1]);
  return !rl_failed();
}

static void widen_if_empty(double *range, double margin) {
  if (range[0] != range[1]) return;
  range[0] -= margin;
  range[1] += margin;
}

static bool check_bins(int64_t bins) {
  RL_REQUIRE(bins > 0, RL_ERR_INVALID_ARGUMENT, "there must be at least one bin, not %lld",
             (long long)bins);
  return true;
}

// Where `x` would fall among equal bins, rounded as PyTorch does for this dtype.
static size_t even_bin(double x, const double *range, size_t bins, bool f64) {
  double place = f64 ? (x - range[0]) * (double)bins / (range[1] - range[0])
                     : (float)(x - range[0]) * (float)bins / (float)(range[1] - range[0]);
  return place < (double)bins ? (size_t)place : bins - 1;
}

static size_t bin_among(double x, const double *edges, size_t bins, size_t guess) {
  if (x >= edges[guess] && x < edges[guess + 1]) return guess;
  size_t low = 0, high = bins;
  while (high - low > 1) {
    size_t middle = low + (high - low) / 2;
    if (x >= edges[middle]) low = middle;
    else high = middle;
  }
  return low;
}

// The counts in float64. Without `edges`, the bins divide `range` evenly.
static rl_tensor *count(rl_tensor *input, rl_tensor *weight, int64_t bins, const double *range,
                        const double *edges) {
  rl_tensor *counts = rl_new_zeros(RL_F64, RL_INTS(bins));
  if (rl_failed()) return NULL;
  bool f64 = input->dtype == RL_F64;
  rl_iter it;
  rl_iter_init(&it, rl_shape(input), RL_TENSORS(input, weight ? weight : input));
  for (rl_run run = rl_runs(&it, 0, it.numel); rl_next_run(&run);)
    for (size_t i = 0; i < run.n; i++) {
      double value = rl_get_real(rl_advance(run.at[0], i, it.stride[0][0]), 0, f64);
      if (!(value >= range[0] && value <= range[1])) continue;
      size_t bin = even_bin(value, range, (size_t)bins, f64);
      if (edges) bin = bin_among(value, edges, (size_t)bins, bin);
      ((double *)counts->data)[bin] +=
          weight ? rl_get_real(rl_advance(run.at[1], i, it.stride[1][0]), 0, f64) : 1;
    }
  return counts;
}

static rl_tensor *histc(rl_call *c) {
  rl_histc_args *a = c->args;
  double range[] = {a->min, a->max};
  for (int i = 0; i < 2 && a->input->dtype == RL_F32; i++) range[i] = (float)range[i];
  if (!check_bins(a->bins) || !settle_range(range, a->input, a->min == a->max)) return NULL;
  widen_if_empty(range, 1);
  return rl_dense_as(count(a->input, NULL, a->bins, range, NULL), a->input->dtype);
}

RL_OP(histc, "histc(Tensor input, int bins=100, float min=0, float max=0) -> Tensor",
      "The counts in equal bins from `min` to `max`, or if those are equal over all the values.",
      .forms = RL_USUAL | RL_OUT, .dtypes = RL_FLOATS, .forward = histc,
      .flops = rl_flop_per_input);

static rl_tensor *histogram_by_edges(rl_call *c) {
  rl_histogram_by_edges_args *a = c->args;
  int64_t bins = a->bins->numel - 1;
  if (!rl_check_dims(a->bins, "bins", 1, 1) || !check_bins(bins) ||
      !rl_check_same_dtype(a->input, a->bins, "bins") ||
      !rl_check_same_dtype(a->input, a->weight, "weight"))
    return NULL;
  RL_REQUIRE(!a->weight || rl_ints_equal(rl_shape(a->weight), rl_shape(a->input)), RL_ERR_SHAPE,
             "weight has shape %s, but input has shape %s", rl_shape_text(a->weight),
             rl_shape_text(a->input));
  rl_tensor *edges = rl_dense_as(a->bins, RL_F64), *widths = rl_diff(edges, 1, 0, NULL, NULL);
  RL_REQUIRE(!rl_holds_anywhere(rl_lt(widths, rl_int(0))), RL_ERR_INVALID_ARGUMENT,
             "the edges of the bins must not decrease");
  if (rl_failed()) return NULL;
  const double *at = edges->data;
  rl_tensor *counts = count(a->input, a->weight, bins, (double[]){at[0], at[bins]}, at);
  if (a->density) counts = rl_quotient(counts, rl_mul(widths, rl_sum_along(counts, 0, false)));
  return rl_return_list(
      c, RL_TENSORS(rl_dense_as(counts, a->input->dtype), rl_dense_copy(a->bins, a->bins->dtype)));
}

static rl_tensor *histogram(rl_call *c) {
  rl_histogram_args *a = c->args;
  double range[] = {0, 1};
  RL_REQUIRE(a->range.n < 0 || a->range.n == 2, RL_ERR_INVALID_ARGUMENT,
             "range must have two numbers, not %d", a->range.n);
  if (a->range.n == 2) memcpy(range, a->range.v, sizeof range);
  if (!check_bins(a->bins) || !settle_range(range, a->input, a->range.n < 0)) return NULL;
  widen_if_empty(range, 0.5);
  rl_tensor *edges = rl_linspace(range[0], range[1], a->bins + 1, a->input->dtype);
  // As in PyTorch, the upper edges count down from the end, so values on them fall the same way.
  rl_tensor *downwards = rl_linspace(range[1], range[0], a->bins + 1, a->input->dtype);
  edges = rl_where(rl_lt(rl_count_to(a->bins + 1), rl_int((a->bins + 1) / 2)), edges,
                   rl_flip(downwards, RL_INTS(0)));
  return rl_return_list(c, rl_histogram_by_edges(a->input, edges, a->weight, a->density));
}

RL_OP(histogram,
      "histogram(Tensor input, int bins=100, *, float[]? range=null, Tensor? weight=null, bool "
      "density=false) "
      "-> (Tensor hist, Tensor binEdges)",
      "The counts or summed weights in equal bins over `range`, or over all the values.",
      .forms = RL_USUAL | RL_OUT, .dtypes = RL_FLOATS, .forward = histogram,
      .flops = rl_flop_per_input);

RL_OP(histogram_by_edges,
      "histogram(Tensor input, Tensor bins, *, Tensor? weight=null, bool density=false) -> (Tensor "
      "hist, Tensor binEdges)",
      "The same, between the given edges.", .forms = RL_USUAL | RL_OUT, .dtypes = RL_FLOATS,
      .forward = histogram_by_edges, .flops = rl_flop_per_input);

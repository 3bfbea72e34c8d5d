// Each row's weights become a binary tree of sums, so that drawing a category, and removing it,
// both take logarithmic time. Node i has children 2i and 2i + 1, and the weights are the last n
// nodes.
#include "ops/op.h"

static bool check_row(const double *weights, size_t n, int64_t needed) {
  int64_t positive = 0;
  double total = 0;
  for (size_t i = 0; i < n; i++) {
    RL_REQUIRE(weights[i] >= 0 && isfinite(total += weights[i]), RL_ERR_INVALID_ARGUMENT,
               "weights must be at least 0 and have a finite sum, but one is %g", weights[i]);
    positive += weights[i] > 0;
  }
  RL_REQUIRE(positive > 0, RL_ERR_INVALID_ARGUMENT, "a row's weights are all 0");
  RL_REQUIRE(positive >= needed, RL_ERR_INVALID_ARGUMENT,
             "cannot draw %lld without replacement from %lld categories with weight",
             (long long)needed, (long long)positive);
  return true;
}

static size_t descend(const double *tree, size_t n, double unit) {
  size_t node = 1;
  for (double rest = unit * tree[1]; node < n;) {
    node *= 2;
    // Rounding must not lead into a branch with no weight.
    if (rest >= tree[node] && tree[node + 1] > 0) rest -= tree[node++];
  }
  return node;
}

static rl_tensor *multinomial(rl_call *c) {
  rl_multinomial_args *a = c->args;
  RL_REQUIRE(a->input->ndim == 1 || a->input->ndim == 2, RL_ERR_SHAPE,
             "the weights must have 1 or 2 dimensions, not shape %s", rl_shape_text(a->input));
  RL_REQUIRE(a->num_samples > 0, RL_ERR_INVALID_ARGUMENT, "numSamples must be positive, not %lld",
             (long long)a->num_samples);
  rl_dims shape = rl_copy_shape(a->input);
  size_t rows = shape.n == 2 ? (size_t)shape.v[0] : 1, n = (size_t)shape.v[shape.n - 1];
  shape.v[shape.n - 1] = a->num_samples;
  rl_tensor *weights = rl_dense_as(a->input, RL_F64);
  rl_tensor *result = rl_new_tensor(RL_I64, rl_list(&shape));
  double *tree = rl_scratch(2 * (uint64_t)n, sizeof *tree);
  if (!tree) return NULL;
  for (size_t row = 0; row < rows; row++)
    if (!check_row((double *)weights->data + row * n, n, a->replacement ? 1 : a->num_samples))
      return NULL;
  rl_tensor *units = rl_rand(rl_list(&shape), a->generator, RL_F64);
  if (!units) return NULL;

  for (size_t row = 0, at = 0; row < rows; row++) {
    memcpy(tree + n, (double *)weights->data + row * n, n * sizeof *tree);
    for (size_t node = n - 1; node > 0; node--) tree[node] = tree[2 * node] + tree[2 * node + 1];
    for (int64_t k = 0; k < a->num_samples; k++, at++) {
      size_t node = descend(tree, n, ((double *)units->data)[at]);
      ((int64_t *)result->data)[at] = (int64_t)(node - n);
      if (a->replacement) continue;
      tree[node] = 0;
      while (node /= 2) tree[node] = tree[2 * node] + tree[2 * node + 1];
    }
  }
  return result;
}

RL_OP(multinomial,
      "multinomial(Tensor input, int numSamples, bool replacement=false, *, Generator? "
      "generator=null) -> Tensor",
      "Indices drawn from each row, in proportion to its weights.", .forms = RL_USUAL | RL_OUT,
      .dtypes = RL_FLOATS, .forward = multinomial);

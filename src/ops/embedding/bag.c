// Sums of embeddings, which never store the rows that they add.
#include "kernels/normalize.h"
#include "ops/indexing/selection.h"
#include "ops/shorthand.h"

static void add_row(void *sums, const void *row, size_t n, double scale, bool f64) {
  size_t i = 0;
  for (float *to = sums; !f64 && i + 4 <= n; i += 4)
    rl_v_store(to + i, rl_v_load(to + i) + rl_v_load((const float *)row + i) * (float)scale);
  for (; i < n; i++)
    rl_set_real(sums, i, f64, rl_get_real(sums, i, f64) + rl_get_real(row, i, f64) * scale);
}

static rl_tensor *add_rows(rl_call *c) {
  rl_add_rows_args *a = c->args;
  rl_tensor *table = rl_dense(a->table), *scales = rl_dense(a->scales);
  rl_tensor *from = rl_dense_as(a->from, RL_I64), *to = rl_dense_as(a->to, RL_I64);
  rl_tensor *sums = rl_new_zeros(a->table->dtype, RL_INTS(a->rows, a->table->shape[1]));
  if (rl_failed()) return NULL;
  bool f64 = table->dtype == RL_F64;
  size_t width = (size_t)table->shape[1], bytes = width * rl_item_size(table);
  for (size_t i = 0; i < (size_t)from->numel; i++) {
    int64_t source = ((const int64_t *)from->data)[i], target = ((const int64_t *)to->data)[i];
    bool readable = source >= 0 && source < table->shape[0];
    RL_REQUIRE(readable && target >= 0 && target < a->rows, RL_ERR_INDEX,
               "index %lld is out of range for %lld rows", (long long)(readable ? target : source),
               (long long)(readable ? a->rows : table->shape[0]));
    if (width)
      add_row((char *)sums->data + (size_t)target * bytes,
              (char *)table->data + (size_t)source * bytes, width,
              scales ? rl_get_real(scales->data, i, f64) : 1, f64);
  }
  return sums;
}

static void add_rows_grad(rl_call *c) {
  rl_add_rows_args *a = c->args;
  RL_GRAD(c, a->table, rl_add_rows(c->grad, a->to, a->from, a->scales, a->table->shape[0]));
  RL_GRAD(c, a->scales,
          rl_sum_along(
              rl_mul(rl_index_select(c->grad, 0, a->to), rl_index_select(a->table, 0, a->from)), 1,
              false));
}

static double add_rows_flops(const rl_call *c) {
  return 2 * (double)rl_input(c, 1)->numel * (double)c->result->shape[1];
}

RL_OP(add_rows, "addRows(Tensor table, Tensor from, Tensor to, Tensor? scales, int rows) -> Tensor",
      "Rows of zeros, with `scales[i] * table[from[i]]` added to row `to[i]`.", .forward = add_rows,
      .grad = add_rows_grad, .saves = "table:scales from to scales", .flops = add_rows_flops);

// Where each bag starts among the flattened indices, and where the last one ends.
static rl_tensor *bag_edges(const rl_embedding_bag_args *a) {
  const rl_tensor *input = a->input;
  if (input->ndim == 2) {
    RL_REQUIRE(!a->offsets, RL_ERR_INVALID_ARGUMENT,
               "the rows of a 2-d input are its bags, so it takes no offsets");
    return rl_mul(rl_count_to(input->shape[0] + 1), rl_int(input->shape[1]));
  }
  RL_REQUIRE(a->offsets, RL_ERR_INVALID_ARGUMENT, "a 1-d input needs offsets");
  if (!rl_check_index_dtype(a->offsets) || !rl_check_dims(a->offsets, "offsets", 1, 1)) return NULL;
  rl_tensor *end = rl_full(RL_INTS(1), rl_int(input->numel), RL_I64);
  rl_tensor *edges = rl_cat(RL_TENSORS(a->offsets, end), 0), *first = rl_select(edges, 0, 0);
  RL_REQUIRE(a->offsets->numel
                 ? !rl_holds_anywhere(first) &&
                       !rl_holds_anywhere(rl_lt(rl_diff(edges, 1, 0, NULL, NULL), rl_int(0)))
                 : !a->include_last_offset,
             RL_ERR_INDEX, "offsets must start at 0, and rise to at most the %lld indices",
             (long long)input->numel);
  return a->include_last_offset ? rl_narrow(edges, 0, 0, a->offsets->numel) : edges;
}

static rl_tensor *embedding_bag(rl_call *c) {
  rl_embedding_bag_args *a = c->args;
  rl_tensor *scales = a->per_sample_weights, *first = a->input;
  // PyTorch still takes its older order, with the weight first.
  if (rl_is_float(first->dtype) && a->weight->dtype == RL_I64) {
    a->input = a->weight;
    a->weight = first;
  }
  if (!rl_check_index_dtype(a->input) || !rl_check_dims(a->input, "input", 1, 2) ||
      !rl_check_dims(a->weight, "weight", 2, 2) || !rl_check_dtype(a->weight->dtype, RL_FLOATS) ||
      !rl_check_same_dtype(a->weight, scales, "perSampleWeights"))
    return NULL;
  RL_REQUIRE(
      !scales || (a->mode == RL_BAG_SUM && rl_ints_equal(rl_shape(scales), rl_shape(a->input))),
      RL_ERR_INVALID_ARGUMENT, "perSampleWeights needs mode 'sum' and the input's shape, %s",
      rl_shape_text(a->input));
  int64_t rows = a->weight->shape[0], padding = a->padding_idx;
  RL_REQUIRE(padding == RL_NO_INT || (padding >= -rows && padding < rows), RL_ERR_INDEX,
             "paddingIdx %lld is out of range for %lld rows", (long long)padding, (long long)rows);
  rl_tensor *edges = bag_edges(a), *indices = rl_flatten(a->input, 0, -1);
  if (rl_failed()) return NULL;
  int64_t count = edges->numel - 1;
  rl_tensor *bags = rl_repeated_indices(rl_diff(edges, 1, 0, NULL, NULL));
  if (!bags) return NULL;
  indices = rl_narrow(indices, 0, 0, bags->numel);
  if (scales) scales = rl_narrow(rl_flatten(scales, 0, -1), 0, 0, bags->numel);
  if (padding != RL_NO_INT) {
    rl_tensor *counted =
        rl_select(rl_nonzero(rl_ne(indices, rl_int((padding + rows) % rows))), 1, 0);
    indices = rl_index_select(indices, 0, counted);
    bags = rl_index_select(bags, 0, counted);
    if (scales) scales = rl_index_select(scales, 0, counted);
  }
  if (a->mode == RL_BAG_MAX) {
    rl_tensor *blank = rl_zeros(RL_INTS(count, a->weight->shape[1]), a->weight->dtype);
    return rl_index_reduce(blank, 0, bags, rl_index_select(a->weight, 0, indices), RL_REDUCE_AMAX,
                           false);
  }
  rl_tensor *sums = rl_add_rows(a->weight, indices, bags, scales, count);
  if (a->mode == RL_BAG_SUM) return sums;
  return rl_quotient(sums,
                     rl_unsqueeze(rl_clamp_min(rl_bincount(bags, NULL, count), rl_int(1)), 1));
}

RL_OP(
    embedding_bag,
    "embeddingBag(Tensor input, Tensor weight, Tensor? offsets=null, *, bag{sum|mean|max} "
    "mode='mean', "
    "Tensor? perSampleWeights=null, bool includeLastOffset=false, int? paddingIdx=null) -> Tensor",
    "Combines the rows of `weight` for each bag of indices: a row of `input`, or the stretch from "
    "one of `offsets` to the next. An empty bag gives zeros.",
    .forms = RL_FUNCTIONAL, .compose = embedding_bag);

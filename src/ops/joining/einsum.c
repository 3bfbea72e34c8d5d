// Contracts labelled tensors two at a time, each pair as one batched matrix product.
// js/tensor/einsum.ts reads the equation and numbers its labels.
#include "ops/op.h"

enum { MOST_LABELS = 64 };

typedef uint64_t label_set;

typedef struct {
  rl_tensor *tensor;
  rl_dims labels;
} term;

static bool has(label_set set, int64_t label) { return set >> label & 1; }

static label_set set_of(rl_ints labels) {
  label_set set = 0;
  for (int i = 0; i < labels.n; i++) set |= (label_set)1 << labels.v[i];
  return set;
}

static int find(const rl_dims *labels, int64_t label) {
  for (int i = 0; i < labels->n; i++)
    if (labels->v[i] == label) return i;
  return -1;
}

static bool find_sizes(const rl_einsum_args *a, int64_t *sizes) {
  for (int label = 0; label < MOST_LABELS; label++) sizes[label] = 1;
  const int64_t *labels = a->labels.v;
  for (int i = 0; i < a->operands.n; i++) {
    const rl_tensor *t = a->operands.v[i];
    for (int d = 0; d < t->ndim; d++) {
      int64_t *size = &sizes[labels[d]];
      bool fits = *size == 1 || t->shape[d] == 1 || t->shape[d] == *size;
      for (int e = 0; e < d; e++) fits &= labels[e] != labels[d] || t->shape[e] == t->shape[d];
      RL_REQUIRE(fits, RL_ERR_SHAPE,
                 "dim %d of operand %d, of shape %s, does not match the others with its label", d,
                 i, rl_shape_text(t));
      if (t->shape[d] != 1) *size = t->shape[d];
    }
    labels += t->ndim;
  }
  return true;
}

// Drops dimensions of size 1, which is how they broadcast, and takes diagonals of repeated labels.
static term simplify(rl_tensor *operand, const int64_t *labels, rl_dtype dtype) {
  term t = {rl_to(rl_squeeze(operand, RL_NO_INTS), dtype, false), {.n = 0}};
  for (int d = 0; d < operand->ndim; d++) {
    if (operand->shape[d] == 1) continue;
    int earlier = find(&t.labels, labels[d]);
    if (earlier < 0) t.labels.v[t.labels.n++] = labels[d];
    else
      t.tensor =
          rl_movedim(rl_diagonal(t.tensor, 0, earlier, t.labels.n), RL_INTS(-1), RL_INTS(earlier));
  }
  return t;
}

// Appends those of `labels` that are in `wanted`, and returns the product of their sizes.
static int64_t append(rl_dims *to, rl_ints labels, label_set wanted, const int64_t *sizes) {
  int64_t product = 1;
  for (int i = 0; i < labels.n; i++) {
    if (!has(wanted, labels.v[i]) || !rl_check_rank(to->n + 1)) continue;
    to->v[to->n++] = labels.v[i];
    product *= sizes[labels.v[i]];
  }
  return product;
}

static void sum_all_but(term *t, label_set kept) {
  rl_dims summed = {.n = 0}, rest = {.n = 0};
  for (int d = 0; d < t->labels.n; d++) {
    if (has(kept, t->labels.v[d])) rest.v[rest.n++] = t->labels.v[d];
    else summed.v[summed.n++] = d;
  }
  if (summed.n && t->tensor)
    t->tensor = rl_sum(t->tensor, rl_list(&summed), false, t->tensor->dtype);
  t->labels = rest;
}

static rl_tensor *arrange(const term *t, const rl_dims *order, rl_ints shape) {
  int64_t dims[RL_MAX_DIMS];
  for (int d = 0; d < order->n; d++) dims[d] = find(&t->labels, order->v[d]);
  return rl_reshape(rl_permute(t->tensor, (rl_ints){dims, order->n}), shape);
}

static rl_dims shape_of(rl_ints labels, const int64_t *sizes) {
  rl_dims shape = {.n = labels.n};
  for (int d = 0; d < labels.n; d++) shape.v[d] = sizes[labels.v[d]];
  return shape;
}

// `kept` has the labels that the output or a later operand needs.
static term contract(term a, term b, label_set kept, const int64_t *sizes) {
  label_set shared = set_of(rl_list(&a.labels)) & set_of(rl_list(&b.labels));
  sum_all_but(&a, kept | shared);
  sum_all_but(&b, kept | shared);
  rl_ints of_a = rl_list(&a.labels), of_b = rl_list(&b.labels);
  rl_dims left = {.n = 0};
  int64_t batches = append(&left, of_a, shared & kept, sizes);
  rl_dims right = left;
  int64_t rows = append(&left, of_a, ~shared, sizes);
  term product = {NULL, left};
  int64_t depth = append(&left, of_a, shared & ~kept, sizes);
  append(&right, of_a, shared & ~kept, sizes);
  int64_t columns = append(&right, of_b, ~shared, sizes);
  append(&product.labels, of_b, ~shared, sizes);

  rl_tensor *x = arrange(&a, &left, RL_INTS(batches, rows, depth));
  rl_tensor *y = arrange(&b, &right, RL_INTS(batches, depth, columns));
  rl_dims shape = shape_of(rl_list(&product.labels), sizes);
  product.tensor = rl_reshape(depth == 1 ? rl_mul(x, y) : rl_bmm(x, y), rl_list(&shape));
  return product;
}

static rl_tensor *einsum(rl_call *c) {
  rl_einsum_args *a = c->args;
  int count = a->operands.n;
  int64_t sizes[MOST_LABELS];
  label_set *kept_after = rl_scratch((size_t)count, sizeof *kept_after);
  if (!kept_after || !rl_check_rank(a->output.n) || !find_sizes(a, sizes)) return NULL;
  const int64_t *labels = a->labels.v + a->labels.n;
  label_set kept = set_of(a->output);
  rl_dtype dtype = RL_NO_DTYPE;
  for (int i = count - 1; i >= 0; i--) {
    const rl_tensor *t = a->operands.v[i];
    kept_after[i] = kept;
    labels -= t->ndim;
    kept |= set_of((rl_ints){labels, t->ndim});
    dtype = rl_promote_dtypes(dtype, t->dtype);
  }
  term total = simplify(a->operands.v[0], labels, dtype);
  for (int i = 1; i < count && !rl_failed(); i++) {
    labels += a->operands.v[i - 1]->ndim;
    total = contract(total, simplify(a->operands.v[i], labels, dtype), kept_after[i], sizes);
  }
  sum_all_but(&total, set_of(a->output));
  rl_dims order = {.n = 0}, shape = shape_of(a->output, sizes);
  append(&order, a->output, set_of(rl_list(&total.labels)), sizes);
  return arrange(&total, &order, rl_list(&shape));
}

RL_OP(einsum, "einsum(Tensor[] operands, int[] labels, int[] output) -> Tensor",
      "`einsum`, with a label for each dimension of each operand and of the output.",
      .compose = einsum, .dtypes = RL_UNWIDENED);

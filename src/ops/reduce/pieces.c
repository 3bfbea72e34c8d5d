// Reduces an input that must be copied, cast or mapped first, by halving it until the copy is
// small.
#include <stdlib.h>

#include "ops/op.h"
#include "ops/reduce/reduction.h"

enum { MOST_PARTIAL_RESULTS = 4096 };

static bool is_reduced(const rl_reduction *r, int d) { return r->mask >> d & 1; }

// Whether the fold need not visit the copies of an element along `d`.
static bool only_repeats(const rl_reduction *r, const rl_tensor *t, int d) {
  return t->strides[d] == 0 && !(is_reduced(r, d) && r->fold == RL_FOLD_PRODUCT);
}

static rl_tensor *part(const rl_tensor *t, int d, int64_t first, int64_t size) {
  if (!t) return NULL;
  rl_dims shape = rl_copy_shape(t);
  shape.v[d] = size;
  return rl_restride(t, rl_list(&shape), t->strides, t->offset + first * t->strides[d]);
}

// The dimension to halve, or -1 if `piece` is small enough. Cutting the outermost in memory keeps
// the runs long.
static int dim_to_halve(const rl_reduction *r, const rl_tensor *piece) {
  int64_t elements = 1, results = 1;
  for (int d = 0; d < piece->ndim; d++) {
    if (!only_repeats(r, piece, d)) elements *= piece->shape[d];
    if (!is_reduced(r, d)) results *= piece->shape[d];
  }
  int best = -1;
  for (int d = 0; d < piece->ndim && elements > RL_PIECE_NUMEL; d++) {
    if (piece->shape[d] == 1 || only_repeats(r, piece, d) ||
        (is_reduced(r, d) && results > MOST_PARTIAL_RESULTS))
      continue;
    if (best < 0 || llabs(piece->strides[d]) > llabs(piece->strides[best])) best = d;
  }
  return best;
}

static rl_tensor *terms_of(const rl_reduction *r, rl_tensor *piece, rl_tensor *beside) {
  if (!r->terms) return piece;
  rl_tensor *distinct = piece;
  for (int d = 0; d < piece->ndim; d++)
    if (piece->shape[d] > 1 && only_repeats(r, piece, d)) distinct = part(distinct, d, 0, 1);
  rl_tensor *terms = distinct ? r->terms(r, distinct, beside) : NULL;
  return distinct == piece ? terms : rl_expand(terms, rl_shape(piece));
}

// `out` and `beside` have size 1 in the reduced dimensions.
static void fold_into(const rl_reduction *r, rl_tensor *out, rl_tensor *piece, rl_tensor *beside) {
  if (rl_failed()) return;
  size_t mark = rl_mark();
  rl_dtype working = rl_folding_dtype(r->fold, r->dtype);
  int d = dim_to_halve(r, piece);
  int64_t half = d < 0 ? 0 : piece->shape[d] / 2, rest = d < 0 ? 0 : piece->shape[d] - half;
  if (d < 0) {
    rl_tensor *terms = terms_of(r, piece, beside);
    rl_copy_elements(out, rl_fold_at_once(terms, r->mask, true, r->fold, r->dtype, working));
  } else if (is_reduced(r, d)) {
    rl_dims shape = rl_reduced_shape(piece, r->mask, true);
    shape.v[d] = 2;
    rl_tensor *pair = rl_new_tensor(working, rl_list(&shape));
    fold_into(r, part(pair, d, 0, 1), part(piece, d, 0, half), beside);
    fold_into(r, part(pair, d, 1, 1), part(piece, d, half, rest), beside);
    rl_copy_elements(out, rl_fold_at_once(pair, r->mask, true, r->fold, working, working));
  } else {
    fold_into(r, part(out, d, 0, half), part(piece, d, 0, half), part(beside, d, 0, half));
    fold_into(r, part(out, d, half, rest), part(piece, d, half, rest), part(beside, d, half, rest));
  }
  rl_unwind(mark);
}

rl_tensor *rl_reduce_terms(const rl_reduction *r, rl_tensor *input, rl_tensor *beside) {
  if (rl_failed()) return NULL;
  if (input->numel <= RL_PIECE_NUMEL)
    return rl_fold_at_once(r->terms ? r->terms(r, input, beside) : input, r->mask, r->keepdim,
                           r->fold, r->dtype, r->dtype);
  rl_dims kept = rl_reduced_shape(input, r->mask, true),
          shape = rl_reduced_shape(input, r->mask, r->keepdim);
  rl_tensor *out = rl_new_tensor(r->dtype, rl_list(&kept)), *distinct = input;
  // Results that only repeat are worked out once, and spread as they are stored.
  for (int d = 0; d < input->ndim; d++) {
    if (is_reduced(r, d) || input->strides[d]) continue;
    distinct = part(distinct, d, 0, 1);
    beside = part(beside, d, 0, 1);
  }
  fold_into(r, out, distinct, beside);
  return rl_failed() ? NULL : rl_restride(out, rl_list(&shape), NULL, 0);
}

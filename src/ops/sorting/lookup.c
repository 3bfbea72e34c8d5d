// Looking values up among others.
#include "ops/reduce/reduction.h"
#include "ops/shorthand.h"

static rl_tensor *bucketize(rl_call *c) {
  rl_bucketize_args *a = c->args;
  if (!rl_check_dims(a->boundaries, "boundaries", 1, 1)) return NULL;
  return rl_searchsorted(a->boundaries, a->input, a->out_int32, a->right, RL_NO_INT, NULL);
}

RL_OP(bucketize,
      "bucketize(Operand input, Tensor boundaries, *, bool outInt32=false, bool right=false) -> "
      "Tensor",
      "`searchsorted(boundaries, input)`.", .forms = RL_FUNCTION | RL_OUT, .compose = bucketize);

static rl_tensor *is_among(const rl_reduction *r, rl_tensor *piece, rl_tensor *beside) {
  rl_tensor *sorted = r->context, *wanted = rl_dense_as(piece, sorted->dtype);
  rl_tensor *places = rl_searchsorted(sorted, wanted, false, false, RL_NO_INT, NULL);
  return rl_eq(rl_take(sorted, places, RL_NO_INT, RL_MODE_CLIP), wanted);
}

static rl_tensor *isin(rl_call *c) {
  rl_isin_args *a = c->args;
  if (!a->test_elements->numel)
    return rl_full(rl_shape(a->elements), rl_boolean(a->invert), RL_BOOL);
  rl_dtype dtype = rl_result_dtype(RL_TENSORS(a->elements, a->test_elements));
  rl_tensor *sorted =
      rl_nth(rl_sort(rl_flatten(rl_dense_as(a->test_elements, dtype), 0, -1), 0, false, true), 0);
  // A reduction over no dimension, for the sake of its pieces.
  rl_reduction r = {.fold = RL_FOLD_MAX, .dtype = RL_BOOL, .terms = is_among, .context = sorted};
  rl_tensor *found = rl_reduce_terms(&r, a->elements, NULL);
  return a->invert ? rl_logical_not_(found) : found;
}

RL_OP(isin,
      "isin(Operand elements, Operand testElements, *, bool assumeUnique=false, bool invert=false) "
      "-> Tensor",
      "Which of `elements` are among `testElements`.", .forms = RL_FUNCTION | RL_OUT,
      .flags = RL_MOVES, .forward = isin);

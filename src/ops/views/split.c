// Lists of views along one dimension. One node serves them all, so backward fills one gradient.
#include "ops/op.h"

enum { MOST_PIECES = 1 << 22 };

static bool wrap_split_dim(int64_t *dim, const rl_tensor *input) {
  RL_REQUIRE(input->ndim > 0, RL_ERR_INDEX, "a 0-d tensor has no dimension to split");
  return rl_wrap_dim(dim, input->ndim);
}

// The pieces have the given `sizes`, or without those `step` entries each until `dim` runs out.
static rl_tensor *cut(rl_call *c, int64_t dim, int64_t count, const int64_t *sizes, int64_t step) {
  RL_REQUIRE(count <= MOST_PIECES, RL_ERR_SHAPE, "%lld pieces are more than the limit of 2^22",
             (long long)count);
  const rl_tensor *input = rl_input(c, 0);
  rl_tensor **pieces = rl_scratch((uint64_t)count, sizeof *pieces);
  if (!pieces) return NULL;
  rl_dims shape = rl_copy_shape(input), strides = rl_copy_strides(input);
  bool drops_dim = c->op == &rl_op_unbind;
  shape.n -= drops_dim;
  for (int64_t d = dim; drops_dim && d < shape.n; d++) {
    shape.v[d] = input->shape[d + 1];
    strides.v[d] = input->strides[d + 1];
  }
  for (int64_t i = 0, start = 0; i < count && !rl_failed(); i++) {
    int64_t rest = input->shape[dim] - start, size = sizes ? sizes[i] : step < rest ? step : rest;
    int64_t offset = input->offset + start * input->strides[dim];
    if (!drops_dim) shape.v[dim] = size;
    pieces[i] = rl_restride(input, rl_list(&shape), strides.v, offset < 0 ? 0 : offset);
    start += size;
  }
  return rl_failed() ? NULL : rl_return_list(c, (rl_tensors){pieces, (int)count});
}

// The same cut of zeros stands in for the pieces that got no gradient.
static void pieces_grad(rl_call *c) {
  rl_tensor *input = rl_input(c, 0), **parts = rl_scratch((size_t)c->grads.n, sizeof *parts);
  bool unbinds = c->op == &rl_op_unbind;
  rl_value args[] = {{.tensor = rl_zero_grad(input)}, rl_args(c)[1], rl_args(c)[unbinds ? 1 : 2]};
  rl_tensors zeros = {0};
  for (int i = 0; !rl_failed() && i < c->grads.n; i++) {
    if (!c->grads.v[i] && !zeros.n) zeros = rl_dispatch(c->op, args, NULL, false);
    parts[i] = c->grads.v[i] ? c->grads.v[i] : rl_nth(zeros, i);
  }
  rl_give_grad(c, input,
               (unbinds ? rl_stack : rl_cat)((rl_tensors){parts, c->grads.n}, args[2].integer));
}

static rl_tensor *split(rl_call *c) {
  rl_split_args *a = c->args;
  if (!wrap_split_dim(&a->dim, a->input)) return NULL;
  int64_t size = a->input->shape[a->dim], step = a->split_size_or_sections;
  RL_REQUIRE(step > 0 || (step == 0 && size == 0), RL_ERR_INVALID_ARGUMENT,
             "the size of a piece must be positive, not %lld", (long long)step);
  return cut(c, a->dim, size ? (size - 1) / step + 1 : 1, NULL, step);
}

RL_OP(split, "split(Tensor input, int splitSizeOrSections, int dim=0) -> Tensor[]",
      "Views of this many entries of `dim` each. The last may be shorter.", .forms = RL_USUAL,
      .flags = RL_VIEW | RL_MOVES, .forward = split, .grad = pieces_grad);

static rl_tensor *split_sections(rl_call *c) {
  rl_split_sections_args *a = c->args;
  if (!wrap_split_dim(&a->dim, a->input)) return NULL;
  rl_ints sizes = a->split_size_or_sections;
  int64_t rest = a->input->shape[a->dim];
  for (int i = 0; i < sizes.n && rest >= 0; i++) rest = sizes.v[i] < 0 ? -1 : rest - sizes.v[i];
  RL_REQUIRE(rest == 0, RL_ERR_SHAPE, "sizes %s do not add up to the %lld entries of dim %d",
             rl_ints_text(sizes), (long long)a->input->shape[a->dim], (int)a->dim);
  return cut(c, a->dim, sizes.n, sizes.v, 0);
}

RL_OP(split_sections, "split(Tensor input, int[] splitSizeOrSections, int dim=0) -> Tensor[]",
      "Views with these sizes along `dim`.", .forms = RL_USUAL, .flags = RL_VIEW | RL_MOVES,
      .forward = split_sections, .grad = pieces_grad);

static rl_tensor *split_method(rl_call *c) {
  rl_split_method_args *a = c->args;
  return rl_return_list(c, rl_split(a->input, a->split_size, a->dim));
}

RL_OP(split_method, "split(Tensor input, int splitSize, int dim=0) -> Tensor[]",
      "The same, under the name that PyTorch's method gives the size.", .forms = RL_METHOD,
      .flags = RL_MOVES, .compose = split_method);

static rl_tensor *chunk(rl_call *c) {
  rl_chunk_args *a = c->args;
  if (!wrap_split_dim(&a->dim, a->input)) return NULL;
  RL_REQUIRE(a->chunks > 0, RL_ERR_INVALID_ARGUMENT, "chunks must be positive, not %lld",
             (long long)a->chunks);
  int64_t size = a->input->shape[a->dim], step = (size + a->chunks - 1) / a->chunks;
  return cut(c, a->dim, size ? (size - 1) / step + 1 : a->chunks, NULL, step);
}

RL_OP(chunk, "chunk(Tensor input, int chunks, int dim=0) -> Tensor[]",
      "At most `chunks` views of equal size along `dim`. The last may be shorter.",
      .forms = RL_USUAL, .flags = RL_VIEW | RL_MOVES, .forward = chunk, .grad = pieces_grad);

static rl_tensor *unbind(rl_call *c) {
  rl_unbind_args *a = c->args;
  if (!wrap_split_dim(&a->dim, a->input)) return NULL;
  return cut(c, a->dim, a->input->shape[a->dim], NULL, 1);
}

RL_OP(unbind, "unbind(Tensor input, int dim=0) -> Tensor[]",
      "A view of each entry of `dim`, without that dimension.", .forms = RL_USUAL,
      .flags = RL_VIEW | RL_MOVES, .forward = unbind, .grad = pieces_grad);

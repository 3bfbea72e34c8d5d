// Ops that lay tensors out side by side, along diagonals or turned.
#include "ops/shorthand.h"

static rl_tensor *dstack(rl_call *c) { return rl_cat(rl_atleast3d_list(rl_arg_tensors(c, 0)), 2); }

RL_OP(dstack, "dstack(Tensor[] tensors) -> Tensor",
      "Joins along the third dimension, after `atleast3d`.", .forms = RL_FUNCTION | RL_OUT,
      .flags = RL_MOVES, .compose = dstack);

static rl_tensor *column_stack(rl_call *c) {
  rl_tensors given = rl_arg_tensors(c, 0);
  rl_tensor **columns = rl_scratch((uint64_t)given.n, sizeof *columns);
  for (int i = 0; columns && i < given.n; i++)
    columns[i] = given.v[i]->ndim < 2 ? rl_lying_along(given.v[i], 0, 2) : given.v[i];
  return rl_cat((rl_tensors){columns, given.n}, 1);
}

RL_OP(column_stack, "columnStack(Tensor[] tensors) -> Tensor",
      "Joins along the second dimension. A vector counts as a column.",
      .forms = RL_FUNCTION | RL_OUT, .flags = RL_MOVES, .compose = column_stack);

// Each band of rows is padded and then joined, so that backward reads each part of its gradient
// once.
static rl_tensor *block_diag(rl_call *c) {
  rl_tensors blocks = rl_atleast2d_list(rl_arg_tensors(c, 0));
  if (!blocks.n) return rl_zeros(RL_INTS(1, 0), RL_F32);
  int64_t left = 0, right = 0;
  for (int i = 0; i < blocks.n; i++) {
    if (!rl_check_dims(blocks.v[i], "each tensor", 0, 2)) return NULL;
    right += blocks.v[i]->shape[1];
    if (!rl_check_shape(RL_INTS(right))) return NULL;
  }
  rl_tensor **bands = rl_scratch((uint64_t)blocks.n, sizeof *bands);
  for (int i = 0; bands && i < blocks.n; i++) {
    right -= blocks.v[i]->shape[1];
    bands[i] = rl_pad(blocks.v[i], RL_INTS(left, right), RL_MODE_CONSTANT, 0);
    left += blocks.v[i]->shape[1];
  }
  return rl_cat((rl_tensors){bands, blocks.n}, 0);
}

RL_OP(block_diag, "blockDiag(Tensor... tensors) -> Tensor",
      "A matrix with these along its diagonal, and zeros elsewhere.", .forms = RL_FUNCTION,
      .flags = RL_MOVES, .compose = block_diag);

static rl_tensor *cartesian_prod(rl_call *c) {
  rl_tensors given = rl_arg_tensors(c, 0);
  for (int i = 0; i < given.n; i++)
    if (!rl_check_dims(given.v[i], "each tensor", 1, 1)) return NULL;
  if (given.n == 1) return given.v[0];
  return rl_flatten(rl_stack(rl_meshgrid(given, RL_INDEXING_IJ), -1), 0, -2);
}

RL_OP(cartesian_prod, "cartesianProd(Tensor... tensors) -> Tensor",
      "Each way to take one element from each vector, one in each row.", .forms = RL_FUNCTION,
      .flags = RL_MOVES, .compose = cartesian_prod);

static rl_tensor *diag_embed(rl_call *c) {
  rl_diag_embed_args *a = c->args;
  int ndim = a->input->ndim + 1;
  if (!rl_check_dims(a->input, "input", 1, RL_MAX_DIMS - 1) || !rl_wrap_dim(&a->dim1, ndim) ||
      !rl_wrap_dim(&a->dim2, ndim))
    return NULL;
  int64_t side = a->input->shape[ndim - 2] + (a->offset < 0 ? -a->offset : a->offset);
  rl_dims shape = {.n = ndim};
  for (int d = 0, next = 0; d < ndim; d++)
    shape.v[d] = d == a->dim1 || d == a->dim2 ? side : a->input->shape[next++];
  rl_tensor *result = rl_zeros(rl_list(&shape), a->input->dtype);
  rl_copy_(rl_diagonal(result, a->offset, a->dim1, a->dim2), a->input);
  return result;
}

RL_OP(diag_embed, "diagEmbed(Tensor input, int offset=0, int dim1=-2, int dim2=-1) -> Tensor",
      "Matrices in `dim1` and `dim2`, with the last dimension of `input` on a diagonal.",
      .forms = RL_USUAL, .flags = RL_MOVES, .compose = diag_embed);

static rl_tensor *diagflat(rl_call *c) {
  return rl_diag(rl_ravel(rl_input(c, 0)), rl_args(c)[1].integer);
}

RL_OP(diagflat, "diagflat(Tensor input, int offset=0) -> Tensor",
      "A matrix with all the elements on a diagonal.", .forms = RL_USUAL, .flags = RL_MOVES,
      .compose = diagflat);

static rl_tensor *flip_dim(rl_call *c) {
  int dim = c->op == &rl_op_fliplr;
  return rl_check_dims(rl_input(c, 0), "input", dim + 1, RL_MAX_DIMS)
             ? rl_flip(rl_input(c, 0), RL_INTS(dim))
             : NULL;
}

RL_OP(fliplr, "fliplr(Tensor input) -> Tensor", "A copy with the second dimension reversed.",
      .forms = RL_USUAL, .flags = RL_MOVES, .compose = flip_dim);

RL_OP(flipud, "flipud(Tensor input) -> Tensor", "A copy with the first dimension reversed.",
      .forms = RL_USUAL, .flags = RL_MOVES, .compose = flip_dim);

static rl_tensor *rot90(rl_call *c) {
  rl_rot90_args *a = c->args;
  uint32_t plane;
  RL_REQUIRE(a->dims.n == 2, RL_ERR_INVALID_ARGUMENT, "dims must be two dimensions, not %s",
             rl_ints_text(a->dims));
  if (!rl_dim_mask(a->dims, a->input->ndim, &plane)) return NULL;
  int turns = (int)(a->k & 3);
  if (turns % 2 == 0) return turns ? rl_flip(a->input, a->dims) : rl_clone(a->input);
  return rl_flip(rl_transpose(a->input, a->dims.v[0], a->dims.v[1]),
                 RL_INTS(a->dims.v[turns == 3]));
}

RL_OP(rot90, "rot90(Tensor input, int k=1, int[] dims=[0,1]) -> Tensor",
      "A copy after `k` quarter turns, from the first of `dims` toward the second.",
      .forms = RL_USUAL, .flags = RL_MOVES, .compose = rot90);

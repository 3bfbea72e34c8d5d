// Products that are a matrix product or a broadcast one in another shape.
#include "ops/shorthand.h"

static bool check_addend(const rl_tensor *input, rl_ints shape) {
  RL_REQUIRE(rl_broadcasts_to(rl_shape(input), shape), RL_ERR_SHAPE,
             "input of shape %s does not broadcast to the product's shape %s", rl_shape_text(input),
             rl_ints_text(shape));
  return true;
}

static rl_tensor *addmv(rl_call *c) {
  rl_addmv_args *a = c->args;
  if (!rl_check_dims(a->mat, "mat", 2, 2) || !rl_check_dims(a->vec, "vec", 1, 1) ||
      !check_addend(a->input, RL_INTS(a->mat->shape[0])))
    return NULL;
  return rl_select(
      rl_addmm(rl_unsqueeze(a->input, -1), a->mat, rl_unsqueeze(a->vec, 1), a->beta, a->alpha), 1,
      0);
}

RL_OP(addmv,
      "addmv(Tensor input, Tensor mat, Tensor vec, *, float beta=1, float alpha=1) -> Tensor",
      "`beta * input + alpha * mv(mat, vec)`.", .forms = RL_ALL_FORMS, .compose = addmv);

static rl_tensor *addr(rl_call *c) {
  rl_addr_args *a = c->args;
  if (!rl_check_dims(a->vec1, "vec1", 1, 1) || !rl_check_dims(a->vec2, "vec2", 1, 1)) return NULL;
  rl_dtype dtype = rl_result_dtype(RL_TENSORS(a->input, a->vec1, a->vec2));
  return rl_addmm(rl_to(a->input, dtype, false), rl_unsqueeze(rl_to(a->vec1, dtype, false), 1),
                  rl_unsqueeze(rl_to(a->vec2, dtype, false), 0), a->beta, a->alpha);
}

RL_OP(addr,
      "addr(Tensor input, Tensor vec1, Tensor vec2, *, float beta=1, float alpha=1) -> Tensor",
      "`beta * input + alpha * outer(vec1, vec2)`.", .forms = RL_ALL_FORMS, .compose = addr);

static rl_tensor *addbmm(rl_call *c) {
  rl_addbmm_args *a = c->args;
  const rl_tensor *left = a->batch1, *right = a->batch2;
  RL_REQUIRE(left->ndim == 3 && right->ndim == 3 && left->shape[0] == right->shape[0] &&
                 left->shape[2] == right->shape[1],
             RL_ERR_SHAPE, "the batches must be [b, n, m] and [b, m, p], not %s and %s",
             rl_shape_text(left), rl_shape_text(right));
  return rl_addmm(a->input, rl_flatten(rl_transpose(a->batch1, 0, 1), 1, 2),
                  rl_flatten(a->batch2, 0, 1), a->beta, a->alpha);
}

RL_OP(
    addbmm,
    "addbmm(Tensor input, Tensor batch1, Tensor batch2, *, float beta=1, float alpha=1) -> Tensor",
    "`beta * input + alpha * bmm(batch1, batch2).sum(0)`.", .forms = RL_ALL_FORMS,
    .compose = addbmm);

// `t` as a matrix whose columns run over the valid `dims`. The other sizes are appended to `kept`.
static rl_tensor *as_matrix(rl_tensor *t, rl_ints dims, uint32_t mask, rl_dims *kept) {
  if (!t) return NULL;
  rl_dims order = {.n = 0};
  int64_t rows = 1, columns = 1;
  for (int d = 0; d < t->ndim; d++) {
    if (mask >> d & 1) columns *= t->shape[d];
    else rows *= kept->v[kept->n++] = t->shape[order.v[order.n++] = d];
  }
  for (int i = 0; i < dims.n; i++) order.v[order.n++] = dims.v[i];
  return rl_reshape(rl_permute(t, rl_list(&order)), RL_INTS(rows, columns));
}

static rl_tensor *contract(rl_call *c) {
  rl_contract_args *a = c->args;
  rl_tensor *left = a->input, *right = a->other;
  int count = a->input_dims.n;
  uint32_t left_mask, right_mask;
  RL_REQUIRE(count == a->other_dims.n && count <= left->ndim && count <= right->ndim, RL_ERR_SHAPE,
             "dims %s of shape %s do not pair with dims %s of shape %s",
             rl_ints_text(a->input_dims), rl_shape_text(left), rl_ints_text(a->other_dims),
             rl_shape_text(right));
  if (!rl_dim_mask(a->input_dims, left->ndim, &left_mask) ||
      !rl_dim_mask(a->other_dims, right->ndim, &right_mask) ||
      !rl_check_rank(left->ndim + right->ndim - 2 * count))
    return NULL;
  for (int i = 0; i < count && !rl_failed(); i++) {
    int64_t d = (a->input_dims.v[i] + left->ndim) % left->ndim,
            e = (a->other_dims.v[i] + right->ndim) % right->ndim;
    if (left->shape[d] == right->shape[e]) continue;
    RL_REQUIRE(left->shape[d] == 1 || right->shape[e] == 1, RL_ERR_SHAPE,
               "dim %d of shape %s and dim %d of shape %s differ in size", (int)d,
               rl_shape_text(a->input), (int)e, rl_shape_text(a->other));
    // A size of 1 broadcasts, so it factors out of the sum.
    if (right->shape[e] == 1) left = rl_sum(left, RL_INTS(d), true, left->dtype);
    else right = rl_sum(right, RL_INTS(e), true, right->dtype);
  }
  rl_dims shape = {.n = 0};
  left = as_matrix(left, a->input_dims, left_mask, &shape);
  right = as_matrix(right, a->other_dims, right_mask, &shape);
  return rl_reshape(rl_mm(left, rl_t(right)), rl_list(&shape));
}

RL_OP(contract, "tensordot(Tensor input, Tensor other, int[] inputDims, int[] otherDims) -> Tensor",
      "`tensordot`, whose `dims` js/tensor/shapes.ts reads.", .compose = contract,
      .dtypes = RL_UNWIDENED);

static rl_tensor *inner(rl_call *c) {
  rl_inner_args *a = c->args;
  if (!a->input->ndim || !a->other->ndim) return rl_mul(a->input, a->other);
  RL_REQUIRE(a->input->shape[a->input->ndim - 1] == a->other->shape[a->other->ndim - 1],
             RL_ERR_SHAPE, "the last sizes of shapes %s and %s differ", rl_shape_text(a->input),
             rl_shape_text(a->other));
  return rl_contract(a->input, a->other, RL_INTS(-1), RL_INTS(-1));
}

RL_OP(inner, "inner(Tensor input, Tensor other) -> Tensor",
      "The dot product of each vector along the last dimension of `input` with each of `other`.",
      .forms = RL_USUAL | RL_OUT, .compose = inner, .dtypes = RL_UNWIDENED);

static rl_tensor *kron(rl_call *c) {
  rl_tensor *factors[] = {rl_input(c, 0), rl_input(c, 1)};
  int ndim = factors[0]->ndim > factors[1]->ndim ? factors[0]->ndim : factors[1]->ndim;
  if (!rl_check_rank(2 * ndim)) return NULL;
  // Each dimension of the result is one of `input`, and within that one of `other`.
  for (int i = 0; i < 2; i++) {
    rl_dims spaced = {.n = 2 * ndim};
    for (int d = 0, missing = ndim - factors[i]->ndim; d < spaced.n; d++)
      spaced.v[d] = d % 2 == i && d / 2 >= missing ? factors[i]->shape[d / 2 - missing] : 1;
    factors[i] = rl_reshape(factors[i], rl_list(&spaced));
  }
  rl_tensor *product = rl_mul(factors[0], factors[1]);
  for (int d = 0; d < ndim; d++) product = rl_flatten(product, d, d + 1);
  return product;
}

RL_OP(kron, "kron(Tensor input, Tensor other) -> Tensor",
      "The Kronecker product: a block `input[i, j] * other` for each element.",
      .forms = RL_USUAL | RL_OUT, .compose = kron, .dtypes = RL_UNWIDENED);

static rl_tensor *bilinear(rl_call *c) {
  rl_bilinear_args *a = c->args;
  const rl_tensor *x = a->input1, *y = a->input2, *weight = a->weight;
  int last = x->ndim - 1;
  RL_REQUIRE(
      last >= 0 && y->ndim == x->ndim &&
          rl_ints_equal((rl_ints){x->shape, last}, (rl_ints){y->shape, last}) &&
          weight->ndim == 3 && weight->shape[1] == x->shape[last] &&
          weight->shape[2] == y->shape[last],
      RL_ERR_SHAPE,
      "the inputs and the weight must be [..., m], [..., n] and [out, m, n], not %s, %s and %s",
      rl_shape_text(x), rl_shape_text(y), rl_shape_text(weight));
  RL_REQUIRE(!a->bias || rl_ints_equal(rl_shape(a->bias), RL_INTS(weight->shape[0])), RL_ERR_SHAPE,
             "bias must have shape [%lld], but has shape %s", (long long)weight->shape[0],
             rl_shape_text(a->bias));
  rl_tensor *rows = rl_unflatten(rl_linear(a->input2, rl_flatten(a->weight, 0, 1), NULL), -1,
                                 (rl_ints){weight->shape, 2});
  rl_tensor *result = rl_select(rl_matmul(rows, rl_unsqueeze(a->input1, -1)), -1, 0);
  return a->bias ? rl_add(result, a->bias, 1) : result;
}

RL_OP(bilinear,
      "bilinear(Tensor input1, Tensor input2, Tensor weight, Tensor? bias=null) -> Tensor",
      "`input1 @ weight[k] @ input2 + bias[k]` for each output `k`.", .forms = RL_FUNCTIONAL,
      .compose = bilinear);

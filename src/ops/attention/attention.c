// A "head" here is one entry of all the batch dimensions, once they are broadcast.
#include "kernels/attention.h"

#include "ops/elementwise/elementwise.h"
#include "ops/random/draw.h"

// The arguments of the backward op start with the same ones.
typedef rl_scaled_dot_product_attention_args attention_args;

static int64_t from_end(const rl_tensor *t, int place) { return t->shape[t->ndim - place]; }

// How many query heads share each head of `t`.
static int64_t group_size(const attention_args *a, const rl_tensor *t) {
  bool grouped = a->enable_gqa && from_end(t, 3) > 0 && from_end(a->query, 3) > 0;
  return grouped ? from_end(a->query, 3) / from_end(t, 3) : 1;
}

static rl_dims with_matrix(rl_dims batch, int64_t rows, int64_t columns) {
  batch.v[batch.n++] = rows;
  batch.v[batch.n++] = columns;
  return batch;
}

static bool find_batch(const attention_args *a, rl_dims *batch) {
  int least = a->enable_gqa ? 3 : 2;
  RL_REQUIRE(
      a->query->ndim >= least && a->key->ndim >= least && a->value->ndim >= least &&
          from_end(a->query, 1) == from_end(a->key, 1) &&
          from_end(a->key, 2) == from_end(a->value, 2),
      RL_ERR_SHAPE,
      "expected query [..., %sL, E], key [..., S, E] and value [..., S, V], not %s, %s and %s",
      a->enable_gqa ? "heads, " : "", rl_shape_text(a->query), rl_shape_text(a->key),
      rl_shape_text(a->value));
  *batch = rl_copy_shape(a->query);
  batch->n -= 2;
  for (int i = 0; i < 2; i++) {
    const rl_tensor *t = i ? a->value : a->key;
    if (!rl_check_same_dtype(a->query, t, i ? "value" : "key")) return false;
    rl_dims own = rl_copy_shape(t);
    own.n -= 2;
    if (a->enable_gqa) {
      own.v[own.n - 1] *= group_size(a, t);
      RL_REQUIRE(own.v[own.n - 1] == from_end(a->query, 3), RL_ERR_SHAPE,
                 "%lld query heads cannot be shared out among %lld heads",
                 (long long)from_end(a->query, 3), (long long)from_end(t, 3));
    }
    if (!rl_broadcast_shape(batch, rl_list(&own))) return false;
  }
  return true;
}

static bool check_options(const attention_args *a, rl_dims batch) {
  const rl_tensor *mask = a->attn_mask;
  RL_REQUIRE(a->dropout_p >= 0 && a->dropout_p <= 1, RL_ERR_INVALID_ARGUMENT,
             "dropoutP must be between 0 and 1, not %g", a->dropout_p);
  if (!mask) return true;
  rl_dims scores = with_matrix(batch, from_end(a->query, 2), from_end(a->key, 2));
  RL_REQUIRE(mask->dtype == RL_BOOL || rl_is_float(mask->dtype), RL_ERR_DTYPE,
             "attnMask must be bool or float, not %s", rl_dtype_name(mask->dtype));
  RL_REQUIRE(rl_broadcasts_to(rl_shape(mask), rl_list(&scores)), RL_ERR_SHAPE,
             "attnMask has shape %s, which does not broadcast to the scores' %s",
             rl_shape_text(mask), rl_ints_text(rl_list(&scores)));
  return true;
}

// Of a dimension counted from the end, which may be broadcast.
static int64_t broadcast_stride(const rl_tensor *t, int place) {
  return place > t->ndim || from_end(t, place) == 1 ? 0 : t->strides[t->ndim - place];
}

static rl_head_matrices find_heads(const rl_tensor *t, rl_ints batch, int64_t group) {
  size_t count = (size_t)rl_product(batch, 0, batch.n);
  void **heads = rl_scratch(count, sizeof *heads);
  if (!heads) return (rl_head_matrices){0};
  for (size_t head = 0; head < count; head++) {
    int64_t offset = 0;
    for (size_t rest = head, place = 1; rest; place++) {
      size_t size = (size_t)batch.v[(size_t)batch.n - place], index = rest % size;
      offset += (int64_t)(place == 1 ? index / (size_t)group : index) *
                broadcast_stride(t, (int)place + 2);
      rest /= size;
    }
    heads[head] =
        t->numel ? rl_advance(t->data, (size_t)offset, (ptrdiff_t)rl_item_size(t)) : t->data;
  }
  return (rl_head_matrices){heads, (ptrdiff_t)broadcast_stride(t, 2),
                            (ptrdiff_t)broadcast_stride(t, 1)};
}

static double scale_of(const attention_args *a) {
  return rl_float_given(a->scale) ? a->scale : 1 / sqrt((double)from_end(a->query, 1));
}

// Fills in what forward and backward share, and runs one of them. The output is not empty.
static void run(const attention_args *a, rl_ints batch, const rl_tensor *seed, bool backward,
                rl_attention *job) {
  rl_tensor *mask = a->attn_mask;
  if (mask && mask->dtype != RL_BOOL && mask->dtype != a->query->dtype)
    mask = rl_dense_as(mask, a->query->dtype);
  if (rl_failed()) return;
  job->queries = (size_t)from_end(a->query, 2);
  job->keys = (size_t)from_end(a->key, 2);
  job->width = (size_t)from_end(a->query, 1);
  job->value_width = (size_t)from_end(a->value, 1);
  job->wide = a->query->dtype == RL_F64;
  job->causal = a->is_causal;
  job->mask_is_bool = mask && mask->dtype == RL_BOOL;
  job->scale = scale_of(a);
  job->dropout = a->dropout_p;
  job->seed = seed ? (uint64_t)rl_read_int(seed) : 0;
  job->query = find_heads(a->query, batch, 1);
  job->key = find_heads(a->key, batch, group_size(a, a->key));
  job->value = find_heads(a->value, batch, group_size(a, a->value));
  if (mask) job->mask = find_heads(mask, batch, 1);
  size_t heads = job->heads = (size_t)rl_product(batch, 0, batch.n);
  uint64_t share = rl_plan_attention(job, backward);
  size_t together = job->interleaved ? RL_NEIGHBOURING_HEADS : 1;
  job->scratch = rl_scratch(share, together * (size_t)rl_thread_count());
  if (!job->scratch) return;
  double cost = (double)(backward ? 3 * job->queries : job->block_rows) * (double)job->keys *
                ((double)job->width + (double)job->value_width);
  if (job->interleaved)
    return rl_parallel_for(rl_ceil_div(heads, together),
                           rl_grain((size_t)fmin(cost * (double)together, 1e9)),
                           rl_attend_interleaved, job);
  rl_parallel_for(backward ? heads : heads * job->blocks, rl_grain((size_t)fmin(cost, 1e9)),
                  backward ? rl_attend_backward : rl_attend, job);
}

static rl_tensor *new_matrices(const attention_args *a, rl_dims batch, int64_t rows,
                               int64_t columns, bool zeroed) {
  rl_dims shape = with_matrix(batch, rows, columns);
  return (zeroed ? rl_new_zeros : rl_new_tensor)(a->query->dtype, rl_list(&shape));
}

static rl_tensor *attention(rl_call *c) {
  attention_args *a = c->args;
  rl_dims batch;
  if (!find_batch(a, &batch) || !check_options(a, batch)) return NULL;
  rl_tensor *result = new_matrices(a, batch, from_end(a->query, 2), from_end(a->value, 1), false);
  if (!result || result->numel == 0) return result;
  if (a->dropout_p > 0)
    c->saved[0] = rl_draw(rl_new_tensor(RL_I64, RL_EMPTY_INTS), NULL, RL_DRAW_WORDS, 0, 0);
  run(a, rl_list(&batch), c->saved[0], false, &(rl_attention){.output = result->data});
  return result;
}

// Adds up the gradients of the query heads that share a head.
static rl_tensor *merge_groups(rl_tensor *grad, int64_t group) {
  if (group == 1 || rl_failed()) return grad;
  rl_dims shape = rl_copy_shape(grad);
  shape.v[shape.n - 3] /= group;
  rl_ints grouped = RL_INTS(rl_product(rl_list(&shape), 0, shape.n - 2), group,
                            from_end(grad, 2) * from_end(grad, 1));
  rl_tensor *sums = rl_sum(rl_reshape(grad, grouped), RL_INTS(1), false, RL_NO_DTYPE);
  return rl_reshape(sums, rl_list(&shape));
}

static rl_tensor *return_grads(rl_call *c, rl_tensor **grads) {
  for (int i = 1; i < 3; i++)
    grads[i] = merge_groups(grads[i], group_size(c->args, rl_input(c, i)));
  return rl_return_list(c,
                        (rl_tensors){grads, 3 + ((rl_attention_backward_args *)c->args)->for_mask});
}

static rl_tensor *attention_backward(rl_call *c) {
  const attention_args *a = c->args;
  const rl_attention_backward_args *extra = c->args;
  rl_dims batch;
  if (!find_batch(a, &batch)) return NULL;
  rl_tensor *grads[4], *grad = rl_dense(extra->grad);
  for (int i = 0; i < 3; i++)
    grads[i] =
        new_matrices(a, batch, from_end(rl_input(c, i), 2), from_end(rl_input(c, i), 1), true);
  grads[3] = extra->for_mask
                 ? new_matrices(a, batch, from_end(a->query, 2), from_end(a->key, 2), true)
                 : NULL;
  if (rl_failed()) return NULL;
  if (grad->numel > 0 && from_end(a->key, 2) > 0)
    run(a, rl_list(&batch), extra->seed, true,
        &(rl_attention){.output = grad->data,
                        .query_grad = grads[0]->data,
                        .key_grad = grads[1]->data,
                        .value_grad = grads[2]->data,
                        .mask_grad = grads[3] ? grads[3]->data : NULL});
  return return_grads(c, grads);
}

static rl_tensor *attention_dropout(rl_call *c) {
  rl_attention_dropout_args *a = c->args;
  rl_tensor *factors = rl_new_tensor(a->dtype, a->size);
  if (!factors || !factors->numel) return factors;
  rl_attention job = {.keys = (size_t)from_end(factors, 1),
                      .wide = a->dtype == RL_F64,
                      .dropout = a->p,
                      .seed = (uint64_t)rl_read_int(a->seed),
                      .output = factors->data};
  uint32_t *words = rl_scratch((uint64_t)job.keys + 3, sizeof *words);
  if (words) rl_attention_dropout_factors(&job, (size_t)factors->numel / job.keys, words);
  return factors;
}

RL_OP(attention_dropout,
      "attentionDropout(Tensor seed, int[] size, float p, dtype dtype) -> Tensor",
      "What attention's dropout multiplies scores of this size by.", .flags = RL_CONSTANT,
      .forward = attention_dropout);

static rl_tensor *for_each_query_head(const attention_args *a, rl_tensor *t) {
  int64_t group = group_size(a, t);
  return group == 1 ? t : rl_repeat_interleave(t, rl_int(group), -3);
}

static rl_tensor *attention_weights(const attention_args *a, rl_tensor *key, rl_ints shape) {
  rl_tensor *hidden = rl_float(-INFINITY), *mask = a->attn_mask;
  rl_tensor *scores = rl_times(rl_matmul(a->query, rl_transpose(key, -2, -1)), scale_of(a));
  if (mask && mask->dtype == RL_BOOL) scores = rl_where(mask, scores, hidden);
  else if (mask) scores = rl_add(scores, rl_to(mask, a->query->dtype, false), 1);
  if (a->is_causal)
    scores =
        rl_where(rl_tril(rl_ones((rl_ints){shape.v + shape.n - 2, 2}, RL_BOOL), 0), scores, hidden);
  rl_tensor *blind = rl_all(rl_eq(scores, hidden), RL_INTS(-1), true);
  return rl_expand(rl_unless(blind, rl_softmax(rl_unless(blind, scores), -1, RL_NO_DTYPE)), shape);
}

static rl_tensor *compose_attention_backward(rl_call *c) {
  const attention_args *a = c->args;
  const rl_attention_backward_args *extra = c->args;
  rl_dims batch;
  if (!find_batch(a, &batch)) return NULL;
  rl_dims shape = with_matrix(batch, from_end(a->query, 2), from_end(a->key, 2));
  rl_tensor *key = for_each_query_head(a, a->key), *value = for_each_query_head(a, a->value);
  rl_tensor *weights = attention_weights(a, key, rl_list(&shape)), *kept = weights;
  rl_tensor *weights_grad = rl_matmul(extra->grad, rl_transpose(value, -2, -1));
  if (extra->seed) {
    rl_tensor *factors =
        rl_attention_dropout(extra->seed, rl_list(&shape), a->dropout_p, a->query->dtype);
    kept = rl_mul(weights, factors);
    weights_grad = rl_mul(weights_grad, factors);
  }
  rl_tensor *scores_grad = rl_softmax_backward(weights_grad, weights, shape.n - 1);
  rl_tensor *grads[] = {
      rl_times(rl_matmul(scores_grad, key), scale_of(a)),
      rl_times(rl_matmul(rl_transpose(scores_grad, -2, -1), a->query), scale_of(a)),
      rl_matmul(rl_transpose(kept, -2, -1), extra->grad), scores_grad};
  return return_grads(c, grads);
}

static void attention_grad(rl_call *c) {
  attention_args *a = c->args;
  rl_tensors grads = rl_attention_backward(a->query, a->key, a->value, a->attn_mask, a->dropout_p,
                                           a->is_causal, a->scale, a->enable_gqa, c->grad,
                                           c->saved[0], rl_needs_grad(a->attn_mask));
  for (int i = 0; i < grads.n; i++) RL_GRAD(c, rl_input(c, i), grads.v[i]);
}

// Counts the matrix products over all the scores, masked or not, as PyTorch does.
static double product_flops(const rl_call *c, int over_keys, int over_values) {
  const attention_args *a = c->args;
  double rows = (double)rl_product(rl_shape(c->result), 0, c->result->ndim - 1);
  return 2 * rows * (double)from_end(a->key, 2) *
         (over_keys * (double)from_end(a->key, 1) + over_values * (double)from_end(a->value, 1));
}

static double attention_flops(const rl_call *c) { return product_flops(c, 1, 1); }
static double attention_backward_flops(const rl_call *c) { return product_flops(c, 3, 2); }

RL_OP(scaled_dot_product_attention,
      "scaledDotProductAttention(Tensor query, Tensor key, Tensor value, Tensor? attnMask=null, "
      "float dropoutP=0, bool isCausal=false, float? scale=null, bool enableGqa=false) -> Tensor",
      "`softmax(query @ key.T * scale + attnMask) @ value`. A bool mask is true where a query may "
      "look. A query that may look nowhere gives zeros.",
      .forms = RL_FUNCTIONAL, .dtypes = RL_FLOATS, .forward = attention, .grad = attention_grad,
      .saves = "query key value attnMask", .flops = attention_flops);

RL_OP(attention_backward,
      "attentionBackward(Tensor query, Tensor key, Tensor value, Tensor? attnMask, float dropoutP, "
      "bool isCausal, float? scale, bool enableGqa, Tensor grad, Tensor? seed, bool forMask) -> "
      "Tensor[]",
      "The gradients of attention's query, key, value and mask, before broadcasting is undone.",
      .forward = attention_backward, .compose = compose_attention_backward,
      .flops = attention_backward_flops);

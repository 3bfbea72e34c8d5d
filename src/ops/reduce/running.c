// Running extremes, and the running logsumexp.
#include "kernels/sort.h"
#include "ops/reduce/reduction.h"
#include "ops/shorthand.h"

// Of equal values the latest wins, and a NaN beats any number.
static rl_tensor *running_extreme(rl_call *c) {
  rl_cummax_args *a = c->args;
  if (!rl_wrap_dim(&a->dim, a->input->ndim)) return NULL;
  rl_tensor *x = rl_dense_as(a->input, rl_compute_dtype(a->input->dtype));
  rl_tensor *indices = rl_new_tensor(RL_I64, rl_shape(a->input));
  if (rl_failed()) return NULL;
  rl_axis axis = rl_axis_along(x, a->dim);
  uint64_t reversal = c->op == &rl_op_cummin ? UINT64_MAX : 0;
  bool floats = rl_is_float(x->dtype);
  for (size_t line = 0; x->numel && line < axis.outer * axis.inner; line++) {
    size_t at = rl_line_start(axis, line), winner = 0;
    uint64_t best = 0;
    for (size_t i = 0; i < axis.length; i++, at += axis.inner) {
      uint64_t key = rl_sort_key(x->data, x->dtype, at);
      if (!floats || key != RL_NAN_KEY) key ^= reversal;
      if (key >= best) best = key, winner = i;
      ((int64_t *)indices->data)[at] = (int64_t)winner;
    }
  }
  return rl_return_list(c, RL_TENSORS(rl_gather(a->input, a->dim, indices), indices));
}

static void running_extreme_grad(rl_call *c) {
  rl_cummax_args *a = c->args;
  RL_GRAD(c, a->input, rl_scatter_add(rl_zero_grad(a->input), a->dim, c->results.v[1], c->grad));
}

RL_OP(cummax, "cummax(Tensor input, int dim) -> (Tensor values, Tensor indices)",
      "The largest value so far along `dim`, and where it last was.", .forms = RL_USUAL | RL_OUT,
      .flags = RL_MOVES, .forward = running_extreme, .grad = running_extreme_grad,
      .saves = "indices");

RL_OP(cummin, "cummin(Tensor input, int dim) -> (Tensor values, Tensor indices)",
      "The smallest value so far along `dim`, and where it last was.", .forms = RL_USUAL | RL_OUT,
      .flags = RL_MOVES, .forward = running_extreme, .grad = running_extreme_grad,
      .saves = "indices");

static rl_tensor *logcumsumexp(rl_call *c) {
  rl_logcumsumexp_args *a = c->args;
  if (!rl_wrap_dim(&a->dim, a->input->ndim)) return NULL;
  rl_tensor *result = rl_dense_copy(a->input, RL_F64);
  if (!result) return NULL;
  rl_axis axis = rl_axis_along(result, a->dim);
  size_t block = axis.length * axis.inner;
  for (double *x = result->data, *end = x + result->numel; x < end; x += block)
    for (size_t i = axis.inner; i < block; i++) x[i] = rl_logaddexp_f64(x[i - axis.inner], x[i]);
  return rl_dense_as(result, a->input->dtype);
}

// exp(part - whole), where both may be -Infinity.
static rl_tensor *share(rl_tensor *part, rl_tensor *whole) {
  rl_tensor *gap = rl_replaced(rl_sub(part, whole, 1), rl_isneginf(part), -INFINITY);
  return rl_exp(rl_clamp_max(gap, rl_int(0)));
}

// Each running sum passes its gradient to the one before, by that one's share of it.
static void logcumsumexp_grad(rl_call *c) {
  rl_logcumsumexp_args *a = c->args;
  if (a->input->numel <= 1) return rl_identity_grad(c);
  rl_tensor *before = rl_roll(c->result, RL_INTS(1), RL_INTS(a->dim));
  rl_tensor *carried = rl_recurrence(c->grad, share(before, c->result), a->dim, true);
  RL_GRAD(c, a->input, rl_mul(carried, share(a->input, c->result)));
}

RL_OP(logcumsumexp, "logcumsumexp(Tensor input, int dim) -> Tensor",
      "`log(cumsum(exp(input), dim))`, without overflow.", .forms = RL_USUAL | RL_OUT,
      .dtypes = RL_FLOATS, .forward = logcumsumexp, .grad = logcumsumexp_grad,
      .saves = "input result", .flops = rl_flop_per_input);

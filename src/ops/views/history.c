// Gradients for arbitrary layouts. They are worked out on a zeroed stand-in for the storage.
#include "autograd/algebra.h"
#include "core/overlap.h"
#include "ops/op.h"

typedef struct {
  rl_tensor *flat;
  int64_t start;
} stand_in;

// Spans the elements of two layouts that are not empty.
static stand_in new_stand_in(const rl_tensor *a, const rl_tensor *b) {
  int64_t a_low, a_high, b_low, b_high;
  rl_offset_range(a, &a_low, &a_high);
  rl_offset_range(b, &b_low, &b_high);
  int64_t low = a_low < b_low ? a_low : b_low, high = a_high > b_high ? a_high : b_high;
  return (stand_in){rl_new_zeros(a->dtype, RL_INTS(high - low + 1)), low};
}

static rl_tensor *laid_out_as(stand_in s, const rl_tensor *layout) {
  return rl_restride(s.flat, rl_shape(layout), layout->strides, layout->offset - s.start);
}

static bool may_repeat_elements(const rl_tensor *t) { return rl_self_overlap(t, 0) != RL_DISJOINT; }

static void add_through(stand_in s, const rl_tensor *layout, rl_tensor *values) {
  RL_ASSERT(!values || values->dtype == layout->dtype);
  if (may_repeat_elements(layout)) rl_accumulate_elements(laid_out_as(s, layout), values);
  else rl_copy_elements(laid_out_as(s, layout), values);
}

// Indices that reach the same element share its gradient equally, as in PyTorch.
static rl_tensor *read_through(stand_in s, const rl_tensor *layout) {
  if (!may_repeat_elements(layout)) return laid_out_as(s, layout);
  stand_in counts = new_stand_in(layout, layout);
  add_through(counts, layout, rl_dense_copy(rl_int(1), layout->dtype));
  return rl_div(laid_out_as(s, layout), laid_out_as(counts, layout), RL_NO_INT);
}

rl_tensor *rl_strided_grad(rl_tensor *grad, const rl_tensor *input, const rl_tensor *view) {
  if (rl_failed()) return NULL;
  if (!input->numel || !view->numel) return rl_zero_grad(input);
  stand_in s = new_stand_in(input, view);
  add_through(s, view, grad);
  return read_through(s, input);
}

static void view_grad(rl_call *c) {
  RL_GRAD(c, rl_input(c, 0), rl_strided_grad(c->grad, rl_input(c, 0), rl_input(c, 1)));
}

static void write_grad(rl_call *c) {
  rl_tensor *base = rl_input(c, 0), *region = rl_input(c, 1), *source = rl_input(c, 2);
  if (!base->numel || !region->numel) {
    RL_GRAD(c, base, c->grad);
    RL_GRAD(c, source, rl_zero_grad(source));
    return;
  }
  stand_in s = new_stand_in(base, region);
  add_through(s, base, c->grad);
  RL_GRAD(c, source, rl_clone(read_through(s, region)));
  rl_fill_(laid_out_as(s, region), rl_int(0));
  RL_GRAD(c, base, read_through(s, base));
}

const rl_op rl_view_history_op = {
    .name = "asStrided", .kinds = "TTT", .param_names = "base view unused", .grad = view_grad};

const rl_op rl_write_history_op = {
    .name = "copySlices", .kinds = "TTT", .param_names = "base region source", .grad = write_grad};

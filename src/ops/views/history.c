// The gradients are worked out on a flat stand-in for the storage.
#include "ops/views/history.h"

#include "autograd/algebra.h"
#include "ops/complex/complex.h"

typedef struct {
  rl_tensor *flat;
  int64_t start;
} stand_in;

// A view and its base may be one complex and one real, so the stand-in holds real numbers.
static rl_tensor layout_of_parts(const rl_tensor *t) {
  rl_check_rank(t->ndim + rl_is_complex(t->dtype));
  return rl_parts_layout(t);
}

static rl_tensor *in_kind_of(const rl_tensor *t, rl_tensor *parts) {
  return rl_is_complex(t->dtype) ? rl_from_pairs(parts) : parts;
}

// Spans `layout` and `other`, neither of them empty, and has `values` added through the first.
static stand_in spread(rl_tensor *values, const rl_tensor *layout, const rl_tensor *other) {
  int64_t low, high, other_low, other_high;
  rl_offset_range(layout, &low, &high);
  rl_offset_range(other, &other_low, &other_high);
  if (other_low < low) low = other_low;
  if (other_high > high) high = other_high;
  return (stand_in){
      rl_spread_strided(values, rl_strides(layout), layout->offset - low, high - low + 1), low};
}

static rl_tensor *laid_out_as(stand_in s, const rl_tensor *layout) {
  return rl_as_strided(s.flat, rl_shape(layout), rl_strides(layout), layout->offset - s.start);
}

// Indices that reach the same element share its gradient equally, as in PyTorch.
static rl_tensor *read_through(stand_in s, const rl_tensor *layout) {
  if (!rl_may_repeat_elements(layout)) return laid_out_as(s, layout);
  rl_tensor *ones = rl_expand(rl_ones(RL_EMPTY_INTS, layout->dtype), rl_shape(layout));
  return rl_div(laid_out_as(s, layout), laid_out_as(spread(ones, layout, layout), layout),
                RL_NO_INT);
}

rl_tensor *rl_strided_grad(rl_tensor *grad, const rl_tensor *input, const rl_tensor *view) {
  if (rl_failed()) return NULL;
  if (!input->numel || !view->numel) return rl_zero_grad(input);
  rl_tensor from = layout_of_parts(view), to = layout_of_parts(input);
  return in_kind_of(input, read_through(spread(rl_as_pairs(grad), &from, &to), &to));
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
  rl_tensor whole = layout_of_parts(base), written = layout_of_parts(region);
  stand_in s = spread(rl_as_pairs(c->grad), &whole, &written);
  RL_GRAD(c, source, in_kind_of(region, rl_clone(read_through(s, &written))));
  rl_fill_(laid_out_as(s, &written), rl_int(0));
  RL_GRAD(c, base, in_kind_of(base, read_through(s, &whole)));
}

const rl_op rl_view_history_op = {
    .name = "asStrided", .kinds = "TTT", .param_names = "base view unused", .grad = view_grad};

const rl_op rl_write_history_op = {
    .name = "copySlices", .kinds = "TTT", .param_names = "base region source", .grad = write_grad};

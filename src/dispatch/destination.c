#include "dispatch/destination.h"

#include "autograd/algebra.h"
#include "autograd/views.h"
#include "core/error.h"
#include "core/overlap.h"
#include "dispatch/copy.h"

// Checks made on the user's behalf give up early. Giving up on a pair costs a copy; giving up on
// one tensor refuses the write, so that search may go on for longer.
enum { PAIR_WORK = 64, SELF_WORK = 100000 };

bool rl_check_writable(const rl_tensor *t) {
  RL_REQUIRE(
      t->contiguous || rl_self_overlap(t, SELF_WORK) == RL_DISJOINT, RL_ERR_OVERLAP,
      "cannot write to a view whose elements overlap (shape %s, strides %s); clone() it first",
      rl_shape_text(t), rl_ints_text(rl_strides(t)));
  return true;
}

static bool may_overlap(const rl_tensor *a, const rl_tensor *b) {
  return a->storage == b->storage && rl_tensors_overlap(a, b, PAIR_WORK) != RL_DISJOINT;
}

rl_tensor *rl_unaliased(rl_tensor *input, const rl_tensor *written) {
  if (rl_failed()) return NULL;
  return input && may_overlap(input, written) ? rl_dense_copy(input, input->dtype) : input;
}

rl_tensor *rl_unaliased_elementwise(rl_tensor *input, const rl_tensor *written) {
  if (rl_failed()) return NULL;
  bool same_elements = input->data == written->data &&
                       rl_item_size(input) == rl_item_size(written) &&
                       rl_ints_equal(rl_shape(input), rl_shape(written)) &&
                       rl_ints_equal(rl_strides(input), rl_strides(written));
  return same_elements ? input : rl_unaliased(input, written);
}

// The write would spoil what the gradient reads, so such inputs are replaced by recorded copies.
static void protect_saved_inputs(rl_call *c) {
  const rl_op *op = c->op;
  for (int i = 0; op->kinds[i]; i++) {
    rl_tensor **input = &rl_args(c)[i].tensor;
    bool may_be_saved =
        op->compose || rl_is_complex(c->destination->dtype) || (op->saved_if && op->saved_if[i]);
    if (op->kinds[i] == RL_KIND_TENSOR && may_be_saved && *input &&
        (*input)->storage == c->destination->storage)
      *input = rl_clone_recorded(*input);
  }
}

bool rl_prepare_destination(rl_call *c) {
  if (!(c->op->flags & RL_FILLS) && !rl_check_writable(c->destination)) return false;
  if (!c->records) return true;
  RL_REQUIRE(c->in_place, RL_ERR_AUTOGRAD,
             "`out` cannot be used where a gradient is required; leave it out or use noGrad");
  if (!rl_check_recorded_write(c->destination)) return false;
  protect_saved_inputs(c);
  return !rl_failed();
}

static bool check_fits(const rl_call *c, rl_dtype dtype, rl_ints shape) {
  const rl_tensor *destination = c->destination;
  const char *role = c->in_place ? "the tensor written to" : "`out`";
  RL_REQUIRE(rl_ints_equal(shape, rl_shape(destination)), RL_ERR_SHAPE,
             "the result has shape %s, but %s has shape %s", rl_ints_text(shape), role,
             rl_shape_text(destination));
  RL_REQUIRE(rl_dtype_kind(dtype) <= rl_dtype_kind(destination->dtype), RL_ERR_DTYPE,
             "the result is %s, but %s is %s", rl_dtype_name(dtype), role,
             rl_dtype_name(destination->dtype));
  return true;
}

rl_tensor *rl_direct_result(rl_call *c, rl_dtype dtype, rl_ints shape) {
  if (c && c->destination && !c->records && c->destination->dtype == dtype)
    return check_fits(c, dtype, shape) ? c->destination : NULL;
  return rl_new_tensor(dtype, shape);
}

rl_tensor *rl_result_to_update(rl_call *c) {
  rl_tensor *input = rl_args(c)[0].tensor;
  return c->in_place && !c->records ? input : rl_dense_copy(input, input->dtype);
}

void rl_finish_destination(rl_call *c) {
  rl_tensor *destination = c->destination, *result = c->result;
  if (result != destination) {
    if (!check_fits(c, result->dtype, rl_shape(result))) return;
    rl_tensor *values = rl_unaliased(result, destination);
    if (!values || (c->records && !rl_record_write(destination, result))) return;
    rl_copy_elements(destination, values);
  }
  destination->storage->version++;
  c->result = destination;
}

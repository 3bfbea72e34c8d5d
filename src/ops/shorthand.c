#include "ops/shorthand.h"

rl_tensor *rl_floated(rl_tensor *t) {
  return !t || rl_is_float(t->dtype) ? t : rl_to(t, RL_F32, false);
}

rl_tensor *rl_typed_like(rl_tensor *t, const rl_tensor *like) {
  if (rl_failed()) return NULL;
  return t->is_number || t->dtype != like->dtype ? rl_cast(t, like->dtype) : t;
}

rl_tensor *rl_count_to(int64_t count) { return rl_arange_to(rl_int(count), rl_int(1), RL_I64); }

rl_tensor *rl_sum_along(rl_tensor *t, int64_t dim, bool keepdim) {
  return rl_sum(t, RL_INTS(dim), keepdim, RL_NO_DTYPE);
}

rl_tensor *rl_is_zero(rl_tensor *t) { return rl_eq(t, rl_int(0)); }

rl_tensor *rl_replaced(rl_tensor *t, rl_tensor *mask, double value) {
  return rl_masked_fill(t, mask, rl_float(value));
}

rl_tensor *rl_as_divisor(rl_tensor *t) { return rl_replaced(t, rl_is_zero(t), INFINITY); }

bool rl_holds_anywhere(rl_tensor *mask) {
  rl_tensor *found = rl_any(mask, RL_NO_INTS, false);
  return found && rl_read_int(found);
}

rl_tensor *rl_lying_along(rl_tensor *vector, int64_t dim, int ndim) {
  if (rl_failed()) return NULL;
  rl_dims shape = {.n = ndim};
  for (int d = 0; d < ndim; d++) shape.v[d] = d == dim ? vector->numel : 1;
  return rl_reshape(vector, rl_list(&shape));
}

bool rl_check_dims(const rl_tensor *t, const char *name, int least, int most) {
  bool few = t->ndim < least;
  RL_REQUIRE(!few && t->ndim <= most, RL_ERR_SHAPE, "%s must be %s%d-d, but has shape %s", name,
             least == most ? ""
             : few         ? "at least "
                           : "at most ",
             few ? least : most, rl_shape_text(t));
  return true;
}

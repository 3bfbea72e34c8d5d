#include "core/shape.h"

#include <stdio.h>

#include "core/error.h"

bool rl_ints_equal(rl_ints a, rl_ints b) {
  if (a.n != b.n) return false;
  for (int i = 0; i < a.n; i++)
    if (a.v[i] != b.v[i]) return false;
  return true;
}

int64_t rl_product(rl_ints shape, int from, int to) {
  int64_t product = 1;
  for (int d = from; d < to; d++) product *= shape.v[d];
  return product;
}

const char *rl_ints_text(rl_ints list) {
  enum { BUFFERS = 4, LENGTH = 200, LONGEST_ITEM = 32 };
  static char buffers[BUFFERS][LENGTH];
  static unsigned turn;
  char *text = buffers[turn++ % BUFFERS];
  int used = 0, i = 0;
  text[used++] = '[';
  for (; i < list.n && used < LENGTH - LONGEST_ITEM; i++)
    used += snprintf(text + used, LONGEST_ITEM, "%s%lld", i ? ", " : "", (long long)list.v[i]);
  snprintf(text + used, (size_t)(LENGTH - used), "%s]", i < list.n ? ", ..." : "");
  return text;
}

bool rl_check_rank(int64_t ndim) {
  RL_REQUIRE(ndim <= RL_MAX_DIMS, RL_ERR_SHAPE, "a tensor has at most %d dimensions, not %lld",
             RL_MAX_DIMS, (long long)ndim);
  return true;
}

bool rl_check_shape(rl_ints shape) {
  if (!rl_check_rank(shape.n)) return false;
  // Zero sizes are skipped, so that strides and partial products of empty tensors fit as well.
  double span = 1;
  for (int d = 0; d < shape.n; d++) {
    RL_REQUIRE(shape.v[d] >= 0, RL_ERR_SHAPE, "shape %s has a negative size", rl_ints_text(shape));
    if (shape.v[d]) span *= (double)shape.v[d];
  }
  RL_REQUIRE(span < (double)RL_MAX_VIEW_NUMEL, RL_ERR_SHAPE, "shape %s is too large",
             rl_ints_text(shape));
  return true;
}

bool rl_wrap_dim(int64_t *dim, int ndim) {
  int range = ndim ? ndim : 1;
  RL_REQUIRE(*dim >= -range && *dim < range, RL_ERR_INDEX,
             "dim %lld is out of range for a %d-d tensor", (long long)*dim, ndim);
  if (*dim < 0) *dim += range;
  return true;
}

bool rl_dim_mask(rl_ints dims, int ndim, uint32_t *mask) {
  *mask = 0;
  for (int i = 0; i < dims.n; i++) {
    int64_t dim = dims.v[i];
    if (!rl_wrap_dim(&dim, ndim)) return false;
    RL_REQUIRE(!(*mask >> dim & 1), RL_ERR_INVALID_ARGUMENT, "dim %d appears twice in %s", (int)dim,
               rl_ints_text(dims));
    *mask |= 1u << dim;
  }
  return true;
}

bool rl_broadcast_shape(rl_dims *shape, rl_ints other) {
  int64_t from_end[RL_MAX_DIMS];
  int ndim = shape->n > other.n ? shape->n : other.n;
  for (int i = 0; i < ndim; i++) {
    int64_t a = i < shape->n ? shape->v[shape->n - 1 - i] : 1;
    int64_t b = i < other.n ? other.v[other.n - 1 - i] : 1;
    RL_REQUIRE(a == b || a == 1 || b == 1, RL_ERR_SHAPE, "shapes %s and %s do not broadcast",
               rl_ints_text(rl_list(shape)), rl_ints_text(other));
    from_end[i] = a == 1 ? b : a;
  }
  shape->n = ndim;
  for (int i = 0; i < ndim; i++) shape->v[ndim - 1 - i] = from_end[i];
  return true;
}

bool rl_broadcasts_to(rl_ints from, rl_ints to) {
  if (from.n > to.n) return false;
  for (int i = 1; i <= from.n; i++)
    if (from.v[from.n - i] != 1 && from.v[from.n - i] != to.v[to.n - i]) return false;
  return true;
}

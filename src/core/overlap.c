// Exact memory overlap, by the method of NumPy's mem_overlap.c.
//
// Counted up from its lowest byte, a view A reaches start_A + sum(|stride_i| * x_i), where
// 0 <= x_i < size_i and the bytes of one element are one more axis, of stride 1. Counted down from
// its highest byte, B reaches end_B - 1 - sum(|stride_j| * y_j). The two meet exactly when
//
//   sum(a_k * x_k) = end_B - 1 - start_A,   0 <= x_k <= bound_k
//
// has a solution in integers, with one term for each axis of either view. A and B may swap roles,
// and the smaller target is the easier one.
//
// This bounded Diophantine equation is NP-hard in the number of terms, but cheap for the layouts
// that slicing makes. The search fixes the term a * x with the smallest coefficient first. The
// other terms can only make multiples of their gcd g, up to their largest sum r, so
//
//   a * x = target (mod g)   and   0 <= target - a * x <= r.
//
// With d = gcd(a, g), the congruence needs d to divide the target, and then holds for
// x = (target / d) * (a / d)^-1 (mod g / d). The candidates are thus an arithmetic progression, and
// each leaves the same problem with one term fewer. With one other term, any candidate solves it.
// Each dead end costs one unit of work, as in NumPy.
//
// Terms larger than the target are dropped and a tensor spans less than 2^32 bytes, so the one
// product of two residues fits in 64 unsigned bits.
#include "core/overlap.h"

#include <stdlib.h>

typedef struct {
  int64_t coefficient, bound;
  int64_t reach;   // The largest sum of this term and those before it.
  int64_t gcd;     // Of this coefficient and those before it.
  int64_t period;  // g / d above.
  int64_t inverse; // (a / d)^-1 modulo the period.
} term;

typedef struct {
  term terms[2 * RL_MAX_DIMS + 1]; // By falling coefficient, no two of which are equal.
  int count;
  int64_t target;
} equation;

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

static void add_term(equation *e, int64_t coefficient, int64_t bound) {
  if (coefficient == 0 || bound == 0 || coefficient > e->target) return;
  int place = 0;
  while (place < e->count && e->terms[place].coefficient > coefficient) place++;
  if (place < e->count && e->terms[place].coefficient == coefficient) {
    e->terms[place].bound += bound;
    return;
  }
  for (int i = e->count++; i > place; i--) e->terms[i] = e->terms[i - 1];
  e->terms[place].coefficient = coefficient;
  e->terms[place].bound = bound;
}

// The extended Euclidean algorithm: a * *factor = gcd (mod b).
static int64_t euclid(int64_t a, int64_t b, int64_t *factor) {
  int64_t of_a = 1, of_b = 0;
  while (b) {
    int64_t quotient = a / b, remainder = a - quotient * b, of_remainder = of_a - quotient * of_b;
    a = b;
    b = remainder;
    of_a = of_b;
    of_b = of_remainder;
  }
  *factor = of_a;
  return a;
}

// Whether `t`, which is not the first term, and those before it can sum to `target`.
static rl_overlap search(const term *first, const term *t, int64_t target, int64_t *work) {
  if (*work == 0) return RL_UNDECIDED;
  if (target % t->gcd == 0) {
    int64_t excess = target - t[-1].reach;
    int64_t low = excess > 0 ? (excess - 1) / t->coefficient + 1 : 0;
    int64_t high = least(t->bound, target / t->coefficient);
    uint64_t product = (uint64_t)(target / t->gcd % t->period) * (uint64_t)t->inverse;
    int64_t residue = (int64_t)(product % (uint64_t)t->period);
    for (int64_t x = high - (high + t->period - residue) % t->period; x >= low; x -= t->period) {
      if (t - 1 == first) return RL_OVERLAPS;
      rl_overlap answer = search(first, t - 1, target - t->coefficient * x, work);
      if (answer != RL_DISJOINT) return answer;
    }
  }
  if (*work > 0) --*work;
  return RL_DISJOINT;
}

static rl_overlap solve(equation *e, int64_t *work) {
  if (*work == 0) return RL_UNDECIDED;
  if (e->target == 0) return RL_OVERLAPS;
  if (e->count == 0) return RL_DISJOINT;
  term *first = e->terms, *last = first + e->count - 1;
  for (term *t = first; t <= last; t++) {
    t->bound = least(t->bound, e->target / t->coefficient);
    t->reach = t->coefficient * t->bound;
    t->gcd = t->coefficient;
    if (t == first) continue;
    t->reach += t[-1].reach;
    t->gcd = euclid(t->coefficient, t[-1].gcd, &t->inverse);
    t->period = t[-1].gcd / t->gcd;
    if (t->inverse < 0) t->inverse += t->period;
  }
  if (first == last) return first->reach == e->target ? RL_OVERLAPS : RL_DISJOINT;
  return search(first, last, e->target, work);
}

static void find_extent(rl_region *r) {
  const rl_tensor *t = r->tensor;
  if (!t) return;
  r->start = r->bytes = 0;
  if (t->numel == 0) return;
  int64_t lowest, highest, size = (int64_t)rl_item_size(t);
  rl_offset_range(t, &lowest, &highest);
  r->start = (int64_t)(uintptr_t)t->storage->data + lowest * size;
  r->bytes = (highest - lowest + 1) * size;
}

static void add_axes(equation *e, const rl_region *r) {
  const rl_tensor *t = r->tensor;
  int64_t size = t ? (int64_t)rl_item_size(t) : r->bytes;
  for (int d = 0; t && d < t->ndim; d++) add_term(e, llabs(t->strides[d]) * size, t->shape[d] - 1);
  add_term(e, 1, size - 1);
}

rl_overlap rl_regions_overlap(rl_region a, rl_region b, int64_t max_work) {
  find_extent(&a);
  find_extent(&b);
  equation e;
  e.count = 0;
  e.target = least(b.start + b.bytes - a.start, a.start + a.bytes - b.start) - 1;
  if (a.bytes == 0 || b.bytes == 0 || e.target < 0) return RL_DISJOINT;
  add_axes(&e, &a);
  add_axes(&e, &b);
  return solve(&e, &max_work);
}

rl_overlap rl_tensors_overlap(const rl_tensor *a, const rl_tensor *b, int64_t max_work) {
  if (a->storage != b->storage) return RL_DISJOINT;
  return rl_regions_overlap((rl_region){a}, (rl_region){b}, max_work);
}

// Two indices meet when sum(|stride_i| * d_i) = 0 for differences d_i that are not all zero. Take
// the axis of the largest stride among those that differ: by symmetry its difference is at least 1,
// and each finer axis has -bound <= d_i <= bound. Shifting these to start at 0 gives an equation of
// the form above. Its target is negative when the stride clears all the finer axes, as is usual.
rl_overlap rl_self_overlap(const rl_tensor *t, int64_t max_work) {
  if (t->contiguous) return RL_DISJOINT;
  equation axes, e;
  axes.count = 0;
  axes.target = INT64_MAX;
  for (int d = 0; d < t->ndim; d++) {
    if (t->shape[d] == 1) continue;
    int before = axes.count;
    add_term(&axes, llabs(t->strides[d]), t->shape[d] - 1);
    if (axes.count == before) return RL_OVERLAPS; // A stride of zero, or two equal ones.
  }
  int64_t finer_reach = 0;
  for (int i = axes.count - 1; i >= 0; i--) {
    const term *axis = &axes.terms[i];
    e.count = 0;
    e.target = finer_reach - axis->coefficient;
    finer_reach += axis->coefficient * axis->bound;
    if (e.target < 0) continue;
    add_term(&e, axis->coefficient, axis->bound - 1);
    for (int k = i + 1; k < axes.count; k++)
      add_term(&e, axes.terms[k].coefficient, 2 * axes.terms[k].bound);
    rl_overlap answer = solve(&e, &max_work);
    if (answer != RL_DISJOINT) return answer;
  }
  return RL_DISJOINT;
}

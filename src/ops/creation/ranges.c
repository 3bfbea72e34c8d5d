#include "kernels/cast.h"
#include "ops/op.h"

// Stores start + i * step at element `at + i`, working in float64 or int64.
static void fill_steps(rl_tensor *t, size_t at, size_t n, bool exact, rl_value start,
                       rl_value step) {
  enum { CHUNK = 256 };
  union {
    double real;
    uint64_t integer;
  } staged[CHUNK], *values = staged;
  size_t size = rl_item_size(t);
  rl_dtype dtype = exact ? RL_I64 : RL_F64;
  for (size_t done = 0; done < n; done += CHUNK) {
    size_t count = rl_min_size(CHUNK, n - done);
    void *to = (char *)t->data + (at + done) * size;
    if (t->dtype == dtype) values = to;
    uint64_t next = (uint64_t)start.integer + done * (uint64_t)step.integer;
    for (size_t i = 0; exact && i < count; i++, next += (uint64_t)step.integer)
      values[i].integer = next;
    for (size_t i = 0; !exact && i < count; i++)
      values[i].real = start.real + (double)(done + i) * step.real;
    if (values == staged) rl_cast_run(to, t->dtype, (ptrdiff_t)size, staged, dtype, 8, count);
  }
}

static rl_value read_bound(const rl_tensor *t, bool exact) {
  return exact ? (rl_value){.integer = rl_read_int(t)} : (rl_value){.real = rl_read_float(t)};
}

static double count_integers(int64_t start, int64_t end, int64_t step) {
  if (start == end) return 0;
  if ((end > start) != (step > 0)) return -1;
  uint64_t span = (uint64_t)end - (uint64_t)start, stride = (uint64_t)step;
  uint64_t count = (step > 0 ? (span - 1) / stride : (-span - 1) / -stride) + 1;
  return (double)count;
}

static rl_tensor *range(rl_tensor *first, rl_tensor *limit, rl_tensor *increment, rl_dtype dtype) {
  if (rl_failed()) return NULL;
  RL_REQUIRE(!first->ndim && !limit->ndim && !increment->ndim, RL_ERR_SHAPE,
             "start, end and step must be numbers or 0-d");
  bool exact = !rl_is_float(rl_result_dtype(RL_TENSORS(first, limit, increment)));
  rl_value start = read_bound(first, exact), end = read_bound(limit, exact);
  rl_value step = read_bound(increment, exact);
  double by = rl_read_float(increment);
  double count = by == 0 ? -1
                 : exact ? count_integers(start.integer, end.integer, step.integer)
                         : (end.real - start.real) / step.real;
  RL_REQUIRE(count >= 0 && count < 0x1p53 && isfinite(by), RL_ERR_INVALID_ARGUMENT,
             "cannot go from %g to %g in steps of %g", rl_read_float(first), rl_read_float(limit),
             by);
  dtype = rl_dtype_or(dtype, exact ? RL_I64 : RL_F32);
  if (!rl_check_dtype(dtype, RL_NUMBERS)) return NULL;
  rl_tensor *result = rl_new_tensor(dtype, RL_INTS((int64_t)ceil(count)));
  if (result) fill_steps(result, 0, (size_t)result->numel, exact, start, step);
  return result;
}

static rl_tensor *arange(rl_call *c) {
  rl_arange_args *a = c->args;
  return range(a->start, a->end, a->step, a->dtype);
}

RL_OP(arange, "arange(Operand start, Operand end, Operand step=1, *, dtype? dtype=null) -> Tensor",
      "From `start` up to but not including `end`. Whole numbers give int64, and others float32.",
      .forms = RL_FUNCTION | RL_FACTORY, .forward = arange);

static rl_tensor *arange_to(rl_call *c) {
  rl_arange_to_args *a = c->args;
  return range(rl_int(0), a->end, a->step, a->dtype);
}

RL_OP(arange_to, "arange(Operand end, *, Operand step=1, dtype? dtype=null) -> Tensor",
      "From 0 up to but not including `end`.", .forms = RL_FUNCTION | RL_FACTORY,
      .forward = arange_to);

static rl_tensor *linspace(rl_call *c) {
  rl_linspace_args *a = c->args;
  rl_tensor *result = rl_new_tensor(rl_dtype_or(a->dtype, RL_F32), RL_INTS(a->steps));
  if (!result || !a->steps) return result;
  size_t n = (size_t)a->steps;
  rl_value step = {.real = n > 1 ? (a->end - a->start) / (double)(n - 1) : 0};
  fill_steps(result, 0, n, false, (rl_value){.real = a->start}, step);
  if (n > 1) fill_steps(result, n - 1, 1, false, (rl_value){.real = a->end}, step);
  return result;
}

RL_OP(linspace, "linspace(float start, float end, int steps, *, dtype? dtype=null) -> Tensor",
      "`steps` evenly spaced values from `start` to `end`, both included.",
      .forms = RL_FUNCTION | RL_FACTORY, .forward = linspace);

static rl_tensor *eye(rl_call *c) {
  rl_eye_args *a = c->args;
  if (a->m == RL_NO_INT) a->m = a->n;
  rl_tensor *result = rl_new_zeros(rl_dtype_or(a->dtype, RL_F32), RL_INTS(a->n, a->m));
  rl_tensor *diagonal =
      rl_restride(result, RL_INTS(a->n < a->m ? a->n : a->m), RL_INTS(a->m + 1).v, 0);
  rl_copy_elements(diagonal, rl_int(1));
  return result;
}

RL_OP(eye, "eye(int n, int? m=null, *, dtype? dtype=null) -> Tensor",
      "Ones on the diagonal and zeros elsewhere.", .forms = RL_FUNCTION | RL_FACTORY,
      .flags = RL_MOVES, .forward = eye, .dtypes = RL_UNWIDENED);

static rl_tensor *logspace(rl_call *c) {
  rl_logspace_args *a = c->args;
  rl_tensor *powers = rl_pow(rl_float(a->base), rl_linspace(a->start, a->end, a->steps, RL_F64));
  return rl_to(powers, rl_dtype_or(a->dtype, RL_F32), false);
}

RL_OP(logspace,
      "logspace(float start, float end, int steps, float base=10, *, dtype? dtype=null) -> Tensor",
      "`base ** linspace(start, end, steps)`.", .forms = RL_FUNCTION | RL_OUT | RL_FACTORY,
      .compose = logspace);

#include "dispatch/map.h"

#include "core/error.h"
#include "core/iter.h"
#include "dispatch/copy.h"
#include "dispatch/destination.h"
#include "kernels/cast.h"
#include "parallel/parallel.h"

enum { CHUNK = 512, SHORT_ROW = 32, MAX_OPERANDS = 1 + RL_MAX_LOOP_INPUTS };

// Operand 0 is the output.
typedef struct {
  rl_iter it;
  rl_loop *loop;
  const double *parameters;
  rl_dtype stored[MAX_OPERANDS], computed[MAX_OPERANDS];
  bool buffered[MAX_OPERANDS]; // Strided or of another dtype, so staged through a dense chunk.
  size_t chunk;
  // Each step of the iterator is a row of `width` elements, which is 1 unless rows are short.
  size_t width;
  ptrdiff_t stride_in_row[MAX_OPERANDS];
} map_job;

static size_t buffer_capacity(const map_job *job) {
  return job->computed[0] == RL_C128 ? CHUNK / 2 : CHUNK;
}

// Copies `n` steps of input `k` into a dense buffer.
static void stage(const map_job *job, int k, void *buffer, const char *from, size_t n) {
  size_t size = rl_dtype_size(job->computed[k]);
  for (size_t i = 0; i < job->width; i++)
    rl_cast_run((char *)buffer + i * size, job->computed[k], (ptrdiff_t)(size * job->width),
                rl_advance(from, i, job->stride_in_row[k]), job->stored[k], job->it.stride[k][0],
                n);
}

static void map_range(void *context, size_t begin, size_t end, int thread) {
  const map_job *job = context;
  const rl_iter *it = &job->it;
  _Alignas(16) uint64_t buffers[MAX_OPERANDS][CHUNK];
  // What each buffer holds, so that a broadcast input is staged only once.
  const char *staged_from[MAX_OPERANDS] = {0};
  size_t staged_count[MAX_OPERANDS] = {0};

  for (rl_run run = rl_runs(it, begin, end); rl_next_run(&run);) {
    for (size_t done = 0, n; done < run.n; done += n) {
      n = rl_min_size(job->chunk, run.n - done);
      const void *in[RL_MAX_LOOP_INPUTS];
      for (int k = 1; k < it->count; k++) {
        const char *from = rl_advance(run.at[k], done, it->stride[k][0]);
        in[k - 1] = job->buffered[k] ? (const void *)buffers[k] : from;
        if (!job->buffered[k] || (staged_from[k] == from && staged_count[k] >= n)) continue;
        stage(job, k, buffers[k], from, n);
        staged_from[k] = from;
        staged_count[k] = n;
      }
      char *to = rl_advance(run.at[0], done, it->stride[0][0]);
      job->loop(job->buffered[0] ? (void *)buffers[0] : to, in, n * job->width, job->parameters);
      if (job->buffered[0])
        rl_cast_run(to, job->stored[0], it->stride[0][0], buffers[0], job->computed[0],
                    (ptrdiff_t)rl_dtype_size(job->computed[0]), n);
    }
  }
}

// Small, dense operands of one dtype need no plan.
static bool run_directly(const map_job *job, rl_tensors operands) {
  const void *in[RL_MAX_LOOP_INPUTS];
  const rl_tensor *out = operands.v[0];
  if (out->numel > (int64_t)rl_grain(1)) return false;
  for (int k = 0; k < operands.n; k++) {
    const rl_tensor *t = operands.v[k];
    if (!t->contiguous || t->numel != out->numel || t->dtype != job->computed[k]) return false;
    if (k) in[k - 1] = t->data;
  }
  job->loop(out->data, in, (size_t)out->numel, job->parameters);
  return true;
}

// A call of the loop for each short row would cost more than the work, so rows go in groups.
static void group_short_rows(map_job *job) {
  rl_iter *it = &job->it;
  size_t width = it->size[0];
  if (it->ndim < 2 || width >= SHORT_ROW || it->size[1] < 2 * width || job->buffered[0] ||
      it->stride[0][1] != (ptrdiff_t)width * it->stride[0][0])
    return;
  for (int k = 0; k < it->count; k++) {
    job->stride_in_row[k] = it->stride[k][0];
    job->buffered[k] = job->buffered[k] || it->stride[k][1] != (ptrdiff_t)width * it->stride[k][0];
  }
  rl_iter_drop_innermost(it);
  job->width = width;
  job->chunk = buffer_capacity(job) / width;
}

// Reading such an input across its rows misses the cache at every element; a tiled copy does not.
static bool is_large_and_transposed(const rl_tensor *t) {
  if (t->contiguous || t->dtype != RL_F32 || t->numel < (int64_t)rl_grain(1)) return false;
  bool has_dense_dim = false;
  for (int d = 0; d < t->ndim; d++) {
    if (t->strides[d] == 0) return false;
    has_dense_dim |= t->strides[d] == 1 && t->shape[d] >= 4;
  }
  return has_dense_dim && t->strides[t->ndim - 1] > 1 && t->shape[t->ndim - 1] >= 4;
}

static void run_planned(map_job *job, rl_tensors operands) {
  rl_iter_init_any_order(&job->it, rl_shape(operands.v[0]), operands);
  job->chunk = SIZE_MAX;
  job->width = 1;
  for (int k = 0; k < operands.n; k++) {
    job->stored[k] = operands.v[k]->dtype;
    job->stride_in_row[k] = 0;
    job->buffered[k] = job->stored[k] != job->computed[k] ||
                       job->it.stride[k][0] != (ptrdiff_t)rl_dtype_size(job->stored[k]);
    if (job->buffered[k]) job->chunk = buffer_capacity(job);
  }
  group_short_rows(job);
  rl_parallel_for(job->it.numel, rl_grain(job->width), map_range, job);
}

// The first input's own shape if all agree, and otherwise one made in `joint`.
static rl_ints broadcast_shape(rl_tensors inputs, rl_dims *joint) {
  bool agree = inputs.n > 0;
  for (int k = 1; k < inputs.n && agree; k++)
    agree = rl_ints_equal(rl_shape(inputs.v[k]), rl_shape(inputs.v[0]));
  if (agree) return rl_shape(inputs.v[0]);
  joint->n = 0;
  for (int k = 0; k < inputs.n; k++)
    if (!rl_broadcast_shape(joint, rl_shape(inputs.v[k]))) break;
  return rl_list(joint);
}

// NULL if there is none for `dtype`.
static rl_loop *choose_loop(const rl_loops *loops, rl_dtype dtype, rl_dtype *computed) {
  *computed = dtype;
  if (dtype == RL_BOOL && loops->bools) return loops->bools;
  if ((dtype == RL_U8 || dtype == RL_I8) && loops->i8) return loops->i8;
  if (dtype == RL_C64 && loops->c64) return loops->c64;
  if (rl_is_complex(dtype)) {
    *computed = RL_C128;
    return loops->c128;
  }
  if (RL_INTEGERS >> dtype & 1 && dtype != RL_I64 && loops->i32) {
    *computed = RL_I32;
    return loops->i32;
  }
  *computed = rl_compute_dtype(dtype);
  if (*computed == RL_F32 && !loops->f32) *computed = RL_F64;
  return *computed == RL_F32 ? loops->f32 : *computed == RL_F64 ? loops->f64 : loops->i64;
}

rl_tensor *rl_map(rl_call *c, const rl_loops *loops, rl_dtype dtype, rl_tensors inputs,
                  const double *parameters) {
  static const double no_parameters[RL_MAX_LOOP_PARAMETERS];
  if (rl_failed()) return NULL;
  rl_dims joint;
  rl_ints shape = broadcast_shape(inputs, &joint);
  if (rl_failed()) return NULL;

  map_job job;
  rl_dtype computed = RL_F32;
  job.loop = dtype == RL_F32 && loops->f32 ? loops->f32 : choose_loop(loops, dtype, &computed);
  RL_REQUIRE(job.loop, RL_ERR_DTYPE, "%s is not supported", rl_dtype_name(dtype));
  job.parameters = parameters ? parameters : no_parameters;
  job.computed[0] = loops->gives_bool ? RL_BOOL : computed;

  rl_tensor *operands[MAX_OPERANDS];
  rl_tensor *out = rl_direct_result(c, loops->gives_bool ? RL_BOOL : dtype, shape);
  if (!out) return NULL;
  operands[0] = out;
  for (int k = 0; k < inputs.n; k++) {
    rl_tensor *input = inputs.v[k];
    // An input that promotion narrows must round or wrap before the loop widens it again. Half
    // precision rounds only its results, but must compare equal to the number that it came from.
    if (computed != dtype && input->dtype != dtype && (!rl_is_half(dtype) || loops->gives_bool) &&
        (rl_is_float(dtype) || rl_promote_dtypes(input->dtype, dtype) != dtype))
      input = rl_dense_copy(input, dtype);
    else if (out->contiguous && is_large_and_transposed(input)) input = rl_dense(input);
    if (input && input->storage == out->storage) input = rl_unaliased_elementwise(input, out);
    if (!input) return NULL;
    operands[k + 1] = input;
    job.computed[k + 1] = computed;
  }
  rl_tensors all = {operands, inputs.n + 1};
  if (out->numel && !run_directly(&job, all)) run_planned(&job, all);
  return out;
}

rl_dtype rl_promoted_dtype(const rl_op *op, rl_tensors operands) {
  if (rl_failed()) return RL_NO_DTYPE;
  rl_dtype dtype = rl_result_dtype(operands);
  unsigned halves = op->dtypes >> RL_F32 & 1 ? RL_HALVES : 0;
  if (op->dtypes && !rl_check_dtype(dtype, op->dtypes | halves)) return RL_NO_DTYPE;
  return op->flags & RL_TO_FLOAT && !rl_is_differentiable(dtype) ? RL_F32 : dtype;
}

rl_tensor *rl_map_arguments(rl_call *c) {
  rl_tensor *tensors[RL_MAX_LOOP_INPUTS];
  double parameters[RL_MAX_LOOP_PARAMETERS] = {0};
  int tensor_count = 0, parameter_count = 0;
  for (int i = 0; c->op->kinds[i]; i++) {
    if (c->op->kinds[i] == RL_KIND_TENSOR) tensors[tensor_count++] = rl_args(c)[i].tensor;
    if (c->op->kinds[i] == RL_KIND_FLOAT) parameters[parameter_count++] = rl_args(c)[i].real;
  }
  rl_tensors inputs = {tensors, tensor_count};
  return rl_map(c, c->op->map, rl_promoted_dtype(c->op, inputs), inputs, parameters);
}

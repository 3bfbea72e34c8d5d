// The kernel takes short lines whose length has small factors. A long line is split into many short
// ones, and any other becomes a convolution of a length that suits.
#include "ops/fourier/transform.h"

#include "ops/complex/complex.h"

// The kernel's buffer then still fits the second-level cache.
enum { LONGEST_DIRECT = 1 << 14 };

static bool make_roots(rl_roots *roots, size_t order) {
  rl_phasor *memory = rl_scratch(rl_roots_size(order), sizeof *memory);
  if (memory) *roots = rl_make_roots(order, memory);
  return memory;
}

typedef struct {
  rl_fft_plan plan;
  rl_iter it; // Over the starts of the lines of the result and the input.
  size_t lanes;
  char *buffers;
} lines_job;

static void transform_groups(void *context, size_t begin, size_t end, int thread) {
  const lines_job *job = context;
  char *buffer = job->buffers + (size_t)thread * job->plan.length * RL_FFT_ELEMENT_BYTES;
  char *out[RL_FFT_MOST_LANES], *in[RL_FFT_MOST_LANES];
  size_t lanes = job->lanes, line = begin * lanes, stop = rl_min_size(end * lanes, job->it.numel);
  for (rl_run run = rl_runs(&job->it, line, stop); rl_next_run(&run);) {
    for (size_t i = 0; i < run.n; i++) {
      // Lanes that get no line of their own repeat the last.
      for (size_t lane = line++ % lanes; lane < lanes; lane++) {
        out[lane] = rl_advance(run.at[0], i, job->it.stride[0][0]);
        in[lane] = rl_advance(run.at[1], i, job->it.stride[1][0]);
      }
      if (line % lanes == 0 || line == stop)
        (lanes == 4 ? rl_fft_f32 : rl_fft_f64)(&job->plan, out, in, buffer);
    }
  }
}

static bool fill_tables(rl_fft_plan *plan, size_t order, rl_dtype dtype) {
  rl_roots roots;
  size_t count = rl_fft_twiddle_count(plan);
  rl_tensor *table = rl_new_tensor(RL_C128, RL_INTS((int64_t)(count + plan->length / 2 + 1)));
  plan->places = rl_scratch(plan->length, sizeof *plan->places);
  if (!make_roots(&roots, order) || rl_failed()) return false;
  rl_fft_fill_places(plan);
  rl_fft_fill_twiddles(plan, &roots, table->data);
  table = rl_dense_as(table, dtype);
  if (!table) return false;
  plan->twiddles = table->data;
  plan->joins = (char *)table->data + count * rl_item_size(table);
  return true;
}

static ptrdiff_t pair_step(const rl_tensor *t, int dim) {
  return (ptrdiff_t)((rl_is_complex(t->dtype) ? t->strides[dim] : 2) * (int64_t)rl_item_size(t));
}

static rl_tensor *line_starts(const rl_tensor *t, int dim) {
  rl_dims shape = rl_copy_shape(t);
  shape.v[dim] = 1;
  return rl_restride(t, rl_list(&shape), t->strides, t->offset);
}

static size_t complex_length(rl_transform t) {
  return t.kind == RL_FFT_COMPLEX ? t.length : t.length / 2;
}

// Real lines must be dense.
static void run_directly(rl_tensor *out, rl_tensor *in, int dim, rl_transform t) {
  if (rl_failed()) return;
  size_t n = complex_length(t);
  lines_job job = {{t.kind, t.inverse, t.scale, n, pair_step(in, dim), pair_step(out, dim)}};
  rl_dtype dtype = rl_complex_dtype(in->dtype);
  rl_fft_factorize(job.plan.radices, n);
  rl_tensors starts = RL_TENSORS(line_starts(out, dim), line_starts(in, dim));
  job.buffers = rl_scratch((uint64_t)rl_thread_count() * n, RL_FFT_ELEMENT_BYTES);
  if (!fill_tables(&job.plan, t.length, dtype)) return;
  job.lanes = dtype == RL_C64 ? 4 : 2;
  rl_iter_init(&job.it, rl_shape(starts.v[0]), starts);
  rl_parallel_for(rl_ceil_div(job.it.numel, job.lanes), rl_grain(16 * n), transform_groups, &job);
}

static void multiply_into(rl_tensor *out, rl_tensor *a, rl_tensor *b) {
  rl_dispatch_one(&rl_op_complex_mul, (rl_value[]){{.tensor = a}, {.tensor = b}}, out, false);
}

typedef struct {
  rl_roots roots;
  bool inverse;
  size_t columns; // With 0, the table is a chirp.
  rl_tensor *table;
} phases_job;

static void fill_phases(void *context, size_t begin, size_t end, int thread) {
  const phases_job *job = context;
  for (size_t i = begin; i < end; i++) {
    size_t power = job->columns ? i / job->columns * (i % job->columns)
                                : (size_t)((uint64_t)i * i % job->roots.order);
    rl_phasor root = rl_root(&job->roots, power);
    if (job->inverse) root.im = -root.im;
    if (job->table->dtype == RL_C128) ((rl_phasor *)job->table->data)[i] = root;
    else memcpy((float *)job->table->data + 2 * i, (float[]){(float)root.re, (float)root.im}, 8);
  }
}

// Powers of a root of unity: row * column in a matrix, and the square of the index in a vector.
static rl_tensor *phases(rl_dtype dtype, rl_ints shape, size_t order, bool inverse) {
  phases_job job = {.inverse = inverse, .columns = shape.n == 2 ? (size_t)shape.v[1] : 0};
  job.table = rl_new_tensor(dtype, shape);
  if (!job.table || !make_roots(&job.roots, order)) return NULL;
  rl_parallel_for((size_t)job.table->numel, rl_grain(8), fill_phases, &job);
  return job.table;
}

// The rest work in place on a contiguous complex matrix, whose rows are the lines.
static void transform_rows(rl_tensor *lines, bool inverse, double scale);

// With each line laid out as a matrix, this transforms its columns, turns each element, and
// transforms its rows. The spectrum is the transpose of that.
static void run_split(rl_tensor *lines, bool inverse, double scale) {
  int64_t count = lines->shape[0], n = lines->shape[1], rows = (int64_t)sqrt((double)n);
  while (n % rows) rows--;
  int64_t columns = n / rows;
  rl_tensor *work = rl_new_tensor(lines->dtype, RL_INTS(count, rows, columns));
  rl_tensor *spectrum = rl_transpose(rl_view(lines, RL_INTS(count, columns, rows)), 1, 2);
  run_directly(work, rl_view(lines, RL_INTS(count, rows, columns)), 1,
               (rl_transform){RL_FFT_COMPLEX, (size_t)rows, inverse, 1});
  multiply_into(work, work, phases(lines->dtype, RL_INTS(rows, columns), (size_t)n, inverse));
  run_directly(spectrum, work, 2, (rl_transform){RL_FFT_COMPLEX, (size_t)columns, inverse, scale});
}

static int64_t quick_length_from(int64_t least) {
  int64_t power = 8;
  while (power < least) power *= 2;
  return power / 8 * 5 >= least ? power / 8 * 5 : power / 4 * 3 >= least ? power / 4 * 3 : power;
}

// Bluestein's method: since 2jk = j^2 + k^2 - (k - j)^2, the transform is a convolution with the
// chirp's conjugate, between two multiplications by the chirp.
static void run_as_convolution(rl_tensor *lines, bool inverse, double scale) {
  int64_t n = lines->shape[1], padded = quick_length_from(2 * n - 1);
  rl_tensor *work = rl_new_zeros(lines->dtype, RL_INTS(lines->shape[0], padded));
  rl_tensor *filter = rl_new_zeros(lines->dtype, RL_INTS(1, padded));
  rl_tensor *chirp = phases(lines->dtype, RL_INTS(n), 2 * (size_t)n, inverse);
  rl_tensor *taps = rl_conj(chirp), *head = rl_narrow(work, 1, 0, n);
  rl_copy_elements(rl_narrow(filter, 1, 0, n), taps);
  rl_copy_elements(rl_restride(filter, RL_INTS(n - 1), RL_INTS(-1).v, padded - 1),
                   rl_narrow(taps, 0, 1, n - 1));
  transform_rows(filter, false, 1 / (double)padded);
  multiply_into(head, lines, chirp);
  transform_rows(work, false, 1);
  multiply_into(work, work, filter);
  transform_rows(work, true, scale);
  multiply_into(lines, head, chirp);
}

static bool has_small_factors(size_t length) {
  uint8_t radices[RL_FFT_MOST_PASSES + 1];
  return rl_fft_factorize(radices, length);
}

static void transform_rows(rl_tensor *lines, bool inverse, double scale) {
  if (rl_failed()) return;
  size_t n = (size_t)lines->shape[1], mark = rl_mark();
  if (!has_small_factors(n)) run_as_convolution(lines, inverse, scale);
  else if (n > LONGEST_DIRECT) run_split(lines, inverse, scale);
  else run_directly(lines, lines, 1, (rl_transform){RL_FFT_COMPLEX, n, inverse, scale});
  rl_unwind(mark);
}

// A complex copy of the lines, which lie along the last dimension. Half a spectrum is made whole.
static rl_tensor *whole_lines(rl_tensor *in, rl_transform t) {
  if (!in) return NULL;
  if (t.kind != RL_FFT_TO_REAL) return rl_dense_copy(in, rl_complex_dtype(in->dtype));
  rl_tensor *mirrored = rl_narrow(in, -1, t.length > 1, (int64_t)(t.length - 1) / 2);
  return rl_cat(RL_TENSORS(in, rl_conj(rl_flip(mirrored, RL_INTS(-1)))), -1);
}

void rl_run_transform(rl_tensor *out, rl_tensor *in, int dim, rl_transform t) {
  size_t n = complex_length(t);
  bool direct = (t.kind == RL_FFT_COMPLEX || t.length % 2 == 0) && n <= LONGEST_DIRECT &&
                has_small_factors(n);
  const rl_tensor *real = t.kind == RL_FFT_FROM_REAL ? in : out;
  if (direct && (t.kind == RL_FFT_COMPLEX || real->strides[dim] == 1))
    return run_directly(out, in, dim, t);

  int last = in->ndim - 1;
  int64_t kept = out->shape[dim];
  in = rl_transpose(in, dim, last);
  out = rl_transpose(out, dim, last);
  if (rl_failed()) return;
  if (direct && t.kind == RL_FFT_FROM_REAL) return run_directly(out, rl_dense(in), last, t);
  rl_tensor *lines = direct ? rl_new_tensor(out->dtype, rl_shape(out)) : whole_lines(in, t);
  if (direct) run_directly(lines, in, last, t);
  else transform_rows(rl_view(lines, RL_INTS(-1, (int64_t)t.length)), t.inverse, t.scale);
  rl_copy_elements(out, rl_narrow(lines, last, 0, kept));
}

// Making a quantised weight, and reading its rows back.
#include "ops/quantization/weight.h"

#include <stdatomic.h>

#include "kernels/cast.h"
#include "ops/embedding/rows.h"
#include "ops/op.h"

// With the limit on a panel, no size in bytes can overflow, even for a rounded input.
enum { MOST_PANEL_BYTES = 1 << 28 };

static bool plan(rl_quantized *w, rl_ints format) {
  const int64_t *f = format.v;
  RL_REQUIRE(format.n == 4 && (f[0] == 4 || f[0] == 8) && f[1] >= 1 && f[1] <= INT32_MAX &&
                 f[2] >= 0 && f[2] <= INT32_MAX && f[3] >= 0 && f[3] <= INT32_MAX,
             RL_ERR_INVALID_ARGUMENT, "%s is not [bits, groupSize, rows, columns]",
             rl_ints_text(format));
  *w = (rl_quantized){(size_t)f[2], (size_t)f[3], (size_t)f[0], (size_t)f[1]};
  w->groups = rl_ceil_div(w->columns, w->group_columns);
  w->group_steps = rl_ceil_div(w->group_columns, RL_STEP_COLUMNS);
  uint64_t group_bytes =
      rl_group_header_bytes(w->bits) + (uint64_t)w->group_steps * rl_step_bytes(w->bits);
  RL_REQUIRE(group_bytes * w->groups <= MOST_PANEL_BYTES, RL_ERR_SHAPE,
             "%lld columns are too many: 8 rows may take at most 256 MiB", (long long)f[3]);
  w->group_bytes = (size_t)group_bytes;
  w->panel_bytes = w->group_bytes * w->groups;
  return true;
}

bool rl_open_quantized(rl_quantized *w, rl_tensor *packed, rl_ints format) {
  if (!plan(w, format)) return false;
  RL_REQUIRE(packed->dtype == RL_U8 &&
                 rl_ints_equal(rl_shape(packed), RL_INTS(rl_panel_count(w), w->panel_bytes)),
             RL_ERR_STATE, "%s of shape %s does not hold a weight of format %s",
             rl_dtype_name(packed->dtype), rl_shape_text(packed), rl_ints_text(format));
  packed = rl_dense(packed);
  w->data = packed ? packed->data : NULL;
  return packed;
}

typedef struct {
  rl_quantized w;
  const rl_tensor *floats; // The weight, or the rows that are read.
  const int64_t *indices;
  float *scratch; // For each thread, two panels of float32.
  atomic_bool not_finite;
} panel_job;

static bool allocate_panels(panel_job *job) {
  job->scratch = rl_scratch(
      (uint64_t)job->w.columns * 2 * RL_PANEL_ROWS * (uint64_t)rl_thread_count(), sizeof(float));
  return job->scratch;
}

static float *panels_of(const panel_job *job, int thread) {
  return job->scratch + job->w.columns * 2 * RL_PANEL_ROWS * (size_t)thread;
}

static void quantize_panels(void *context, size_t begin, size_t end, int thread) {
  panel_job *job = context;
  const rl_tensor *t = job->floats;
  size_t columns = job->w.columns;
  float *rows = panels_of(job, thread), *transposed = rows + RL_PANEL_ROWS * columns;
  ptrdiff_t size = (ptrdiff_t)rl_item_size(t);
  for (size_t panel = begin; panel < end; panel++) {
    for (size_t r = 0, row = panel * RL_PANEL_ROWS; r < RL_PANEL_ROWS; r++, row++) {
      if (row >= job->w.rows) memset(rows + r * columns, 0, columns * sizeof *rows);
      else
        rl_cast_run(rows + r * columns, RL_F32, 4,
                    rl_advance(t->data, row, (ptrdiff_t)(t->strides[0] * size)), t->dtype,
                    (ptrdiff_t)(t->strides[1] * size), columns);
    }
    rl_transpose_4byte(transposed, 4 * RL_PANEL_ROWS, rows, (ptrdiff_t)(4 * columns), columns,
                       RL_PANEL_ROWS);
    if (!rl_quantize_panel(&job->w, panel, transposed)) atomic_store(&job->not_finite, true);
  }
}

static rl_tensor *quantize(rl_call *c) {
  rl_quantize_args *a = c->args;
  RL_REQUIRE(a->weight->ndim == 2, RL_ERR_SHAPE, "weight must be 2-d, not of shape %s",
             rl_shape_text(a->weight));
  panel_job job = {.floats = a->weight};
  if (!plan(&job.w, RL_INTS(a->bits, a->group_size, a->weight->shape[0], a->weight->shape[1])))
    return NULL;
  size_t panels = rl_panel_count(&job.w);
  rl_tensor *packed = rl_new_tensor(RL_U8, RL_INTS(panels, job.w.panel_bytes));
  if (!packed || !packed->numel || !allocate_panels(&job)) return packed;
  job.w.data = packed->data;
  rl_parallel_for(panels, rl_grain(RL_PANEL_ROWS * job.w.columns), quantize_panels, &job);
  RL_REQUIRE(!atomic_load(&job.not_finite), RL_ERR_INVALID_ARGUMENT,
             "the weight's values and their range must be finite in float32");
  return packed;
}

RL_OP(quantize, "quantize(Tensor weight, int bits, int groupSize) -> Tensor",
      "The bytes of a quantised weight.", .dtypes = RL_FLOATS | RL_HALVES, .forward = quantize);

static void read_rows(void *context, size_t begin, size_t end, int thread) {
  const panel_job *job = context;
  size_t columns = job->w.columns, held = SIZE_MAX;
  float *panel = panels_of(job, thread);
  for (size_t i = begin; i < end; i++) {
    size_t row = (size_t)job->indices[i];
    if (row / RL_PANEL_ROWS != held) {
      held = row / RL_PANEL_ROWS;
      rl_dequantize_panel(panel, RL_PANEL_ROWS, &job->w, held, 0, columns);
    }
    rl_cast_run((float *)job->floats->data + i * columns, RL_F32, 4, panel + row % RL_PANEL_ROWS,
                RL_F32, 4 * RL_PANEL_ROWS, columns);
  }
}

static rl_tensor *quantized_embedding(rl_call *c) {
  rl_quantized_embedding_args *a = c->args;
  panel_job job = {0};
  if (!rl_open_quantized(&job.w, a->packed, a->format)) return NULL;
  const rl_tensor *indices = rl_checked_indices(a->input, (int64_t)job.w.rows, "rows");
  rl_tensor *result = rl_new_rows(RL_F32, a->input, (int64_t)job.w.columns, false);
  if (!result || !result->numel || !allocate_panels(&job)) return result;
  job.floats = result;
  job.indices = indices->data;
  rl_parallel_for((size_t)indices->numel, RL_PANEL_ROWS * rl_grain(RL_PANEL_ROWS * job.w.columns),
                  read_rows, &job);
  return result;
}

RL_OP(quantized_embedding,
      "quantizedEmbedding(Tensor input, Tensor packed, int[] format) -> Tensor",
      "Rows of a quantised weight, as float32.", .forward = quantized_embedding);

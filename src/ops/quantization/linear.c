// Products with a quantised weight.
#include "kernels/gemm_quantized.h"
#include "ops/matmul/narrow_gemm.h"
#include "ops/matmul/product.h"
#include "ops/op.h"
#include "ops/quantization/weight.h"

enum {
  TILE = RL_QUANTIZED_TILE_ROWS,
  PIECE_BYTES = 1 << 17, // Of weights, which stay in the L2 cache from one tile to the next.
  PIECE_TILES = 16,
};

typedef struct {
  rl_quantized w;
  const float *x;
  float *out;
  uint8_t *rounded;
  size_t row_bytes, whole_tiles, tiles, piece_panels;
} linear_job;

// The rows that fill no whole tile come last, each as a tile of its own.
static size_t first_row(const linear_job *job, size_t tile) {
  return tile + (TILE - 1) * rl_min_size(tile, job->whole_tiles);
}

static void round_tiles(void *context, size_t begin, size_t end, int thread) {
  const linear_job *job = context;
  for (size_t tile = begin; tile < end; tile++) {
    size_t row = first_row(job, tile);
    rl_round_tile(job->rounded + row * job->row_bytes, job->x + row * job->w.columns,
                  first_row(job, tile + 1) - row, &job->w);
  }
}

static void multiply_pieces(void *context, size_t begin, size_t end, int thread) {
  const linear_job *job = context;
  size_t panels = rl_panel_count(&job->w), down = rl_ceil_div(job->tiles, PIECE_TILES);
  for (size_t piece = begin; piece < end; piece++) {
    size_t panel = piece / down * job->piece_panels, top = piece % down * PIECE_TILES;
    for (size_t tile = top; tile < rl_min_size(top + PIECE_TILES, job->tiles); tile++) {
      size_t row = first_row(job, tile);
      rl_multiply_rounded_tile(job->out + row * job->w.rows, job->rounded + row * job->row_bytes,
                               first_row(job, tile + 1) - row, &job->w, panel,
                               rl_min_size(panel + job->piece_panels, panels));
    }
  }
}

static void multiply(linear_job *job, size_t m) {
  job->row_bytes = rl_rounded_row_bytes(&job->w);
  job->rounded = rl_scratch((uint64_t)m * job->row_bytes, 1);
  if (!job->rounded) return;
  job->whole_tiles = m / TILE;
  job->tiles = m / TILE + m % TILE;
  rl_parallel_for(job->tiles, rl_grain(2 * TILE * job->w.columns), round_tiles, job);
  size_t panels = rl_panel_count(&job->w);
  size_t across = rl_ceil_div(panels, rl_ceil_div(PIECE_BYTES, job->w.panel_bytes));
  job->piece_panels = 2 * rl_ceil_div(panels, 2 * across);
  rl_parallel_for(rl_ceil_div(panels, job->piece_panels) * rl_ceil_div(job->tiles, PIECE_TILES), 1,
                  multiply_pieces, job);
}

// Like `input`, with a last size of `to` in place of `from`. An empty sum is already there.
static rl_tensor *new_result(const rl_tensor *input, size_t from, size_t to,
                             const rl_quantized *w) {
  if (!input) return NULL;
  RL_REQUIRE(
      input->ndim && input->shape[input->ndim - 1] == (int64_t)from, RL_ERR_SHAPE,
      "a weight of shape %s needs an input whose last size is %lld, but the input has shape %s",
      rl_ints_text(RL_INTS(w->rows, w->columns)), (long long)from, rl_shape_text(input));
  rl_dims shape = rl_copy_shape(input);
  shape.v[shape.n - 1] = (int64_t)to;
  return (from ? rl_new_tensor : rl_new_zeros)(RL_F32, rl_list(&shape));
}

static rl_tensor *quantized_linear(rl_call *c) {
  rl_quantized_linear_args *a = c->args;
  linear_job job;
  if (!rl_open_quantized(&job.w, a->packed, a->format)) return NULL;
  const rl_tensor *input = rl_dense_as(a->input, RL_F32);
  rl_tensor *result = new_result(input, job.w.columns, job.w.rows, &job.w);
  if (!result || !rl_check_addend(a->bias, rl_shape(result))) return NULL;
  job.x = input->data;
  job.out = result->data;
  if (result->numel && input->numel) multiply(&job, (size_t)input->numel / job.w.columns);
  if (a->bias) rl_add_(result, a->bias, 1);
  return result;
}

static void quantized_linear_grad(rl_call *c) {
  rl_quantized_linear_args *a = c->args;
  RL_GRAD(c, a->input, rl_quantized_linear_backward(c->grad, a->packed, a->format));
  RL_GRAD(c, a->bias, c->grad);
}

static double flops(const rl_call *c) { return rl_product_flops(c, rl_input(c, 0)); }

RL_OP(quantized_linear,
      "quantizedLinear(Tensor input, Tensor packed, int[] format, Tensor? bias) -> Tensor",
      "`linear` with a quantised weight, as float32.", .dtypes = RL_FLOATS | RL_HALVES,
      .forward = quantized_linear, .grad = quantized_linear_grad, .saves = "packed",
      .flops = flops);

// A block of the weight's transpose, whose rows are what panels give.
static void widen_block(const void *source, float *to, const rl_block_range *block) {
  size_t panel = block->column / RL_PANEL_ROWS, j = 0;
  for (; j + RL_PANEL_ROWS <= block->columns; j += RL_PANEL_ROWS, panel++)
    rl_dequantize_panel(to + j, block->columns, source, panel, block->row, block->rows);
  for (size_t i = 0; j < block->columns && i < block->rows; i++) {
    float values[RL_PANEL_ROWS];
    rl_dequantize_panel(values, 0, source, panel, block->row + i, 1);
    memcpy(to + i * block->columns + j, values, (block->columns - j) * sizeof *to);
  }
}

// In float32, since a gradient's small entries matter and would be rounded away.
static rl_tensor *quantized_linear_backward(rl_call *c) {
  rl_quantized_linear_backward_args *a = c->args;
  rl_quantized w;
  if (!rl_open_quantized(&w, a->packed, a->format)) return NULL;
  const rl_tensor *grad = rl_dense_as(a->grad, RL_F32);
  rl_tensor *result = new_result(grad, w.rows, w.columns, &w);
  if (result && result->numel && grad->numel)
    rl_narrow_gemm(result->data, grad->data, (size_t)grad->numel / w.rows,
                   &(rl_narrow_matrix){w.columns, w.rows, widen_block, &w}, true);
  return result;
}

static void quantized_linear_backward_grad(rl_call *c) {
  rl_quantized_linear_backward_args *a = c->args;
  RL_GRAD(c, a->grad, rl_quantized_linear(c->grad, a->packed, a->format, NULL));
}

RL_OP(quantized_linear_backward,
      "quantizedLinearBackward(Tensor grad, Tensor packed, int[] format) -> Tensor",
      "`grad` times a quantised weight.", .dtypes = RL_FLOATS, .forward = quantized_linear_backward,
      .grad = quantized_linear_backward_grad, .saves = "packed", .flops = flops);

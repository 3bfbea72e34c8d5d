// Products with an operand of half precision. The sums are in float32, and are rounded once.
#include "kernels/gemm_half.h"
#include "kernels/gemm_tile.h"
#include "kernels/half.h"
#include "ops/matmul/narrow_gemm.h"
#include "ops/matmul/product.h"
#include "ops/op.h"

enum {
  FEW_ROWS = 4,
  MOST_RUNNING_TERMS = 1 << 14, // A longer running sum would lose accuracy.
  PIECE_WEIGHTS = 1 << 17,      // They stay in the L2 cache from one row to the next.
  MOST_PARTIAL_SUMS = 8,
};

typedef struct {
  rl_half_matrix w;
  const float *x;
  float *out;
  size_t m, grain;
} few_rows_job;

static rl_half_matrix some_rows(rl_half_matrix w, size_t begin, size_t end) {
  w.data += (ptrdiff_t)begin * w.stride;
  w.rows = end - begin;
  return w;
}

static void dot_rows(void *context, size_t begin, size_t end, int thread) {
  const few_rows_job *job = context;
  rl_half_matrix part = some_rows(job->w, begin, end);
  for (size_t i = 0; i < job->m; i++)
    rl_dot_half_rows(job->out + i * job->w.rows + begin, job->x + i * part.columns, &part);
}

// Each piece has a result of its own.
static void add_rows(void *context, size_t begin, size_t end, int thread) {
  const few_rows_job *job = context;
  rl_half_matrix part = some_rows(job->w, begin, end);
  for (size_t i = 0; i < job->m; i++)
    rl_add_half_rows(job->out + (begin / job->grain * job->m + i) * part.columns,
                     job->x + i * job->w.rows + begin, &part);
}

static void multiply_few_rows(rl_tensor *result, few_rows_job *job, bool transposed) {
  const rl_half_matrix *w = &job->w;
  job->grain = rl_round_up(rl_ceil_div(PIECE_WEIGHTS, w->columns), 4);
  if (transposed) return rl_parallel_for(w->rows, job->grain, dot_rows, job);
  job->grain = rl_max_size(job->grain, rl_round_up(rl_ceil_div(w->rows, MOST_PARTIAL_SUMS), 4));
  rl_tensor *parts =
      rl_new_zeros(RL_F32, RL_INTS((int64_t)rl_ceil_div(w->rows, job->grain), result->numel));
  if (!parts) return;
  job->out = parts->data;
  rl_parallel_for(w->rows, job->grain, add_rows, job);
  rl_copy_elements(result, rl_view(rl_sum(parts, RL_INTS(0), false, RL_F32), rl_shape(result)));
}

static void widen_block(const void *source, float *to, const rl_block_range *block) {
  const rl_half_matrix *w = source;
  for (size_t i = 0; i < block->rows; i++)
    rl_widen_halves(to + i * block->columns,
                    w->data + (ptrdiff_t)(block->row + i) * w->stride + block->column, w->dtype, 2,
                    block->columns);
}

static bool can_be_read_in_place(const rl_tensor *t) {
  return rl_is_half(t->dtype) && t->ndim == 2 && (t->strides[0] == 1 || t->strides[1] == 1);
}

static rl_tensor *times_weight(rl_tensor *input, const rl_tensor *weight) {
  if (!(input = rl_dense_as(input, RL_F32))) return NULL;
  rl_dims shape = rl_copy_shape(input);
  shape.v[shape.n - 1] = weight->shape[1];
  rl_tensor *result = rl_new_tensor(RL_F32, rl_list(&shape));
  if (!result) return NULL;
  bool transposed = weight->strides[1] != 1;
  rl_half_matrix w = {weight->data, weight->dtype, (ptrdiff_t)weight->strides[transposed],
                      (size_t)weight->shape[transposed], (size_t)weight->shape[!transposed]};
  size_t m = (size_t)(input->numel / weight->shape[0]);
  if (m <= FEW_ROWS && weight->shape[0] <= MOST_RUNNING_TERMS)
    multiply_few_rows(result, &(few_rows_job){w, input->data, result->data, m}, transposed);
  else
    rl_narrow_gemm(result->data, input->data, m,
                   &(rl_narrow_matrix){w.rows, w.columns, widen_block, &w}, transposed);
  return result;
}

static rl_tensor *widened(rl_tensor *t, rl_dtype dtype) {
  return t->dtype == dtype ? t : rl_dense_copy(t, dtype);
}

static rl_tensor *multiply(rl_tensor *a, rl_tensor *b, rl_dtype dtype) {
  if (dtype == RL_F32 && a->numel && b->numel) {
    if (can_be_read_in_place(a) && b->ndim <= 2 && a->numel / 4 > b->numel) {
      rl_tensor *weight = rl_swapped_layout(a);
      return rl_swapped_layout(times_weight(rl_swapped_layout(b), weight));
    }
    if (can_be_read_in_place(b)) return times_weight(a, b);
  }
  a = widened(a, dtype);
  return rl_matrix_product(a, widened(b, dtype), NULL);
}

rl_tensor *rl_half_product(rl_tensor *a, rl_tensor *b, rl_tensor *bias) {
  rl_dtype dtype = RL_NO_DTYPE;
  rl_tensor *operands[] = {a, b, bias};
  for (int i = 0; i < 3 && operands[i]; i++) {
    if (!rl_check_dtype(operands[i]->dtype, RL_FLOATS | RL_HALVES)) return NULL;
    dtype = rl_promote_dtypes(dtype, operands[i]->dtype);
  }
  rl_tensor *result = multiply(a, b, rl_compute_dtype(dtype));
  if (result && bias && rl_check_addend(bias, rl_shape(result))) rl_add_(result, bias, 1);
  return rl_dense_as(result, dtype);
}

#include "kernels/attention.h"

#include <math.h>

#include "kernels/gemm.h"
#include "kernels/random.h"
#include "kernels/softmax.h"

// Keys and values are packed once for each block, which favours tall blocks. The scores should
// still fit the L2 cache, and short blocks skip more of a causal triangle.
enum { MOST_ROWS = 120, MOST_CAUSAL_ROWS = 60, FEW_ROWS = 36 };
enum { CACHED_SCORES = 1 << 17, MOST_SCORES = 1 << 21 };

#define NOT_INLINED static __attribute__((noinline))

typedef struct {
  void *data;
  ptrdiff_t row_stride, column_stride;
} matrix;

// Some queries of one head, and a thread's memory for them.
typedef struct {
  const rl_attention *a;
  size_t head, first, rows;
  size_t columns; // The keys that any of these queries may see.
  float *gemm_scratch;
  uint32_t *words;
  matrix scaled_query, scores, score_grads;
} block;

RL_INLINE size_t item_size(const rl_attention *a) {
  return a->wide ? sizeof(double) : sizeof(float);
}

RL_INLINE double get(bool wide, const void *data, ptrdiff_t i) {
  return wide ? ((const double *)data)[i] : ((const float *)data)[i];
}

RL_INLINE void put(bool wide, void *data, size_t i, double value) {
  if (wide) ((double *)data)[i] = value;
  else ((float *)data)[i] = (float)value;
}

RL_INLINE void *row_of(const rl_attention *a, matrix m, size_t row) {
  return (void *)((uintptr_t)m.data + row * (size_t)m.row_stride * item_size(a));
}

RL_INLINE matrix transposed(matrix m) { return (matrix){m.data, m.column_stride, m.row_stride}; }

RL_INLINE matrix head_of(const rl_head_matrices *m, size_t head) {
  return (matrix){m->heads[head], m->row_stride, m->column_stride};
}

// A dense matrix, from `row` on.
RL_INLINE matrix dense_rows(const rl_attention *a, void *data, size_t row, size_t width) {
  return (matrix){(char *)data + row * width * item_size(a), (ptrdiff_t)width, 1};
}

RL_INLINE uint64_t padded(uint64_t count) { return (count + 15) & ~(uint64_t)15; }

static size_t gemm_floats(const rl_attention *a) {
  size_t most =
      rl_max_size(rl_max_size(a->block_rows, a->keys), rl_max_size(a->width, a->value_width));
  return rl_gemm_scratch(most, most, most);
}

uint64_t rl_plan_attention(rl_attention *a, bool backward) {
  size_t keys = rl_max_size(a->keys, 1);
  size_t rows = rl_min_size(rl_max_size(CACHED_SCORES / keys, FEW_ROWS),
                            a->causal ? MOST_CAUSAL_ROWS : MOST_ROWS);
  a->blocks = rl_ceil_div(a->queries, rl_min_size(rows, rl_max_size(MOST_SCORES / keys, 1)));
  a->block_rows = rl_ceil_div(a->queries, a->blocks);
  uint64_t row = padded(a->width) + (1 + backward) * padded(a->keys);
  uint64_t bytes = 4 * (gemm_floats(a) + padded(a->keys)) + a->block_rows * row * item_size(a);
  a->scratch_bytes = (size_t)bytes;
  return bytes;
}

// c[m, n] = x[m, k] y[k, n], plus what `c` held if `adds`.
NOT_INLINED void multiply(const block *b, size_t m, size_t n, size_t k, matrix x, matrix y,
                          matrix c, bool adds) {
  if (!b->a->wide) {
    rl_gemm_f32(&(rl_gemm){m, n, k, rl_strided_matrix(x.data, x.row_stride, x.column_stride),
                           rl_strided_matrix(y.data, y.row_stride, y.column_stride),
                           rl_strided_matrix(c.data, c.row_stride, 1), .accumulate = adds},
                b->gemm_scratch);
    return;
  }
  for (size_t i = 0; i < m; i++)
    for (size_t j = 0; j < n; j++) {
      const double *left = row_of(b->a, x, i), *right = row_of(b->a, transposed(y), j);
      double *out = (double *)row_of(b->a, c, i) + j, sum = adds ? *out : 0;
      RL_COMPACT
      for (ptrdiff_t t = 0; t < (ptrdiff_t)k; t++)
        sum += left[t * x.column_stride] * right[t * y.row_stride];
      *out = sum;
    }
}

NOT_INLINED void scale_row(bool wide, void *out, const void *x, ptrdiff_t stride, size_t n,
                           double factor) {
  if (!wide && stride == 1) {
    rl_row_scale_f32(out, x, n, (float)factor);
    return;
  }
  RL_COMPACT
  for (size_t j = 0; j < n; j++) put(wide, out, j, get(wide, x, (ptrdiff_t)j * stride) * factor);
}

// Lays out the block, and works out its scores.
NOT_INLINED void start_block(block *b, const rl_attention *a, size_t head, size_t index,
                             int thread) {
  b->a = a;
  b->head = head;
  b->first = rl_min_size(index * a->block_rows, a->queries);
  b->rows = rl_min_size(a->block_rows, a->queries - b->first);
  b->columns = a->causal ? rl_min_size(a->keys, b->first + b->rows) : a->keys;
  b->gemm_scratch = (float *)(a->scratch + (size_t)thread * a->scratch_bytes);
  b->words = (uint32_t *)b->gemm_scratch + gemm_floats(a);
  b->scaled_query = dense_rows(a, b->words + padded(a->keys), 0, (size_t)padded(a->width));
  b->scores =
      dense_rows(a, row_of(a, b->scaled_query, a->block_rows), 0, (size_t)padded(b->columns));
  b->score_grads = dense_rows(a, b->scores.data, a->block_rows, (size_t)b->scores.row_stride);
  matrix query = head_of(&a->query, head);
  for (size_t i = 0; i < b->rows; i++)
    scale_row(a->wide, row_of(a, b->scaled_query, i), row_of(a, query, b->first + i),
              query.column_stride, a->width, a->scale);
  multiply(b, b->rows, b->columns, a->width, b->scaled_query, transposed(head_of(&a->key, head)),
           b->scores, false);
}

static void apply_mask(const block *b, size_t query, void *scores, size_t n) {
  const rl_attention *a = b->a;
  matrix mask = head_of(&a->mask, b->head);
  ptrdiff_t step = mask.column_stride;
  const uint8_t *flags = (uint8_t *)((uintptr_t)mask.data + query * (size_t)mask.row_stride);
  const void *addends = row_of(a, mask, query);
  size_t j = 0;
  for (; !a->wide && step == 1 && j + 4 <= n; j += 4) {
    rl_f32x4 x = rl_v_load((float *)scores + j);
    if (a->mask_is_bool) {
      rl_i32x4 allowed = (rl_i32x4){flags[j], flags[j + 1], flags[j + 2], flags[j + 3]} != 0;
      x = rl_v_select(allowed, x, rl_v_splat(-INFINITY));
    } else {
      x += rl_v_load((const float *)addends + j);
    }
    rl_v_store((float *)scores + j, x);
  }
  RL_COMPACT
  for (; j < n; j++) {
    double x = get(a->wide, scores, (ptrdiff_t)j);
    if (!a->mask_is_bool) x += get(a->wide, addends, (ptrdiff_t)j * step);
    else if (!flags[(ptrdiff_t)j * step]) x = -INFINITY;
    put(a->wide, scores, j, x);
  }
}

// Turns a row of scores into weights, and returns the factor that makes them add up to 1. A query
// that may see no key gets zeros.
NOT_INLINED double exponentiate(const block *b, size_t i) {
  const rl_attention *a = b->a;
  void *row = row_of(a, b->scores, i);
  size_t n = a->causal ? rl_min_size(b->columns, b->first + i + 1) : b->columns;
  if (a->mask.heads) apply_mask(b, b->first + i, row, n);
  double top = a->wide ? rl_row_max_f64(row, n) : rl_row_max_f32(row, n);
  if (top == -INFINITY) top = 0;
  double sum =
      a->wide ? rl_row_exp_sum_f64(row, row, n, top) : rl_row_exp_sum_f32(row, row, n, (float)top);
  // Rows are padded to whole vectors, which the loops below then need not stop short of.
  RL_COMPACT
  for (size_t j = n; j < (size_t)b->scores.row_stride; j++) put(a->wide, row, j, 0);
  return sum == 0 ? 0 : 1 / sum;
}

NOT_INLINED void draw_row(const block *b, size_t i) {
  const rl_attention *a = b->a;
  uint64_t query = (uint64_t)b->head * a->queries + b->first + i;
  rl_random_words(b->words, a->seed, query * (padded(a->keys) / 4), rl_ceil_div(b->columns, 4));
}

// Applies dropout to a row, by the words that were last drawn.
NOT_INLINED void drop(const block *b, void *row) {
  const rl_attention *a = b->a;
  uint32_t threshold = (uint32_t)(a->dropout * UINT32_MAX);
  double factor = a->dropout < 1 ? 1 / (1 - a->dropout) : 0;
  if (a->wide) {
    RL_COMPACT
    for (size_t j = 0; j < b->columns; j++)
      ((double *)row)[j] *= b->words[j] >= threshold ? factor : 0;
    return;
  }
  for (size_t j = 0; j < b->columns; j += 4) {
    rl_i32x4 kept = (rl_u32x4)rl_v_load((float *)b->words + j) >= threshold;
    rl_v_store((float *)row + j,
               rl_v_load((float *)row + j) * rl_v_keep(kept, rl_v_splat((float)factor)));
  }
}

void rl_attend(void *attention, size_t begin, size_t end, int thread) {
  const rl_attention *a = attention;
  for (size_t item = begin; item < end; item++) {
    block b;
    double factors[MOST_ROWS];
    start_block(&b, a, item / a->blocks, item % a->blocks, thread);
    for (size_t i = 0; i < b.rows; i++) {
      factors[i] = exponentiate(&b, i);
      if (a->dropout == 0) continue;
      draw_row(&b, i);
      drop(&b, row_of(a, b.scores, i));
    }
    matrix out = dense_rows(a, a->output, b.head * a->queries + b.first, a->value_width);
    multiply(&b, b.rows, a->value_width, b.columns, b.scores, head_of(&a->value, b.head), out,
             false);
    for (size_t i = 0; i < b.rows; i++)
      scale_row(a->wide, row_of(a, out, i), row_of(a, out, i), 1, a->value_width, factors[i]);
  }
}

// grad = p * (grad - sum(p * grad)).
static void through_softmax(bool wide, void *grad, const void *p, size_t n) {
  if (wide) {
    double *g = grad, mean = 0;
    RL_COMPACT
    for (size_t j = 0; j < n; j++) mean += ((const double *)p)[j] * g[j];
    RL_COMPACT
    for (size_t j = 0; j < n; j++) g[j] = ((const double *)p)[j] * (g[j] - mean);
    return;
  }
  float *g = grad;
  RL_COMPACT
  for (size_t j = n; j % 4; j++) g[j] = 0;
  rl_f32x4 sums = {0};
  for (size_t j = 0; j < n; j += 4)
    sums = rl_v_madd(rl_v_load((const float *)p + j), rl_v_load(g + j), sums);
  float mean = rl_v_sum(sums);
  for (size_t j = 0; j < n; j += 4)
    rl_v_store(g + j, rl_v_load((const float *)p + j) * (rl_v_load(g + j) - mean));
}

static void block_backward(const block *b) {
  const rl_attention *a = b->a;
  size_t rows = b->rows, columns = b->columns, top = b->head * a->queries + b->first;
  matrix out_grad = dense_rows(a, a->output, top, a->value_width);
  multiply(b, rows, columns, a->value_width, out_grad, transposed(head_of(&a->value, b->head)),
           b->score_grads, false);
  for (size_t i = 0; i < rows; i++) {
    void *p = row_of(a, b->scores, i), *grad = row_of(a, b->score_grads, i);
    scale_row(a->wide, p, p, 1, columns, exponentiate(b, i));
    if (a->dropout > 0) {
      draw_row(b, i);
      drop(b, grad);
    }
    through_softmax(a->wide, grad, p, columns);
    if (a->dropout > 0) drop(b, p);
    if (a->mask_grad)
      scale_row(a->wide, dense_rows(a, a->mask_grad, top + i, a->keys).data, grad, 1, columns, 1);
  }
  multiply(b, columns, a->value_width, rows, transposed(b->scores), out_grad,
           dense_rows(a, a->value_grad, b->head * a->keys, a->value_width), true);
  multiply(b, columns, a->width, rows, transposed(b->score_grads), b->scaled_query,
           dense_rows(a, a->key_grad, b->head * a->keys, a->width), true);
  matrix query_grad = dense_rows(a, a->query_grad, top, a->width);
  multiply(b, rows, a->width, columns, b->score_grads, head_of(&a->key, b->head), query_grad,
           false);
  scale_row(a->wide, query_grad.data, query_grad.data, 1, rows * a->width, a->scale);
}

void rl_attend_backward(void *attention, size_t begin, size_t end, int thread) {
  const rl_attention *a = attention;
  for (size_t head = begin; head < end; head++)
    for (size_t index = 0; index < a->blocks; index++) {
      block b;
      start_block(&b, a, head, index, thread);
      block_backward(&b);
    }
}

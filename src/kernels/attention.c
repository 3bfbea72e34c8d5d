#include "kernels/attention.h"

#include <math.h>

#include "kernels/attention_block.h"
#include "kernels/gemm_pack.h"
#include "kernels/random.h"
#include "kernels/softmax.h"

// Keys and values are packed once for each block, which favours tall blocks. The scores should
// still fit the L2 cache, and short blocks skip more of a causal triangle.
enum { MOST_ROWS = 120, MOST_CAUSAL_ROWS = 60, FEW_ROWS = 36 };
enum { CACHED_SCORES = 1 << 17, MOST_SCORES = 1 << 21 };

#define NOT_INLINED static __attribute__((noinline))

RL_INLINE uint64_t padded(uint64_t count) { return (count + 15) & ~(uint64_t)15; }

static bool heads_are_interleaved(const rl_attention *a) {
  return a->queries == 1 && a->heads > 1 && !a->wide && !a->causal && a->dropout == 0 &&
         a->key.column_stride == 1 && a->value.column_stride == 1 &&
         a->key.row_stride >= 2 * (ptrdiff_t)a->width;
}

static size_t gemm_floats(const rl_attention *a) {
  if (a->interleaved) return 0;
  size_t most =
      rl_max_size(rl_max_size(a->block_rows, a->keys), rl_max_size(a->width, a->value_width));
  return rl_gemm_scratch(most, most, most);
}

uint64_t rl_plan_attention(rl_attention *a, bool backward) {
  a->interleaved = !backward && heads_are_interleaved(a);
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

// Planning a short head's product would cost as much as doing it. Whole tiles are written, so the
// rows of `c` must have room for them.
static void multiply_one_block(const rl_gemm *g, float *scratch) {
  rl_pack_panels(scratch, &g->b, 0, g->k, 0, g->n);
  rl_tile_run run = {g->k,      g->a.data,        g->a.rows.stride, scratch,
                     g->c.data, g->c.rows.stride, rl_tile_zeros};
  for (size_t row = 0, rows; row < g->m; row += rows) {
    rows = rl_tile_rows(g->m - row);
    run.a = g->a.data + (ptrdiff_t)row * run.a_stride;
    run.c = g->c.data + (ptrdiff_t)row * run.c_stride;
    rl_multiply_tiles(&run, rows, rl_ceil_div(g->n, RL_TILE_COLUMNS));
  }
}

// c[m, n] = x[m, k] y[k, n], plus what `c` held if `adds`.
NOT_INLINED void multiply(const block *b, size_t m, size_t n, size_t k, matrix x, matrix y,
                          matrix c, bool adds) {
  if (!b->a->wide) {
    rl_gemm g = {m,
                 n,
                 k,
                 rl_strided_matrix(x.data, x.row_stride, x.column_stride),
                 rl_strided_matrix(y.data, y.row_stride, y.column_stride),
                 rl_strided_matrix(c.data, c.row_stride, 1),
                 .accumulate = adds};
    bool is_one_block = m >= 4 && n && n <= RL_MAX_PACKED && k && k <= RL_MAX_PACKED;
    if (is_one_block && !adds && x.column_stride == 1 &&
        rl_round_up(n, RL_TILE_COLUMNS) <= (size_t)c.row_stride)
      multiply_one_block(&g, b->gemm_scratch);
    else rl_gemm_f32(&g, b->gemm_scratch);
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

void rl_start_attention_block(block *b, const rl_attention *a, size_t head, size_t index,
                              size_t share) {
  b->a = a;
  b->head = head;
  b->first = rl_min_size(index * a->block_rows, a->queries);
  b->rows = rl_min_size(a->block_rows, a->queries - b->first);
  b->columns = a->causal ? rl_min_size(a->keys, b->first + b->rows) : a->keys;
  b->gemm_scratch = (float *)(a->scratch + share * a->scratch_bytes);
  b->words = (uint32_t *)b->gemm_scratch + gemm_floats(a);
  b->scaled_query = dense_rows(a, b->words + padded(a->keys), 0, (size_t)padded(a->width));
  b->scores =
      dense_rows(a, row_of(a, b->scaled_query, a->block_rows), 0, (size_t)padded(b->columns));
  b->score_grads = dense_rows(a, b->scores.data, a->block_rows, (size_t)b->scores.row_stride);
  matrix query = head_of(&a->query, head);
  for (size_t i = 0; i < b->rows; i++)
    scale_row(a->wide, row_of(a, b->scaled_query, i), row_of(a, query, b->first + i),
              query.column_stride, a->width, a->scale);
}

NOT_INLINED void score_block(block *b, const rl_attention *a, size_t head, size_t index,
                             int thread) {
  rl_start_attention_block(b, a, head, index, (size_t)thread);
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

__attribute__((noinline)) double rl_exponentiate_scores(const block *b, size_t i) {
  const rl_attention *a = b->a;
  void *row = row_of(a, b->scores, i);
  size_t n = a->causal ? rl_min_size(b->columns, b->first + i + 1) : b->columns;
  if (a->mask.heads) apply_mask(b, b->first + i, row, n);
  // Rows are padded to whole vectors, which the loops then need not stop short of.
  if (!a->wide) {
    for (; n % 8; n++) ((float *)row)[n] = -INFINITY;
    RL_COMPACT
    for (size_t j = n; j < (size_t)b->scores.row_stride; j += 4)
      rl_v_store((float *)row + j, rl_v_splat(0));
  }
  double top = a->wide ? rl_row_max_f64(row, n) : rl_row_max_f32(row, n);
  if (top == -INFINITY) top = 0;
  double sum =
      a->wide ? rl_row_exp_sum_f64(row, row, n, top) : rl_row_exp_sum_f32(row, row, n, (float)top);
  RL_COMPACT
  for (size_t j = n; a->wide && j < b->columns; j++) ((double *)row)[j] = 0;
  return sum == 0 ? 0 : 1 / sum;
}

static void draw_words(uint32_t *words, const rl_attention *a, uint64_t query, size_t columns) {
  rl_random_words(words, a->seed, query * (padded(a->keys) / 4), rl_ceil_div(columns, 4));
}

NOT_INLINED void draw_row(const block *b, size_t i) {
  draw_words(b->words, b->a, (uint64_t)b->head * b->a->queries + b->first + i, b->columns);
}

static uint32_t least_kept_word(const rl_attention *a) {
  return (uint32_t)(a->dropout * UINT32_MAX);
}
static double kept_factor(const rl_attention *a) {
  return a->dropout < 1 ? 1 / (1 - a->dropout) : 0;
}

void rl_attention_dropout_factors(const rl_attention *a, size_t rows, uint32_t *words) {
  for (size_t row = 0; row < rows; row++) {
    draw_words(words, a, row, a->keys);
    RL_COMPACT
    for (size_t j = 0; j < a->keys; j++)
      put(a->wide, a->output, row * a->keys + j,
          words[j] >= least_kept_word(a) ? kept_factor(a) : 0);
  }
}

// Applies dropout to a row, by the words that were last drawn.
NOT_INLINED void drop(const block *b, void *row) {
  const rl_attention *a = b->a;
  uint32_t threshold = least_kept_word(a);
  double factor = kept_factor(a);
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
    score_block(&b, a, item / a->blocks, item % a->blocks, thread);
    for (size_t i = 0; i < b.rows; i++) {
      factors[i] = rl_exponentiate_scores(&b, i);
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
    scale_row(a->wide, p, p, 1, a->wide ? columns : rl_round_up(columns, 4),
              rl_exponentiate_scores(b, i));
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
      score_block(&b, a, head, index, thread);
      block_backward(&b);
    }
}

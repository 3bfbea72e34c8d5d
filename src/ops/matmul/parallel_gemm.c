#include "ops/matmul/parallel_gemm.h"

#include "core/object.h"
#include "kernels/gemm_pack.h"
#include "parallel/parallel.h"

enum {
  WANTED_PIECES = 8,
  LEAST_WORK = 1 << 20,        // Multiplications in a piece.
  LEAST_SKINNY_WORK = 1 << 16, // The same, when each waits for memory.
  MOST_PARTIAL_SUMS = 1 << 16, // Elements of a result whose terms may be split.
  MOST_SKINNY_TERMS = 1 << 13, // A longer running sum would lose accuracy.
};

typedef struct {
  const rl_gemm *first;
  rl_gemm_locator *locate;
  const void *context;
  size_t rows, columns, terms;                   // The size of a piece.
  size_t row_pieces, column_pieces, term_pieces; // How many there are in one product.
  float *scratch;
  size_t scratch_floats; // For each thread.
  float *partial_sums;   // Dense results for each piece of the terms but the first.
} gemm_job;

static rl_gemm product_at(const gemm_job *job, size_t index) {
  rl_gemm g = *job->first;
  if (index) job->locate(job->context, index, &g);
  return g;
}

// Each item is a whole product. Only the pointers change, since copying the rest costs more than a
// tiny product.
static void multiply_whole(void *context, size_t begin, size_t end, int thread) {
  const gemm_job *job = context;
  const rl_gemm *first = job->first;
  rl_gemm g = *first;
  for (size_t i = begin; i < end; i++) {
    g.a.data = first->a.data;
    g.b.data = first->b.data;
    g.c.data = first->c.data;
    g.row_bias = first->row_bias;
    if (i) job->locate(job->context, i, &g);
    rl_gemm_f32(&g, job->scratch + thread * job->scratch_floats);
  }
}

static float *partial_sum(const gemm_job *job, size_t index, size_t term_piece) {
  return job->partial_sums +
         (index * (job->term_pieces - 1) + term_piece - 1) * job->first->m * job->first->n;
}

static void multiply_pieces(void *context, size_t begin, size_t end, int thread) {
  const gemm_job *job = context;
  size_t blocks = job->row_pieces * job->column_pieces, pieces = blocks * job->term_pieces;
  for (size_t i = begin; i < end; i++) {
    rl_gemm g = product_at(job, i / pieces);
    size_t term_piece = i % pieces / blocks, term = term_piece * job->terms;
    size_t row = i % blocks / job->column_pieces * job->rows,
           column = i % job->column_pieces * job->columns;
    if (term_piece)
      g = (rl_gemm){
          g.m, g.n, g.k,
          g.a, g.b, rl_strided_matrix(partial_sum(job, i / pieces, term_piece), (ptrdiff_t)g.n, 1)};
    g = rl_gemm_part(&g, row, rl_min_size(job->rows, g.m - row), column,
                     rl_min_size(job->columns, g.n - column), term,
                     rl_min_size(job->terms, g.k - term));
    rl_gemm_f32(&g, job->scratch + thread * job->scratch_floats);
  }
}

// Each item is a row of a result.
static void add_partial_sums(void *context, size_t begin, size_t end, int thread) {
  const gemm_job *job = context;
  size_t m = job->first->m, n = job->first->n;
  for (size_t i = begin; i < end; i++) {
    rl_gemm g = product_at(job, i / m);
    float *c = g.c.data + (ptrdiff_t)(i % m) * g.c.rows.stride;
    const float *first = partial_sum(job, i / m, 1) + i % m * n;
    size_t j = 0;
    for (; job->term_pieces <= WANTED_PIECES && j + 4 <= n; j += 4) {
      rl_f32x4 sum = rl_v_load(c + j);
      for (size_t p = 0; p < job->term_pieces - 1; p++) sum += rl_v_load(first + p * m * n + j);
      rl_v_store(c + j, sum);
    }
    for (; j < n; j++) {
      double sum = c[j];
      for (size_t p = 0; p < job->term_pieces - 1; p++) sum += first[p * m * n + j];
      c[j] = (float)sum;
    }
  }
}

// Doubles the pieces of a dimension while more are `wanted` and each keeps `least` of its `size`.
static void split(size_t *pieces, size_t size, size_t least, size_t *wanted) {
  for (; *wanted > 1 && size / *pieces >= 2 * least; *wanted = (*wanted + 1) / 2) *pieces *= 2;
}

// Splitting the rows repeats the packing of `b`, splitting the columns repeats the reading of `a`,
// and splitting the terms needs a pass to add the parts. Each is done only while it costs little.
static void plan_pieces(gemm_job *job, size_t count, double work, bool skinny) {
  const rl_gemm *g = job->first;
  size_t rows = 1, columns = skinny ? 1 : rl_ceil_div(g->n, RL_MAX_PACKED), terms = 1;
  double affordable = work / (skinny ? LEAST_SKINNY_WORK : LEAST_WORK);
  size_t wanted = rl_ceil_div(WANTED_PIECES, count);
  if (affordable < (double)wanted) wanted = (size_t)affordable;
  wanted = rl_ceil_div(wanted, columns);
  bool may_split_terms = (double)count * (double)g->m * (double)g->n <= MOST_PARTIAL_SUMS &&
                         rl_axis_is_dense(&g->c.columns);
  if (skinny) {
    // Each piece should read one stretch of memory.
    bool terms_are_dense = (g->n < g->m ? g->a.columns : g->b.rows).stride == 1;
    if (may_split_terms)
      terms = rl_min_size(rl_ceil_div(g->k, MOST_SKINNY_TERMS),
                          (size_t)MOST_PARTIAL_SUMS * 16 / (count * g->m * g->n));
    if (may_split_terms && !terms_are_dense) split(&terms, g->k, 64, &wanted);
    if (g->n < g->m) split(&rows, g->m, 16, &wanted);
    else split(&columns, g->n, 16, &wanted);
  } else {
    if (may_split_terms) split(&terms, g->k, 2 * RL_MAX_PACKED, &wanted);
    split(&rows, g->m, 256, &wanted);
    split(&columns, g->n, rl_axis_is_dense(&g->a.columns) ? 64 : 128, &wanted);
    if (rows * columns * terms * count == 1) {
      wanted = rl_min_size(wanted, 2);
      split(&rows, g->m, 64, &wanted);
      split(&columns, g->n, 32, &wanted);
    }
  }
  job->rows = rl_round_up(rl_ceil_div(g->m, rows), 12);
  job->columns = rl_round_up(rl_ceil_div(g->n, columns), RL_TILE_COLUMNS);
  job->terms = terms > 1 ? rl_round_up(rl_ceil_div(g->k, terms), 8) : g->k;
  job->row_pieces = rl_ceil_div(g->m, job->rows);
  job->column_pieces = rl_ceil_div(g->n, job->columns);
  job->term_pieces = terms > 1 ? rl_ceil_div(g->k, job->terms) : 1;
}

bool rl_parallel_gemm(const rl_gemm *first, size_t count, rl_gemm_locator *locate,
                      const void *context) {
  size_t m = first->m, n = first->n, k = first->k;
  if (!count || !m || !n) return true;
  gemm_job job = {first, locate, context};
  double work = (double)m * (double)n * ((double)k + 8);
  bool skinny = rl_gemm_is_skinny(first);
  plan_pieces(&job, count, work, skinny);
  size_t pieces = job.row_pieces * job.column_pieces * job.term_pieces, mark = rl_mark();
  job.scratch_floats = rl_gemm_scratch(m, n, k);
  size_t all_scratch = job.scratch_floats * rl_thread_count();
  job.scratch = rl_scratch(all_scratch + (job.term_pieces - 1) * count * m * n, sizeof(float));
  if (!job.scratch) return false;
  job.partial_sums = job.scratch + all_scratch;
  // A small product costs about as much to set up as 4,096 multiplications.
  double grain = (skinny ? LEAST_SKINNY_WORK : LEAST_WORK) / (work / (double)pieces + 4096);
  rl_parallel_for(count * pieces, grain < 1 ? 1 : (size_t)grain,
                  pieces > 1 ? multiply_pieces : multiply_whole, &job);
  if (job.term_pieces > 1)
    rl_parallel_for(count * m, rl_grain(n * job.term_pieces), add_partial_sums, &job);
  rl_unwind(mark);
  return true;
}

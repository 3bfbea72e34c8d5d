#include "ops/matmul/narrow_gemm.h"

#include "core/object.h"
#include "kernels/gemm.h"
#include "kernels/gemm_tile.h"
#include "parallel/parallel.h"

// A widened block and its packed copy share the L2 cache.
enum { PIECE_ROWS = 516, BLOCK_COLUMNS = 96, BLOCK_TERMS = 256 };

typedef struct {
  rl_gemm whole;
  const rl_narrow_matrix *w;
  bool transposed;
  size_t rows, columns, terms; // The size of a piece, and the depth of its blocks.
  float *scratch;
  size_t scratch_floats; // For each thread.
} narrow_job;

static void multiply_pieces(void *context, size_t begin, size_t end, int thread) {
  const narrow_job *job = context;
  const rl_gemm *whole = &job->whole;
  float *block = job->scratch + (size_t)thread * job->scratch_floats;
  size_t across = rl_ceil_div(whole->n, job->columns);
  for (size_t piece = begin; piece < end; piece++) {
    size_t row = piece / across * job->rows, column = piece % across * job->columns;
    size_t m = rl_min_size(job->rows, whole->m - row);
    size_t n = rl_min_size(job->columns, whole->n - column);
    for (size_t term = 0; term < whole->k; term += job->terms) {
      size_t k = rl_min_size(job->terms, whole->k - term);
      rl_block_range range = job->transposed ? (rl_block_range){column, n, term, k}
                                             : (rl_block_range){term, k, column, n};
      job->w->widen(job->w->source, block, &range);
      rl_gemm g = rl_gemm_part(whole, row, m, column, n, term, k);
      g.b = job->transposed ? rl_strided_matrix(block, 1, (ptrdiff_t)k)
                            : rl_strided_matrix(block, (ptrdiff_t)n, 1);
      g.accumulate = term > 0;
      rl_gemm_f32(&g, block + job->columns * job->terms);
    }
  }
}

void rl_narrow_gemm(float *c, const float *a, size_t m, const rl_narrow_matrix *w,
                    bool transposed) {
  size_t n = transposed ? w->rows : w->columns, k = transposed ? w->columns : w->rows;
  rl_gemm whole = {m,
                   n,
                   k,
                   .a = rl_strided_matrix(a, (ptrdiff_t)k, 1),
                   .b = rl_strided_matrix(a, 0, 0),
                   .c = rl_strided_matrix(c, (ptrdiff_t)n, 1)};
  narrow_job job = {whole,
                    w,
                    transposed,
                    rl_even_block(m, PIECE_ROWS, 12),
                    rl_even_block(n, BLOCK_COLUMNS, 16),
                    rl_even_block(k, BLOCK_TERMS, 32)};
  job.scratch_floats = job.columns * job.terms + rl_gemm_scratch(job.rows, job.columns, job.terms);
  job.scratch = rl_scratch(job.scratch_floats * (size_t)rl_thread_count(), sizeof(float));
  if (!job.scratch) return;
  rl_parallel_for(rl_ceil_div(m, job.rows) * rl_ceil_div(n, job.columns),
                  rl_grain(job.rows * job.columns * job.terms / 32), multiply_pieces, &job);
}

// Runs a float64 kernel on each matrix of a batch.
#pragma once

#include "core/call.h"
#include "kernels/linalg/mat.h"

// Does problem `index`. Returns 0, or a number that tells its caller what went wrong.
typedef size_t rl_matrix_task(const void *context, size_t index, rl_workspace w);

typedef struct {
  size_t index, code; // Of the first problem that failed. The code is 0 if none did.
} rl_batch_failure;

// Threads share out the problems, or work together on each if they are few and large. Each costs
// about `work` multiplications, takes `space` doubles, and calls products of sizes up to `size`.
rl_batch_failure rl_run_batch(size_t count, double work, uint64_t space, size_t size,
                              rl_matrix_task *task, const void *context);

// The same for factorisations of the matrices in `a`, which may take `space` beside what the
// kernels take for themselves. The context is the call.
rl_batch_failure rl_factor_each(const rl_call *c, const rl_tensor *a, uint64_t space,
                                rl_matrix_task *task);

// Matrix `index` of `t`. The view has no data unless `t` is float64.
rl_mat rl_matrix_at(const rl_tensor *t, size_t index);

void rl_load_matrix(rl_mat to, const rl_tensor *t, size_t index);

// Stores `from` as item `index` of the dense `t`. A complex item is stored from its parts.
void rl_store_matrix(rl_tensor *t, size_t index, rl_mat from);

// A new tensor with the batch dimensions of `a`, and then `sizes`.
rl_tensor *rl_new_batch(const rl_tensor *a, rl_dtype dtype, rl_ints sizes);

// "the matrix", or "the matrix at [1, 2] in the batch". The text lasts until the next call.
const char *rl_matrix_name(const rl_tensor *a, size_t index);

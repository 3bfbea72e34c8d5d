// Walks several tensors together. It broadcasts them, and merges dimensions so that the innermost
// runs are as long as their layouts allow.
//
//   rl_iter it;
//   rl_iter_init(&it, rl_shape(out), RL_TENSORS(out, in));
//   for (rl_run run = rl_runs(&it, 0, it.numel); rl_next_run(&run);)
//     use(run.n, run.at[0], it.stride[0][0], run.at[1], it.stride[1][0]);
#pragma once

#include "core/tensor.h"

enum { RL_MAX_OPERANDS = 6 };

typedef struct {
  int count, ndim; // ndim is at least 1, and dimension 0 is the innermost.
  size_t numel;
  size_t size[RL_MAX_DIMS];
  ptrdiff_t stride[RL_MAX_OPERANDS][RL_MAX_DIMS]; // In bytes.
  char *start[RL_MAX_OPERANDS];
} rl_iter;

// Visits `shape` in row-major order. Every operand must broadcast to it.
void rl_iter_init(rl_iter *it, rl_ints shape, rl_tensors operands);

// The same, in the order that suits the memory of the first operand.
void rl_iter_init_any_order(rl_iter *it, rl_ints shape, rl_tensors operands);

// If the innermost runs are very short and the next dimension is longer, makes that the innermost.
void rl_iter_lengthen_runs(rl_iter *it);

// Leaves the innermost dimension to the caller, so that each element is now a row. There must be
// another.
void rl_iter_drop_innermost(rl_iter *it);

typedef struct {
  size_t n;
  char *at[RL_MAX_OPERANDS];
  const rl_iter *it;
  size_t remaining;
  size_t index[RL_MAX_DIMS];
} rl_run;

// A cursor before the first run of elements [begin, end).
rl_run rl_runs(const rl_iter *it, size_t begin, size_t end);
bool rl_next_run(rl_run *run);

// Steps through memory in unsigned arithmetic, since a tensor may span more than half of it.
static inline char *rl_advance(const void *address, size_t steps, ptrdiff_t stride) {
  return (char *)((uintptr_t)address + steps * (size_t)stride);
}

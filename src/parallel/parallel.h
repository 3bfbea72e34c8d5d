// Splits work by the size of the problem and never by the number of threads, so that results are
// bit-identical on any number of them.
#pragma once

#include <stddef.h>

// Does items [begin, end). It cannot fail, allocate or call an op. `thread` is below
// rl_thread_count(), and picks the task's share of scratch memory.
typedef void rl_task(void *context, size_t begin, size_t end, int thread);

// Calls `task` for each piece of [0, count). Every piece but the last has `grain` items (at least
// 1), so begin / grain numbers the pieces. Tasks may not call this themselves.
void rl_parallel_for(size_t count, size_t grain, rl_task *task, void *context);

int rl_thread_count(void);

// A grain for items that each cost about as much as adding `cost` floats.
static inline size_t rl_grain(size_t cost) {
  enum { COST_PER_PIECE = 1 << 15 };
  return cost >= COST_PER_PIECE ? 1 : COST_PER_PIECE / (cost ? cost : 1);
}

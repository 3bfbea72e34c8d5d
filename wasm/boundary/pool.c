// The thread pool, for js/runtime/pool.ts on the calling thread and pool-thread.mjs on the others.
#include "parallel/pool.h"

#include "boundary.h"

RL_EXPORT(resizePool) void resize_pool(int count, bool may_block, uintptr_t stack_limit) {
  rl_resize_pool(count, may_block, stack_limit);
}

RL_EXPORT(haltPool) void halt_pool(void) { rl_halt_pool(); }
RL_EXPORT(workerFault) rl_pool_fault *worker_fault(void) { return &rl_worker_fault; }

RL_EXPORT(servePool) void serve_pool(int thread, uint32_t *stack_floor) {
  rl_serve_pool(thread, stack_floor);
}

// Returns where to write the trace, or NULL if another worker trapped first.
RL_EXPORT(claimFault) char *claim_fault(int thread, bool overflowed) {
  return rl_claim_fault(thread, overflowed) ? rl_worker_fault.trace : NULL;
}

RL_EXPORT(reportFault) void report_fault(void) { rl_report_fault(); }

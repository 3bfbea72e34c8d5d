// The threads behind rl_parallel_for. The host starts them, and each then calls rl_serve_pool.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { RL_MAX_THREADS = 32 };

// Makes room for workers 1 to count - 1, and returns once any others have left. Work is never kept
// waiting for a worker that has not arrived. A calling thread that may not block spins instead, and
// one whose stack has passed below `stack_limit` works alone.
void rl_resize_pool(int count, bool may_block, uintptr_t stack_limit);

// Tells every worker to leave, without waiting. For use after a crash.
void rl_halt_pool(void);

// Does pieces of work until the pool has no room for `thread`. If `stack_floor` is given, a piece
// that overwrites that word traps.
void rl_serve_pool(int thread, volatile uint32_t *stack_floor);

// What stopped a worker. js/runtime/pool.ts reads it.
typedef struct {
  _Atomic int32_t thread; // 0 if nothing did.
  _Atomic int32_t overflowed;
  char trace[8192];
} rl_pool_fault;

extern rl_pool_fault rl_worker_fault;

// For the host of a worker that has trapped. The first to claim the fault fills in its trace and
// then reports it, which makes the calling thread trap too.
bool rl_claim_fault(int thread, bool overflowed);
void rl_report_fault(void);

#ifndef __wasm__
// Natively the workers are pthreads. A count of 1 joins them all.
void rl_set_threads(int count);
#endif

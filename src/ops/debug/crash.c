// Real faults on demand, for testing core dumps and the tools that read them.
#include <stdatomic.h>

#include "ops/op.h"

__attribute__((noinline)) static char overflow_stack(const volatile char *callers_frame) {
  volatile char frame[1024];
  frame[0] = callers_frame[0];
  return frame[0] ? (char)(overflow_stack(frame) + frame[0]) : 0;
}

// The calling thread leaves the fault to a worker, unless none comes within a few seconds.
static void fault_on_worker(void *context, size_t begin, size_t end, int thread) {
  atomic_bool *taken = context;
  if (thread == 0 && rl_thread_count() > 1)
    for (uint64_t spin = 0; spin < (uint64_t)1 << 33 && !*taken; spin++) continue;
  if (!atomic_exchange(taken, true)) overflow_stack("on");
}

static rl_tensor *crash(rl_call *c) {
  const rl_crash_args *a = c->args;
  atomic_bool taken = false;
  // A read here straddles the end of the address space, so it fails even in a full-size memory.
  volatile uintptr_t address = UINTPTR_MAX - 3;
  if (a->kind == RL_KIND_OUT_OF_BOUNDS) (void)*(volatile uint64_t *)address;
  if (a->kind == RL_KIND_STACK_OVERFLOW) overflow_stack("on");
  if (a->kind == RL_KIND_WORKER) rl_parallel_for(2, 1, fault_on_worker, &taken);
  __builtin_trap();
}

RL_OP(crash, "crash({abort|outOfBounds|stackOverflow|worker} kind='abort') -> ()",
      "Faults on purpose.", .forward = crash);

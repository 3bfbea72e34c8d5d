// Threads claim pieces by counting `unclaimed` down. The job cannot end while one of its pieces is
// held, so a thread reads it only after a claim, and a late worker simply finds the next job.
#include "parallel/parallel.h"

#include "core/error.h"
#include "parallel/host.h"
#include "parallel/pool.h"

// About 100 microseconds: longer than the gap between the ops of a training step.
enum { MOST_SPINS = 1 << 18, LEAST_SPINS = MOST_SPINS / 64 };
enum { STACK_CANARY = 0x5afe57ac, CACHE_LINE = 128 };

static struct {
  rl_task *task;
  void *context;
  size_t count, grain, pieces;
  uint32_t pages;
} job;

// Sleepers wait for `rings` to change. Ringing costs one load while there are none.
typedef struct {
  _Atomic uint32_t rings, sleepers;
} bell;

static struct {
  _Alignas(CACHE_LINE) _Atomic size_t unclaimed;
  _Alignas(CACHE_LINE) _Atomic size_t unfinished;
  _Alignas(CACHE_LINE) _Atomic int threads;
  _Atomic bool serving[RL_MAX_THREADS];
  _Atomic bool broken;
  bell for_workers, for_caller;
  bool caller_may_block;
  uintptr_t caller_stack_limit;
} pool;

static int caller_spins = MOST_SPINS;

rl_pool_fault rl_worker_fault;

static void ring(bell *b, uint32_t most) {
  if (b->sleepers == 0) return;
  b->rings++;
  rl_wake(&b->rings, most);
}

// Spins, and then sleeps until `b` rings. It may return before the condition holds.
//
// On a busy machine the thread that is waited for may need this very core, and spinning only delays
// it. So each spin in vain halves the next, and one that succeeds restores it.
static inline void wait_for(bool (*condition)(int thread), int thread, bell *b, bool may_block,
                            int *spins) {
  for (int spin = 0, most = *spins; spin < most; spin++) {
    if (!condition(thread)) continue;
    if (spin) *spins = MOST_SPINS;
    return;
  }
  if (*spins > LEAST_SPINS) *spins /= 2;
  if (!may_block) return;
  b->sleepers++;
  uint32_t rings = b->rings;
  if (!condition(thread)) rl_sleep_while(&b->rings, rings);
  b->sleepers--;
}

static bool worker_is_called(int thread) { return pool.unclaimed || thread >= pool.threads; }
static bool job_is_over(int thread) { return !pool.unfinished || pool.broken; }

static bool surplus_has_left(int threads) {
  for (int thread = threads; thread < RL_MAX_THREADS; thread++)
    if (pool.serving[thread]) return false;
  return true;
}

static void run_pieces(int thread, volatile uint32_t *stack_floor) {
  size_t left = pool.unclaimed;
  while (left > 0) {
    if (!atomic_compare_exchange_weak(&pool.unclaimed, &left, left - 1)) continue;
    rl_see_pages(job.pages);
    size_t begin = (job.pieces - left) * job.grain;
    if (stack_floor) *stack_floor = STACK_CANARY;
    job.task(job.context, begin, left > 1 ? begin + job.grain : job.count, thread);
    if (stack_floor && *stack_floor != STACK_CANARY) {
      rl_worker_fault.overflowed = true;
      __builtin_trap();
    }
    if (--pool.unfinished == 0) ring(&pool.for_caller, 1);
    left = pool.unclaimed;
  }
}

static void run_alone(size_t count, size_t grain, rl_task *task, void *context) {
  for (size_t begin = 0, end; begin < count; begin = end) {
    end = count - begin > grain ? begin + grain : count;
    task(context, begin, end, 0);
  }
}

void rl_parallel_for(size_t count, size_t grain, rl_task *task, void *context) {
  if (count <= grain || pool.threads <= 1 ||
      (uintptr_t)__builtin_frame_address(0) < pool.caller_stack_limit) {
    run_alone(count, grain, task, context);
    return;
  }
  job.task = task;
  job.context = context;
  job.count = count;
  job.grain = grain;
  job.pieces = (count - 1) / grain + 1;
  job.pages = rl_memory_pages();
  pool.unfinished = job.pieces;
  pool.unclaimed = job.pieces;
  ring(&pool.for_workers, job.pieces < RL_MAX_THREADS ? job.pieces - 1 : RL_MAX_THREADS);
  run_pieces(0, NULL);
  while (!job_is_over(0))
    wait_for(job_is_over, 0, &pool.for_caller, pool.caller_may_block, &caller_spins);
  RL_ASSERT(!pool.broken);
}

int rl_thread_count(void) { return pool.threads > 1 ? pool.threads : 1; }

void rl_serve_pool(int thread, volatile uint32_t *stack_floor) {
  int spins = MOST_SPINS;
  pool.serving[thread] = true;
  while (thread < pool.threads) {
    run_pieces(thread, stack_floor);
    wait_for(worker_is_called, thread, &pool.for_workers, true, &spins);
  }
  pool.serving[thread] = false;
  ring(&pool.for_caller, 1);
}

void rl_resize_pool(int count, bool may_block, uintptr_t stack_limit) {
  RL_ASSERT(count >= 1 && count <= RL_MAX_THREADS);
  pool.caller_may_block = may_block;
  pool.caller_stack_limit = stack_limit;
  pool.threads = count;
  ring(&pool.for_workers, RL_MAX_THREADS);
  while (!surplus_has_left(count))
    wait_for(surplus_has_left, count, &pool.for_caller, may_block, &caller_spins);
}

void rl_halt_pool(void) {
  pool.unclaimed = 0;
  pool.threads = 1;
  ring(&pool.for_workers, RL_MAX_THREADS);
}

bool rl_claim_fault(int thread, bool overflowed) {
  int32_t nobody = 0;
  if (!atomic_compare_exchange_strong(&rl_worker_fault.thread, &nobody, thread)) return false;
  if (overflowed) rl_worker_fault.overflowed = true;
  return true;
}

void rl_report_fault(void) {
  pool.broken = true;
  pool.unclaimed = 0;
  ring(&pool.for_caller, 1);
}

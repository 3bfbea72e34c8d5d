// The thread pool: each item is done once, and the caller sees every write, while workers come,
// go, spin and sleep.
#define _POSIX_C_SOURCE 200809L
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

#include "ops/op.h"
#include "parallel/pool.h"

enum { MOST_ITEMS = 1000 };

typedef struct {
  size_t grain;
  int threads;
  int visits[MOST_ITEMS];
  size_t items_by_thread[RL_MAX_THREADS];
} tally;

static void visit(void *context, size_t begin, size_t end, int thread) {
  tally *t = context;
  RL_ASSERT(thread < t->threads && begin % t->grain == 0 && end - begin <= t->grain);
  for (size_t i = begin; i < end; i++) t->visits[i]++;
  t->items_by_thread[thread] += end - begin;
}

static void check_coverage(size_t count, size_t grain) {
  tally t = {.grain = grain, .threads = rl_thread_count()};
  rl_parallel_for(count, grain, visit, &t);
  for (size_t i = 0; i < MOST_ITEMS; i++) RL_ASSERT(t.visits[i] == (i < count));
  if (count <= grain) RL_ASSERT(t.items_by_thread[0] == count);
}

static void nap(void) { nanosleep(&(struct timespec){.tv_nsec = 30000000}, NULL); }

// Ends only if every thread takes a piece, so a lost wake-up hangs it.
static void meet(void *context, size_t begin, size_t end, int thread) {
  atomic_int *arrived = context;
  ++*arrived;
  while (*arrived < rl_thread_count() || thread-- > 0) nap();
}

static float sum_of_products(void) {
  size_t mark = rl_mark();
  rl_tensor *x = rl_new_tensor(RL_F32, RL_INTS(300, 1001));
  for (int i = 0; i < x->numel; i++) ((float *)x->data)[i] = 1.0f / (float)(i + 1);
  rl_tensor *product = rl_matmul(x, rl_transpose(rl_narrow(rl_mul(x, x), 0, 0, 9), 0, 1));
  float sum = 0;
  for (int i = 0; i < product->numel; i++) sum += ((float *)product->data)[i];
  rl_unwind(mark);
  return sum;
}

int main(void) {
  float expected = sum_of_products();
  const int thread_counts[] = {2, 4, 3, 1};
  for (int round = 0; round < 4; round++) {
    rl_set_threads(thread_counts[round]);
    for (size_t job = 0; job < 500; job++) check_coverage(job * 37 % MOST_ITEMS, 1 + job % 61);
    nap();
    atomic_int arrived = 0;
    rl_parallel_for((size_t)rl_thread_count(), 1, meet, &arrived);
    RL_ASSERT(sum_of_products() == expected);
  }
  puts("the pool covers each item once on 1 to 4 threads");
}

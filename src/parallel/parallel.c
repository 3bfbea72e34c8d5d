#include "parallel/parallel.h"

void rl_parallel_for(size_t count, size_t grain, rl_task *task, void *context) {
  for (size_t begin = 0, end; begin < count; begin = end) {
    end = count - begin > grain ? begin + grain : count;
    task(context, begin, end, 0);
  }
}

int rl_thread_count(void) { return 1; }

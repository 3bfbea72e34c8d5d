// The pool's host in native builds.
#include "parallel/host.h"
#include "parallel/pool.h"

#ifndef __wasm__
#include <pthread.h>

#include "core/error.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

void rl_sleep_while(_Atomic uint32_t *word, uint32_t value) {
  pthread_mutex_lock(&lock);
  while (*word == value) pthread_cond_wait(&changed, &lock);
  pthread_mutex_unlock(&lock);
}

void rl_wake(_Atomic uint32_t *word, uint32_t count) {
  pthread_mutex_lock(&lock);
  pthread_cond_broadcast(&changed);
  pthread_mutex_unlock(&lock);
}

static void *serve(void *thread) {
  rl_serve_pool((int)(intptr_t)thread, NULL);
  return NULL;
}

void rl_set_threads(int count) {
  static pthread_t workers[RL_MAX_THREADS];
  static int running = 1;
  rl_resize_pool(count, true, 0);
  while (running > count) pthread_join(workers[--running], NULL);
  for (; running < count; running++)
    RL_ASSERT(pthread_create(&workers[running], NULL, serve, (void *)(intptr_t)running) == 0);
}
#endif

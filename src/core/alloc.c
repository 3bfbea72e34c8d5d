#include "core/alloc.h"

#include <stdlib.h>

#include "core/error.h"

bool (*rl_reclaim)(double bytes);

static size_t live_blocks;
static uint32_t requests_until_failure;
static bool failure_lasts;

static bool told_to_fail(void) {
  if (requests_until_failure == 0) return false;
  if (requests_until_failure == 1 && failure_lasts) return true;
  return --requests_until_failure == 0;
}

static void *allocate(size_t bytes) {
  void *block = malloc(bytes);
  // What the host frees may not be enough, and then it has another way to make room.
  for (int tries = 2; !block && tries > 0 && rl_reclaim && rl_reclaim((double)bytes); tries--)
    block = malloc(bytes);
  return block;
}

void *rl_alloc(uint64_t bytes) {
  if (rl_failed()) return NULL;
  void *block = bytes > RL_MAX_BYTES || told_to_fail() ? NULL : allocate(bytes ? (size_t)bytes : 1);
  RL_REQUIRE(block, RL_ERR_OUT_OF_MEMORY, "out of memory while allocating %llu bytes",
             (unsigned long long)bytes);
  live_blocks++;
  return block;
}

void rl_free(void *block) {
  if (!block) return;
  live_blocks--;
  free(block);
}

size_t rl_live_blocks(void) { return live_blocks; }

void rl_fail_allocation(uint32_t nth, bool lasting) {
  requests_until_failure = nth;
  failure_lasts = lasting;
}

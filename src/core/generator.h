// The state of a stream of random numbers. It is a counter, so any part of the stream can be
// computed by any thread.
#pragma once

#include <stdint.h>

typedef struct {
  uint64_t seed, position;
} rl_generator;

extern rl_generator rl_default_generator;

// Takes `blocks` 128-bit blocks from `generator` (the default one if NULL) and returns where they
// start. Call it once nothing more can fail, since a failed op must not advance the stream.
rl_generator rl_take_random(rl_generator *generator, uint64_t blocks);

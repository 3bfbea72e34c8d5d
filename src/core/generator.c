#include "core/generator.h"

rl_generator rl_default_generator;

rl_generator rl_take_random(rl_generator *generator, uint64_t blocks) {
  if (!generator) generator = &rl_default_generator;
  rl_generator start = *generator;
  generator->position += blocks;
  return start;
}

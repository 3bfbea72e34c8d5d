// Fills tensors from a generator.
#pragma once

#include "core/generator.h"
#include "core/tensor.h"

typedef enum { RL_DRAW_UNIFORM, RL_DRAW_NORMAL, RL_DRAW_BERNOULLI, RL_DRAW_WORDS } rl_distribution;

// Fills `t`, which is contiguous, and returns it. The parameters are (low, high), (mean, std) or
// (probability, value). RL_DRAW_WORDS fills an int64 tensor with random bits; the rest need floats.
rl_tensor *rl_draw(rl_tensor *t, rl_generator *generator, rl_distribution distribution, double a,
                   double b);

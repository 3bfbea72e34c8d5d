// The last ops and the shapes that they were given, kept in memory for core dumps. It is always on.
#pragma once

#include "core/call.h"

enum { RL_RECORDED_CALLS = 32, RL_RECORDED_INPUTS = 4 };

typedef struct {
  int32_t dtype, ndim;
  int64_t shape[RL_MAX_DIMS];
} rl_recorded_input;

typedef struct {
  const rl_op *op; // NULL in an entry not yet used.
  rl_phase phase;
  int32_t input_count;
  rl_recorded_input inputs[RL_RECORDED_INPUTS];
} rl_recorded_call;

// A ring of outermost calls. The ops that an op is made of would crowd out the user's.
typedef struct {
  uint32_t oldest;
  rl_recorded_call calls[RL_RECORDED_CALLS];
} rl_call_record;

extern rl_call_record rl_crash_record;

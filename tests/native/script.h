// Reads the calls that tests/hardening/script.js writes.
#pragma once

#include "core/call.h"

enum { SLOT_COUNT = 8 };

// The results of earlier calls. Each holds a reference.
extern rl_tensor *slots[SLOT_COUNT];

typedef struct {
  const rl_op *op;
  rl_value args[RL_MAX_PARAMS];
  rl_tensor *destination;
  bool in_place;
  int backward; // The order of the gradients to take.
  int slot;
} scripted_call;

// Builds the arguments, which the enclosing mark owns. Fails if a tensor's layout is refused.
bool read_call(const char *line, scripted_call *call);

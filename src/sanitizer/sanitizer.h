// The observer that finds where NaNs and infinities are born, and casts that overflow.
#pragma once

#include "core/call.h"

// js/debug/numerics-error.ts lists the same kinds in the same order.
typedef enum { RL_BORN_NAN, RL_BORN_INF, RL_CAST_OVERFLOW } rl_problem_kind;

// What a bad element is in: a result, an argument, or an argument's gradient.
typedef enum { RL_IN_RESULT, RL_IN_ARGUMENT, RL_IN_GRADIENT } rl_problem_site;

// The host takes the facts of a report, and words it.
typedef struct {
  // Returns the number of the user's current stack.
  uint32_t (*remember_origin)(const char *op, bool in_place);
  void (*forget_problems)(void);

  // A report starts with this. `op` is NULL for the adding up of gradients.
  void (*note_problem)(rl_problem_kind kind, const char *op, bool in_place, rl_phase phase,
                       uint32_t origin, const char *index, double value, rl_dtype dtype);

  // Where the value is: in the result, or in a parameter (`item` of it, if it is a list) or its
  // gradient.
  void (*note_site)(rl_problem_site site, const char *name, int length, int item);

  void (*note_input)(const char *name, int length, int item, const char *label, rl_dtype dtype,
                     const char *shape, double least, double greatest, double nans,
                     double infinities);

  // The backward nodes, from the one at fault towards the loss.
  void (*note_node)(const char *name);
} rl_sanitizer_host;

// NULL turns the sanitizer off.
void rl_set_sanitizer(const rl_sanitizer_host *host);

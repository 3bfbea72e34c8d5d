// The sanitizer's parts: sanitizer.c decides what to blame, sanitizer_replay.c finds the true
// value, and sanitizer_report.c tells js/debug/sanitize-report.ts.
#pragma once

#include "core/call.h"
#include "observe/sanitizer_scan.h"

// js/debug/numerics-error.ts lists the same kinds in the same order.
typedef enum { RL_BORN_NAN, RL_BORN_INF, RL_CAST_OVERFLOW } rl_problem_kind;

// What a bad element is in: a result, an argument, or an argument's gradient.
typedef enum { RL_IN_RESULT, RL_IN_ARGUMENT, RL_IN_GRADIENT } rl_problem_site;

typedef struct {
  rl_problem_kind kind;
  rl_problem_site site;
  int which; // The number of the result, of the parameter, or of the tensor among c->inputs.
  const rl_tensor *tensor;
  rl_dtype dtype; // What the value had to fit.
  rl_element element;
} rl_problem;

// The element as the call gives it when run again in float64, or NaN if that cannot be done.
double rl_replay_wide(const rl_call *c, const rl_problem *problem);

// Notes the edges of a backward node that has run, so that a report can retrace them.
void rl_remember_edges(const rl_call *c);

// Describes the problem to the host. `name` is the op that the user called.
void rl_report_problem(const rl_call *c, const char *name, const rl_problem *problem);

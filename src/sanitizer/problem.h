// What the sanitizer's parts share: sanitizer.c decides what to blame, replay.c finds the true
// value, and report.c tells the host.
#pragma once

#include "sanitizer/sanitizer.h"
#include "sanitizer/scan.h"

extern const rl_sanitizer_host *rl_sanitizer_listener;

typedef struct {
  rl_problem_kind kind;
  rl_problem_site site;
  int which; // The number of the result, of the parameter, or of the tensor among c->inputs.
  const rl_tensor *tensor;
  rl_dtype dtype; // What the value had to fit.
  rl_element element;
} rl_problem;

// Whether integer arithmetic wrapped around, as the same call in float64 shows.
bool rl_find_wrap(const rl_call *c, rl_problem *problem);

// The element as the call gives it when run again in float64, or NaN if that cannot be done.
double rl_replay_wide(const rl_call *c, const rl_problem *problem);

// Notes the edges of a backward node that has run, so that a report can retrace them.
void rl_remember_edges(const rl_call *c);

// Describes the problem to the host. `name` is the op that the user called.
void rl_report_problem(const rl_call *c, const char *name, const rl_problem *problem);

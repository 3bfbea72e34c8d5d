// Writes a log of calls, ranges and allocations, from which the host builds the profiler's events.
//
// The log is a sequence of doubles, which js/profiler/log.ts reads. Each record starts with its
// kind:
//   ENTER     time, backward, stack, name, argument count, arguments
//   LEAVE     time, sequence, flops
//   SETTLE    (the frees since the last LEAVE were that call's temporaries)
//   MEMORY    time, change, address, total
//   OPEN      time, range
//   CLOSE     time, range
// A name is its length in bytes, then the bytes, padded. An argument is a kind letter of
// core/call.h, a count, and that many values; a tensor's are dtype, whether it is a number, its
// value if so, its rank, shape and strides.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  double (*now)(void);        // In microseconds.
  double (*take_stack)(void); // Returns a number for the user's stack. NULL leaves stacks out.
  // `dropped` is how many events have been left out so far.
  void (*drain)(const double *log, size_t words, size_t dropped);
  bool shapes, memory;
  size_t max_events;
} rl_profiler_settings;

void rl_start_profiler(const rl_profiler_settings *settings);

// Drains the log last, so it also serves after a crash, when the host's drain does not return.
void rl_stop_profiler(void);

// Opening returns false if the limit leaves the range out, and then it must not be closed.
bool rl_open_range(int range);
void rl_close_range(int range);

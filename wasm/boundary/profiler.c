#include "observe/profiler.h"

#include "boundary.h"

RL_IMPORT(profilerNow) double host_now(void);
RL_IMPORT(profilerTakeStack) double host_take_stack(void);
RL_IMPORT(profilerDrain) void host_drain(const double *log, size_t words, size_t dropped);

RL_EXPORT(startProfiler)
void start_profiler(bool shapes, bool memory, bool stacks, size_t max_events) {
  rl_start_profiler(&(rl_profiler_settings){host_now, stacks ? host_take_stack : NULL, host_drain,
                                            shapes, memory, max_events});
}

RL_EXPORT(stopProfiler) void stop_profiler(void) { rl_stop_profiler(); }
RL_EXPORT(openRange) bool open_range(int range) { return rl_open_range(range); }
RL_EXPORT(closeRange) void close_range(int range) { rl_close_range(range); }

// What watches calls. Forward ops at every depth and backward nodes all pass through here.
#pragma once

#include "core/call.h"

typedef struct {
  // Before the call runs. It is already rl_current_call.
  void (*enter)(rl_call *c);
  // After it has run, while its results or gradients are alive. rl_failed() tells how it went, and
  // the observer may fail the call itself.
  void (*leave)(rl_call *c);
  // After a forward call has also released its temporaries. Only the profiler is told.
  void (*settle)(void);
} rl_observer;

// From the outermost to the innermost, so that the profiler does not time the other two.
typedef enum { RL_CRASH_RECORD, RL_SANITIZER, RL_PROFILER, RL_OBSERVER_SLOTS } rl_observer_slot;

// NULL turns the slot off.
void rl_set_observer(rl_observer_slot slot, const rl_observer *observer);

extern unsigned rl_active_observers;
void rl_notify_enter(rl_call *c);
void rl_notify_leave(rl_call *c);
void rl_notify_settle(void);

static inline void rl_enter_call(rl_call *c) {
  c->parent = rl_current_call;
  rl_current_call = c;
  if (rl_active_observers) rl_notify_enter(c);
}

static inline void rl_leave_call(rl_call *c) {
  if (rl_active_observers) rl_notify_leave(c);
  rl_current_call = c->parent;
}

static inline void rl_settle_call(void) {
  if (rl_active_observers >> RL_PROFILER) rl_notify_settle();
}

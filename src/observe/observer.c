#include "observe/observer.h"

unsigned rl_active_observers;

static const rl_observer *observers[RL_OBSERVER_SLOTS];

void rl_set_observer(rl_observer_slot slot, const rl_observer *observer) {
  observers[slot] = observer;
  rl_active_observers = (rl_active_observers & ~(1u << slot)) | (observer ? 1u << slot : 0);
}

void rl_notify_enter(rl_call *c) {
  for (int slot = 0; slot < RL_OBSERVER_SLOTS; slot++)
    if (observers[slot] && observers[slot]->enter) observers[slot]->enter(c);
}

void rl_notify_leave(rl_call *c) {
  for (int slot = RL_OBSERVER_SLOTS - 1; slot >= 0; slot--)
    if (observers[slot] && observers[slot]->leave) observers[slot]->leave(c);
}

void rl_notify_settle(void) { observers[RL_PROFILER]->settle(); }

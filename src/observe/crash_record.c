#include "observe/crash_record.h"

#include "observe/observer.h"

rl_call_record rl_crash_record;

static void record_inputs(rl_recorded_call *entry, rl_tensors tensors) {
  for (int i = 0; i < tensors.n && entry->input_count < RL_RECORDED_INPUTS; i++) {
    const rl_tensor *t = tensors.v[i];
    if (!t) continue;
    rl_recorded_input *input = &entry->inputs[entry->input_count++];
    input->dtype = t->dtype;
    input->ndim = t->ndim;
    // Volatile, or this becomes a memcpy, which is a slow call into the engine.
    volatile int64_t *shape = input->shape;
    for (int d = 0; d < t->ndim; d++) shape[d] = t->shape[d];
  }
}

static void record_call(rl_call *c) {
  if (c->parent) return;
  rl_recorded_call *entry = &rl_crash_record.calls[rl_crash_record.oldest];
  rl_crash_record.oldest = (rl_crash_record.oldest + 1) % RL_RECORDED_CALLS;
  entry->op = c->op;
  entry->phase = c->phase;
  entry->input_count = 0;
  if (c->phase == RL_BACKWARD) record_inputs(entry, c->inputs);
  else
    for (int i = 0; c->op->kinds[i]; i++) record_inputs(entry, rl_arg_tensors(c, i));
}

__attribute__((constructor)) static void start_recording(void) {
  static const rl_observer recorder = {.enter = record_call};
  rl_set_observer(RL_CRASH_RECORD, &recorder);
}

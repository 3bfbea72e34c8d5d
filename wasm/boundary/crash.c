// Where things lie in memory, so that the host can read them without running a crashed core.
#include <stddef.h>

#include "boundary.h"
#include "observe/crash_record.h"

// js/runtime/crash-record.ts names these in the same order.
RL_EXPORT(memoryMap) const uintptr_t *memory_map(void) {
  static const uintptr_t map[] = {
      (uintptr_t)&rl_current_call,
      offsetof(rl_call, op),
      offsetof(rl_call, phase),
      offsetof(rl_op, name),

      (uintptr_t)&rl_crash_record.oldest,
      (uintptr_t)rl_crash_record.calls,
      RL_RECORDED_CALLS,
      sizeof(rl_recorded_call),
      offsetof(rl_recorded_call, op),
      offsetof(rl_recorded_call, phase),
      offsetof(rl_recorded_call, input_count),
      offsetof(rl_recorded_call, inputs),
      sizeof(rl_recorded_input),
      offsetof(rl_recorded_input, dtype),
      offsetof(rl_recorded_input, ndim),
      offsetof(rl_recorded_input, shape),

      (uintptr_t)&rl_newest_tensor,
      offsetof(rl_tensor, next),
      offsetof(rl_tensor, id),
      offsetof(rl_tensor, handles),
      offsetof(rl_tensor, name),
      offsetof(rl_tensor, storage),
      offsetof(rl_tensor, dtype),
      offsetof(rl_tensor, ndim),
      offsetof(rl_tensor, is_number),
      offsetof(rl_tensor, numel),
      offsetof(rl_tensor, offset),
      offsetof(rl_tensor, shape),
      offsetof(rl_tensor, strides),
      offsetof(rl_storage, data),
      offsetof(rl_storage, bytes),
  };
  return map;
}

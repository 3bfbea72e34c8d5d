// What the exports share. An export that can fail returns 0 with the error set.
#pragma once

#include "core/error.h"
#include "core/tensor.h"

#define RL_EXPORT(name) __attribute__((export_name(#name)))

// js/runtime/core.ts supplies these through provideImport.
#define RL_IMPORT(name) __attribute__((import_module("host"), import_name(#name)))

// Gives the host one reference to `t`, which may be NULL.
rl_tensor *rl_hand_over(rl_tensor *t);

// The same for each of a list. Returns the count followed by the tensors, valid until the next
// call.
uint32_t *rl_hand_over_list(rl_tensors list);

// A key by which the host can ask for the dtype and shape of `t` after it is gone.
int32_t rl_remember_shape(const rl_tensor *t);

// Where the host writes lists and text for the next call.
extern char *rl_inbox;

// The first `count` tensors in the inbox, held for the running call: the user's code may reuse the
// inbox, or dispose of them, while they are still needed.
rl_tensor **rl_read_inbox(int count);

// Brackets an export that makes temporaries or may fail. `subject` starts its error message.
typedef struct {
  size_t mark;
  const char *subject;
} rl_entry;

static inline rl_entry rl_enter(const char *subject) {
  rl_entry entry = {rl_mark(), rl_error_subject};
  rl_error_subject = subject;
  return entry;
}

// Returns whether all went well.
static inline bool rl_exit(rl_entry entry) {
  rl_unwind(entry.mark);
  rl_error_subject = entry.subject;
  return !rl_failed();
}

static inline rl_tensor *rl_exit_with(rl_entry entry, rl_tensor *result) {
  result = rl_failed() ? NULL : rl_hand_over(result);
  rl_exit(entry);
  return result;
}

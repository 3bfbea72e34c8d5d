// Errors are a sticky status and a message. After a failure every op returns NULL at once, so a
// chain of op calls needs one check, made before its result is dereferenced.
#pragma once

#include <stdbool.h>

// js/runtime/errors.ts lists the same codes in the same order.
typedef enum {
  RL_OK,
  RL_ERR_INVALID_ARGUMENT,
  RL_ERR_SHAPE,
  RL_ERR_DTYPE,
  RL_ERR_INDEX,
  RL_ERR_OVERLAP,
  RL_ERR_AUTOGRAD,
  RL_ERR_OUT_OF_MEMORY,
  RL_ERR_STATE,
  RL_ERR_TOO_HARD,
  RL_ERR_NUMERICS,
  RL_ERR_CALLBACK, // The host holds the exception that its callback threw.
} rl_status;

extern rl_status rl_error_status;

// What the user called. It starts each message.
extern const char *rl_error_subject;

static inline bool rl_failed(void) { return rl_error_status != RL_OK; }

// Records the first failure and returns NULL. Needs no memory.
void *rl_fail(rl_status status, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Tells the host of something that is allowed but probably a mistake. The subject and the format
// together are its cause.
void rl_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));
extern void (*rl_warning_listener)(const char *message, const char *subject, const char *format);

const char *rl_error_message(void);
void rl_clear_error(void);

// Fails with a message and returns NULL (or false) from the enclosing function unless `condition`.
#define RL_REQUIRE(condition, status, ...) \
  do {                                     \
    if (!(condition)) {                    \
      rl_fail(status, __VA_ARGS__);        \
      return 0;                            \
    }                                      \
  } while (0)

// For our own bugs, never for a caller's input.
#define RL_ASSERT(condition) ((condition) ? (void)0 : __builtin_trap())

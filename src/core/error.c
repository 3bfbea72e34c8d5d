#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>

rl_status rl_error_status;
const char *rl_error_subject;

static char message[1024];

void (*rl_warning_listener)(const char *message, const char *subject, const char *format);

static void write_message(const char *format, va_list values) {
  int used = rl_error_subject ? snprintf(message, sizeof message, "%s: ", rl_error_subject) : 0;
  if ((size_t)used < sizeof message)
    vsnprintf(message + used, sizeof message - (size_t)used, format, values);
}

void *rl_fail(rl_status status, const char *format, ...) {
  if (rl_failed()) return NULL;
  rl_error_status = status;
  va_list values;
  va_start(values, format);
  write_message(format, values);
  va_end(values);
  return NULL;
}

void rl_warn(const char *format, ...) {
  if (rl_failed() || !rl_warning_listener) return;
  va_list values;
  va_start(values, format);
  write_message(format, values);
  va_end(values);
  rl_warning_listener(message, rl_error_subject, format);
}

const char *rl_error_message(void) { return message; }

void rl_clear_error(void) { rl_error_status = RL_OK; }

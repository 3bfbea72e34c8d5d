#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>

rl_status rl_error_status;
const char *rl_error_subject;

static char message[1024];

void *rl_fail(rl_status status, const char *format, ...) {
  if (rl_failed()) return NULL;
  rl_error_status = status;
  int used = rl_error_subject ? snprintf(message, sizeof message, "%s: ", rl_error_subject) : 0;
  va_list values;
  va_start(values, format);
  vsnprintf(message + used, sizeof message - (size_t)used, format, values);
  va_end(values);
  return NULL;
}

const char *rl_error_message(void) { return message; }

void rl_clear_error(void) { rl_error_status = RL_OK; }

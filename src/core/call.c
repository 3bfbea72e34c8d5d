#include "core/call.h"

rl_call *rl_current_call;

const char *rl_param_name(const rl_op *op, int i, int *length) {
  const char *name = op->param_names;
  for (; i > 0; i--) name = strchr(name, ' ') + 1;
  *length = (int)strcspn(name, " ");
  return name;
}

#include "script.h"

#include <stdlib.h>

#include "ops/op.h"

rl_tensor *slots[SLOT_COUNT];

static char *cursor;

static int64_t read_int(void) { return strtoll(cursor, &cursor, 10); }

static bool read_word(const char *word) {
  size_t length = strlen(word);
  cursor += strspn(cursor, " ");
  if (strncmp(cursor, word, length) != 0) return false;
  cursor += length;
  return true;
}

static double read_float(void) { return read_word("none") ? RL_NO_FLOAT : strtod(cursor, &cursor); }

static rl_ints read_ints(void) {
  int n = (int)read_int();
  int64_t *values = n > 0 ? rl_scratch((size_t)n, sizeof *values) : NULL;
  for (int i = 0; values && i < n; i++) values[i] = read_int();
  return (rl_ints){values, n};
}

static rl_tensor *read_new_tensor(void) {
  rl_dtype dtype = (rl_dtype)read_int();
  bool needs_grad = read_int() && rl_is_differentiable(dtype);
  rl_ints shape = read_ints(), strides = read_ints();
  int64_t offset = read_int(), count = read_int();
  rl_tensor *values = rl_new_tensor(RL_F64, RL_INTS(count));
  for (int64_t i = 0; values && i < count; i++) ((double *)values->data)[i] = read_float();
  rl_tensor *t = rl_restride(rl_dense_copy(values, dtype), shape, strides.v, offset);
  return t && rl_set_requires_grad(t, needs_grad) ? t : NULL;
}

static rl_tensor *read_tensor(void) {
  if (rl_failed() || read_word("none")) return NULL;
  if (read_word("bool")) return rl_boolean(read_int());
  if (read_word("int")) return rl_int(read_int());
  if (read_word("float")) return rl_float(read_float());
  if (read_word("new")) return read_new_tensor();
  RL_ASSERT(read_word("slot"));
  rl_tensor *earlier = slots[read_int()];
  return earlier ? earlier : rl_ones(RL_INTS(2, 2), RL_F32);
}

static rl_tensors read_tensors(void) {
  int n = (int)read_int();
  rl_tensor **items = rl_scratch((size_t)n, sizeof *items);
  for (int i = 0; items && i < n; i++) items[i] = read_tensor();
  return (rl_tensors){items, n};
}

static rl_value read_value(char kind) {
  switch (kind) {
    case RL_KIND_TENSOR:
    case RL_KIND_MUTATED: return (rl_value){.tensor = read_tensor()};
    case RL_KIND_TENSORS: return (rl_value){.tensors = read_tensors()};
    case RL_KIND_INTS: return (rl_value){.ints = read_ints()};
    case RL_KIND_FLOAT: return (rl_value){.real = read_float()};
    case RL_KIND_BOOL: return (rl_value){.flag = read_int()};
    case RL_KIND_DTYPE: return (rl_value){.dtype = (rl_dtype)read_int()};
    case RL_KIND_GENERATOR: return (rl_value){.generator = NULL};
    default: return (rl_value){.integer = read_int()};
  }
}

bool read_call(const char *line, scripted_call *call) {
  cursor = strchr(line, ' ');
  call->op = rl_ops[read_int()];
  bool has_out = read_word("out");
  call->in_place = read_word("inPlace");
  RL_ASSERT(has_out || call->in_place || read_word("plain"));
  call->slot = (int)read_int();
  call->backward = (int)read_int();
  for (int i = 0; call->op->kinds[i] && !rl_failed(); i++)
    call->args[i] = read_value(call->op->kinds[i]);
  call->destination = has_out ? read_tensor() : NULL;
  if (call->in_place && !rl_failed()) {
    rl_tensor **self = &call->args[0].tensor;
    if ((*self)->is_number || ((*self)->requires_grad && rl_is_leaf(*self)))
      *self = rl_clone(*self);
    call->destination = *self;
  }
  return !rl_failed();
}

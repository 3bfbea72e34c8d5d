// Op calls from the host, and their errors. js/tensor/arguments.ts writes the slots.
#include "boundary.h"
#include "core/alloc.h"
#include "ops/op.h"

typedef enum {
  NOT_A_NUMBER,
  FLOAT_NUMBER,
  INT_NUMBER,
  BOOL_NUMBER,
  INT_LIST,
  COMPLEX_NUMBER
} number_kind;

// A list, a complex number or a generator is an offset into the inbox, which may move while the
// host fills it.
typedef struct {
  uint32_t offset;
  int32_t count;
} inbox_list;

typedef union {
  rl_value value;
  inbox_list list;
  struct {
    rl_tensor *tensor;
    number_kind kind;
    union {
      double real;
      int64_t integer;
      inbox_list list;
    };
  } operand;
} slot;

static slot slots[RL_MAX_PARAMS];

enum { INITIAL_INBOX_BYTES = 4096 };
static _Alignas(8) char initial_inbox[INITIAL_INBOX_BYTES];
char *rl_inbox = initial_inbox;

RL_EXPORT(slots) slot *get_slots(void) { return slots; }

// Makes room for `bytes` and keeps the first `used`. The host asks only for more than it has.
RL_EXPORT(reserveInbox) char *reserve_inbox(size_t bytes, size_t used) {
  if (bytes <= INITIAL_INBOX_BYTES) return rl_inbox;
  char *larger = rl_alloc(bytes);
  if (!larger) return NULL;
  memcpy(larger, rl_inbox, used);
  if (rl_inbox != initial_inbox) rl_free(rl_inbox);
  return rl_inbox = larger;
}

static rl_tensor *tensor_of(inbox_list list) {
  rl_tensor *t = rl_new_tensor(RL_I64, RL_INTS(list.count));
  if (t) memcpy(t->data, rl_inbox + list.offset, t->storage->bytes);
  return t;
}

static rl_tensor *read_tensor(const slot *s) {
  switch (s->operand.kind) {
    case FLOAT_NUMBER: return rl_float(s->operand.real);
    case INT_NUMBER: return rl_int(s->operand.integer);
    case BOOL_NUMBER: return rl_boolean(s->operand.integer);
    case INT_LIST: return tensor_of(s->operand.list);
    case COMPLEX_NUMBER: {
      const double *parts = (const double *)(rl_inbox + s->operand.list.offset);
      return rl_complex_number(parts[0], parts[1]);
    }
    default: return s->operand.tensor;
  }
}

static void read_arguments(const rl_op *op, rl_value *args) {
  for (int i = 0; op->kinds[i]; i++) {
    const slot *s = &slots[i];
    switch (op->kinds[i]) {
      case RL_KIND_TENSOR: args[i].tensor = read_tensor(s); break;
      case RL_KIND_TENSORS:
        args[i].tensors = (rl_tensors){(rl_tensor **)(rl_inbox + s->list.offset), s->list.count};
        break;
      case RL_KIND_INTS:
        args[i].ints = (rl_ints){(int64_t *)(rl_inbox + s->list.offset), s->list.count};
        break;
      case RL_KIND_GENERATOR:
        args[i].generator = s->list.count > 0 ? (rl_generator *)(rl_inbox + s->list.offset) : NULL;
        break;
      default: args[i].integer = s->value.integer;
    }
  }
}

// Returns a new handle. With a destination, or without a result, it returns 1 instead.
RL_EXPORT(call) uintptr_t call(int index, rl_tensor *destination, bool in_place) {
  rl_entry entry = rl_enter(rl_ops[index]->name);
  rl_value args[RL_MAX_PARAMS];
  read_arguments(rl_ops[index], args);
  rl_tensor *result = rl_dispatch_one(rl_ops[index], args, destination, in_place);
  return result && !destination ? (uintptr_t)rl_exit_with(entry, result) : rl_exit(entry);
}

RL_EXPORT(callForList) uint32_t *call_for_list(int index) {
  rl_entry entry = rl_enter(rl_ops[index]->name);
  rl_value args[RL_MAX_PARAMS];
  read_arguments(rl_ops[index], args);
  uint32_t *list = rl_hand_over_list(rl_dispatch(rl_ops[index], args, NULL, false));
  rl_exit(entry);
  return list;
}

RL_EXPORT(errorMessage) const char *error_message(void) { return rl_error_message(); }

// Also clears it.
RL_EXPORT(takeStatus) rl_status take_status(void) {
  rl_status status = rl_error_status;
  rl_clear_error();
  return status;
}

RL_EXPORT(defaultGenerator) rl_generator *default_generator(void) { return &rl_default_generator; }

#include "observe/profiler.h"

#include "core/error.h"
#include "observe/observer.h"

enum { ENTER, LEAVE, SETTLE, MEMORY, OPEN, CLOSE };
enum { LOG_WORDS = 4096, LONGEST_LIST = 64 };

static rl_profiler_settings settings;
static double log_words[LOG_WORDS];
static size_t used, events, dropped;
static size_t dropped_depth; // How many of the running calls were left out.

static void put(double word) {
  log_words[used++] = word;
  if (used < LOG_WORDS) return;
  settings.drain(log_words, used, dropped);
  used = 0;
}

static bool has_room(void) {
  bool fits = events < settings.max_events;
  ++*(fits ? &events : &dropped);
  return fits;
}

static void put_name(const char *name, bool in_place) {
  size_t length = strlen(name);
  put((double)(length + in_place));
  // Six bytes to a word stay exact.
  for (size_t start = 0; start < length + in_place; start += 6) {
    uint64_t bytes = 0;
    for (size_t i = start; i < start + 6 && i < length + in_place; i++)
      bytes |= (uint64_t)(i < length ? (uint8_t)name[i] : '_') << 8 * (i - start);
    put((double)bytes);
  }
}

static double number_in(const rl_tensor *t) {
  if (!t->is_number || !t->data) return 0;
  if (rl_real_dtype(t->dtype) == RL_F64) return *(const double *)t->data;
  return t->dtype == RL_I64 ? (double)*(const int64_t *)t->data : *(const uint8_t *)t->data;
}

static void put_tensor(const rl_tensor *t) {
  put(t->dtype);
  put(t->is_number && t->data);
  put(number_in(t));
  put(t->ndim);
  for (int d = 0; d < t->ndim; d++) put((double)t->shape[d]);
  for (int d = 0; d < t->ndim; d++) put((double)t->strides[d]);
}

static void put_tensors(char kind, rl_tensors tensors) {
  int count = tensors.n < LONGEST_LIST ? tensors.n : LONGEST_LIST;
  put(kind);
  put(count);
  for (int k = 0; k < count; k++) put_tensor(tensors.v[k]);
}

static void put_argument(const rl_call *c, int i) {
  char kind = c->op->kinds[i];
  const rl_value *arg = &rl_args(c)[i];
  double value = 0;
  bool given = true;
  switch (kind) {
    case RL_KIND_TENSOR:
    case RL_KIND_MUTATED:
    case RL_KIND_TENSORS: return put_tensors(kind, rl_arg_tensors(c, i));
    case RL_KIND_INTS: {
      int count = arg->ints.n < LONGEST_LIST ? arg->ints.n : LONGEST_LIST;
      put(kind);
      put(count);
      for (int k = 0; k < count; k++) put((double)arg->ints.v[k]);
      return;
    }
    case RL_KIND_FLOAT: given = rl_float_given(value = arg->real); break;
    case RL_KIND_BOOL: value = arg->flag; break;
    case RL_KIND_DTYPE: given = (value = arg->dtype) >= 0; break;
    case RL_KIND_GENERATOR: given = false; break;
    default: value = (double)arg->integer, given = arg->integer != RL_NO_INT;
  }
  put(kind);
  put(given);
  if (given) put(value);
}

// A backward node's arguments are the gradients that reach it.
static void put_arguments(const rl_call *c) {
  bool backward = c->phase == RL_BACKWARD;
  int count = !settings.shapes ? 0 : backward ? c->grads.n : (int)strlen(c->op->kinds);
  if (count > LONGEST_LIST) count = LONGEST_LIST;
  put(count);
  for (int i = 0; i < count; i++) {
    if (backward) put_tensors(RL_KIND_TENSOR, (rl_tensors){&c->grads.v[i], c->grads.v[i] != NULL});
    else put_argument(c, i);
  }
}

static void enter(rl_call *c) {
  if (!has_room()) {
    dropped_depth++;
    return;
  }
  double stack = settings.take_stack && !c->parent ? settings.take_stack() : -1;
  put(ENTER);
  put(settings.now());
  put(c->phase == RL_BACKWARD);
  put(stack);
  put_name(c->op->name, c->in_place);
  put_arguments(c);
}

// For a gradient that is not made of counted ops: one operation for each element that it computes.
static double backward_flops(const rl_call *c) {
  double flops = 0;
  for (int i = 0; i < c->inputs.n; i++) {
    const rl_tensor *grad = c->input_grads[i];
    if (grad && (!c->grad || grad->storage != c->grad->storage)) flops += (double)grad->numel;
  }
  return flops;
}

static double flops_of(const rl_call *c) {
  const rl_op *op = c->op;
  if (rl_failed() || op->flags & RL_MOVES || !(op->flops || op->map)) return 0;
  if (c->phase == RL_BACKWARD) return backward_flops(c);
  return op->flops ? op->flops(c) : (double)c->result->numel;
}

static void leave(rl_call *c) {
  if (dropped_depth) {
    dropped_depth--;
    return;
  }
  put(LEAVE);
  put(settings.now());
  put((double)c->sequence);
  put(flops_of(c));
}

static void settle(void) {
  if (settings.memory && !dropped) put(SETTLE);
}

static void note_storage(const rl_storage *storage, int64_t change) {
  if (change == 0 || !has_room()) return;
  put(MEMORY);
  put(settings.now());
  put((double)change);
  put((double)(uintptr_t)storage->data);
  put((double)rl_storage_stats.allocated_bytes);
}

void rl_start_profiler(const rl_profiler_settings *wanted) {
  static const rl_observer observer = {enter, leave, settle};
  settings = *wanted;
  used = events = dropped = dropped_depth = 0;
  rl_storage_watcher = settings.memory ? note_storage : NULL;
  rl_set_observer(RL_PROFILER, &observer);
}

void rl_stop_profiler(void) {
  rl_set_observer(RL_PROFILER, NULL);
  rl_storage_watcher = NULL;
  settings.drain(log_words, used, dropped);
}

static void put_range(int kind, int range) {
  put(kind);
  put(settings.now());
  put(range);
}

bool rl_open_range(int range) {
  if (!has_room()) return false;
  put_range(OPEN, range);
  return true;
}

void rl_close_range(int range) { put_range(CLOSE, range); }

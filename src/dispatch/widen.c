#include "dispatch/widen.h"

#include "autograd/algebra.h"
#include "dispatch/copy.h"
#include "dispatch/dispatch.h"

// `list`, with its items of the dtypes in the set `from` cast to `to`.
static rl_tensors cast_list(rl_tensors list, unsigned from, rl_dtype to) {
  rl_tensor **items = rl_scratch((size_t)list.n, sizeof *items);
  if (!items) return (rl_tensors){0};
  for (int i = 0; i < list.n; i++) {
    rl_tensor *t = list.v[i];
    items[i] = t && from >> t->dtype & 1 ? rl_cast_recorded(t, to) : t;
  }
  return (rl_tensors){items, list.n};
}

// The dtype that the call asks for, or else the one that its tensors promote to.
static rl_dtype natural_dtype(const rl_call *c) {
  rl_tensor *operands[RL_MAX_PARAMS];
  rl_dtype of_lists = RL_NO_DTYPE;
  int count = 0;
  for (; c->op->kinds[count]; count++) {
    char kind = c->op->kinds[count];
    const rl_value *arg = &rl_args(c)[count];
    if (kind == RL_KIND_DTYPE && arg->dtype != RL_NO_DTYPE) return arg->dtype;
    if (kind == RL_KIND_TENSORS)
      of_lists = rl_promote_dtypes(of_lists, rl_result_dtype(arg->tensors));
    operands[count] = kind == RL_KIND_TENSOR ? arg->tensor : NULL;
  }
  return rl_promote_dtypes(of_lists, rl_result_dtype((rl_tensors){operands, count}));
}

// An op may write to an argument without declaring it, as batch norm does to its statistics. A new
// storage has version 0, so any write to a widened copy shows.
static bool was_written(const rl_call *c, int i, const rl_value *wide) {
  char kind = c->op->kinds[i];
  return (kind == RL_KIND_TENSOR || kind == RL_KIND_MUTATED) &&
         wide[i].tensor != rl_args(c)[i].tensor && wide[i].tensor->storage->version;
}

static void write_back(const rl_call *c, const rl_value *wide) {
  for (int i = 0; c->op->kinds[i] && !rl_failed(); i++) {
    if (!was_written(c, i, wide)) continue;
    if (c->op->kinds[i] == RL_KIND_MUTATED) rl_copy_elements(rl_args(c)[i].tensor, wide[i].tensor);
    else rl_copy_recorded(rl_args(c)[i].tensor, wide[i].tensor);
  }
}

rl_tensor *rl_run_undeclared(rl_call *c, unsigned undeclared) {
  const rl_op *op = c->op;
  if (undeclared & RL_COMPLEXES && op->on_complex) return op->on_complex(c);
  if (undeclared & ~RL_HALVES) {
    rl_check_dtype((rl_dtype)__builtin_ctz(undeclared & ~RL_HALVES), 0);
    return NULL;
  }
  rl_dtype dtype = natural_dtype(c), computed = dtype == RL_F64 ? RL_F64 : RL_F32;
  rl_value args[RL_MAX_PARAMS], edited[RL_MAX_PARAMS];
  for (int i = 0; op->kinds[i]; i++) {
    args[i] = rl_args(c)[i];
    if (op->kinds[i] == RL_KIND_DTYPE && rl_is_half(args[i].dtype)) args[i].dtype = RL_F32;
    rl_tensors given = rl_arg_tensors(c, i);
    if (given.n && !(op->layouts >> i & 1)) {
      rl_tensors wide = cast_list(given, RL_HALVES, computed);
      if (op->kinds[i] == RL_KIND_TENSORS) args[i].tensors = wide;
      else args[i].tensor = rl_nth(wide, 0);
    }
    edited[i] = args[i];
  }
  rl_tensors results = rl_dispatch(op, edited, NULL, false);
  if (rl_failed()) return NULL;
  if (results.n == 1 && op->kinds[0] == RL_KIND_TENSOR && results.v[0] == args[0].tensor)
    results = rl_arg_tensors(c, 0);
  else if (rl_is_half(dtype)) results = cast_list(results, 1 << RL_F32, dtype);
  rl_tensor *first = rl_return_list(c, results);
  write_back(c, args);
  return first;
}

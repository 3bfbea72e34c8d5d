// The observer that finds where NaNs and infinities are born. It looks at the ops that the user
// calls and at backward nodes, and not at what they do inside. A NaN is new if no input had one,
// and an infinity if all the inputs were finite. While results are finite, inputs are not read.
#include "sanitizer.h"

#include "boundary.h"
#include "observe/observer.h"
#include "ops/op.h"

// Returns the number of the user's current stack.
RL_IMPORT(rememberOrigin) uint32_t remember_origin(const char *op, bool in_place);
RL_IMPORT(forgetProblems) void forget_problems(void);

// What is kept from a call's start to its end, if it writes to arguments or runs the user's code.
typedef struct frame {
  struct frame *outer;
  const rl_call *call;
  bool born_inside; // In a custom Function, an op made a bad value, which it may yet discard.
  bool adds_mask;   // One of its ops passed on an infinity, perhaps from outside its arguments.
  rl_value args[RL_MAX_PARAMS]; // With copies of the tensors that the call overwrites.
} frame;

static frame *innermost;
static bool replaying;
static uint32_t last_node_origin;

// `list` has a space before and after each word.
static bool is_among(const char *word, size_t length, const char *list) {
  for (; list[1]; list = strchr(list + 1, ' '))
    if (!strncmp(list + 1, word, length) && list[length + 1] == ' ') return true;
  return false;
}

static bool is_custom(const rl_op *op) { return op->flags & RL_CUSTOM; }

// A custom Function may have any name.
static bool is_named(const rl_op *op, const char *list) {
  return is_among(op->name, strlen(op->name), list) && !is_custom(op);
}

// indexPut_ writes through a view that it makes itself, so its call has no destination.
static bool writes_by_index(const rl_op *op) { return is_named(op, " indexPut_ "); }

static bool is_mutated(const rl_op *op, int i) {
  return op->kinds[i] == RL_KIND_MUTATED || (i == 0 && writes_by_index(op));
}

static bool is_watched(const rl_call *c) { return !c->parent || is_custom(c->parent->op); }
static bool only_moves(const rl_op *op) { return op->flags & (RL_MOVES | RL_VIEW); }

// The backward pass adds gradients up with `add`, under its own name.
static bool is_accumulation(const rl_call *c) {
  return c->phase == RL_FORWARD && rl_error_subject != c->op->name && is_named(c->op, " add ");
}

static bool may_record(const rl_call *c) {
  for (int i = 0; rl_grad_enabled && c->op->kinds[i]; i++) {
    rl_tensors tensors = rl_arg_tensors(c, i);
    for (int k = 0; k < tensors.n; k++)
      if (rl_requires_grad(tensors.v[k])) return true;
  }
  return false;
}

static bool is_overwritten(const rl_call *c, int i) {
  char kind = c->op->kinds[i];
  const rl_tensor *t = kind == RL_KIND_TENSOR || kind == RL_KIND_MUTATED ? rl_input(c, i) : NULL;
  return t && rl_is_float(t->dtype) && t->numel <= RL_MAX_NUMEL && !only_moves(c->op) &&
         (is_mutated(c->op, i) || (c->destination && t->storage == c->destination->storage));
}

static void enter(rl_call *c) {
  if (replaying || !is_watched(c)) return;
  bool forward = c->phase == RL_FORWARD;
  bool writes = c->destination || strchr(c->op->kinds, RL_KIND_MUTATED) || writes_by_index(c->op);
  if (forward && may_record(c)) c->origin = remember_origin(c->op->name, c->in_place);
  if (!is_custom(c->op) && !(forward && writes)) return;
  frame *f = rl_scratch(1, sizeof *f);
  if (!f) return;
  f->outer = innermost;
  f->call = c;
  f->born_inside = false;
  f->adds_mask = false;
  innermost = f;
  for (int i = 0; c->op->kinds[i]; i++) {
    f->args[i] = rl_args(c)[i];
    if (is_overwritten(c, i))
      f->args[i].tensor = rl_dense_copy(rl_input(c, i), rl_input(c, i)->dtype);
  }
}

static unsigned scan_list(rl_tensors tensors) {
  unsigned found = 0;
  for (int i = 0; i < tensors.n; i++) found |= rl_scan(tensors.v[i]);
  return found;
}

static unsigned scan_numbers(const rl_call *c) {
  unsigned found = 0;
  for (int i = 0; c->op->kinds[i]; i++)
    if (c->op->kinds[i] == RL_KIND_FLOAT && rl_float_given(rl_args(c)[i].real))
      found |= rl_classify(rl_args(c)[i].real);
  return found & RL_HAS_NAN ? RL_HAS_EITHER : found;
}

static unsigned scan_inputs(const rl_call *c) {
  unsigned found = scan_numbers(c);
  // A custom Function's forward has put what it saves among its arguments.
  bool skips_saved = c->phase == RL_FORWARD && is_custom(c->op);
  for (int i = 0; c->op->kinds[i] && !(skips_saved && i); i++)
    found |= scan_list(rl_arg_tensors(c, i));
  if (c->phase == RL_FORWARD) return found;
  return found | scan_list(c->grads) | rl_scan(c->result) |
         scan_list((rl_tensors){c->saved, RL_MAX_SAVED});
}

// If each element of the result comes from the matching ones of the inputs, lists those of floats.
static int elementwise_sources(const rl_call *c, rl_tensor **sources) {
  if (c->phase != RL_FORWARD ||
      !(c->op->map || is_named(c->op, " add sub mul div pow exp addcmul addcdiv ")))
    return 0;
  int count = 0;
  for (int i = 0; c->op->kinds[i]; i++) {
    rl_tensor *t = rl_nth(rl_arg_tensors(c, i), 0);
    if (t && rl_is_float(t->dtype)) sources[count++] = t;
  }
  return count;
}

static bool find_birth(const rl_call *c, rl_problem *problem, rl_tensor *t, unsigned excused) {
  unsigned present = rl_scan(t);
  if (!present) return false;
  // Element by element where possible, so that a mask does not hide an overflow beside it.
  rl_tensor *sources[RL_MAX_PARAMS];
  int count = elementwise_sources(c, sources);
  unsigned wanted = present & ~excused & ~(count ? scan_numbers(c) : scan_inputs(c));
  if (!wanted || t->numel > RL_MAX_NUMEL ||
      !rl_find_new_value(&problem->element, t, wanted, (rl_tensors){sources, count})) {
    if (c->parent && innermost && !innermost->born_inside) innermost->adds_mask = true;
    return false;
  }
  problem->kind = isnan(problem->element.value) ? RL_BORN_NAN : RL_BORN_INF;
  problem->tensor = t;
  problem->dtype = t->dtype;
  return true;
}

// `c` has the arguments as they were, and `args` as they are now.
static bool find_any_birth(const rl_call *c, const rl_value *args, rl_problem *p,
                           unsigned excused) {
  if (c->phase == RL_BACKWARD) {
    p->site = RL_IN_GRADIENT;
    for (p->which = 0; p->which < c->inputs.n; p->which++) {
      rl_tensor *grad = c->input_grads[p->which];
      bool passed_on = grad && c->grad && grad->storage == c->grad->storage && !is_custom(c->op);
      if (!passed_on && find_birth(c, p, grad, excused)) return true;
    }
    return false;
  }
  if (only_moves(c->op)) return false;
  p->site = RL_IN_RESULT;
  for (p->which = 0; p->which < c->results.n; p->which++)
    if (find_birth(c, p, p->which ? c->results.v[p->which] : c->result, excused)) return true;
  p->site = RL_IN_ARGUMENT;
  for (p->which = 0; c->op->kinds[p->which]; p->which++)
    if (is_mutated(c->op, p->which) && find_birth(c, p, args[p->which].tensor, excused))
      return true;
  return false;
}

// Looks at the arguments that the op converts to the dtype of its result.
static bool find_bad_cast(const rl_call *c, rl_problem *problem) {
  const rl_tensor *target = writes_by_index(c->op) ? rl_input(c, 0) : c->result;
  if (c->phase != RL_FORWARD || !target) return false;
  for (int i = 0, length; c->op->kinds[i]; i++) {
    rl_tensor *t = rl_nth(rl_arg_tensors(c, i), 0);
    if (!t || t->dtype <= target->dtype) continue;
    const char *name = rl_param_name(c->op, i, &length);
    bool converted =
        i == 0 ? is_named(c->op, " to cast sum mean prod cumsum cumprod ")
               : (c->in_place || only_moves(c->op) || writes_by_index(c->op)) &&
                     is_among(name, (size_t)length, " src source value values fillValue ");
    *problem = (rl_problem){RL_CAST_OVERFLOW, RL_IN_ARGUMENT, i, t, target->dtype};
    if (converted && rl_find_cast_overflow(&problem->element, t, problem->dtype)) return true;
  }
  return false;
}

// Whether the op had the value in float64 and lost it by storing it.
static bool narrows(const rl_call *c) {
  for (int i = 0; c->op->kinds[i]; i++) {
    const rl_tensor *t = rl_nth(rl_arg_tensors(c, i), 0);
    if (t && t->dtype == RL_F64 && !t->is_number) return true;
  }
  return (c->grad && c->grad->dtype == RL_F64) ||
         is_named(c->op, " batchNorm instanceNorm layerNorm groupNorm rmsNorm var std ");
}

static void find_true_value(const rl_call *c, rl_problem *problem) {
  if (problem->kind != RL_BORN_INF || problem->dtype != RL_F32 || is_custom(c->op)) return;
  replaying = true;
  double value = rl_replay_wide(c, problem);
  replaying = false;
  if (!isfinite(value) || (float)value != problem->element.value) return;
  problem->element.value = value;
  if (narrows(c)) problem->kind = RL_CAST_OVERFLOW;
}

static void fail(const rl_call *c, const char *name, const rl_problem *problem) {
  rl_report_problem(c, name, problem);
  rl_fail(RL_ERR_NUMERICS, "a value is not finite or does not fit");
}

static void check(const rl_call *live, frame *f) {
  rl_call c = *live;
  if (f && !is_custom(c.op)) c.args = f->args;
  rl_problem problem;
  if (find_bad_cast(&c, &problem)) {
    forget_problems();
    return fail(&c, c.op->name, &problem);
  }
  unsigned excused = f && f->adds_mask && c.phase == RL_FORWARD ? RL_HAS_INF : 0;
  if (!find_any_birth(&c, live->args, &problem, excused)) return;
  bool accumulates = is_accumulation(live);
  frame *function = c.parent && c.phase == RL_FORWARD && !accumulates ? innermost : NULL;
  if (function && function->born_inside) return;
  if (!f || !f->born_inside) forget_problems();
  find_true_value(&c, &problem);
  if (function) {
    function->born_inside = true;
    rl_report_problem(&c, c.op->name, &problem);
  } else if (accumulates) {
    // Between two nodes, the one that ran last gave the gradient that was added.
    c.origin = strstr(rl_error_subject, "Backward") ? last_node_origin : 0;
    fail(&c, NULL, &problem);
  } else {
    fail(&c, c.op->name, &problem);
  }
}

// A cast that is a step of a composed op, such as `float()`, counts as that op's.
static void check_composed_cast(const rl_call *c) {
  const rl_call *user = c->parent;
  while (user->op->compose && !is_watched(user)) user = user->parent;
  rl_problem problem;
  if (!user->op->compose || !find_bad_cast(c, &problem)) return;
  forget_problems();
  fail(c, user->op->name, &problem);
}

static void leave(rl_call *c) {
  frame *f = innermost && innermost->call == c ? innermost : NULL;
  if (f) innermost = f->outer;
  if (replaying || rl_failed()) return;
  if (!is_watched(c)) {
    if (is_named(c->op, " cast ")) check_composed_cast(c);
    return;
  }
  // Whatever was in the memory before is nobody's fault.
  if (c->phase == RL_FORWARD && is_named(c->op, " empty emptyLike "))
    memset(c->result->data, 0, (size_t)c->result->numel * rl_item_size(c->result));
  check(c, f);
  if (c->phase != RL_BACKWARD) return;
  rl_remember_edges(c);
  last_node_origin = c->origin;
}

RL_EXPORT(setSanitizer) void set_sanitizer(bool on) {
  static const rl_observer sanitizer = {enter, leave};
  innermost = NULL;
  rl_set_observer(RL_SANITIZER, on ? &sanitizer : NULL);
}

// It looks at the ops that the user calls and at backward nodes, and not at what they do inside. A
// NaN is new if no input had one, and an infinity if all the inputs were finite. While results are
// finite, inputs are not read. All that it knows of an op comes from the op's flags.
#include "autograd/backward.h"
#include "dispatch/copy.h"
#include "observe/observer.h"
#include "sanitizer/problem.h"

const rl_sanitizer_host *rl_sanitizer_listener;

// What is kept from a call's start to its end, if it writes to arguments or runs the user's code.
typedef struct frame {
  struct frame *outer;
  const rl_call *call;
  bool born_inside; // In a custom Function, an op made a bad value, which it may yet discard.
  bool adds_mask;   // One of its ops passed on an infinity from a number or an older tensor.
  uint32_t last_id; // Of the tensors that are older than the call.
  rl_value args[RL_MAX_PARAMS]; // With copies of the tensors that the call overwrites.
} frame;

static frame *innermost;
static bool replaying;
static uint32_t last_node_origin;

static rl_tensor *tensor_at(const rl_call *c, int i) { return rl_nth(rl_arg_tensors(c, i), 0); }
static bool is_custom(const rl_op *op) { return op->flags & RL_CUSTOM; }

static bool is_mutated(const rl_op *op, int i) {
  return op->kinds[i] == RL_KIND_MUTATED || (i == 0 && op->flags & RL_WRITES_FIRST);
}

static bool is_watched(const rl_call *c) { return !c->parent || is_custom(c->parent->op); }
static bool only_moves(const rl_op *op) { return op->flags & (RL_MOVES | RL_VIEW); }
static bool is_elementwise(const rl_op *op) { return op->map || op->flags & RL_ELEMENTWISE; }

static rl_tensor *written_by(const rl_call *c) {
  return c->op->flags & RL_WRITES_FIRST ? tensor_at(c, 0) : c->result;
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
  const rl_tensor *t = c->op->kinds[i] == RL_KIND_TENSORS ? NULL : tensor_at(c, i);
  return t && t->dtype != RL_BOOL && t->numel <= RL_MAX_NUMEL && !only_moves(c->op) &&
         (is_mutated(c->op, i) || (c->destination && t->storage == c->destination->storage));
}

static void enter(rl_call *c) {
  if (replaying || !is_watched(c)) return;
  bool forward = c->phase == RL_FORWARD;
  bool writes = c->destination || strchr(c->op->kinds, RL_KIND_MUTATED) || is_mutated(c->op, 0);
  if (forward && may_record(c))
    c->origin = rl_sanitizer_listener->remember_origin(c->op->name, c->in_place);
  if (!is_custom(c->op) && !(forward && writes)) return;
  frame *f = rl_scratch(1, sizeof *f);
  if (!f) return;
  f->outer = innermost;
  f->call = c;
  f->born_inside = false;
  f->adds_mask = false;
  f->last_id = rl_newest_tensor ? rl_newest_tensor->id : 0;
  innermost = f;
  for (int i = 0; c->op->kinds[i]; i++) {
    f->args[i] = rl_args(c)[i];
    if (is_overwritten(c, i))
      f->args[i].tensor = rl_dense_copy(tensor_at(c, i), tensor_at(c, i)->dtype);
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
  return found | scan_list(c->grads) | scan_list(c->results) |
         scan_list((rl_tensors){c->saved, RL_MAX_SAVED});
}

// If each element of the result comes from the matching ones of the inputs, lists those of floats.
static int elementwise_sources(const rl_call *c, rl_tensor **sources) {
  if (c->phase != RL_FORWARD || !is_elementwise(c->op)) return 0;
  int count = 0;
  for (int i = 0; c->op->kinds[i]; i++) {
    rl_tensor *t = tensor_at(c, i);
    if (t && rl_is_differentiable(t->dtype)) sources[count++] = t;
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
      !rl_find_new_value(&problem->element, t, wanted, (rl_tensors){sources, count}))
    return false;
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
  const rl_tensor *target = written_by(c);
  if (c->phase != RL_FORWARD || !target) return false;
  for (int i = 0; c->op->cast_params >> i; i++) {
    if (!(c->op->cast_params >> i & 1)) continue;
    double number = rl_args(c)[i].real;
    rl_tensor *t = c->op->kinds[i] == RL_KIND_FLOAT && rl_float_given(number) ? rl_float(number)
                                                                              : tensor_at(c, i);
    *problem = (rl_problem){RL_CAST_OVERFLOW, RL_IN_ARGUMENT, i, t, target->dtype};
    if (t && rl_find_cast_overflow(&problem->element, t, problem->dtype)) return true;
  }
  return false;
}

// Whether the op had the value in float64 and lost it by storing it.
static bool narrows(const rl_call *c) {
  for (int i = 0; c->op->kinds[i]; i++) {
    const rl_tensor *t = tensor_at(c, i);
    if (t && t->dtype == RL_F64 && !t->is_number) return true;
  }
  return (c->grad && c->grad->dtype == RL_F64) || c->op->flags & RL_WIDE_INSIDE;
}

static void find_true_value(const rl_call *c, rl_problem *problem) {
  if (problem->kind != RL_BORN_INF || !rl_is_float(problem->dtype) || problem->dtype == RL_F64 ||
      is_custom(c->op))
    return;
  replaying = true;
  double value = rl_replay_wide(c, problem);
  replaying = false;
  if (!rl_rounds_to_infinity(value, problem->dtype) || (value > 0) != (problem->element.value > 0))
    return;
  problem->element.value = value;
  // A value that fits float32, in which half precision is computed, was lost in storing it.
  if (narrows(c) || isfinite((float)value)) problem->kind = RL_CAST_OVERFLOW;
}

static void fail(const rl_call *c, const char *name, const rl_problem *problem) {
  rl_report_problem(c, name, problem);
  rl_fail(RL_ERR_NUMERICS, "a value is not finite or does not fit");
}

// An infinity in a tensor that the Function filled itself, as from a JavaScript array, is no mask.
static void note_mask(const rl_call *c, const frame *own, frame *function) {
  if (!c->parent || !function || function->born_inside || function->adds_mask) return;
  if (!(c->results.n > 1 ? scan_list(c->results) : rl_scan(written_by(c)))) return;
  function->adds_mask = scan_numbers(c) || (own && own->adds_mask);
  for (int i = 0; c->op->kinds[i]; i++) {
    rl_tensors tensors = rl_arg_tensors(c, i);
    for (int k = 0; k < tensors.n; k++) {
      rl_tensor *t = tensors.v[k];
      if (t && (t->is_number || (int32_t)(t->id - function->last_id) <= 0) && rl_scan(t))
        function->adds_mask = true;
    }
  }
}

// Arithmetic is what has a gradient; wrapping is the point of bitwise ops. float64 could not tell
// for int64.
static bool find_wrap(const rl_call *c, rl_problem *problem) {
  const rl_op *op = c->op;
  if (c->phase != RL_FORWARD || !op->grad || !is_elementwise(op) || !c->result ||
      rl_dtype_kind(c->result->dtype) != RL_INTEGRAL || c->result->dtype == RL_I64)
    return false;
  replaying = true;
  bool wrapped = rl_find_wrap(c, problem);
  replaying = false;
  return wrapped;
}

static void check(const rl_call *live, frame *f) {
  rl_call c = *live;
  if (f && !is_custom(c.op)) c.args = f->args;
  rl_problem problem;
  if (find_bad_cast(&c, &problem) || find_wrap(&c, &problem)) {
    rl_sanitizer_listener->forget_problems();
    return fail(&c, c.op->name, &problem);
  }
  unsigned excused = f && f->adds_mask && c.phase == RL_FORWARD ? RL_HAS_INF : 0;
  if (!find_any_birth(&c, live->args, &problem, excused)) return note_mask(live, f, innermost);
  bool accumulates = rl_summing_grads;
  frame *function = c.parent && c.phase == RL_FORWARD && !accumulates ? innermost : NULL;
  if (function && function->born_inside) return;
  if (!f || !f->born_inside) rl_sanitizer_listener->forget_problems();
  find_true_value(&c, &problem);
  if (function) {
    function->born_inside = true;
    rl_report_problem(&c, c.op->name, &problem);
  } else if (accumulates) {
    // Between two nodes, the one that ran last gave the gradient that was added.
    c.origin = rl_summing_grads == RL_SUMMING_BRANCHES ? last_node_origin : 0;
    fail(&c, NULL, &problem);
  } else {
    fail(&c, c.op->name, &problem);
  }
}

static bool is_plain_cast(const rl_op *op) {
  return op->cast_params & 1 && only_moves(op) && op->forward;
}

// A cast that is a step of a composed op, such as `float()`, counts as that op's.
static void check_composed_cast(const rl_call *c) {
  const rl_call *user = c->parent;
  while (user->op->compose && !is_watched(user)) user = user->parent;
  rl_problem problem;
  if (user->phase != RL_FORWARD || !user->op->compose || !find_bad_cast(c, &problem)) return;
  rl_sanitizer_listener->forget_problems();
  fail(c, user->op->name, &problem);
}

static void leave(rl_call *c) {
  frame *f = innermost && innermost->call == c ? innermost : NULL;
  if (f) innermost = f->outer;
  if (replaying || rl_failed()) return;
  if (!is_watched(c)) {
    if (is_plain_cast(c->op)) check_composed_cast(c);
    return;
  }
  // Whatever was in the memory before is nobody's fault.
  if (c->phase == RL_FORWARD && c->op->flags & RL_UNINITIALIZED)
    memset(c->result->data, 0, (size_t)c->result->numel * rl_item_size(c->result));
  check(c, f);
  if (c->phase != RL_BACKWARD) return;
  rl_remember_edges(c);
  last_node_origin = c->origin;
}

void rl_set_sanitizer(const rl_sanitizer_host *host) {
  static const rl_observer sanitizer = {enter, leave};
  innermost = NULL;
  rl_sanitizer_listener = host;
  rl_set_observer(RL_SANITIZER, host ? &sanitizer : NULL);
}

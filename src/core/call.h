// The description of an op, and of one call of it.
#pragma once

#include <math.h>
#include <string.h>

#include "core/generator.h"
#include "core/tensor.h"

enum { RL_MAX_PARAMS = 16, RL_MAX_SAVED = 2, RL_MAX_SAVED_RESULTS = 4 };

// One argument. A generated rl_<op>_args struct names the same slots.
typedef union {
  _Alignas(16) rl_tensor *tensor;
  rl_tensors tensors;
  rl_ints ints;
  int64_t integer; // Also the index of a string among its choices.
  double real;
  bool flag;
  rl_dtype dtype;
  rl_generator *generator;
} rl_value;

// How an absent optional argument arrives. Tensors are NULL and dtypes RL_NO_DTYPE.
#define RL_NO_INT INT64_MIN
#define RL_NO_INTS ((rl_ints){0, -1})
#define RL_NO_FLOAT __builtin_nan("0x4e4f")

static inline bool rl_float_given(double value) {
  const double absent = RL_NO_FLOAT;
  uint64_t bits, absent_bits;
  memcpy(&bits, &value, sizeof bits);
  memcpy(&absent_bits, &absent, sizeof bits);
  return bits != absent_bits;
}

// The letters of rl_op.kinds. Capitals are for tensors.
enum {
  RL_KIND_TENSOR = 'T',
  RL_KIND_MUTATED = 'M', // A tensor that the op writes to, unseen by autograd.
  RL_KIND_TENSORS = 'L',
  RL_KIND_INT = 'i',
  RL_KIND_INTS = 'l',
  RL_KIND_FLOAT = 'f',
  RL_KIND_BOOL = 'b',
  RL_KIND_CHOICE = 'c',
  RL_KIND_DTYPE = 'd',
  RL_KIND_GENERATOR = 'g',
};

// Where JavaScript finds the op. Without any it is internal.
enum {
  RL_FUNCTION = 1,   // rl.name(...)
  RL_METHOD = 2,     // tensor.name(...)
  RL_FUNCTIONAL = 4, // nn.functional.name(...)
  RL_IN_PLACE = 8,   // tensor.name_(...), which stores the result in the first argument
  RL_OUT = 16,       // takes {out}
  RL_FACTORY = 32,   // takes {requiresGrad}
  RL_LINALG = 64,    // linalg.name(...)
  RL_FFT = 128,      // fft.name(...)
  RL_SPECIAL = 256,  // special.name(...)
  RL_USUAL = RL_FUNCTION | RL_METHOD,
  RL_ALL_FORMS = RL_USUAL | RL_IN_PLACE | RL_OUT,
};

enum {
  RL_VIEW = 1,      // The result is a view of the first argument.
  RL_TO_FLOAT = 2,  // With `map`: integers and booleans are promoted to float32.
  RL_MOVES = 4,     // Only moves, picks or makes up values: it does no arithmetic on its inputs.
  RL_FILLS = 8,     // Writes one value everywhere, so its destination may overlap itself.
  RL_CUSTOM = 16,   // An autograd.Function, which runs the user's code.
  RL_CONSTANT = 32, // An internal op whose result has no gradient, although a gradient may call it.

  // For the sanitizer.
  RL_ELEMENTWISE = 64,    // Each element comes from the matching ones of the inputs, as with `map`.
  RL_WIDE_INSIDE = 128,   // Works in float64, so an infinite result was lost in storing it.
  RL_UNINITIALIZED = 256, // The result holds whatever was in the memory.
  RL_WRITES_FIRST = 512,  // Writes to its first argument through a view that it makes itself.
};

typedef struct rl_call rl_call;

typedef struct rl_op {
  // Generated from the schema, `saves` and `casts`. The sets have a bit for each parameter.
  const char *name;
  const char *kinds;        // One letter per parameter.
  const char *param_names;  // Separated by spaces.
  const uint16_t *saved_if; // Per parameter: save its data if any of these needs a gradient.
  uint16_t optional;        // Tensors that may be NULL.
  uint16_t layouts;         // Tensors of which the op reads only the layout and dtype.
  uint16_t cast_params;
  uint16_t saved_results; // A bit for each result.

  uint16_t forms, flags;

  // What the first tensor (with `map`, the promoted dtype) may be, or 0 for any basic dtype. No
  // argument is complex or of half precision unless this says so: dispatch refuses the first and
  // widens the second. Views, and composed ops that only move values, take every dtype, and
  // `map` takes half precision wherever it takes float32.
  uint16_t dtypes;

  // One of these three computes the result. A fused op may have `compose` beside a kernel, in place
  // of `grad`: it then runs whenever a gradient may be asked of the call.
  rl_tensor *(*forward)(rl_call *c); // Ops that it calls are not recorded.
  rl_tensor *(*compose)(rl_call *c); // Ops that it calls are recorded, and supply the gradient.
  const struct rl_loops *map;        // Elementwise over its tensors; its floats are the parameters.

  // A composition that runs instead when an argument is complex and `dtypes` does not allow that.
  // ops/complex/complex.h has the usual ones.
  rl_tensor *(*on_complex)(rl_call *c);

  // Without it, the result of `forward` or `map` needs no gradient. Like `compose`, it calls ops
  // and never touches elements itself, so it can be differentiated in turn. The build checks that.
  void (*grad)(rl_call *c);

  // The tensors whose elements `grad` reads, such as "input result", or fields of a tuple.
  // "input:other" saves `input` only when `other` needs a gradient. Layouts and dtypes of all the
  // arguments are always there.
  const char *saves;

  // For the sanitizer: the parameters that the op converts to the dtype that it stores.
  const char *casts;

  double (*flops)(const rl_call *c); // For the profiler, after a successful call.
} rl_op;

// A recorded call of an op that has both a kernel and a composition runs the composition.
static inline bool rl_is_only_composed(const rl_op *op) { return !op->forward && !op->map; }

typedef enum { RL_FORWARD, RL_BACKWARD } rl_phase;

struct rl_call {
  const rl_op *op;
  void *args; // rl_value[], which the op may edit; `grad` sees the edits.
  rl_phase phase;
  rl_call *parent;

  rl_tensor *destination; // Where the result must end up: `out`, or the first argument.
  bool in_place;
  bool records;       // A gradient may be asked of this call.
  rl_tensor *result;  // The first of the results.
  rl_tensors results; // An item is NULL if it was not asked for or, in `grad`, not saved.

  // Whatever else `forward` leaves for `grad`. Differentiating through a float here throws, so it
  // is for fused backward ops, whose `compose` works it out again.
  rl_tensor *saved[RL_MAX_SAVED];

  struct rl_node *node; // The node that this call recorded, or is running.
  uint64_t sequence;    // That node's number, or 0.
  uint32_t origin;      // An observer's tag for a forward call, which its backward call inherits.

  // In the backward phase.
  rl_tensor *grad;         // The gradient of the first result.
  rl_tensors grads;        // The gradients of all the results; NULL where none arrived.
  rl_tensors inputs;       // The tensor arguments, in order.
  rl_tensor **input_grads; // Their gradients, as they are given.
};

// The innermost running call.
extern rl_call *rl_current_call;

static inline rl_value *rl_args(const rl_call *c) { return c->args; }

// For passing them to another call, which may replace them with temporaries of its own.
static inline void rl_copy_arguments(const rl_call *c, rl_value *args) {
  for (int i = 0; c->op->kinds[i]; i++) args[i] = rl_args(c)[i];
}

static inline bool rl_holds_tensors(char kind) { return kind < 'a'; }

// The tensors in argument `i`: none, one or a list.
static inline rl_tensors rl_arg_tensors(const rl_call *c, int i) {
  rl_value *arg = &rl_args(c)[i];
  char kind = c->op->kinds[i];
  if (kind == RL_KIND_TENSORS) return arg->tensors;
  return (rl_tensors){&arg->tensor,
                      (kind == RL_KIND_TENSOR || kind == RL_KIND_MUTATED) && arg->tensor};
}

// The name of parameter `i`, for "%.*s".
const char *rl_param_name(const rl_op *op, int i, int *length);

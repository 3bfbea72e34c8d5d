// Elements that index tensors pick out of a target. Every op that gathers or scatters describes its
// elements in this one way, and shares the loops and the gradients.
#pragma once

#include "ops/op.h"

// Element i of the selection lies offsets[i] bytes after walk[i]. Both are NULL after a failure.
typedef struct {
  rl_tensor *walk;    // The target in the selection's shape, with stride 0 where indices decide.
  rl_tensor *offsets; // Checked ptrdiff_t values, which broadcast to that shape.
} rl_selection;

// What becomes of an index outside [0, size). The first three are in the order of take's modes.
typedef enum { RL_FROM_END, RL_WRAPPED, RL_CLIPPED, RL_REFUSED } rl_index_rule;

bool rl_check_index_dtype(const rl_tensor *index);

// NumPy's advanced indexing: `indices` broadcast together and index `dims`, which are valid. Their
// shape takes the place of those dimensions, after `place` of the others.
rl_selection rl_select_entries(rl_tensor *target, rl_tensors indices, rl_ints dims, int64_t place,
                               rl_index_rule rule);

// As in gather: each element of `index` picks one along `dim`, at its own position in the others.
rl_selection rl_select_along(rl_tensor *target, int64_t dim, rl_tensor *index);

// Applies a call's indices to `target`, which has the shape of its first argument.
typedef rl_selection rl_selector(rl_call *c, rl_tensor *target);

// The forward and the gradient of an op that returns the selected elements.
rl_tensor *rl_read_selected(rl_call *c, rl_selector *select, rl_tensor *from);
void rl_read_selected_grad(rl_call *c, rl_selector *select);

// The forward of an op that stores or adds `values`, which broadcast to the selection. Where
// indices repeat, they are applied in row-major order.
rl_tensor *rl_write_selected(rl_call *c, rl_selector *select, rl_tensor *values, bool accumulate);

// Gives the gradient of the first argument of such an op. That of the values is a read of c->grad.
void rl_write_selected_grad(rl_call *c, rl_selector *select, bool accumulate);

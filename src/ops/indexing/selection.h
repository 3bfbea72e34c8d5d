// Elements that index tensors pick out of a target. Every op that gathers or scatters describes its
// elements in this one way, and shares the loops.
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

// Fails unless `index` is no larger than `t` in each dimension but `free_dim`.
bool rl_check_within(const rl_tensor *index, const rl_tensor *t, const char *name,
                     int64_t free_dim);

// Fails unless `source` has the shape of the entries of `input` that `index` lists along a wrapped
// `dim`.
bool rl_check_source_shape(const rl_tensor *input, int64_t dim, const rl_tensor *index,
                           const rl_tensor *source);

// NumPy's advanced indexing: `indices` broadcast together and index `dims`, which are valid. Their
// shape takes the place of those dimensions, after `place` of the others.
rl_selection rl_select_entries(rl_tensor *target, rl_tensors indices, rl_ints dims, int64_t place,
                               rl_index_rule rule);

// `index` counts the elements of `target`, of which there are at most RL_MAX_NUMEL, in row-major
// order.
rl_selection rl_select_flat(rl_tensor *target, rl_tensor *index, rl_index_rule rule);

// As in gather: each element of `index` picks one along `dim`, at its own position in the others.
rl_selection rl_select_along(rl_tensor *target, int64_t dim, rl_tensor *index);

// Applies a call's indices to `target`, which has the shape of its first argument.
typedef rl_selection rl_selector(rl_call *c, rl_tensor *target);

// The forward of an op that returns the selected elements.
rl_tensor *rl_read_selected(rl_call *c, rl_selector *select, rl_tensor *from);

// The forward of an op that stores or adds `values`, which broadcast to the selection. Where
// indices repeat, they are applied in row-major order.
rl_tensor *rl_write_selected(rl_call *c, rl_selector *select, rl_tensor *values, bool accumulate);

// The ops that read and store through a call's indices, for its gradient.
typedef rl_tensor *rl_reading(rl_call *c, rl_tensor *from);
typedef rl_tensor *rl_storing(rl_call *c, rl_tensor *into, rl_tensor *values);

// The gradient of stored values. Where indices repeat, those that were overwritten get none.
rl_tensor *rl_stored_values_grad(rl_call *c, rl_reading *read, rl_storing *store);

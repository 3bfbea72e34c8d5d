// A strided view of a storage. Its layout never changes once it is made.
//
// The constructors here record nothing for autograd. Like ops, they return a tensor that the
// running call owns, or NULL if they fail or a failure is pending.
#pragma once

#include "core/dtype.h"
#include "core/error.h"
#include "core/shape.h"
#include "core/storage.h"

typedef struct rl_tensor {
  rl_object object;
  struct rl_tensor *previous, *next; // All live tensors, for core dumps.
  uint32_t id;
  uint32_t handles; // How many of the references the host holds.
  char *name;       // The user's label, from rl_alloc, or NULL.

  rl_storage *storage; // NULL in a snapshot that keeps only the layout.
  void *data;          // The address of element [0, ..., 0].
  rl_dtype dtype;
  int ndim;
  bool contiguous;
  bool is_number; // Wraps a plain number, which ranks lowest in promotion.

  bool requires_grad;
  bool grad_wanted;       // Of a node's input, while the node runs: the pass wants its gradient.
  bool untracked_view;    // A view made while gradients were off.
  int output;             // Which of the node's outputs this is.
  struct rl_node *node;   // What made this tensor, or a leaf's holder for its gradient.
  struct rl_tensor *base; // For a view, the tensor at the root of its chain.
  uint64_t base_sequence; // The base's node when this view's node was made.

  int64_t numel;
  int64_t offset; // Offset and strides count elements.
  int64_t shape[RL_MAX_DIMS];
  int64_t strides[RL_MAX_DIMS];
} rl_tensor;

// A borrowed list.
typedef struct {
  rl_tensor *const *v;
  int n;
} rl_tensors;

#define RL_TENSORS(...)                            \
  ((rl_tensors){(rl_tensor *const[]){__VA_ARGS__}, \
                sizeof((rl_tensor *[]){__VA_ARGS__}) / sizeof(rl_tensor *)})

// NULL past the end, and so for any item of a failed op's result.
static inline rl_tensor *rl_nth(rl_tensors list, int i) { return i < list.n ? list.v[i] : NULL; }

extern rl_tensor *rl_newest_tensor;

static inline rl_ints rl_shape(const rl_tensor *t) { return (rl_ints){t->shape, t->ndim}; }
static inline rl_ints rl_strides(const rl_tensor *t) { return (rl_ints){t->strides, t->ndim}; }
static inline const char *rl_shape_text(const rl_tensor *t) { return rl_ints_text(rl_shape(t)); }
static inline size_t rl_item_size(const rl_tensor *t) { return rl_dtype_size(t->dtype); }

// Trips on a tensor whose elements a gradient reads although the op's `saves` does not name it.
static inline void rl_assert_has_data(const rl_tensor *t) { RL_ASSERT(t && t->storage); }

// The size of a wrapped `dim`; a 0-d tensor counts as having one element along dim 0.
static inline int64_t rl_dim_size(const rl_tensor *t, int64_t dim) {
  return t->ndim ? t->shape[dim] : 1;
}

// Copies to edit.
rl_dims rl_copy_shape(const rl_tensor *t);
rl_dims rl_copy_strides(const rl_tensor *t);

// A complex tensor as real numbers, with the parts in a last dimension: a layout to read, which
// holds no reference. Any other tensor, and one that has no dimension to spare, is copied as it is.
rl_tensor rl_parts_layout(const rl_tensor *t);

// Row-major strides for a valid shape.
void rl_dense_strides(rl_ints shape, int64_t *strides);

// Contiguous, with uninitialised or zeroed elements.
rl_tensor *rl_new_tensor(rl_dtype dtype, rl_ints shape);
rl_tensor *rl_new_zeros(rl_dtype dtype, rl_ints shape);

// A view of `storage`, checked against its bounds. With NULL `strides` it is contiguous.
rl_tensor *rl_on_storage(rl_storage *storage, rl_dtype dtype, rl_ints shape, const int64_t *strides,
                         int64_t offset);

// Another view of the storage of `t`.
rl_tensor *rl_restride(const rl_tensor *t, rl_ints shape, const int64_t *strides, int64_t offset);

// A new tensor with the same elements and no history.
rl_tensor *rl_alias(const rl_tensor *t);

// Like rl_alias, but it keeps the name, holds the storage only if `with_data`, and its reference
// belongs to the caller.
rl_tensor *rl_snapshot(const rl_tensor *t, bool with_data);

// Releases what a tensor refers to. It is the finalizer of a new one.
void rl_finalize_tensor(void *self);

// Plain numbers as operands.
rl_tensor *rl_float(double value);
rl_tensor *rl_int(int64_t value);
rl_tensor *rl_boolean(bool value);
rl_tensor *rl_complex_number(double real, double imaginary);

// The lowest and highest element offsets of a tensor that is not empty.
void rl_offset_range(const rl_tensor *t, int64_t *lowest, int64_t *highest);

// PyTorch's result type: tensors with dimensions outrank 0-d ones, which outrank plain numbers,
// unless the lower rank is of a higher kind. NULL items are skipped.
rl_dtype rl_result_dtype(rl_tensors operands);

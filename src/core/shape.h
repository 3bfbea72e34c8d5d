// Lists of integers, and the checks that shapes and dimension numbers need.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { RL_MAX_DIMS = 16 };

// Views may repeat elements up to the first limit; an op that visits elements stops at the second.
#define RL_MAX_VIEW_NUMEL ((int64_t)1 << 53)
#define RL_MAX_NUMEL ((int64_t)UINT32_MAX)

// A borrowed list.
typedef struct {
  const int64_t *v;
  int n;
} rl_ints;

#define RL_INTS(...) \
  ((rl_ints){(const int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)})
#define RL_EMPTY_INTS ((rl_ints){0, 0})

// A list that holds its values, for shapes under construction.
typedef struct {
  int64_t v[RL_MAX_DIMS];
  int n;
} rl_dims;

static inline rl_ints rl_list(const rl_dims *dims) { return (rl_ints){dims->v, dims->n}; }

bool rl_ints_equal(rl_ints a, rl_ints b);

// The product of sizes [from, to) of a valid shape.
int64_t rl_product(rl_ints shape, int from, int to);

// "[2, 3]", in a buffer that lasts for four calls: enough for one message.
const char *rl_ints_text(rl_ints list);

// Each of these fails with a message and returns false when its input is bad.
bool rl_check_rank(int64_t ndim);
bool rl_check_shape(rl_ints shape);

// Turns a dimension that may count from the end into one in [0, ndim). A 0-d tensor has dim 0.
bool rl_wrap_dim(int64_t *dim, int ndim);

// Bit d is set for each dimension d in `dims`, which may not repeat.
bool rl_dim_mask(rl_ints dims, int ndim, uint32_t *mask);

// Widens `shape` to its broadcast with `other`.
bool rl_broadcast_shape(rl_dims *shape, rl_ints other);

// Whether `from` broadcasts to exactly `to`. Sets no error.
bool rl_broadcasts_to(rl_ints from, rl_ints to);

#include "kernels/indexed.h"

#include "kernels/cast.h"
#include "kernels/simd.h"

// Unsigned, since a tensor may span more than half of the address space.
RL_INLINE char *after(const char *address, ptrdiff_t bytes) {
  return (char *)((uintptr_t)address + (size_t)bytes);
}

static void add_floats(float *sum, const float *term, size_t n) {
  size_t i = 0;
  RL_COMPACT
  for (; i + 4 <= n; i += 4) rl_v_store(sum + i, rl_v_load(sum + i) + rl_v_load(term + i));
  RL_COMPACT
  for (; i < n; i++) sum[i] += term[i];
}

typedef float two_floats __attribute__((vector_size(8)));
typedef double two_doubles __attribute__((vector_size(16), aligned(8)));

#define EACH(type, statement)                                           \
  RL_COMPACT                                                            \
  for (; n > 0; n--) {                                                  \
    type *value = (type *)values;                                       \
    type *picked = (type *)after(walk, *(const ptrdiff_t *)offsets);    \
    statement;                                                          \
    values = after(values, step.values), walk = after(walk, step.walk); \
    offsets = after(offsets, step.offsets);                             \
  }                                                                     \
  return

#define EACH_BY_SIZE(statement)            \
  switch (size) {                          \
    case 1: EACH(uint8_t, statement);      \
    case 2: EACH(uint16_t, statement);     \
    case 4: EACH(uint32_t, statement);     \
    case 8: EACH(uint64_t, statement);     \
    default: EACH(two_doubles, statement); \
  }

void rl_move_indexed(rl_indexed_move move, rl_dtype dtype, char *values, char *walk,
                     const char *offsets, const rl_indexed_strides *strides, size_t n) {
  const rl_indexed_strides step = *strides;
  size_t size = rl_dtype_size(dtype);
  if (step.offsets == 0 && step.walk != 0 && n >= 8) {
    char *row = after(walk, *(const ptrdiff_t *)offsets);
    if (move == RL_GATHER) return rl_cast_run(values, dtype, step.values, row, dtype, step.walk, n);
    if (move == RL_SCATTER)
      return rl_cast_run(row, dtype, step.walk, values, dtype, step.values, n);
    if (dtype == RL_F32 && step.walk == 4 && step.values == 4)
      return add_floats((float *)row, (const float *)values, n);
  }
  if (move == RL_GATHER) EACH_BY_SIZE(*value = *picked)
  if (move == RL_SCATTER) EACH_BY_SIZE(*picked = *value)
  switch (dtype) {
    case RL_F32: EACH(float, *picked += *value);
    case RL_F64: EACH(double, *picked += *value);
    case RL_C64: EACH(two_floats, *picked += *value);
    case RL_BOOL: EACH(uint8_t, *picked = *picked || *value);
    default: EACH_BY_SIZE(*picked += *value)
  }
}

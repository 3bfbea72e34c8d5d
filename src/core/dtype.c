#include "core/dtype.h"

const char *rl_dtype_name(rl_dtype dtype) {
  static const char *const names[] = {"bool",  "uint8", "int8",    "int16",
                                      "int32", "int64", "float32", "float64"};
  return names[dtype];
}

rl_dtype rl_promote_dtypes(rl_dtype a, rl_dtype b) {
  if ((a == RL_U8 && b == RL_I8) || (a == RL_I8 && b == RL_U8)) return RL_I16;
  return a > b ? a : b;
}

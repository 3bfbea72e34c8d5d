#include "core/dtype.h"

#include <float.h>

#include "core/error.h"

enum { WHOLE = RL_BOOLS | RL_INTEGERS, BYTES = RL_BOOLS | 1 << RL_U8 | 1 << RL_I8 };

// The build generates the JavaScript copy from these rows.
const rl_dtype_row rl_dtype_table[] = {
    {NULL, 0, RL_BOOLEAN, RL_I64},
    {"bool", 1, RL_BOOLEAN, RL_I64},
    {"uint8", 1, RL_INTEGRAL, RL_I64, RL_BOOLS},
    {"int8", 1, RL_INTEGRAL, RL_I64, RL_BOOLS},
    {"int16", 2, RL_INTEGRAL, RL_I64, BYTES},
    {"int32", 4, RL_INTEGRAL, RL_I64, BYTES | 1 << RL_I16},
    {"int64", 8, RL_INTEGRAL, RL_I64, WHOLE},
    {"float32", 4, RL_FLOATING, RL_F32, WHOLE | RL_HALVES},
    {"float64", 8, RL_FLOATING, RL_F64, WHOLE | RL_HALVES | RL_FLOATS},
    {"float16", 2, RL_FLOATING, RL_F32, WHOLE},
    {"bfloat16", 2, RL_FLOATING, RL_F32, WHOLE},
    {"complex64", 8, RL_COMPLEX, RL_C64, WHOLE | RL_HALVES | 1 << RL_F32},
    {"complex128", 16, RL_COMPLEX, RL_C128, RL_ANY_DTYPE},
};

_Static_assert(sizeof rl_dtype_table / sizeof *rl_dtype_table == RL_DTYPE_COUNT + 1,
               "each dtype has a row");

static bool absorbs(rl_dtype wide, rl_dtype other) {
  return wide == other || other == RL_NO_DTYPE || rl_dtype_table[wide + 1].absorbs >> other & 1;
}

rl_dtype rl_promote_dtypes(rl_dtype a, rl_dtype b) {
  if (absorbs(b, a)) return b;
  rl_dtype both = a;
  if (!absorbs(a, b))
    for (both = RL_BOOL; !absorbs(both, a) || !absorbs(both, b);) both++;
  return both;
}

double rl_largest_float(rl_dtype dtype) {
  return dtype == RL_F16    ? 65504
         : dtype == RL_BF16 ? 0x1.fep127
         : dtype == RL_F32  ? FLT_MAX
                            : DBL_MAX;
}

bool rl_check_dtype(rl_dtype dtype, unsigned allowed) {
  if (allowed >> dtype & 1) return true;
  bool wants_floats = allowed & RL_FLOATS && !(allowed & RL_INTEGERS) && !rl_is_complex(dtype);
  return rl_fail(RL_ERR_DTYPE, "%s is not supported%s", rl_dtype_name(dtype),
                 wants_floats ? "; convert it with to('float32')" : "");
}

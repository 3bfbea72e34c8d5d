#include "ops/creation/fill_value.h"

#include "ops/op.h"

bool rl_check_storable(const rl_tensor *value, rl_dtype dtype) {
  RL_REQUIRE(!value->is_number || !rl_is_complex(value->dtype) || rl_is_complex(dtype),
             RL_ERR_DTYPE, "a complex number does not fit %s", rl_dtype_name(dtype));
  if (!value->is_number || value->dtype != RL_I64 || dtype == RL_I64 ||
      rl_dtype_kind(dtype) != RL_INTEGRAL)
    return true;
  int64_t number = rl_read_int(value);
  int64_t most = dtype == RL_U8 ? UINT8_MAX : (INT64_C(1) << (8 * rl_dtype_size(dtype) - 1)) - 1;
  RL_REQUIRE(number <= most && number >= -most - (dtype != RL_U8), RL_ERR_DTYPE,
             "%lld does not fit %s", (long long)number, rl_dtype_name(dtype));
  return true;
}

bool rl_check_fill_value(const rl_tensor *value, rl_dtype dtype) {
  RL_REQUIRE(value->ndim == 0, RL_ERR_SHAPE, "the value must be a number or 0-d, not of shape %s",
             rl_shape_text(value));
  return rl_check_storable(value, dtype);
}

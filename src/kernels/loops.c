#include "kernels/loops.h"

void rl_vector_loop_tail(rl_loop *loop, int inputs, void *out, const void *const *in, size_t n,
                         size_t size, const double *parameters) {
  size_t rest = n * size % 16, start = n * size - rest;
  rl_f32x4 padded[RL_MAX_LOOP_INPUTS], result;
  const void *pointers[RL_MAX_LOOP_INPUTS];
  for (int k = 0; k < inputs; k++) {
    const char *from = (const char *)in[k] + start;
    if (size > 1) padded[k] = rl_v_load_part((const float *)from, rest / 4, 1);
    else {
      padded[k] = rl_v_splat(0);
      __builtin_memcpy(&padded[k], from, rest);
    }
    pointers[k] = &padded[k];
  }
  loop(&result, pointers, 16 / size, parameters);
  if (size > 1) rl_v_store_part((float *)((char *)out + start), result, rest / 4);
  else __builtin_memcpy((char *)out + start, &result, rest);
}

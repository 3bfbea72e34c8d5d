#include "kernels/loops.h"

void rl_vector_loop_tail(rl_loop *loop, int inputs, void *out, const void *const *in, size_t n,
                         const double *parameters) {
  size_t rest = n % 4, start = n - rest;
  rl_f32x4 padded[RL_MAX_LOOP_INPUTS], result;
  const void *pointers[RL_MAX_LOOP_INPUTS];
  for (int k = 0; k < inputs; k++) {
    padded[k] = rl_v_load_part((const float *)in[k] + start, rest, 1);
    pointers[k] = &padded[k];
  }
  loop(&result, pointers, 4, parameters);
  rl_v_store_part((float *)out + start, result, rest);
}

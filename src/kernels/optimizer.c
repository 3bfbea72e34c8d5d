#include "kernels/optimizer.h"

#include <math.h>

#include "kernels/simd.h"

// The average of a gradient that stays zero decays into the subnormals and sticks there, and x86
// takes a hundred times as long over those.
RL_INLINE rl_f32x4 flush_subnormals(rl_f32x4 x) {
  return rl_v_keep(((rl_i32x4)x & 0x7f800000) > 0, x);
}

#define T float
#define V rl_f32x4
#define LANES 4
#define FN(name) name##_f32
#define LOAD rl_v_load
#define STORE rl_v_store
#define SQRT rl_v_sqrt
#define MAX rl_v_pmax
#define FLUSH flush_subnormals
#include "kernels/optimizer.inc"

#define T double
#define V double
#define LANES 1
#define FN(name) name##_f64
#define LOAD(from) (*(from))
#define STORE(to, value) (*(to) = (value))
#define SQRT sqrt
#define MAX(a, b) ((a) < (b) ? (b) : (a))
#define FLUSH(x) (x)
#include "kernels/optimizer.inc"

const rl_update_rule rl_sgd_rule = {sgd_f32, sgd_f64};
const rl_update_rule rl_adam_rule = {adam_f32, adam_f64};
const rl_update_rule rl_rmsprop_rule = {rmsprop_f32, rmsprop_f64};

// The last 1 to 3 elements go through padded copies, so that each loop's body exists once.
static void update_tail(rl_update_loop *loop, void *const *arrays, size_t begin, size_t n,
                        const rl_update_settings *settings) {
  rl_f32x4 padded[RL_UPDATE_ARRAYS];
  void *at[RL_UPDATE_ARRAYS];
  RL_COMPACT
  for (int k = 0; k < RL_UPDATE_ARRAYS; k++) {
    at[k] = arrays[k] ? &padded[k] : NULL;
    if (at[k]) padded[k] = rl_v_load_part((float *)arrays[k] + begin, n, 0);
  }
  loop(at, 4, settings);
  RL_COMPACT
  for (int k = 0; k < RL_UPDATE_ARRAYS; k++)
    if (arrays[k] && k != RL_UPDATE_GRAD) rl_v_store_part((float *)arrays[k] + begin, padded[k], n);
}

void rl_update_run(const rl_update_rule *rule, bool is_f64, void *const *arrays, size_t begin,
                   size_t end, const rl_update_settings *settings) {
  void *at[RL_UPDATE_ARRAYS];
  for (int k = 0; k < RL_UPDATE_ARRAYS; k++)
    at[k] = arrays[k] ? (char *)arrays[k] + begin * (is_f64 ? 8 : 4) : NULL;
  size_t n = end - begin, left = is_f64 ? 0 : n % 4;
  (is_f64 ? rule->f64 : rule->f32)(at, n - left, settings);
  if (left) update_tail(rule->f32, at, n - left, left, settings);
}

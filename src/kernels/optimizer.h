// Optimizer updates over dense runs: one pass over the parameter, its gradient and its state.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { RL_UPDATE_PARAM, RL_UPDATE_GRAD, RL_UPDATE_STATE, RL_UPDATE_ARRAYS = RL_UPDATE_STATE + 3 };

typedef struct {
  double lr, eps, weight_decay;
  double momentum;    // What a step keeps of the gradient's average.
  double grad_weight; // What the new gradient adds to that average.
  double smoothing;   // What a step keeps of the squared gradient's average.
  double rms_scale;   // Adam's bias correction for the root of that average.
  double param_scale; // AdamW's decay.
  bool maximize, nesterov;
} rl_update_settings;

// `arrays` has the parameter, the gradient and up to three of state, NULL where an option is off.
typedef void rl_update_loop(void *const *arrays, size_t n, const rl_update_settings *settings);

typedef struct {
  rl_update_loop *f32; // Takes a multiple of 4 elements.
  rl_update_loop *f64;
} rl_update_rule;

extern const rl_update_rule rl_sgd_rule;     // State: momentum.
extern const rl_update_rule rl_adam_rule;    // State: average, square average, highest of that.
extern const rl_update_rule rl_rmsprop_rule; // State: square average, momentum, average.

// Applies `rule` to elements [begin, end) of `arrays`.
void rl_update_run(const rl_update_rule *rule, bool is_f64, void *const *arrays, size_t begin,
                   size_t end, const rl_update_settings *settings);

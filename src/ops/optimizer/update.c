// One fused step for one parameter. js/optim owns the state and checks the hyperparameters.
#include "kernels/optimizer.h"
#include "ops/complex/complex.h"
#include "ops/op.h"

typedef struct {
  const rl_update_rule *rule;
  const rl_update_settings *settings;
  bool is_f64;
  void *arrays[RL_UPDATE_ARRAYS];
} update_job;

static void update_task(void *context, size_t begin, size_t end, int thread) {
  const update_job *job = context;
  rl_update_run(job->rule, job->is_f64, job->arrays, begin, end, job->settings);
}

static bool check_like_param(const rl_tensor *param, const rl_tensor *t, const char *name) {
  RL_REQUIRE(rl_ints_equal(rl_shape(t), rl_shape(param)), RL_ERR_SHAPE,
             "the parameter has shape %s, but its %s has shape %s", rl_shape_text(param), name,
             rl_shape_text(t));
  return rl_check_same_dtype(param, t, name);
}

// The op's first `count` arguments are the parameter, its gradient and its state.
static rl_tensor *update(rl_call *c, int count, const rl_update_rule *rule,
                         const rl_update_settings *settings) {
  const rl_tensor *param = rl_input(c, RL_UPDATE_PARAM);
  update_job job = {rule, settings, param->dtype == RL_F64};
  rl_tensor *dense[RL_UPDATE_ARRAYS] = {0};
  for (int i = 0; i < count; i++) {
    rl_tensor *t = rl_input(c, i);
    if (!t) continue;
    if (!check_like_param(param, t, i == RL_UPDATE_GRAD ? "gradient" : "state")) return NULL;
    dense[i] = rl_dense(i == RL_UPDATE_GRAD ? rl_unaliased(t, param) : t);
    if (!dense[i]) return NULL;
    job.arrays[i] = dense[i]->data;
  }
  rl_parallel_for((size_t)param->numel, rl_grain(4), update_task, &job);
  for (int i = 0; i < count; i++)
    if (i != RL_UPDATE_GRAD && dense[i] != rl_input(c, i))
      rl_copy_elements(rl_input(c, i), dense[i]);
  return NULL;
}

static rl_tensor *sgd_step(rl_call *c) {
  rl_sgd_step_args *a = c->args;
  return update(c, 3, &rl_sgd_rule,
                &(rl_update_settings){.lr = a->lr,
                                      .weight_decay = a->weight_decay,
                                      .momentum = a->momentum,
                                      .grad_weight = 1 - a->dampening,
                                      .maximize = a->maximize,
                                      .nesterov = a->nesterov});
}

static double sgd_flops(const rl_call *c) {
  const rl_sgd_step_args *a = c->args;
  return rl_flop_per_input(c) *
         (2 + 2 * (a->weight_decay != 0) + (a->momentum_buffer ? 3 + 2 * a->nesterov : 0));
}

RL_OP(sgd_step,
      "sgdStep(Tensor! param, Tensor grad, Tensor!? momentumBuffer, float lr, float momentum, "
      "float dampening, float weightDecay, bool nesterov, bool maximize) -> ()",
      "One step of SGD.", .dtypes = RL_FLOATS, .forward = sgd_step, .flops = sgd_flops,
      .on_complex = rl_on_pairs);

static rl_tensor *adam_step(rl_call *c) {
  rl_adam_step_args *a = c->args;
  return update(c, 5, &rl_adam_rule,
                &(rl_update_settings){.lr = a->lr / (1 - pow(a->beta1, (double)a->step)),
                                      .eps = a->eps,
                                      .weight_decay = a->decoupled ? 0 : a->weight_decay,
                                      .momentum = a->beta1,
                                      .grad_weight = 1 - a->beta1,
                                      .smoothing = a->beta2,
                                      .rms_scale = 1 / sqrt(1 - pow(a->beta2, (double)a->step)),
                                      .param_scale = a->decoupled ? 1 - a->lr * a->weight_decay : 1,
                                      .maximize = a->maximize});
}

static double adam_flops(const rl_call *c) {
  const rl_adam_step_args *a = c->args;
  return rl_flop_per_input(c) * (13 + 2 * (a->weight_decay != 0) + (a->max_exp_avg_sq != NULL));
}

RL_OP(adam_step,
      "adamStep(Tensor! param, Tensor grad, Tensor! expAvg, Tensor! expAvgSq, "
      "Tensor!? maxExpAvgSq, int step, float lr, float beta1, float beta2, float eps, "
      "float weightDecay, bool decoupled, bool maximize) -> ()",
      "One step of Adam or AdamW, counting from 1.", .dtypes = RL_FLOATS, .forward = adam_step,
      .flops = adam_flops, .on_complex = rl_on_pairs);

static rl_tensor *rmsprop_step(rl_call *c) {
  rl_rmsprop_step_args *a = c->args;
  return update(c, 5, &rl_rmsprop_rule,
                &(rl_update_settings){.lr = a->lr,
                                      .eps = a->eps,
                                      .weight_decay = a->weight_decay,
                                      .momentum = a->momentum,
                                      .smoothing = a->alpha,
                                      .maximize = a->maximize});
}

static double rmsprop_flops(const rl_call *c) {
  const rl_rmsprop_step_args *a = c->args;
  return rl_flop_per_input(c) * (9 + 2 * (a->weight_decay != 0) + 2 * (a->momentum_buffer != NULL) +
                                 5 * (a->grad_avg != NULL));
}

RL_OP(rmsprop_step,
      "rmspropStep(Tensor! param, Tensor grad, Tensor! squareAvg, Tensor!? momentumBuffer, "
      "Tensor!? gradAvg, float lr, float alpha, float eps, float weightDecay, float momentum, "
      "bool maximize) -> ()",
      "One step of RMSprop.", .dtypes = RL_FLOATS, .forward = rmsprop_step, .flops = rmsprop_flops,
      .on_complex = rl_on_pairs);

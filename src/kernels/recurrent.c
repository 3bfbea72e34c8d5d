#include "kernels/recurrent.h"

#include "kernels/loops.h"
#include "kernels/vector_math.h"

// The loops go through rows of `n` floats, a vector at a time.
#define EACH_VECTOR RL_COMPACT for (size_t i = 0; i < n; i += 4)
#define LOAD(row) rl_v_load_up_to((row) + i, n - i, 0)
#define STORE(row, value) rl_v_store_up_to((row) + i, value, n - i)

static __attribute__((noinline)) void sigmoid_of_sum(float *out, const float *x, const float *y,
                                                     size_t n) {
  EACH_VECTOR STORE(out, rl_v_sigmoid_fast(LOAD(x) + LOAD(y)));
}

static __attribute__((noinline)) void tanh_of(float *out, const float *x, size_t n) {
  EACH_VECTOR STORE(out, rl_v_tanh(LOAD(x)));
}

void rl_lstm_step(const rl_recurrent_step *s, float *hidden, const float *from_input,
                  const float *from_state) {
  size_t n = s->width;
  float *input = s->gates, *forget = input + n, *candidate = forget + n, *output = candidate + n;
  sigmoid_of_sum(input, from_input, from_state, 2 * n);
  EACH_VECTOR STORE(candidate, LOAD(from_input + 2 * n) + LOAD(from_state + 2 * n));
  tanh_of(candidate, candidate, n);
  sigmoid_of_sum(output, from_input + 3 * n, from_state + 3 * n, n);
  EACH_VECTOR STORE(s->inner, LOAD(forget) * LOAD(s->previous) + LOAD(input) * LOAD(candidate));
  tanh_of(hidden, s->inner, n);
  EACH_VECTOR STORE(hidden, LOAD(hidden) * LOAD(output));
}

void rl_gru_step(const rl_recurrent_step *s, float *hidden, const float *from_input,
                 const float *from_state) {
  size_t n = s->width;
  float *reset = s->gates, *update = reset + n, *candidate = update + n;
  sigmoid_of_sum(reset, from_input, from_state, 2 * n);
  EACH_VECTOR {
    rl_f32x4 inner = LOAD(from_state + 2 * n);
    STORE(s->inner, inner);
    STORE(candidate, LOAD(from_input + 2 * n) + LOAD(reset) * inner);
  }
  tanh_of(candidate, candidate, n);
  EACH_VECTOR {
    rl_f32x4 fresh = LOAD(candidate);
    STORE(hidden, fresh + LOAD(update) * (LOAD(s->previous) - fresh));
  }
}

RL_INLINE rl_f32x4 sigmoid_slope(rl_f32x4 y) { return y * (RL_V(one) - y); }
RL_INLINE rl_f32x4 tanh_slope(rl_f32x4 y) { return RL_V(one) - y * y; }

void rl_lstm_step_backward(const rl_recurrent_step *s, const rl_recurrent_grads *d) {
  size_t n = s->width;
  float *to = d->from_input;
  tanh_of(to, s->inner, n);
  EACH_VECTOR {
    rl_f32x4 input = LOAD(s->gates), forget = LOAD(s->gates + n);
    rl_f32x4 candidate = LOAD(s->gates + 2 * n), output = LOAD(s->gates + 3 * n);
    rl_f32x4 squashed = LOAD(to), by_hidden = LOAD(d->hidden) + LOAD(d->later_hidden);
    rl_f32x4 by_cell =
        LOAD(d->previous) + LOAD(d->inner) + by_hidden * output * tanh_slope(squashed);
    STORE(to, by_cell * candidate * sigmoid_slope(input));
    STORE(to + n, by_cell * LOAD(s->previous) * sigmoid_slope(forget));
    STORE(to + 2 * n, by_cell * input * tanh_slope(candidate));
    STORE(to + 3 * n, by_hidden * squashed * sigmoid_slope(output));
    STORE(d->previous, by_cell * forget);
  }
}

void rl_gru_step_backward(const rl_recurrent_step *s, const rl_recurrent_grads *d) {
  size_t n = s->width;
  EACH_VECTOR {
    rl_f32x4 reset = LOAD(s->gates), update = LOAD(s->gates + n),
             candidate = LOAD(s->gates + 2 * n);
    rl_f32x4 by_hidden = LOAD(d->hidden) + LOAD(d->later_hidden) + LOAD(d->previous);
    rl_f32x4 by_candidate = by_hidden * (RL_V(one) - update) * tanh_slope(candidate);
    rl_f32x4 by_reset = by_candidate * LOAD(s->inner) * sigmoid_slope(reset);
    rl_f32x4 by_update = by_hidden * (LOAD(s->previous) - candidate) * sigmoid_slope(update);
    STORE(d->from_input, by_reset);
    STORE(d->from_state, by_reset);
    STORE(d->from_input + n, by_update);
    STORE(d->from_state + n, by_update);
    STORE(d->from_input + 2 * n, by_candidate);
    STORE(d->from_state + 2 * n, by_candidate * reset + LOAD(d->inner));
    STORE(d->previous, by_hidden * update);
  }
}

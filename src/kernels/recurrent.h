// What an LSTM or a GRU does to one sample in one time step, after the products. Every pointer is
// to a dense row. An LSTM's gates are input, forget, candidate and output; a GRU's are reset,
// update and candidate.
#pragma once

#include <stddef.h>

typedef struct {
  size_t width;          // Of the hidden state, and of each gate.
  const float *previous; // An LSTM's cell, or a GRU's hidden state.
  float *gates;          // After their activations.
  float *inner;          // An LSTM's new cell, or the state's share of a GRU's candidate.
} rl_recurrent_step;

// Fills in `gates`, `inner` and `hidden` from the input's and the state's shares of the gates.
void rl_lstm_step(const rl_recurrent_step *s, float *hidden, const float *from_input,
                  const float *from_state);
void rl_gru_step(const rl_recurrent_step *s, float *hidden, const float *from_input,
                 const float *from_state);

typedef struct {
  const float *hidden; // In two parts, which are added.
  const float *later_hidden;
  const float *inner;
  float *previous; // Holds what the later step gave to this one's, and takes what this one gives.
  float *from_input, *from_state; // An LSTM's are the same, so it writes only the first.
} rl_recurrent_grads;

void rl_lstm_step_backward(const rl_recurrent_step *s, const rl_recurrent_grads *d);
void rl_gru_step_backward(const rl_recurrent_step *s, const rl_recurrent_grads *d);

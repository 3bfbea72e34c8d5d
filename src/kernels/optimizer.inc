// The update rules, in terms of V, which holds LANES elements of type T.

RL_INLINE V FN(gradient)(const T *grads, V param, const rl_update_settings *s) {
  V grad = LOAD(grads) * (T)(s->maximize ? -1 : 1);
  return s->weight_decay != 0 ? grad + param * (T)s->weight_decay : grad;
}

RL_INLINE V FN(blend)(T *average, double kept, V value, double added) {
  V blended = FLUSH(LOAD(average) * (T)kept + value * (T)added);
  STORE(average, blended);
  return blended;
}

static void FN(sgd)(void *const *arrays, size_t n, const rl_update_settings *settings) {
  const rl_update_settings s = *settings;
  T *params = arrays[0], *grads = arrays[1], *momenta = arrays[2];
  RL_COMPACT
  for (size_t i = 0; i < n; i += LANES) {
    V param = LOAD(params + i), step = FN(gradient)(grads + i, param, &s);
    if (momenta) {
      V momentum = FN(blend)(momenta + i, s.momentum, step, s.grad_weight);
      step = s.nesterov ? step + momentum * (T)s.momentum : momentum;
    }
    STORE(params + i, param - step * (T)s.lr);
  }
}

static void FN(adam)(void *const *arrays, size_t n, const rl_update_settings *settings) {
  const rl_update_settings s = *settings;
  T *params = arrays[0], *grads = arrays[1], *means = arrays[2], *squares = arrays[3];
  T *highest = arrays[4];
  RL_COMPACT
  for (size_t i = 0; i < n; i += LANES) {
    V param = LOAD(params + i), grad = FN(gradient)(grads + i, param, &s);
    V mean = FN(blend)(means + i, s.momentum, grad, s.grad_weight);
    V square = FN(blend)(squares + i, s.smoothing, grad * (T)(1 - s.smoothing) * grad, 1);
    if (highest) {
      square = MAX(square, LOAD(highest + i));
      STORE(highest + i, square);
    }
    V rms = SQRT(square) * (T)s.rms_scale + (T)s.eps;
    STORE(params + i, param * (T)s.param_scale - mean * (T)s.lr / rms);
  }
}

static void FN(rmsprop)(void *const *arrays, size_t n, const rl_update_settings *settings) {
  const rl_update_settings s = *settings;
  T *params = arrays[0], *grads = arrays[1], *squares = arrays[2], *momenta = arrays[3];
  T *means = arrays[4];
  RL_COMPACT
  for (size_t i = 0; i < n; i += LANES) {
    V param = LOAD(params + i), grad = FN(gradient)(grads + i, param, &s);
    V square = FN(blend)(squares + i, s.smoothing, grad * (T)(1 - s.smoothing) * grad, 1);
    if (means) {
      V mean = FN(blend)(means + i, s.smoothing, grad, 1 - s.smoothing);
      square -= mean * mean;
    }
    V step = grad / (SQRT(square) + (T)s.eps);
    if (momenta) step = FN(blend)(momenta + i, s.momentum, step, 1);
    STORE(params + i, param - step * (T)s.lr);
  }
}

#undef T
#undef V
#undef LANES
#undef FN
#undef LOAD
#undef STORE
#undef SQRT
#undef MAX
#undef FLUSH

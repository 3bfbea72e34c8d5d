// Which frequency lies where in a spectrum.
#include "ops/op.h"

static rl_tensor *shifted(rl_call *c, bool back) {
  rl_fftshift_args *a = c->args;
  uint32_t mask = UINT32_MAX;
  if (a->dim.n >= 0 && !rl_dim_mask(a->dim, a->input->ndim, &mask)) return NULL;
  rl_tensor *t = a->input;
  for (int d = 0; d < a->input->ndim; d++)
    if (mask >> d & 1) t = rl_roll(t, RL_INTS((a->input->shape[d] + back) / 2), RL_INTS(d));
  return t == a->input ? rl_clone(t) : t;
}

static rl_tensor *fftshift(rl_call *c) { return shifted(c, false); }
static rl_tensor *ifftshift(rl_call *c) { return shifted(c, true); }

RL_OP(fftshift, "fftshift(Tensor input, int[]? dim=null) -> Tensor",
      "Moves frequency 0 to the middle of `dim`, or of all dimensions.", .forms = RL_FFT,
      .flags = RL_MOVES, .compose = fftshift);

RL_OP(ifftshift, "ifftshift(Tensor input, int[]? dim=null) -> Tensor", "The inverse of `fftshift`.",
      .forms = RL_FFT, .flags = RL_MOVES, .compose = ifftshift);

static rl_tensor *frequencies(rl_call *c) {
  rl_fftfreq_args *a = c->args;
  rl_dtype dtype = rl_dtype_or(a->dtype, RL_F32);
  RL_REQUIRE(a->n >= 0, RL_ERR_INVALID_ARGUMENT, "n must be at least 0, not %lld", (long long)a->n);
  if (!rl_check_dtype(dtype, RL_FLOATS)) return NULL;
  bool whole = c->op == &rl_op_fftfreq;
  int64_t lowest = whole ? -(a->n / 2) : 0, end = whole ? lowest + a->n : a->n / 2 + 1;
  rl_tensor *cycles = rl_arange(rl_int(lowest), rl_int(end), rl_int(1), RL_F64);
  if (whole) cycles = rl_ifftshift(cycles, RL_NO_INTS);
  return rl_to(rl_div(cycles, rl_float((double)a->n * a->d), RL_NO_INT), dtype, false);
}

RL_OP(fftfreq, "fftfreq(int n, float d=1, *, dtype? dtype=null) -> Tensor",
      "The frequency of each entry of `fft`, for `n` samples that are `d` apart.",
      .forms = RL_FFT | RL_FACTORY, .compose = frequencies);

RL_OP(rfftfreq, "rfftfreq(int n, float d=1, *, dtype? dtype=null) -> Tensor",
      "The same for `rfft`.", .forms = RL_FFT | RL_FACTORY, .compose = frequencies);

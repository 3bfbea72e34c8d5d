// The one transform that the others are made of. It is linear, and its transpose is the transform
// in the other direction.
#include "ops/complex/complex.h"
#include "ops/fourier/transform.h"

static rl_tensor *dft(rl_call *c) {
  rl_dft_args *a = c->args;
  rl_dims shape = rl_copy_shape(a->input);
  shape.v[a->dim] = a->kind == RL_FFT_FROM_REAL ? a->length / 2 + 1 : a->length;
  rl_dtype dtype = a->input->dtype;
  rl_tensor *result = rl_new_tensor(
      a->kind == RL_FFT_TO_REAL ? rl_real_dtype(dtype) : rl_complex_dtype(dtype), rl_list(&shape));
  rl_transform transform = {(rl_fft_kind)a->kind, (size_t)a->length, a->inverse, a->scale};
  if (result && result->numel) rl_run_transform(result, a->input, (int)a->dim, transform);
  return result;
}

// An entry of half a spectrum stands for two of the whole, unless it is its own mirror image.
static rl_tensor *times_mirrored(rl_tensor *half, const rl_dft_args *a, double factor) {
  if (!half || !half->numel) return half;
  rl_dims shape = {.n = half->ndim};
  for (int d = 0; d < shape.n; d++) shape.v[d] = d == a->dim ? half->shape[d] : 1;
  rl_tensor *weights = rl_ones(rl_list(&shape), half->dtype);
  rl_fill_(rl_narrow(weights, a->dim, 1, (a->length - 1) / 2), rl_float(factor));
  return rl_mul(half, weights);
}

static void dft_grad(rl_call *c) {
  rl_dft_args *a = c->args;
  bool from_real = a->kind == RL_FFT_FROM_REAL, to_real = a->kind == RL_FFT_TO_REAL;
  int64_t back = from_real ? RL_FFT_TO_REAL : to_real ? RL_FFT_FROM_REAL : RL_FFT_COMPLEX;
  rl_tensor *grad = rl_dft(from_real ? times_mirrored(c->grad, a, 0.5) : c->grad, a->dim, back,
                           a->length, !a->inverse, a->scale);
  RL_GRAD(c, a->input, to_real ? times_mirrored(grad, a, 2) : grad);
}

// The customary count, whatever the method.
static double dft_flops(const rl_call *c) {
  const rl_dft_args *a = c->args;
  double lines = (double)a->input->numel / (double)a->input->shape[a->dim];
  double n = (double)a->length;
  return (a->kind == RL_FFT_COMPLEX ? 5 : 2.5) * lines * n * log2(n);
}

RL_OP(dft, "dft(Tensor input, int dim, int kind, int length, bool inverse, float scale) -> Tensor",
      "The transform of some `rl_fft_kind`, of an input that has the right size and dtype.",
      .dtypes = RL_FLOATS | RL_COMPLEXES, .forward = dft, .grad = dft_grad, .flops = dft_flops);

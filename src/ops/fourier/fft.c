// The transforms of the `fft` namespace.
#include "kernels/fft.h"

#include "ops/complex/complex.h"

// `t` cut or padded with zeros to `size` entries of `dim`.
static rl_tensor *resized(rl_tensor *t, int64_t dim, int64_t size) {
  if (!t || t->shape[dim] == size) return t;
  if (t->shape[dim] > size) return rl_narrow(t, dim, 0, size);
  int64_t sides[2 * RL_MAX_DIMS] = {0};
  int count = 2 * (t->ndim - (int)dim);
  sides[count - 1] = size - t->shape[dim];
  return rl_pad(t, (rl_ints){sides, count}, RL_MODE_CONSTANT, RL_NO_FLOAT);
}

static rl_tensor *along(rl_tensor *t, int64_t dim, rl_fft_kind kind, int64_t length, bool inverse,
                        int64_t norm) {
  if (!t) return NULL;
  RL_REQUIRE(length > 0, RL_ERR_INVALID_ARGUMENT,
             "the signal needs at least one point along dim %d, not %lld", (int)dim,
             (long long)length);
  rl_dtype dtype = rl_complex_dtype(t->dtype);
  t = rl_to(t, kind == RL_FFT_FROM_REAL ? rl_real_dtype(dtype) : dtype, false);
  double scale = norm == RL_NORM_ORTHO                  ? 1 / sqrt((double)length)
                 : inverse != (norm == RL_NORM_FORWARD) ? 1 / (double)length
                                                        : 1;
  t = resized(t, dim, kind == RL_FFT_TO_REAL ? length / 2 + 1 : length);
  return rl_dft(t, dim, kind, length, inverse, scale);
}

// Without `dims`, `sizes` are for the last dimensions. Without either, all are transformed.
static bool choose_dims(rl_dims *chosen, const rl_tensor *input, rl_ints sizes, rl_ints dims) {
  RL_REQUIRE(input->ndim > 0, RL_ERR_SHAPE, "a 0-d tensor has no dimension to transform");
  RL_REQUIRE(sizes.n < 0 || (dims.n < 0 ? sizes.n <= input->ndim : sizes.n == dims.n), RL_ERR_SHAPE,
             "s is %s, but must have one size for each transformed dimension of shape %s",
             rl_ints_text(sizes), rl_shape_text(input));
  uint32_t mask;
  if (dims.n > 0 && !rl_dim_mask(dims, input->ndim, &mask)) return false;
  chosen->n = dims.n >= 0 ? dims.n : sizes.n >= 0 ? sizes.n : input->ndim;
  for (int i = 0; i < chosen->n; i++) {
    chosen->v[i] = dims.n >= 0 ? dims.v[i] : i - chosen->n;
    rl_wrap_dim(&chosen->v[i], input->ndim);
  }
  return true;
}

// The last of the dimensions is the one of `kind`, which must come first or last to meet real
// numbers.
static rl_tensor *transform(rl_call *c, rl_ints sizes, rl_ints given, rl_fft_kind kind,
                            bool inverse) {
  rl_tensor *input = rl_input(c, 0), *t = input;
  rl_dims dims;
  if (!choose_dims(&dims, input, sizes, given)) return NULL;
  RL_REQUIRE(kind != RL_FFT_FROM_REAL || !rl_is_complex(input->dtype), RL_ERR_DTYPE,
             "the input must be real, not %s", rl_dtype_name(input->dtype));
  RL_REQUIRE(kind == RL_FFT_COMPLEX || dims.n, RL_ERR_INVALID_ARGUMENT,
             "at least one dimension must be transformed");
  for (int step = 0; step < dims.n; step++) {
    int i = kind == RL_FFT_TO_REAL ? step : dims.n - 1 - step;
    rl_fft_kind own = i == dims.n - 1 ? kind : RL_FFT_COMPLEX;
    int64_t size = input->shape[dims.v[i]];
    int64_t length = sizes.n > 0 && sizes.v[i] != -1 ? sizes.v[i]
                     : own == RL_FFT_TO_REAL         ? 2 * (size - 1)
                                                     : size;
    t = along(t, dims.v[i], own, length, inverse, rl_args(c)[3].integer);
  }
  return dims.n ? t : rl_to(input, rl_complex_dtype(input->dtype), true);
}

static rl_tensor *over_one(rl_call *c, rl_fft_kind kind, bool inverse) {
  rl_fft_args *a = c->args;
  RL_REQUIRE(a->n == RL_NO_INT || a->n > 0, RL_ERR_INVALID_ARGUMENT, "n must be positive, not %lld",
             (long long)a->n);
  return transform(c, a->n == RL_NO_INT ? RL_NO_INTS : RL_INTS(a->n), RL_INTS(a->dim), kind,
                   inverse);
}

static rl_tensor *over_many(rl_call *c, rl_fft_kind kind, bool inverse) {
  rl_fftn_args *a = c->args;
  return transform(c, a->s, a->dim, kind, inverse);
}

static rl_tensor *fft(rl_call *c) { return over_one(c, RL_FFT_COMPLEX, false); }
static rl_tensor *ifft(rl_call *c) { return over_one(c, RL_FFT_COMPLEX, true); }
static rl_tensor *rfft(rl_call *c) { return over_one(c, RL_FFT_FROM_REAL, false); }
static rl_tensor *irfft(rl_call *c) { return over_one(c, RL_FFT_TO_REAL, true); }
static rl_tensor *hfft(rl_call *c) { return over_one(c, RL_FFT_TO_REAL, false); }
static rl_tensor *ihfft(rl_call *c) { return over_one(c, RL_FFT_FROM_REAL, true); }
static rl_tensor *fftn(rl_call *c) { return over_many(c, RL_FFT_COMPLEX, false); }
static rl_tensor *ifftn(rl_call *c) { return over_many(c, RL_FFT_COMPLEX, true); }
static rl_tensor *rfftn(rl_call *c) { return over_many(c, RL_FFT_FROM_REAL, false); }
static rl_tensor *irfftn(rl_call *c) { return over_many(c, RL_FFT_TO_REAL, true); }

RL_OP(fft,
      "fft(Tensor input, int? n=null, int dim=-1, "
      "{backward|forward|ortho}? norm=null) -> Tensor",
      "The discrete Fourier transform along `dim`, which is first cut or padded to `n` points.",
      .forms = RL_FFT | RL_OUT, .dtypes = RL_UNWIDENED, .compose = fft);

RL_OP(ifft,
      "ifft(Tensor input, int? n=null, int dim=-1, "
      "{backward|forward|ortho}? norm=null) -> Tensor",
      "The inverse of `fft`.", .forms = RL_FFT | RL_OUT, .dtypes = RL_UNWIDENED, .compose = ifft);

RL_OP(rfft,
      "rfft(Tensor input, int? n=null, int dim=-1, "
      "{backward|forward|ortho}? norm=null) -> Tensor",
      "The `n / 2 + 1` frequencies that determine the transform of a real signal.",
      .forms = RL_FFT | RL_OUT, .dtypes = RL_UNWIDENED, .compose = rfft);

RL_OP(irfft,
      "irfft(Tensor input, int? n=null, int dim=-1, "
      "{backward|forward|ortho}? norm=null) -> Tensor",
      "The inverse of `rfft`. The signal has `n` points, by default an even number.",
      .forms = RL_FFT | RL_OUT, .dtypes = RL_UNWIDENED, .compose = irfft);

RL_OP(hfft,
      "hfft(Tensor input, int? n=null, int dim=-1, "
      "{backward|forward|ortho}? norm=null) -> Tensor",
      "The real transform of a Hermitian signal of `n` points, given its first half.",
      .forms = RL_FFT | RL_OUT, .dtypes = RL_UNWIDENED, .compose = hfft);

RL_OP(ihfft,
      "ihfft(Tensor input, int? n=null, int dim=-1, "
      "{backward|forward|ortho}? norm=null) -> Tensor",
      "The inverse of `hfft`.", .forms = RL_FFT | RL_OUT, .dtypes = RL_UNWIDENED, .compose = ihfft);

RL_OP(fft2,
      "fft2(Tensor input, int[]? s=null, int[]? dim=[-2, -1], "
      "{backward|forward|ortho}? norm=null) -> Tensor",
      "`fft` over two dimensions, of sizes `s`.", .forms = RL_FFT | RL_OUT, .dtypes = RL_UNWIDENED,
      .compose = fftn);

RL_OP(fftn,
      "fftn(Tensor input, int[]? s=null, int[]? dim=null, "
      "{backward|forward|ortho}? norm=null) -> Tensor",
      "`fft` over `dim`, or all dimensions, of sizes `s`.", .forms = RL_FFT | RL_OUT,
      .dtypes = RL_UNWIDENED, .compose = fftn);

RL_OP(ifft2,
      "ifft2(Tensor input, int[]? s=null, int[]? dim=[-2, -1], "
      "{backward|forward|ortho}? norm=null) -> Tensor",
      "`ifft` over two dimensions, of sizes `s`.", .forms = RL_FFT | RL_OUT, .dtypes = RL_UNWIDENED,
      .compose = ifftn);

RL_OP(ifftn,
      "ifftn(Tensor input, int[]? s=null, int[]? dim=null, "
      "{backward|forward|ortho}? norm=null) -> Tensor",
      "`ifft` over `dim`, or all dimensions, of sizes `s`.", .forms = RL_FFT | RL_OUT,
      .dtypes = RL_UNWIDENED, .compose = ifftn);

RL_OP(rfft2,
      "rfft2(Tensor input, int[]? s=null, int[]? dim=[-2, -1], "
      "{backward|forward|ortho}? norm=null) -> Tensor",
      "`rfft` over two dimensions, of sizes `s`. The last is the one that is halved.",
      .forms = RL_FFT | RL_OUT, .dtypes = RL_UNWIDENED, .compose = rfftn);

RL_OP(rfftn,
      "rfftn(Tensor input, int[]? s=null, int[]? dim=null, "
      "{backward|forward|ortho}? norm=null) -> Tensor",
      "`rfft` over `dim`, or all dimensions, of sizes `s`. The last is the one that is halved.",
      .forms = RL_FFT | RL_OUT, .dtypes = RL_UNWIDENED, .compose = rfftn);

RL_OP(irfft2,
      "irfft2(Tensor input, int[]? s=null, int[]? dim=[-2, -1], "
      "{backward|forward|ortho}? norm=null) -> Tensor",
      "`irfft` over two dimensions, of sizes `s`.", .forms = RL_FFT | RL_OUT,
      .dtypes = RL_UNWIDENED, .compose = irfftn);

RL_OP(irfftn,
      "irfftn(Tensor input, int[]? s=null, int[]? dim=null, "
      "{backward|forward|ortho}? norm=null) -> Tensor",
      "`irfft` over `dim`, or all dimensions, of sizes `s`.", .forms = RL_FFT | RL_OUT,
      .dtypes = RL_UNWIDENED, .compose = irfftn);

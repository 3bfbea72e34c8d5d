// The short-time Fourier transform and its inverse.
#include "ops/complex/complex.h"
#include "ops/shorthand.h"

// Both ops start with the same parameters. This fills in their defaults, and returns the window
// centred in nFft points.
static rl_tensor *frame_window(rl_stft_args *a) {
  if (a->hop_length == RL_NO_INT) a->hop_length = a->n_fft / 4;
  if (a->win_length == RL_NO_INT) a->win_length = a->n_fft;
  RL_REQUIRE(a->n_fft > 0 && a->hop_length > 0, RL_ERR_INVALID_ARGUMENT,
             "nFft and hopLength must be positive, not %lld and %lld", (long long)a->n_fft,
             (long long)a->hop_length);
  RL_REQUIRE(a->win_length > 0 && a->win_length <= a->n_fft, RL_ERR_INVALID_ARGUMENT,
             "winLength must be from 1 to nFft (%lld), not %lld", (long long)a->n_fft,
             (long long)a->win_length);
  rl_tensor *window = a->window;
  RL_REQUIRE(!window || rl_ints_equal(rl_shape(window), RL_INTS(a->win_length)), RL_ERR_SHAPE,
             "the window has shape %s, but winLength is %lld", rl_shape_text(window),
             (long long)a->win_length);
  if (!window) window = rl_ones(RL_INTS(a->win_length), rl_real_dtype(a->input->dtype));
  else if (!rl_is_differentiable(window->dtype))
    window = rl_to(window, rl_real_dtype(a->input->dtype), false);
  int64_t spare = a->n_fft - a->win_length;
  return rl_pad(window, RL_INTS(spare / 2, spare - spare / 2), RL_MODE_CONSTANT, RL_NO_FLOAT);
}

static rl_tensor *stft(rl_call *c) {
  rl_stft_args *a = c->args;
  rl_tensor *signal = a->input;
  int64_t margin = a->center ? a->n_fft / 2 : 0;
  RL_REQUIRE(signal->ndim == 1 || signal->ndim == 2, RL_ERR_SHAPE,
             "the input must be [time] or [batch, time], not %s", rl_shape_text(signal));
  int64_t time = signal->shape[signal->ndim - 1];
  bool can_pad = !margin || a->pad_mode != RL_PAD_MODE_REFLECT || margin < time;
  RL_REQUIRE((can_pad && a->n_fft <= time + 2 * margin) || a->n_fft <= 0, RL_ERR_SHAPE,
             "a signal of %lld samples is too short for nFft %lld", (long long)time,
             (long long)a->n_fft);
  rl_tensor *window = frame_window(a);
  if (!window) return NULL;
  bool is_complex = rl_is_complex(signal->dtype) || rl_is_complex(window->dtype);
  bool onesided = a->onesided == RL_NO_INT ? !is_complex : a->onesided;
  RL_REQUIRE(!onesided || !is_complex, RL_ERR_INVALID_ARGUMENT,
             "the spectrum of a complex signal or window cannot be onesided");
  if (margin) {
    signal = rl_pad(rl_unsqueeze(signal, 0), RL_INTS(margin, margin), a->pad_mode, RL_NO_FLOAT);
    signal = rl_squeeze(signal, RL_INTS(0));
  }
  rl_tensor *frames = rl_mul(rl_unfold(signal, -1, a->n_fft, a->hop_length), window);
  rl_tensor *spectra = (onesided ? rl_rfft : rl_fft)(
      frames, RL_NO_INT, -1, a->normalized ? RL_NORM_ORTHO : RL_NORM_BACKWARD);
  spectra = rl_transpose(spectra, -1, -2);
  return a->return_complex ? spectra : rl_view_as_real(spectra);
}

RL_OP(
    stft,
    "stft(Tensor input, int nFft, int? hopLength=null, int? winLength=null, Tensor? window=null, "
    "bool center=true, {constant|reflect|replicate|circular} padMode='reflect', "
    "bool normalized=false, bool? onesided=null, bool? returnComplex=true) -> Tensor",
    "The spectra of overlapping frames of `[batch, time]`, as `[batch, frequencies, frames]`. The "
    "batch is optional.",
    .forms = RL_USUAL, .dtypes = RL_FLOATS | RL_COMPLEXES, .compose = stft);

// Adds up `[batch, frames, nFft]`, with the frames `hop` apart, into `[batch, span]`.
static rl_tensor *overlap_add(rl_tensor *frames, int64_t hop, int64_t span) {
  if (!frames) return NULL;
  int64_t batch = frames->shape[0];
  RL_REQUIRE((double)batch * (double)span <= RL_MAX_NUMEL, RL_ERR_SHAPE,
             "the signals would have more than 2^32 - 1 samples");
  rl_tensor *flat = rl_spread_strided(frames, RL_INTS(span, hop, 1), 0, batch * span);
  return rl_view(flat, RL_INTS(batch, span));
}

static bool check_spectra(const rl_istft_args *a, bool onesided) {
  int64_t bins = a->input->shape[a->input->ndim - 2],
          wanted = onesided ? a->n_fft / 2 + 1 : a->n_fft;
  RL_REQUIRE(bins == wanted, RL_ERR_SHAPE, "nFft %lld needs %lld frequencies, but the shape is %s",
             (long long)a->n_fft, (long long)wanted, rl_shape_text(a->input));
  RL_REQUIRE(a->hop_length <= a->win_length, RL_ERR_INVALID_ARGUMENT,
             "hopLength %lld leaves gaps between windows of %lld", (long long)a->hop_length,
             (long long)a->win_length);
  RL_REQUIRE(!onesided || !a->return_complex, RL_ERR_INVALID_ARGUMENT,
             "a onesided spectrum gives a real signal, so returnComplex must be false");
  RL_REQUIRE(a->return_complex || !a->window || !rl_is_complex(a->window->dtype),
             RL_ERR_INVALID_ARGUMENT, "a complex window needs returnComplex");
  RL_REQUIRE(a->length == RL_NO_INT || a->length >= 0, RL_ERR_INVALID_ARGUMENT,
             "length must be at least 0, not %lld", (long long)a->length);
  return true;
}

static rl_tensor *istft(rl_call *c) {
  rl_istft_args *a = c->args;
  rl_tensor *spectra = a->input;
  RL_REQUIRE(rl_is_complex(spectra->dtype), RL_ERR_DTYPE,
             "the input must be complex, not %s; see viewAsComplex", rl_dtype_name(spectra->dtype));
  RL_REQUIRE(
      (spectra->ndim == 2 || spectra->ndim == 3) && spectra->numel, RL_ERR_SHAPE,
      "the input must be [frequencies, frames] or a batch of those, and not empty, but is %s",
      rl_shape_text(spectra));
  int64_t n = a->n_fft, bins = spectra->shape[spectra->ndim - 2];
  int64_t count = spectra->shape[spectra->ndim - 1];
  bool onesided = a->onesided == RL_NO_INT ? bins != n : a->onesided;
  rl_tensor *window = frame_window(c->args);
  if (!window || !check_spectra(a, onesided)) return NULL;

  spectra = rl_transpose(rl_reshape(spectra, RL_INTS(-1, bins, count)), 1, 2);
  rl_tensor *frames = (a->return_complex ? rl_ifft : rl_irfft)(
      spectra, n, -1, a->normalized ? RL_NORM_ORTHO : RL_NORM_BACKWARD);
  if (!frames) return NULL;
  int64_t span = n + a->hop_length * (count - 1), start = a->center ? n / 2 : 0;
  int64_t length = a->length == RL_NO_INT ? span - 2 * start : a->length;
  int64_t covered = length < span - start ? length : span - start;
  rl_tensor *sums = overlap_add(rl_mul(frames, window), a->hop_length, span);
  rl_tensor *weights = rl_expand(rl_square(window), RL_INTS(1, count, n));
  weights = rl_narrow(overlap_add(weights, a->hop_length, span), 1, start, covered);
  RL_REQUIRE(
      !rl_holds_anywhere(rl_lt(rl_abs(weights), rl_float(1e-11))), RL_ERR_INVALID_ARGUMENT,
      "some samples are under no window, or only its zeros; use a shorter hopLength, or center");
  rl_tensor *signal = rl_quotient(rl_narrow(sums, 1, start, covered), weights);
  if (a->input->ndim == 2) signal = rl_squeeze(signal, RL_INTS(0));
  return rl_pad(signal, RL_INTS(0, length - covered), RL_MODE_CONSTANT, RL_NO_FLOAT);
}

RL_OP(
    istft,
    "istft(Tensor input, int nFft, int? hopLength=null, int? winLength=null, Tensor? window=null, "
    "bool center=true, bool normalized=false, bool? onesided=null, int? length=null, "
    "bool returnComplex=false) -> Tensor",
    "The signal whose `stft` is nearest to `input`, cut or padded to `length`.", .forms = RL_USUAL,
    .dtypes = RL_UNWIDENED, .compose = istft);

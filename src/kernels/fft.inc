// The transform for one precision: T is the scalar, V a vector of LANES, and FN adds a suffix.
// The passes only go forwards; the inverse conjugates what it reads and what it writes.

typedef struct {
  V re, im;
} FN(element);

#define Z FN(element)
#define ADD(a, b) ((Z){(a).re + (b).re, (a).im + (b).im})
#define SUB(a, b) ((Z){(a).re - (b).re, (a).im - (b).im})
#define ADD_I(a, b) ((Z){(a).re - (b).im, (a).im + (b).re}) // a + i b
#define SUB_I(a, b) ((Z){(a).re + (b).im, (a).im - (b).re}) // a - i b

RL_INLINE Z FN(turn)(Z z, const T *w) {
  return (Z){z.re * w[0] - z.im * w[1], z.re * w[1] + z.im * w[0]};
}

RL_INLINE void FN(butterfly_4)(Z *out, size_t step, Z a, Z b, Z c, Z d) {
  Z even_sum = ADD(a, c), even_gap = SUB(a, c), odd_sum = ADD(b, d), odd_gap = SUB(b, d);
  out[0] = ADD(even_sum, odd_sum);
  out[2 * step] = SUB(even_sum, odd_sum);
  out[step] = SUB_I(even_gap, odd_gap);
  out[3 * step] = ADD_I(even_gap, odd_gap);
}

RL_INLINE void FN(butterfly_8)(Z *x) {
  const T half_root = (T)0.70710678118654752440;
  Z even[4], odd[4];
  FN(butterfly_4)(even, 1, x[0], x[2], x[4], x[6]);
  FN(butterfly_4)(odd, 1, x[1], x[3], x[5], x[7]);
  UNROLLED
  for (int k = 0; k < 4; k++) {
    Z z = odd[k];
    if (k % 2) z = (Z){(z.re + z.im) * half_root, (z.im - z.re) * half_root};
    x[k] = k < 2 ? ADD(even[k], z) : SUB_I(even[k], z);
    x[k + 4] = k < 2 ? SUB(even[k], z) : ADD_I(even[k], z);
  }
}

static void FN(first_pass)(Z *x, const Z *end, size_t radix) {
  for (; radix == 8 && x < end; x += 8) FN(butterfly_8)(x);
  for (; radix == 4 && x < end; x += 4) FN(butterfly_4)(x, 1, x[0], x[1], x[2], x[3]);
  for (; x < end; x += 2) {
    Z a = x[0], b = x[1];
    x[0] = ADD(a, b);
    x[1] = SUB(a, b);
  }
}

// Each pass joins `radix` neighbouring transforms of length `done`.
static void FN(pass_4)(Z *x, const Z *end, size_t done, const T *twiddles) {
  for (; x < end; x += 3 * done) {
    const T *w = twiddles;
    for (const Z *stop = x + done; x < stop; x++, w += 6) {
      Z c = FN(turn)(x[2 * done], w + 2);
      FN(butterfly_4)(x, done, x[0], FN(turn)(x[done], w), c, FN(turn)(x[3 * done], w + 4));
    }
  }
}

// Outputs k and radix - k share their cosine terms, and differ in the sign of their sine terms.
RL_INLINE void FN(pass_odd)(Z *x, const Z *end, size_t done, const T *roots, size_t radix) {
  Z sums[RL_FFT_LARGEST_RADIX / 2 + 1], gaps[RL_FFT_LARGEST_RADIX / 2 + 1];
  for (; x < end; x += (radix - 1) * done) {
    const T *w = roots + 2 * radix;
    for (const Z *stop = x + done; x < stop; x++, w += 2 * (radix - 1)) {
      Z first = x[0], total = first;
      for (size_t j = 1; j <= radix / 2; j++) {
        Z a = FN(turn)(x[j * done], w + 2 * (j - 1));
        Z b = FN(turn)(x[(radix - j) * done], w + 2 * (radix - j - 1));
        sums[j] = ADD(a, b);
        gaps[j] = SUB(a, b);
        total = ADD(total, sums[j]);
      }
      x[0] = total;
      for (size_t k = 1; k <= radix / 2; k++) {
        T cosine = roots[2 * k], sine = roots[2 * k + 1];
        Z cosines = {first.re + sums[1].re * cosine, first.im + sums[1].im * cosine};
        Z sines = {gaps[1].re * sine, gaps[1].im * sine};
        for (size_t j = 2, power = k; j <= radix / 2; j++) {
          power = power + k < radix ? power + k : power + k - radix;
          cosine = roots[2 * power], sine = roots[2 * power + 1];
          cosines = (Z){cosines.re + sums[j].re * cosine, cosines.im + sums[j].im * cosine};
          sines = (Z){sines.re + gaps[j].re * sine, sines.im + gaps[j].im * sine};
        }
        x[k * done] = ADD_I(cosines, sines);
        x[(radix - k) * done] = SUB_I(cosines, sines);
      }
    }
  }
}

static void FN(run_passes)(const rl_fft_plan *plan, Z *x) {
  const Z *end = x + plan->length;
  const T *twiddles = plan->twiddles;
  size_t done = 1;
  for (const uint8_t *next = plan->radices; *next; done *= *next++) {
    size_t radix = *next;
    if (radix % 2 == 0 && done == 1) {
      FN(first_pass)(x, end, radix);
      continue;
    }
    if (radix == 4) FN(pass_4)(x, end, done, twiddles);
    else if (radix == 3) FN(pass_odd)(x, end, done, twiddles, 3);
    else if (radix == 5) FN(pass_odd)(x, end, done, twiddles, 5);
    else FN(pass_odd)(x, end, done, twiddles, radix);
    twiddles += 2 * ((radix % 2 ? radix : 0) + done * (radix - 1));
  }
}

// Turns elements k and length - k of the half-length spectrum into twice those of the real line's.
// On conjugates it goes the other way.
RL_INLINE void FN(join)(Z *low, Z *high, const T *w) {
  Z even = {low->re + high->re, low->im - high->im};
  Z odd = FN(turn)((Z){low->re - high->re, low->im + high->im}, w);
  *low = ADD(even, odd);
  *high = (Z){even.re - odd.re, odd.im - even.im};
}

static void FN(read_lines)(const rl_fft_plan *plan, char *const *given, Z *x) {
  char *lines[LANES];
  UNROLLED
  for (int lane = 0; lane < LANES; lane++) lines[lane] = given[lane];
  const size_t n = plan->length, step = (size_t)plan->in_step;
  const uint32_t *places = plan->places;
  const T sign = plan->inverse && plan->kind != RL_FFT_FROM_REAL ? -1 : 1, *joins = plan->joins;
  Z low, high;
  if (plan->kind != RL_FFT_TO_REAL) {
    for (size_t j = 0; j < n; j++) {
      FN(gather)(lines, j * step, &low.re, &low.im);
      x[places[j]] = (Z){low.re, low.im * sign};
    }
    return;
  }
  for (size_t k = 0; k <= n / 2; k++) {
    FN(gather)(lines, k * step, &low.re, &low.im);
    FN(gather)(lines, (n - k) * step, &high.re, &high.im);
    low.im *= sign;
    high.im *= sign;
    if (k == 0) low.im = high.im = (V){0};
    FN(join)(&low, &high, joins + 2 * k);
    x[places[k ? n - k : 0]] = high;
    x[places[k]] = low;
  }
}

static void FN(write_lines)(const rl_fft_plan *plan, char *const *given, const Z *x) {
  char *lines[LANES];
  UNROLLED
  for (int lane = 0; lane < LANES; lane++) lines[lane] = given[lane];
  const size_t n = plan->length, step = (size_t)plan->out_step;
  const T scale = (T)(plan->kind == RL_FFT_FROM_REAL ? plan->scale / 2 : plan->scale);
  const T scale_im = plan->inverse || plan->kind == RL_FFT_TO_REAL ? -scale : scale;
  const T *joins = plan->joins;
  if (plan->kind != RL_FFT_FROM_REAL) {
    for (size_t k = 0; k < n; k++)
      FN(scatter)(lines, k * step, x[k].re * scale, x[k].im * scale_im);
    return;
  }
  for (size_t k = 0; k <= n / 2; k++) {
    Z low = x[k], high = x[k ? n - k : 0];
    FN(join)(&low, &high, joins + 2 * k);
    FN(scatter)(lines, (n - k) * step, high.re * scale, high.im * scale_im);
    FN(scatter)(lines, k * step, low.re * scale, low.im * scale_im);
  }
}

void FN(rl_fft)(const rl_fft_plan *plan, char *const *out, char *const *in, void *buffer) {
  FN(read_lines)(plan, in, buffer);
  FN(run_passes)(plan, buffer);
  FN(write_lines)(plan, out, buffer);
}

#undef T
#undef V
#undef LANES
#undef FN
#undef Z
#undef ADD
#undef SUB
#undef ADD_I
#undef SUB_I

// Samplers that use an unknown count of random numbers. A call takes one block from the generator
// as a key, under which each element has a stream of its own, so threads do not change the results.
#include "kernels/random.h"
#include "ops/elementwise/elementwise.h"

typedef struct {
  uint64_t key, position;
} stream;

// Two uniform numbers in (0, 1).
static void draw_pair(stream *s, double *u, double *v) {
  uint32_t words[4];
  rl_random_words(words, s->key, s->position++, 1);
  *u = fmax(rl_unit_f64(words), 0x1p-54);
  *v = fmax(rl_unit_f64(words + 2), 0x1p-54);
}

typedef struct {
  double (*sample)(stream *s, double parameter);
  double *values;
  uint64_t key;
} sampling;

static void sample_range(void *context, size_t begin, size_t end, int thread) {
  const sampling *job = context;
  for (size_t i = begin; i < end; i++)
    job->values[i] = job->sample(&(stream){job->key, (uint64_t)i << 32}, job->values[i]);
}

static rl_tensor *sample_each(rl_tensor *parameters, const char *name, rl_generator *generator,
                              double (*sample)(stream *s, double parameter)) {
  rl_tensor *wide = rl_dense_copy(parameters, RL_F64);
  rl_tensor *result =
      parameters->dtype == RL_F64 ? wide : rl_new_tensor(parameters->dtype, rl_shape(parameters));
  if (rl_failed()) return NULL;
  double *values = wide->data;
  for (int64_t i = 0; i < wide->numel; i++)
    RL_REQUIRE(values[i] >= 0 && isfinite(values[i]), RL_ERR_INVALID_ARGUMENT,
               "each %s must be finite and at least 0, but one is %g", name, values[i]);
  rl_generator start = rl_take_random(generator, 1);
  uint32_t words[4];
  rl_random_words(words, start.seed, start.position, 1);
  rl_parallel_for((size_t)wide->numel, rl_grain(64), sample_range,
                  &(sampling){sample, values, rl_join_words(words)});
  if (result != wide) rl_copy_elements(result, wide);
  return result;
}

// Stirling's series is arranged so that the large terms cancel exactly.
static double log_poisson_probability(double k, double rate) {
  if (k >= 10)
    return (k - rate) - k * log1p((k - rate) / rate) - log(6.283185307179586 * k) / 2 -
           (1 - 1 / (30 * k * k)) / (12 * k);
  double factorial = 1;
  for (int i = 2; i <= k; i++) factorial *= i;
  return k * log(rate) - rate - log(factorial);
}

// Small rates invert the distribution function. Others use Hormann's PTRS, from "The transformed
// rejection method for generating Poisson random variables".
static double sample_poisson(stream *s, double rate) {
  double u, v;
  if (rate < 10) {
    draw_pair(s, &u, &v);
    int k = 0;
    for (double probability = exp(-rate); (u -= probability) > 0 && probability > 0x1p-60;)
      probability *= rate / ++k;
    return k;
  }
  double b = 0.931 + 2.53 * sqrt(rate), a = -0.059 + 0.02483 * b;
  for (;;) {
    draw_pair(s, &u, &v);
    double margin = fmin(u, 1 - u), k = floor((2 * a / margin + b) * (u - 0.5) + rate + 0.43);
    if (margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return k;
    if (k < 0 || (margin < 0.013 && v > margin)) continue;
    double height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b);
    if (log(height) <= log_poisson_probability(k, rate)) return k;
  }
}

static rl_tensor *poisson(rl_call *c) {
  rl_poisson_args *a = c->args;
  return sample_each(a->input, "rate", a->generator, sample_poisson);
}

RL_OP(poisson, "poisson(Tensor input, Generator? generator=null) -> Tensor",
      "Poisson counts with these rates, in their dtype.", .forms = RL_FUNCTION, .dtypes = RL_FLOATS,
      .forward = poisson);

// Marsaglia and Tsang, "A simple method for generating gamma variables".
static double sample_log_gamma(stream *s, double shape) {
  double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3, u, v;
  for (;;) {
    draw_pair(s, &u, &v);
    double normal = sqrt(-2 * log(u)) * cos(6.283185307179586 * v), t = normal / (3 * sqrt(d));
    if (t <= -1) continue;
    draw_pair(s, &u, &v);
    double log_cube = 3 * log1p(t);
    if (log(u) < normal * normal / 2 + d * (log_cube - t * (3 + t * (3 + t))))
      return log(d) + log_cube + (shape < 1 ? log(v) / shape : 0);
  }
}

// How log(x) moves with the shape while the distribution function stays the same (Figurnov et al.,
// "Implicit reparameterization gradients"). It differentiates that function's power series, or for
// large shapes Wilson and Hilferty's cube of a normal number. `psi` is digamma(shape + 1).
static double log_gamma_slope(double shape, double log_x, double psi) {
  double x = exp(log_x), d = shape - 1.0 / 3, sum = 0, term = 1 / shape;
  if (shape > 1e4) return (1.5 * exp((log(d) - log_x) / 3) - 0.5) / d;
  for (int n = 1; n < 4000 && term * shape > 1e-18; n++) {
    sum += term * (psi - log_x);
    term *= x / (shape + n);
    psi += 1 / (shape + n);
  }
  return sum;
}

RL_WIDE_LOOPS(slope_loops, 3, log_gamma_slope(x, y, z));

RL_OP(log_gamma_slope, "logGammaSlope(Tensor shape, Tensor sample, Tensor psi) -> Tensor",
      "The derivative of `logGammaSample`.", .map = &slope_loops, .grad = rl_no_second_derivative);

static rl_tensor *log_gamma_sample(rl_call *c) {
  return sample_each(rl_input(c, 0), "concentration", NULL, sample_log_gamma);
}

static void log_gamma_sample_grad(rl_call *c) {
  rl_tensor *shape = rl_input(c, 0), *psi = rl_digamma(rl_plus(shape, 1));
  RL_GRAD(c, shape, rl_mul(c->grad, rl_log_gamma_slope(shape, c->result, psi)));
}

RL_OP(log_gamma_sample, "logGammaSample(Tensor shape) -> Tensor",
      "The logarithms of gamma numbers of scale 1, which small shapes would otherwise round to 0.",
      .dtypes = 1 << RL_F64, .forward = log_gamma_sample, .grad = log_gamma_sample_grad,
      .saves = "shape result");

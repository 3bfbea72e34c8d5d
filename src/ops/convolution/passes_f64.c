#include "kernels/conv.h"
#include "ops/convolution/passes.h"
#include "parallel/parallel.h"

typedef struct {
  const rl_convolution *v;
  rl_conv_pass pass;
  void *const *data;
  const double *bias;
} pass_job;

// Joins one plane of the input with one of the output, through their kernel.
static void join_planes(const pass_job *job, size_t image, size_t group, size_t input,
                        size_t output) {
  const rl_convolution *v = job->v;
  const rl_conv_dim *y = &v->y, *x = &v->x;
  size_t overall = image * v->groups + group, step = x->stride;
  double *in =
      (double *)job->data[RL_CONV_INPUT] + (overall * v->inputs + input) * y->input * x->input;
  double *out =
      (double *)job->data[RL_CONV_OUTPUT] + (overall * v->outputs + output) * y->output * x->output;
  double *weight = (double *)job->data[RL_CONV_WEIGHT] +
                   ((group * v->outputs + output) * v->inputs + input) * y->kernel * x->kernel;
  for (int64_t ky = 0; ky < y->kernel; ky++) {
    int64_t top = ky * y->dilation - y->padding;
    rl_span rows = rl_span_inside(top, y->stride, y->output, y->input);
    for (int64_t kx = 0; kx < x->kernel; kx++, weight++) {
      int64_t left = kx * x->dilation - x->padding;
      rl_span columns = rl_span_inside(left, x->stride, x->output, x->input);
      size_t n = columns.count;
      for (int64_t row = (int64_t)rows.first; n && row < (int64_t)(rows.first + rows.count);
           row++) {
        double *a =
            in + (top + row * y->stride) * x->input + left + (int64_t)columns.first * x->stride;
        double *b = out + row * x->output + columns.first, factor = *weight, sum = 0;
        if (job->pass == RL_CONV_OUTPUT)
          for (size_t i = 0; i < n; i++) b[i] += factor * a[i * step];
        else if (job->pass == RL_CONV_INPUT)
          for (size_t i = 0; i < n; i++) a[i * step] += factor * b[i];
        else {
          for (size_t i = 0; i < n; i++) sum += a[i * step] * b[i];
          *weight += sum;
        }
      }
    }
  }
}

// Each item is a plane of the result.
static void compute_planes(void *context, size_t begin, size_t end, int thread) {
  const pass_job *job = context;
  const rl_convolution *v = job->v;
  size_t groups = v->groups, inputs = v->inputs, outputs = v->outputs;
  for (size_t i = begin; i < end; i++) {
    if (job->pass == RL_CONV_WEIGHT) {
      for (size_t image = 0; v->y.input * v->x.input > 0 && image < (size_t)v->images; image++)
        join_planes(job, image, i / inputs / outputs, i % inputs, i / inputs % outputs);
      continue;
    }
    bool forward = job->pass == RL_CONV_OUTPUT;
    size_t own = forward ? outputs : inputs;
    size_t plane = forward ? v->y.output * v->x.output : v->y.input * v->x.input;
    for (size_t j = 0; job->bias && j < plane; j++)
      ((double *)job->data[job->pass])[i * plane + j] = job->bias[i % (groups * own)];
    for (size_t other = 0; other < (forward ? inputs : outputs); other++)
      join_planes(job, i / own / groups, i / own % groups, forward ? other : i % own,
                  forward ? i % own : other);
  }
}

void rl_conv_pass_f64(const rl_convolution *v, rl_conv_pass pass, const rl_conv_tensors data,
                      const double *bias) {
  size_t planes = v->groups * (pass == RL_CONV_INPUT ? v->inputs : v->outputs) *
                  (pass == RL_CONV_WEIGHT ? v->inputs : v->images);
  double cost = rl_conv_flops(v) / (double)planes;
  rl_parallel_for(planes, cost < 1e9 ? rl_grain((size_t)cost) : 1, compute_planes,
                  &(pass_job){v, pass, data, bias});
}

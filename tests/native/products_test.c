// Drives the float32 product and convolution kernels through random shapes, so that the sanitizers
// see their edges. The elements are small whole numbers, so float64 must give the same results.
#include <stdio.h>
#include <stdlib.h>

#include "kernels/gemm_paired.h"
#include "ops/convolution/passes.h"
#include "ops/matmul/product.h"
#include "ops/op.h"

static int64_t between(int64_t low, int64_t high) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return low + (int64_t)(state >> 33) % (high - low + 1);
}

static rl_tensor *whole_numbers(rl_ints shape) {
  rl_tensor *t = rl_new_tensor(RL_F32, shape);
  for (int64_t i = 0; i < t->numel; i++) ((float *)t->data)[i] = (float)between(-4, 4);
  return t;
}

static rl_tensor *widened(rl_tensor *t) { return rl_dense_as(t, RL_F64); }

static void expect_equal(rl_tensor *narrow, rl_tensor *wide, const char *what) {
  narrow = widened(narrow);
  bool equal = !rl_failed();
  for (int64_t i = 0; equal && i < wide->numel; i++)
    equal = ((double *)narrow->data)[i] == ((double *)wide->data)[i];
  if (equal) return;
  fprintf(stderr, "%s: %s\n", what, rl_failed() ? rl_error_message() : rl_shape_text(wide));
  exit(1);
}

static rl_tensor *matrix(int64_t rows, int64_t columns) {
  if (between(0, 1)) return whole_numbers(RL_INTS(rows, columns));
  return rl_swap_matrix_dims(whole_numbers(RL_INTS(columns, rows)));
}

static int64_t any_size(void) {
  static const int limits[] = {4, 16, 60, 300};
  return between(1, limits[between(0, 3)]);
}

static void check_product(void) {
  int64_t m = any_size(), n = any_size(), k = any_size();
  rl_tensor *a = matrix(m, k), *b = matrix(k, n), *bias = whole_numbers(RL_INTS(n));
  expect_equal(rl_matrix_product(a, b, bias),
               rl_matrix_product(widened(a), widened(b), widened(bias)), "product");
}

static rl_conv_dim any_dim(int64_t kernel, int64_t stride, int64_t dilation) {
  rl_conv_dim d = {
      .kernel = kernel, .stride = stride, .padding = between(0, 2), .dilation = dilation};
  int64_t reach = (kernel - 1) * dilation;
  d.input = reach + between(1, 13);
  d.output = (d.input + 2 * d.padding - reach - 1) / stride + 1;
  return d;
}

static void check_convolution(rl_convolution v) {
  rl_ints shapes[] = {RL_INTS(v.images, v.groups * v.inputs, v.y.input, v.x.input),
                      RL_INTS(v.groups * v.outputs, v.inputs, v.y.kernel, v.x.kernel),
                      RL_INTS(v.images, v.groups * v.outputs, v.y.output, v.x.output)};
  for (rl_conv_pass pass = RL_CONV_INPUT; pass <= RL_CONV_OUTPUT; pass++) {
    rl_tensor *first =
        whole_numbers(shapes[pass == RL_CONV_INPUT ? RL_CONV_WEIGHT : RL_CONV_INPUT]);
    rl_tensor *second =
        whole_numbers(shapes[pass == RL_CONV_OUTPUT ? RL_CONV_WEIGHT : RL_CONV_OUTPUT]);
    expect_equal(rl_run_conv_pass(&v, pass, shapes[pass], first, second, NULL),
                 rl_run_conv_pass(&v, pass, shapes[pass], widened(first), widened(second), NULL),
                 "convolution");
  }
}

static rl_conv_dim any_options(void) {
  return any_dim(between(1, 4), between(1, 5), between(1, 2));
}

int main(void) {
  for (int round = 0; round < 300; round++) {
    size_t mark = rl_mark();
    rl_vectors_are_paired = between(0, 1);
    check_product();
    check_convolution((rl_convolution){between(1, 2), between(1, 3), between(1, 7), between(1, 7),
                                       any_options(), any_options()});
    int64_t stride = between(1, 2);
    check_convolution((rl_convolution){between(1, 2), between(1, 3), 1, 1, any_dim(3, stride, 1),
                                       any_dim(3, stride, 1)});
    if (round % 10 == 0) // Wide enough for Winograd's transform.
      check_convolution((rl_convolution){between(1, 2), 1, between(14, 21), between(14, 21),
                                         any_dim(3, 1, 1), any_dim(3, 1, 1)});
    if (round % 5 == 0) // Wide enough to scatter its windows.
      check_convolution((rl_convolution){between(1, 3), between(1, 2), between(3, 19), 12,
                                         any_dim(between(1, 5), 2, 1),
                                         any_dim(between(2, 9), between(1, 3), 1)});
    rl_unwind(mark);
  }
  return 0;
}

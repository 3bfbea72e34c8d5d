// The loops of ONNX's int8 operators.
#include "kernels/gemm_integer.h"
#include "ops/matmul/product.h"
#include "ops/op.h"

enum { BYTES = 1 << RL_U8 | 1 << RL_I8 };

// `count` items of `dtype`, from as many or from one. Zeros stand in for NULL.
static const void *spread(rl_tensor *given, int64_t count, rl_dtype dtype, const char *name) {
  RL_REQUIRE(!given || (given->ndim <= 1 && (given->numel == 1 || given->numel == count)),
             RL_ERR_SHAPE, "%s must have 1 or %lld items, but has shape %s", name, (long long)count,
             rl_shape_text(given));
  rl_tensor *items = rl_new_zeros(dtype, RL_INTS(count));
  if (!items) return NULL;
  if (given && count) rl_copy_elements(items, given);
  return items->data;
}

static rl_byte_matrix matrix_of(rl_tensor *t, rl_tensor *zeros, int64_t count, const char *name) {
  if (!t || !rl_check_dtype(t->dtype, BYTES) || !rl_check_same_dtype(t, zeros, name))
    return (rl_byte_matrix){0};
  const rl_tensor *dense = rl_dense(t);
  return (rl_byte_matrix){dense ? dense->data : NULL, t->dtype == RL_I8 ? 0x80 : 0,
                          spread(zeros, count, RL_I32, name)};
}

static rl_tensor *integer_matmul(rl_call *c) {
  rl_integer_matmul_args *a = c->args;
  int last = a->input->ndim - 1;
  RL_REQUIRE(last >= 0 && a->other->ndim == 2 && a->input->shape[last] == a->other->shape[0],
             RL_ERR_SHAPE, "cannot multiply shapes %s and %s", rl_shape_text(a->input),
             rl_shape_text(a->other));
  RL_REQUIRE(a->scale || !a->bias, RL_ERR_INVALID_ARGUMENT, "a bias needs a scale");
  rl_dims shape = rl_copy_shape(a->input);
  int64_t columns = shape.v[last] = a->other->shape[1];
  rl_tensor *result = rl_new_tensor(a->scale ? RL_F32 : RL_I32, rl_list(&shape));
  if (!result || !result->numel) return result;
  int64_t rows = result->numel / columns;
  rl_integer_product p = {
      .a = matrix_of(a->input, a->input_zero, rows, "inputZero"),
      .b = matrix_of(rl_swapped_layout(a->other), a->other_zero, columns, "otherZero"),
      .m = (size_t)rows,
      .k = (size_t)a->other->shape[0],
      .n = (size_t)columns,
      .c = result->data};
  p.padded_k = rl_ceil_div(p.k, 8) * 8;
  if (a->scale) {
    p.scales = spread(a->scale, columns, RL_F32, "scale");
    p.bias = spread(a->bias, columns, RL_F32, "bias");
  }
  p.wide_a = rl_scratch((uint64_t)p.m * p.padded_k, sizeof(int16_t));
  p.panels =
      rl_scratch((uint64_t)rl_thread_count() * RL_INTEGER_PANEL * p.padded_k, sizeof(int16_t));
  if (rl_failed()) return NULL;
  rl_parallel_for(p.m, rl_grain(p.k), rl_widen_integer_rows, &p);
  size_t blocks = rl_ceil_div(p.m, RL_INTEGER_ROWS) * rl_ceil_div(p.n, RL_INTEGER_COLUMNS);
  rl_parallel_for(blocks, 1, rl_multiply_integer_blocks, &p);
  return result;
}

static double integer_matmul_flops(const rl_call *c) {
  return 2 * (double)c->result->numel * (double)rl_input(c, 1)->shape[0];
}

RL_OP(integer_matmul,
      "integerMatmul(Tensor input, Tensor other, Tensor? inputZero=null, Tensor? otherZero=null, "
      "Tensor? scale=null, Tensor? bias=null) -> Tensor",
      "`(input - inputZero) @ (other - otherZero)` as int32, or times `scale` plus `bias` as "
      "float32.",
      .flags = RL_CONSTANT, .dtypes = BYTES, .forward = integer_matmul,
      .flops = integer_matmul_flops);

static rl_tensor *quantize_dynamic(rl_call *c) {
  const rl_tensor *input = rl_dense_as(rl_input(c, 0), RL_F32);
  rl_tensor *bytes = rl_new_tensor(RL_U8, rl_shape(rl_input(c, 0)));
  rl_tensor *scale = rl_new_tensor(RL_F32, RL_EMPTY_INTS),
            *zero = rl_new_tensor(RL_U8, RL_EMPTY_INTS);
  if (rl_failed()) return NULL;
  float least = 0, most = 0;
  rl_widen_range(input->data, (size_t)input->numel, &least, &most);
  float step = *(float *)scale->data = most > least ? (most - least) / 255 : 1, depth = -least;
  rl_round_to_bytes(&depth, 1, step, 0, zero->data);
  rl_round_to_bytes(input->data, (size_t)input->numel, step, *(uint8_t *)zero->data, bytes->data);
  return rl_return_list(c, RL_TENSORS(bytes, scale, zero));
}

RL_OP(quantize_dynamic,
      "quantizeDynamic(Tensor input) -> (Tensor values, Tensor scale, Tensor zero)",
      "`input` as uint8, with the scale and zero point that cover it and 0.", .flags = RL_CONSTANT,
      .dtypes = RL_FLOATS, .forward = quantize_dynamic);

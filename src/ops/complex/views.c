// A complex tensor and the real tensor of its parts are views of each other.
#include "ops/complex/complex.h"

static rl_tensor *view_as_real(rl_call *c) {
  const rl_tensor *input = rl_input(c, 0);
  RL_REQUIRE(rl_is_complex(input->dtype), RL_ERR_DTYPE, "the input must be complex, not %s",
             rl_dtype_name(input->dtype));
  if (!rl_check_rank(input->ndim + 1)) return NULL;
  rl_tensor parts = rl_parts_layout(input);
  return rl_restride(&parts, rl_shape(&parts), parts.strides, parts.offset);
}

static void view_as_real_grad(rl_call *c) { RL_GRAD(c, rl_input(c, 0), rl_from_pairs(c->grad)); }

RL_OP(view_as_real, "viewAsReal(Tensor input) -> Tensor",
      "A view of a complex tensor, with the real and imaginary parts in a new last dimension.",
      .forms = RL_FUNCTION, .flags = RL_VIEW | RL_MOVES, .forward = view_as_real,
      .grad = view_as_real_grad);

static bool lies_in_pairs(const rl_tensor *t) {
  bool paired = t->strides[t->ndim - 1] == 1 && t->offset % 2 == 0;
  for (int d = 0; d < t->ndim - 1; d++) paired &= t->shape[d] == 1 || t->strides[d] % 2 == 0;
  return paired || !t->numel;
}

static rl_tensor *view_as_complex(rl_call *c) {
  const rl_tensor *input = rl_input(c, 0);
  if (!rl_check_dtype(input->dtype, RL_FLOATS)) return NULL;
  RL_REQUIRE(input->ndim && input->shape[input->ndim - 1] == 2, RL_ERR_SHAPE,
             "the last dimension must have size 2, but the shape is %s", rl_shape_text(input));
  RL_REQUIRE(lies_in_pairs(input), RL_ERR_SHAPE,
             "strides %s and offset %lld do not keep the parts in pairs; clone() it first",
             rl_ints_text(rl_strides(input)), (long long)input->offset);
  rl_dims shape = rl_copy_shape(input), strides = rl_copy_strides(input);
  shape.n--;
  for (int d = 0; d < shape.n; d++) strides.v[d] /= 2;
  return rl_on_storage(input->storage, rl_complex_dtype(input->dtype), rl_list(&shape), strides.v,
                       input->offset / 2);
}

static void view_as_complex_grad(rl_call *c) {
  RL_GRAD(c, rl_input(c, 0), rl_view_as_real(c->grad));
}

RL_OP(view_as_complex, "viewAsComplex(Tensor input) -> Tensor",
      "A complex view of floats whose last dimension holds a real and an imaginary part.",
      .forms = RL_FUNCTION, .flags = RL_VIEW | RL_MOVES, .forward = view_as_complex,
      .grad = view_as_complex_grad);

rl_tensor *rl_as_pairs(rl_tensor *t) {
  return t && rl_is_complex(t->dtype) ? rl_view_as_real(t) : t;
}

rl_tensor *rl_from_pairs(rl_tensor *pairs) {
  return rl_view_as_complex(pairs && !lies_in_pairs(pairs) ? rl_clone(pairs) : pairs);
}

static rl_tensor *real(rl_call *c) {
  rl_tensor *input = rl_input(c, 0);
  return rl_is_complex(input->dtype) ? rl_select(rl_view_as_real(input), -1, 0) : input;
}

RL_OP(real, "real(Tensor input) -> Tensor", "A view of the real parts.", .forms = RL_FUNCTION,
      .flags = RL_MOVES, .compose = real);

static rl_tensor *imag(rl_call *c) { return rl_select(rl_view_as_real(rl_input(c, 0)), -1, 1); }

RL_OP(imag, "imag(Tensor input) -> Tensor", "A view of a complex tensor's imaginary parts.",
      .forms = RL_FUNCTION, .flags = RL_MOVES, .compose = imag);

static rl_tensor *from_parts(rl_call *c) {
  rl_complex_args *a = c->args;
  rl_dims shape = rl_copy_shape(a->real);
  if (!rl_check_same_dtype(a->real, a->imag, "imag") ||
      !rl_broadcast_shape(&shape, rl_shape(a->imag)))
    return NULL;
  rl_tensor *result = rl_new_tensor(rl_complex_dtype(a->real->dtype), rl_list(&shape));
  rl_copy_elements(rl_real(result), a->real);
  rl_copy_elements(rl_imag(result), a->imag);
  return result;
}

static void from_parts_grad(rl_call *c) {
  rl_complex_args *a = c->args;
  RL_GRAD(c, a->real, rl_real(c->grad));
  RL_GRAD(c, a->imag, rl_imag(c->grad));
}

RL_OP(complex, "complex(Tensor real, Tensor imag) -> Tensor", "`real + i * imag`.",
      .forms = RL_FUNCTION | RL_OUT, .flags = RL_MOVES, .dtypes = RL_FLOATS, .forward = from_parts,
      .grad = from_parts_grad);

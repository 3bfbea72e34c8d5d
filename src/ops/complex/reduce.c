// The reductions that are not linear in the parts.
#include "ops/complex/complex.h"
#include "ops/reduce/reduction.h"

static rl_tensor *factors_of(rl_tensor *input, rl_dtype asked) {
  rl_dtype dtype = rl_dtype_or(asked, input->dtype);
  return rl_check_dtype(dtype, RL_COMPLEXES) ? rl_to(input, dtype, true) : NULL;
}

// Each round multiplies one half by the other.
rl_tensor *rl_prod_complex(rl_call *c) {
  rl_prod_args *a = c->args;
  bool whole = a->dim == RL_NO_INT;
  if (!whole && !rl_wrap_dim(&a->dim, a->input->ndim)) return NULL;
  rl_tensor *t = factors_of(a->input, a->dtype);
  if (!t || !t->ndim) return t;
  rl_dims shape = rl_reduced_shape(t, whole ? UINT32_MAX : 1u << a->dim, a->keepdim);
  if (!t->numel)
    return rl_add(rl_ones(rl_list(&shape), t->dtype), rl_sum(t, RL_NO_INTS, false, RL_NO_DTYPE), 1);
  int64_t dim = whole ? 0 : a->dim;
  if (whole) t = rl_flatten(t, 0, -1);
  while (t && t->shape[dim] > 1) {
    int64_t half = t->shape[dim] / 2, odd = t->shape[dim] % 2;
    rl_tensors parts = rl_split_sections(t, RL_INTS(half, half, odd), dim);
    t = rl_mul(rl_nth(parts, 0), rl_nth(parts, 1));
    if (odd) t = rl_cat(RL_TENSORS(t, rl_nth(parts, 2)), dim);
  }
  return rl_clone(rl_reshape(t, rl_list(&shape)));
}

// Each round doubles the number of factors that an element has taken in.
rl_tensor *rl_cumprod_complex(rl_call *c) {
  rl_cumprod_args *a = c->args;
  if (!rl_wrap_dim(&a->dim, a->input->ndim)) return NULL;
  rl_tensor *t = factors_of(a->input, a->dtype);
  int64_t length = rl_dim_size(a->input, a->dim);
  for (int64_t done = 1; done < length; done *= 2) {
    rl_tensor *earlier = rl_narrow(t, a->dim, 0, length - done);
    rl_tensor *rest = rl_mul(rl_narrow(t, a->dim, done, length - done), earlier);
    t = rl_cat(RL_TENSORS(rl_narrow(t, a->dim, 0, done), rest), a->dim);
  }
  return t;
}

rl_tensor *rl_variance_complex(rl_call *c) {
  rl_tensor *input = rl_input(c, 0), *re = rl_call_again(c, rl_real(input));
  rl_tensor *im = rl_call_again(c, rl_imag(input));
  return c->op == &rl_op_var ? rl_add(re, im, 1) : rl_magnitude(rl_complex(re, im));
}

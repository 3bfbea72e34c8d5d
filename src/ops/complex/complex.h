// What ops on complex numbers share. They are made of real ops on the parts, which gives PyTorch's
// convention for gradients: that of z is dL/dRe(z) + i dL/dIm(z).
#pragma once

#include "ops/op.h"

// The complex dtype in which values of `dtype` are transformed.
static inline rl_dtype rl_complex_dtype(rl_dtype dtype) { return rl_promote_dtypes(dtype, RL_C64); }

// A view of a complex tensor's parts. A real tensor is returned as it is.
rl_tensor *rl_as_pairs(rl_tensor *t);

// `viewAsComplex`, of a copy if the layout needs one.
rl_tensor *rl_from_pairs(rl_tensor *pairs);

// The conjugate of a factor of the incoming gradient. A real one is returned as it is.
rl_tensor *rl_conjugate_factor(const rl_call *c, rl_tensor *factor);

// Runs the op on the real and then the imaginary parts of the parameters in the set `values`, in
// which it must be linear.
rl_tensor *rl_on_each_part(rl_call *c, unsigned values);

// The rest are for `on_complex`. First those that suit any op of some kind:
rl_tensor *rl_linear_in_input(rl_call *c);
rl_tensor *rl_bilinear_in_factors(rl_call *c); // The first two tensors. A third is a bias.
rl_tensor *rl_true_of_both_parts(rl_call *c);
rl_tensor *rl_true_of_either_part(rl_call *c);
rl_tensor *rl_on_pairs(rl_call *c); // For updates in place, which treat all the parts alike.

// Then those of particular ops.
rl_tensor *rl_add_complex(rl_call *c); // Also sub.
rl_tensor *rl_neg_complex(rl_call *c);
rl_tensor *rl_mul_complex(rl_call *c);
rl_tensor *rl_div_complex(rl_call *c);
rl_tensor *rl_abs_complex(rl_call *c);
rl_tensor *rl_isclose_complex(rl_call *c);
rl_tensor *rl_analytic_complex(rl_call *c); // exp, log, sqrt, and the circular and hyperbolic ones.
rl_tensor *rl_pow_complex(rl_call *c);      // Also square, reciprocal and rsqrt.
rl_tensor *rl_prod_complex(rl_call *c);
rl_tensor *rl_cumprod_complex(rl_call *c);
rl_tensor *rl_variance_complex(rl_call *c); // Also std.
rl_tensor *rl_addcmul_complex(rl_call *c);  // Also addcdiv.
rl_tensor *rl_lerp_complex(rl_call *c);
rl_tensor *rl_addmm_complex(rl_call *c); // Also baddbmm.
rl_tensor *rl_log1p_complex(rl_call *c);
rl_tensor *rl_expm1_complex(rl_call *c);
rl_tensor *rl_log_to_base_complex(rl_call *c); // log2 and log10.

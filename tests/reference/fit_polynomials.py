"""Prints the minimax polynomials of src/kernels/vector_math.c, with their errors in ulp."""
from math import atan, atanh, cos, erf, erfc, exp, expm1, log, log1p, log2, pi, sin, sqrt

import numpy as np


def fit(name, function, weight, low, high, degree):
    """Lawson's iteration. Each coefficient is rounded to float32 before the later ones are refitted."""
    x = (low + high) / 2 + (high - low) / 2 * np.cos(np.pi * (np.arange(1500) + 0.5) / 1500)
    target = np.array([function(v) for v in x])
    weights = np.array([weight(v) for v in x])
    fixed = []
    for k in range(degree + 1):
        basis = np.vander(x, degree + 1, increasing=True)[:, k:] * weights[:, None]
        rest = (target - sum(c * x**i for i, c in enumerate(fixed))) * weights
        emphasis = np.ones_like(x)
        for _ in range(60):
            root = np.sqrt(emphasis)
            free = np.linalg.lstsq(basis * root[:, None], rest * root, rcond=None)[0]
            error = abs(basis @ free - rest)
            emphasis = emphasis * error + 1e-300
            emphasis /= emphasis.sum()
        fixed.append(float(np.float32(free[0])))
    print(f".{name} = {{{', '.join('%.9gf' % c for c in fixed)}}}, // {error.max() * 2**24:.2f}")


reach = log(2) / 2 * 1.001
fit("exp", lambda r: expm1(r) / r, lambda r: abs(r) / exp(r), -reach, reach, 4)
fit("expm1", lambda r: (expm1(r) - r) / r / r, lambda r: r * r / abs(expm1(r)), -reach, reach, 4)
fit("exp2", lambda r: (2**r - 1) / r, lambda r: abs(r) / 2**r, -0.5, 0.5, 4)
fit("log", lambda f: (log1p(f) - f) / f / f, lambda f: f * f / abs(log1p(f)), sqrt(0.5) - 1, sqrt(2) - 1, 8)
fit("erf", lambda s: erf(sqrt(s)) / sqrt(s) - 1, lambda s: sqrt(s) / erf(sqrt(s)), 1e-9, 1, 5)
fit("erfc", lambda t: log(erfc(t)) / t, lambda t: t * erfc(t), 1, 4, 5)
fit(
    "normal_tail",
    lambda t: log2(erfc(t / sqrt(2))) / t,
    lambda t: t * max(erfc(t / sqrt(2)) / 2 * max(1, t), 2e-5),
    1e-6,
    6,
    7,
)
eighth = (pi / 4 * 1.01) ** 2
fit("sin", lambda s: (sin(sqrt(s)) / sqrt(s) - 1) / s, lambda s: s, 1e-4, eighth, 2)
fit("cos", lambda s: (cos(sqrt(s)) - 1) / s, lambda s: s, 1e-4, eighth, 3)
fit("atan", lambda s: (atan(sqrt(s)) / sqrt(s) - 1) / s, lambda s: s * sqrt(s) / atan(sqrt(s)), 1e-4, 1, 7)
fit("atanh", lambda s: (atanh(sqrt(s)) / sqrt(s) - 1) / s, lambda s: s, 1e-4, 1 / 9, 3)

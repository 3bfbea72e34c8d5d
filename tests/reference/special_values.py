"""Writes PyTorch's values and gradients at NaN, the infinities and the zeros:
python tests/reference/special_values.py"""

import itertools
import json
from math import inf, nan
from pathlib import Path

import torch
import torch.nn.functional as F

POINTS = [nan, inf, -inf, 0.0, -0.0, 1.0, -2.0]
LINES = [[nan, 2, 3], [2, inf, 3], [2, 3, -inf], [inf, -inf, 2], [inf, inf, 2], [-inf, -inf, -inf],
         [0, inf, 2], [inf, 0, 2], [0, nan, 2], [0.0, -0.0, 2], [0, 0, 0]]

UNARY = """abs acos acosh asin asinh atan atanh ceil cos cosh deg2rad digamma erf erfc erfinv exp exp2
expm1 floor frac i0 lgamma log log10 log1p log2 logit neg reciprocal round rsqrt sigmoid sign
sin sinc sinh sqrt square tan tanh trunc special.entr special.erfcx special.i0e special.i1 special.i1e
special.logNdtr special.ndtr special.ndtri F.celu F.elu F.gelu F.hardshrink F.hardsigmoid F.hardswish
F.hardtanh F.leakyRelu F.logsigmoid F.mish F.relu F.relu6 F.selu F.silu F.softplus F.softshrink
F.softsign F.tanhshrink"""
WITH_NUMBERS = [("nanToNum", 1, 2, 3), ("clamp", -1, 1), ("clampMin", 0), ("clampMax", 0), ("F.threshold", 0, 5),
                *(("pow", p) for p in (0, 1, 2, 3, 0.5, -0.5, -1))]
BINARY = """add atan2 copysign div fmax fmin fmod hypot logaddexp logaddexp2 maximum minimum mul pow
remainder sub xlogy special.xlog1py"""
OF_ALL = "amax amin max mean median min nanmean nanmedian nansum prod std sum var"
ALONG = """cummax cummin cumprod cumsum logcumsumexp logsumexp max median min prod sort F.softmax
F.logSoftmax"""


def find(name):
    space, _, name = name.rpartition(".")
    snake = "".join(f"_{c.lower()}" if c.isupper() else c for c in name)
    return getattr({"": torch, "F": F, "special": torch.special}[space], snake)


def text(values):
    return " ".join(f"{v:.6g}" for v in values).replace("inf", "Infinity").replace("nan", "NaN")


def run(name, operands, numbers):
    """The first result, and the gradient of its sum for each operand."""
    leaves = [torch.tensor(values, dtype=torch.float64, requires_grad=True) for values in operands]
    result = find(name)(*leaves, *numbers)
    result = result if torch.is_tensor(result) else result[0]
    result.sum().backward()
    return [t.reshape(-1).tolist() for t in (result, *(leaf.grad for leaf in leaves))]


def answers(name, calls, numbers=()):
    parts = zip(*(run(name, operands, numbers) for operands in calls))
    return [name, list(numbers), *(text(itertools.chain(*part)) for part in parts)]


singles = [[[x]] for x in POINTS]
pairs = [[[x], [y]] for x in POINTS for y in POINTS]
lines = [[line] for line in LINES]
groups = {
    "points": [text(POINTS)],
    "lines": [text(line) for line in LINES],
    "unary": [answers(name, singles) for name in UNARY.split()]
    + [answers(name, singles, numbers) for name, *numbers in WITH_NUMBERS],
    "binary": [answers(name, pairs) for name in BINARY.split()],
    "reductions": [answers(name, lines) for name in OF_ALL.split()]
    + [answers(name, lines, [0]) for name in ALONG.split()]
    + [answers("norm", lines, [p]) for p in (1, 2, 3)],
}
body = ",\n".join(
    f'"{key}": [\n' + ",\n".join(map(json.dumps, rows)) + "\n]" for key, rows in groups.items()
)
(Path(__file__).parent.parent / "fixtures" / "special-values.json").write_text(f"{{\n{body}\n}}\n")

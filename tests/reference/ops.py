"""Writes tests/fixtures/answers: what PyTorch gives for the samples in tests/ops/samples.

    python tests/reference/ops.py [samples file without .js ...]

Values and gradients come from a float64 run, and dtypes from a float32 one. Run it from the project's
root, after a build.
"""
import json
import math
import re
import subprocess
import sys
import warnings
from itertools import groupby
from pathlib import Path

import op_definitions
import torch
import torch.nn.functional as F

warnings.simplefilter("ignore")

NAMESPACES = {"function": torch, "functional": F, "linalg": torch.linalg, "fft": torch.fft, "special": torch.special}


def snake_case(name):
    return re.sub(r"(?<=[a-z0-9])[A-Z]", lambda letter: "_" + letter[0].lower(), name)


def seeded_random(state):
    """The generator in tests/support/index.js."""
    while True:
        state = (state + 0x9E3779B9) % 2**32
        mixed = (state ^ state >> 16) * 0x21F0AAAD % 2**32
        again = (mixed ^ mixed >> 15) * 0x735A2D97 % 2**32
        yield (again ^ again >> 15) / 2**32


def decode(value, floats, leaves):
    if isinstance(value, list):
        return [decode(item, floats, leaves) for item in value]
    if isinstance(value, str):
        dtype = getattr(torch, value, None)
        return dtype if isinstance(dtype, torch.dtype) else value
    if not isinstance(value, dict):
        return value
    if "$" not in value:
        return {snake_case(key): decode(item, floats, leaves) for key, item in value.items()}
    if value["$"] == "number":
        return float(value["text"])
    dtype = floats if value["dtype"] in ("float", "complex") else getattr(torch, value["dtype"])
    tensor = torch.tensor(decode(value["values"], floats, leaves), dtype=dtype)
    if value["dtype"] == "complex":
        tensor = torch.complex(tensor[0::2], tensor[1::2])
    tensor = tensor.reshape(value["shape"])
    if value["grad"]:
        leaves.append(tensor.requires_grad_())
    return tensor


def counterpart(op):
    """The op in PyTorch. An entry's `torch` is a Python expression for one that is spelled otherwise."""
    if "torch" in op:
        return eval(op["torch"], vars(op_definitions))
    name = snake_case(op["name"])
    for form in op["forms"]:
        if hasattr(NAMESPACES.get(form), name):
            return getattr(NAMESPACES[form], name)
    if "method" in op["forms"] or "inPlace" not in op["forms"]:
        return getattr(torch.Tensor, name)
    return lambda self, *args, **options: getattr(self.clone(), name + "_")(*args, **options)


def run(op, sample, floats):
    torch.set_default_dtype(floats)
    leaves = []
    args = decode(sample["args"], floats, leaves)
    options = args.pop() if args and isinstance(args[-1], dict) else {}
    result = counterpart(op)(*args, **options)
    return list(result) if isinstance(result, (tuple, list)) else [result], leaves


def parts(value):
    return torch.view_as_real(value.resolve_conj()) if torch.is_tensor(value) and value.is_complex() else value


def gradients(results, leaves):
    """Those of weightedSum in tests/ops/checks.js."""
    random = seeded_random(11)
    total = torch.zeros([], dtype=torch.float64)
    for result in map(parts, results):
        if torch.is_tensor(result) and result.is_floating_point():
            weights = torch.tensor([next(random) - 0.4 for _ in range(result.numel())], dtype=torch.float64)
            total = total + (result * weights.reshape(result.shape)).sum()
    found = torch.autograd.grad(total, leaves, allow_unused=True) if total.requires_grad else [None] * len(leaves)
    return [torch.zeros_like(leaf) if grad is None else grad for leaf, grad in zip(leaves, found)]


def number(x):
    if not math.isfinite(x):
        return json.dumps(x)
    return int(x) if x == int(x) and abs(x) < 2**53 else float(f"{x:.8g}")


def values(tensor):
    return [number(x) for x in parts(tensor.detach().clone()).flatten().tolist()]


def answer(op, sample):
    narrow, _ = run(op, sample, torch.float32)
    wide, leaves = run(op, sample, torch.float64)
    results = [
        {"dtype": str(low.dtype).removeprefix("torch."), "shape": list(high.shape)}
        | ({} if op.get("random") else {"values": values(high)})
        if torch.is_tensor(high)
        else high
        for low, high in zip(narrow, wide)
    ]
    grads = [] if op.get("random") else [values(grad) for grad in gradients(wide, leaves)]
    return {"inputs": sample["digest"], "results": results, "grads": grads}


def main(wanted):
    ops = json.loads(subprocess.check_output(["node", "tests/reference/op-calls.js"]))
    failures = []
    for file, group in groupby(sorted(ops, key=lambda op: (op["samplesFile"], op["id"])), lambda op: op["samplesFile"]):
        if wanted and file not in wanted:
            continue
        lines = []
        for op in group:
            try:
                answers = [answer(op, sample) for sample in op["samples"]]
                lines.append(f'"{op["id"]}":' + json.dumps(answers, separators=(",", ":")))
            except Exception as error:
                failures.append(f"{op['id']}: {type(error).__name__}: {str(error).splitlines()[0]}")
        Path(f"tests/fixtures/answers/{file}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    sys.exit("\n".join(failures) or 0)


main(sys.argv[1:])

"""Writes tests/fixtures/distributions.json: what PyTorch's distributions give, in float64.

    python tests/reference/distributions.py
"""
import json
import math
import re
from pathlib import Path

import torch
import torch.distributions as D

torch.set_default_dtype(torch.float64)
torch.manual_seed(0)


def make(kind, *args, **named):
    return {"kind": kind, "args": list(args), "named": named}


def T(values):
    return {"values": values}


def build(spec, leaves):
    if isinstance(spec, list):
        return [build(item, leaves) for item in spec]
    if not isinstance(spec, dict):
        return spec
    if "values" in spec:
        leaves.append(torch.tensor(spec["values"], dtype=torch.float64, requires_grad=True))
        return leaves[-1]
    args = build(spec["args"], leaves)
    named = {re.sub("[A-Z]", lambda m: "_" + m[0].lower(), k): build(v, leaves) for k, v in spec["named"].items()}
    return getattr(D, spec["kind"])(*args, **named)


loc, scale, other = T([-1, 0.5, 2]), T([[0.5], [1.5]]), T([0.7, 2, 3.5])
matrix = T([[2, 0.5, -0.3], [0.5, 1, 0.2], [-0.3, 0.2, 1.5]])
lowers = T([[[1, 0, 0], [0.5, 2, 0], [-1, 0.3, 0.7]], [[0.4, 0, 0], [0, 1, 0], [0.2, -0.6, 1.2]]])
rows = T([[0.2, 1, 3], [2, 0.5, 0.1]])
normal, second_normal = make("Normal", loc, scale), make("Normal", other, 2)
CASES = {
    "Normal": normal,
    "Uniform": make("Uniform", loc, T([[2.5], [4]])),
    "Laplace": make("Laplace", loc, scale),
    "StudentT": make("StudentT", T([9, 12, 40]), loc, scale),
    "LogNormal": make("LogNormal", loc, T(0.4)),
    "Exponential": make("Exponential", other),
    "Gamma": make("Gamma", T([0.3, 1, 20]), scale),
    "Beta": make("Beta", other, T([[0.5], [4]])),
    "Dirichlet": make("Dirichlet", T([[0.6, 1.5, 3], [5, 2, 9]])),
    "Poisson": make("Poisson", T([0.2, 4, 9.9, 10, 37, 5000])),
    "Bernoulli": make("Bernoulli", T([0.1, 0.6, 0.95])),
    "Bernoulli of logits": make("Bernoulli", logits=loc),
    "Categorical": make("Categorical", rows),
    "Categorical of logits": make("Categorical", logits=loc),
    "OneHotCategorical": make("OneHotCategorical", logits=rows),
    "MultivariateNormal": make("MultivariateNormal", rows, matrix),
    "MultivariateNormal of precision": make("MultivariateNormal", loc, precisionMatrix=matrix),
    "MultivariateNormal of factors": make("MultivariateNormal", loc, scaleTril=lowers),
    "Independent": make("Independent", normal, 1),
    "a mixture of numbers": make("MixtureSameFamily", make("Categorical", rows), normal),
    "a mixture of vectors": make("MixtureSameFamily", make("Categorical", T([1, 3])), make("Independent", normal, 1)),
    "a squashed Gaussian": make("TransformedDistribution", make("Independent", normal, 1), [make("TanhTransform"), make("AffineTransform", 1, other)]),
    "a broadcasting transform": make("TransformedDistribution", make("Normal", T([0]), 1), [make("AffineTransform", loc, -2, eventDim=1), make("SigmoidTransform")]),
    "a softplus": make("TransformedDistribution", normal, make("SoftplusTransform")),
}
PAIRS = [(CASES[p], CASES[q] if isinstance(q, str) else q) for p, q in [
    *[(name, second_normal) for name in ["Normal", "Uniform", "Laplace", "Exponential", "Gamma", "Beta"]],
    *[(name, make("Exponential", scale)) for name in ["Exponential", "Gamma", "Beta"]],
    ("Exponential", "Gamma"),
    ("Gamma", make("Gamma", other, 2)),
    ("Uniform", make("Uniform", T(-2), 5)),
    ("Laplace", make("Laplace", other, 2)),
    ("LogNormal", make("LogNormal", other, scale)),
    ("Beta", make("Beta", scale, 2)),
    ("Dirichlet", make("Dirichlet", other)),
    ("Poisson", make("Poisson", scale)),
    ("Bernoulli", "Bernoulli of logits"),
    ("Bernoulli of logits", "Bernoulli"),
    ("Categorical", "Categorical of logits"),
    ("Categorical of logits", "Categorical"),
    ("OneHotCategorical", make("OneHotCategorical", other)),
    ("MultivariateNormal of precision", "MultivariateNormal of factors"),
    ("MultivariateNormal of factors", "MultivariateNormal"),
    ("Independent", make("Independent", second_normal, 1)),
]]


def numbers(tensor):
    return [float(f"{x:.10g}") if math.isfinite(x) else json.dumps(x) for x in tensor.flatten().tolist()]


def answer(result, leaves):
    """The gradients are those of the sum. PyTorch's reach the zeros of a scaleTril, so none are kept."""
    found = {"shape": list(result.shape), "values": numbers(result)}
    if result.requires_grad and not any(leaf.ndim == 3 for leaf in leaves):
        grads = torch.autograd.grad(result.sum(), leaves, retain_graph=True, materialize_grads=True)
        found["grads"] = [numbers(grad) for grad in grads]
    return found


def describe(name, spec):
    leaves = []
    d = build(spec, leaves)
    x = d.sample([2])
    members = {
        "mean": lambda: d.mean,
        "variance": lambda: d.variance,
        "mode": lambda: d.mode.detach(),
        "entropy": d.entropy,
        "logProb": lambda: d.log_prob(x),
    }
    if name in ["Normal", "Uniform", "Laplace", "LogNormal", "Exponential"]:
        members |= {"cdf": lambda: d.cdf(x), "icdf": lambda: d.icdf(torch.tensor(0.3))}
    if name == "Uniform":
        del members["mode"]
    answers = {}
    for key, compute in members.items():
        try:
            answers[key] = answer(compute(), leaves)
        except NotImplementedError:
            pass
    shapes = {"batchShape": list(d.batch_shape), "eventShape": list(d.event_shape), "hasRsample": d.has_rsample}
    return {"name": name, "spec": spec, "traits": shapes, "x": x.tolist(), "answers": answers}


def divergence(p, q):
    leaves = []
    return {"p": p, "q": q, "answer": answer(D.kl_divergence(build(p, leaves), build(q, leaves)), leaves)}


def lines(items):
    return "[\n" + ",\n".join(json.dumps(item, separators=(",", ":")) for item in items) + "\n]"


cases, pairs = lines(describe(*case) for case in CASES.items()), lines(divergence(*pair) for pair in PAIRS)
Path("tests/fixtures/distributions.json").write_text(f'{{"cases":{cases},"divergences":{pairs}}}\n')

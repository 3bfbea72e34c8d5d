"""Writes tests/fixtures/optim: PyTorch's parameters after some steps, and its learning rates."""

import json
import re
from pathlib import Path
from unittest import mock

import torch
from torch.optim import lr_scheduler

FOLDER = Path(__file__).parent.parent / "fixtures" / "optim"

OPTIMIZERS = [
    ("SGD", {}),
    ("SGD", {"lr": 0.1, "momentum": 0.9, "dampening": 0.3, "weightDecay": 0.1}),
    ("SGD", {"lr": 0.1, "momentum": 0.8, "nesterov": True, "maximize": True}),
    ("Adam", {}),
    ("Adam", {"lr": 0.1, "betas": [0.3, 0.6], "amsgrad": True, "weightDecay": 0.2, "eps": 0.01}),
    ("Adam", {"lr": 0.05, "maximize": True, "weightDecay": 0.1}),
    ("AdamW", {"lr": 0.1}),
    ("AdamW", {"lr": 0.1, "betas": [0.0, 0.5], "weightDecay": 0.5, "amsgrad": True, "maximize": True}),
    ("RMSprop", {}),
    ("RMSprop", {"alpha": 0.8, "momentum": 0.7, "weightDecay": 0.1, "eps": 0.01}),
    ("RMSprop", {"alpha": 0.9, "centered": True, "maximize": True}),
    ("Adagrad", {}),
    ("Adagrad", {"lr": 0.2, "lrDecay": 0.1, "weightDecay": 0.1, "initialAccumulatorValue": 0.5, "maximize": True}),
    ("Adadelta", {}),
    ("Adadelta", {"lr": 3, "rho": 0.5, "eps": 0.01, "weightDecay": 0.1, "maximize": True}),
    ("Adamax", {}),
    ("Adamax", {"lr": 0.1, "betas": [0.3, 0.6], "eps": 0.01, "weightDecay": 0.2, "maximize": True}),
    ("NAdam", {"weightDecay": 0.1}),
    ("NAdam", {"lr": 0.1, "betas": [0.5, 0.6], "momentumDecay": 0.5, "weightDecay": 0.2,
               "decoupledWeightDecay": True, "maximize": True}),
    ("RAdam", {"weightDecay": 0.1}),
    ("RAdam", {"lr": 0.1, "betas": [0.5, 0.9], "eps": 0.01, "weightDecay": 0.2, "decoupledWeightDecay": True}),
]

MUON = [
    ([2, 5], {"lr": 0.1}),
    ([5, 2], {"lr": 0.1, "momentum": 0.5, "nesterov": False, "nsSteps": 3}),
    ([5, 2], {"lr": 0.1, "weightDecay": 0, "adjustLrFn": "match_rms_adamw"}),
]

LBFGS = [
    {"lr": 0.3, "maxIter": 5, "historySize": 3},
    {"maxIter": 6, "lineSearchFn": "strong_wolfe"},
    {"lr": 30, "maxIter": 4, "maxEval": 30, "lineSearchFn": "strong_wolfe", "maximize": True},
    {"lr": 0.001, "maxIter": 3, "maxEval": 20, "lineSearchFn": "strong_wolfe"},
    {"maxIter": 100, "lineSearchFn": "strong_wolfe"},
]

SCHEDULERS = [
    ("StepLR", {"stepSize": 3}),
    ("MultiStepLR", {"milestones": [2, 5, 5], "gamma": 0.5}),
    ("ExponentialLR", {"gamma": 0.8}),
    ("LinearLR", {}),
    ("LinearLR", {"startFactor": 1.0, "endFactor": 0.1, "totalIters": 8}),
    ("CosineAnnealingLR", {"tMax": 4, "etaMin": 0.001}),
    ("OneCycleLR", {"maxLr": 0.5, "totalSteps": 12}),
    ("OneCycleLR", {"maxLr": [0.5, 2], "epochs": 3, "stepsPerEpoch": 4, "threePhase": True,
                    "annealStrategy": "linear", "cycleMomentum": False}),
    ("ReduceLROnPlateau", {"patience": 1, "cooldown": 1, "minLr": [0.005, 0]}),
    ("ReduceLROnPlateau", {"mode": "max", "patience": 0, "factor": 0.5, "threshold": 0.3,
                           "thresholdMode": "abs"}),
    ("ConstantLR", {}),
    ("PolynomialLR", {"totalIters": 9, "power": 1.5}),
    ("CosineAnnealingWarmRestarts", {"t0": 5}),
    ("CosineAnnealingWarmRestarts", {"t0": 2, "tMult": 2, "etaMin": 0.01}),
    ("CyclicLR", {"baseLr": 0.01, "maxLr": [0.5, 2], "stepSizeUp": 2}),
    ("CyclicLR", {"baseLr": [0.01, 0.1], "maxLr": 1, "stepSizeUp": 3, "stepSizeDown": 1, "mode": "triangular2"}),
    ("CyclicLR", {"baseLr": 0.01, "maxLr": 1, "stepSizeUp": 2, "mode": "exp_range", "gamma": 0.9,
                  "cycleMomentum": False}),
]
METRICS = [5, 4, 4, 4.2, 4, 3.9999, 4.5, 6, 2, 2.5, 2.5, 7]


def snake_case(options):
    name = lambda key: re.sub("^t_?(?=0|max|mult)", "T_", re.sub("([A-Z])", r"_\1", key).lower())
    return {name(key): value for key, value in options.items()}


def optimizer_case(kind, options, start, grads):
    param = torch.tensor(start, dtype=torch.float64, requires_grad=True)
    optimizer = getattr(torch.optim, kind)([param], **snake_case(options))
    for grad in grads:
        param.grad = torch.tensor(grad, dtype=torch.float64)
        optimizer.step()
    return {"kind": kind, "options": options, "expected": param.tolist()}


def muon_case(shape, options):
    param = torch.tensor(start[:10]).reshape(shape).requires_grad_()
    optimizer = torch.optim.Muon([param], **snake_case(options))
    # PyTorch orthogonalises in bfloat16, and rushlight in the parameter's dtype.
    with mock.patch("torch.bfloat16", torch.float64):
        for grad in grads:
            param.grad = torch.tensor(grad[:10]).reshape(shape)
            optimizer.step()
    return {"shape": shape, "options": options, "expected": param.flatten().tolist()}


def lbfgs_case(options):
    x, y = (torch.tensor(values, requires_grad=True) for values in ([-1.2, 0.5], [[1.0, -0.3]]))
    optimizer = torch.optim.LBFGS([x, y], **snake_case(options))
    calls = 0

    def rosenbrock():
        nonlocal calls
        calls += 1
        optimizer.zero_grad()
        loss = ((1 - x) ** 2 + 10 * (y - x**2) ** 2).sum() * (-1 if options.get("maximize") else 1)
        loss.backward()
        return loss

    losses = [optimizer.step(rosenbrock).item() for _ in range(3)]
    return {"options": options, "losses": losses, "calls": calls, "expected": x.tolist() + y.flatten().tolist()}


def schedule(make):
    groups = [{"params": [torch.zeros(1)]}, {"params": [torch.zeros(1)], "lr": 1.0}]
    optimizer = torch.optim.SGD(groups, lr=0.1, momentum=0.9)
    scheduler = make(optimizer)
    rows = []
    for metric in METRICS:
        rows.append([g["lr"] for g in optimizer.param_groups] + [groups[0]["momentum"]])
        optimizer.step()
        scheduler.step(*[metric] * isinstance(scheduler, lr_scheduler.ReduceLROnPlateau))
    return rows


def scheduler_case(kind, options):
    make = lambda optimizer: getattr(lr_scheduler, kind)(optimizer, **snake_case(options))
    return {"kind": kind, "options": options, "expected": schedule(make)}


def warm_up_then_cosine(optimizer):
    stages = [lr_scheduler.LinearLR(optimizer, 0.1, 1.0, 3), lr_scheduler.CosineAnnealingLR(optimizer, 8)]
    return lr_scheduler.SequentialLR(optimizer, stages, [3])


torch.manual_seed(0)
start, *grads = (torch.randn(9, 11) * 64).round().div(64).tolist()
# NAdam keeps a scalar in the default dtype.
torch.set_default_dtype(torch.float64)
FOLDER.mkdir(parents=True, exist_ok=True)
(FOLDER / "optimizers.json").write_text(json.dumps({
    "start": start,
    "grads": grads,
    "cases": [optimizer_case(*case, start, grads) for case in OPTIMIZERS],
}) + "\n")
(FOLDER / "schedulers.json").write_text(json.dumps({
    "metrics": METRICS,
    "cases": [scheduler_case(*case) for case in SCHEDULERS],
    "lambda": schedule(lambda o: lr_scheduler.LambdaLR(o, [lambda e: 1 / (1 + e), lambda e: 0.9**e])),
    "sequential": schedule(warm_up_then_cosine),
    "chained": schedule(lambda o: lr_scheduler.ChainedScheduler(
        [lr_scheduler.ConstantLR(o, 0.5, 2), lr_scheduler.ExponentialLR(o, 0.9)])),
}) + "\n")
(FOLDER / "whole-tensor.json").write_text(json.dumps({
    "muon": [muon_case(*case) for case in MUON],
    "lbfgs": [lbfgs_case(options) for options in LBFGS],
}) + "\n")

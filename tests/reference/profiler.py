"""Writes what PyTorch's profiler reports for a small model."""

import json
from pathlib import Path

import torch
import torch.nn.functional as F

image, scale = torch.ones(2, 4, 8, 8), torch.ones(2, 6, 6, 6)
kernel, weight = torch.ones(6, 2, 3, 3, requires_grad=True), torch.ones(216, 5, requires_grad=True)
left, right = torch.ones(5, 2, 3), torch.ones(5, 3, 4)

with torch.profiler.profile(with_flops=True) as profile:
    features = F.conv2d(image, kernel, groups=2).relu().mul(scale).add(scale)
    features.flatten(1).mm(weight).relu().sum().backward()
    torch.bmm(left, right)

events = [
    {"name": e.name.removeprefix("aten::"), "shapes": [s for s in e.input_shapes if s], "flops": e.flops}
    for e in profile.events()
    if e.cpu_parent is None and e.name in {f"aten::{op}" for op in "conv2d relu mul add flatten mm sum bmm".split()}
]
backward = [e for e in profile.events() if e.name == "MmBackward0"][0]
result = {"events": events, "mmBackwardFlops": sum(child.flops for child in backward.cpu_children)}
(Path(__file__).parent.parent / "fixtures/profiler/small-model.json").write_text(json.dumps(result) + "\n")

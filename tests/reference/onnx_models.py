"""Writes the models of tests/fixtures/onnx, from both of PyTorch's exporters, with PyTorch's answers."""

import math
from pathlib import Path

import onnx
import torch
from safetensors.torch import save_file
from torch import nn
from torch.nn import functional as F

FOLDER = Path(__file__).parent.parent / "fixtures/onnx"


class Block(nn.Module):
    """Every form that is fused at load, spelled out."""

    def __init__(self):
        super().__init__()
        self.norm = nn.LayerNorm(8)
        self.qkv = nn.Linear(8, 24)
        self.gain = nn.Parameter(torch.ones(8))
        self.up = nn.Linear(8, 12)
        self.gate = nn.Linear(8, 12, bias=False)
        self.down = nn.Linear(12, 8)

    def forward(self, x, mask):
        batch, length, _ = x.shape
        q, k, v = self.qkv(self.norm(x)).view(batch, length, 3, 2, 4).permute(2, 0, 3, 1, 4)
        weights = (q @ k.transpose(-1, -2) / math.sqrt(4) + mask).softmax(-1)
        x = x + (weights @ v).transpose(1, 2).reshape(batch, length, 8)
        h = self.gain * (x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6))
        y = self.down(F.gelu(self.up(h)) * F.silu(self.gate(h)))
        return 0.5 * y * (1 + torch.tanh(math.sqrt(2 / math.pi) * (y + 0.044715 * y**3)))


def save(path):
    """Drops the exporter's stack traces, which hold paths."""
    model = onnx.load(path)
    del model.graph.metadata_props[:]
    for node in model.graph.node:
        del node.metadata_props[:]
    onnx.save(model, path)


torch.manual_seed(0)
block = Block().eval()
for parameter in block.parameters():
    nn.init.normal_(parameter, std=0.5)
example = (torch.randn(2, 3, 8), torch.randn(2, 1, 1, 3))
names = {"input_names": ["x", "mask"], "output_names": ["y"]}
axes = {"x": {0: "batch", 1: "length"}, "mask": {0: "batch", 3: "length"}}
torch.onnx.export(block, example, FOLDER / "block-torchscript.onnx", **names, dynamic_axes=axes, opset_version=14, dynamo=False)
torch.onnx.export(block, example, FOLDER / "block-dynamo.onnx", **names, dynamic_shapes=axes, dynamo=True, external_data=False)
save(FOLDER / "block-dynamo.onnx")

x, mask = torch.randn(3, 5, 8, requires_grad=True), torch.randn(3, 1, 1, 5, requires_grad=True)
y = block(x, mask)
y.square().sum().backward()
answers = {"x": x, "mask": mask, "y": y, "x.grad": x.grad, "mask.grad": mask.grad}
answers |= {f"{name}.grad": parameter.grad for name, parameter in block.named_parameters()}
save_file({name: value.detach().contiguous() for name, value in answers.items()}, FOLDER / "block.safetensors")

# What the examples of the manual load.
classifier = nn.Sequential(nn.Conv2d(3, 4, 3), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(4, 10))
torch.onnx.export(classifier.eval(), torch.rand(1, 3, 32, 32), FOLDER / "model.onnx", input_names=["image"], output_names=["logits"], dynamic_axes={"image": {0: "batch"}, "logits": {0: "batch"}}, dynamo=False)

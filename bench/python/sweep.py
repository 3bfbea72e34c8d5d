"""What the rows of the sweep need in PyTorch."""

import torch


def leaf(tensor):
    return tensor.requires_grad_(tensor.is_floating_point())


def first(result):
    return result[0] if isinstance(result, tuple) else result


def forward(call):
    return torch.no_grad()(call)


def with_backward(call, inputs):
    leaves = [t for t in inputs if t.requires_grad]
    grad = torch.rand_like(first(call()))
    return lambda: torch.autograd.grad(first(call()), leaves, grad)

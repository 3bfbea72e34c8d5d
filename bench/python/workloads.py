"""The workloads of bench/workloads.js in PyTorch."""

import torch
import torch.nn.functional as F


def training_step(x, weights, forward):
    parameters = [w.mul(0.05).requires_grad_() for w in weights]
    sgd = torch.optim.SGD(parameters, lr=0.01)
    labels = torch.arange(len(x)) % len(weights[-1])

    def step():
        sgd.zero_grad()
        F.cross_entropy(forward(x, parameters), labels).backward()
        sgd.step()

    return step


def block(x, p):
    y = F.batch_norm(F.conv2d(x, p[0], p[1], padding=1), None, None, p[2], p[3], True)
    return F.max_pool2d(F.relu(y), 2)


def resnet(image, weights):
    rest = iter(weights)

    def conv(x, stride):
        weight = next(rest)
        return F.conv2d(x, weight, next(rest), stride, weight.shape[-1] // 2)

    x = F.max_pool2d(conv(image, 2).relu_(), 3, 2, 1)
    for stride in [1, 1, 2, 1, 2, 1, 2, 1]:
        branch = conv(conv(x, stride).relu_(), 1)
        x = branch.add_(conv(x, stride) if stride > 1 else x).relu_()
    return F.linear(x.mean((2, 3)), next(rest), next(rest))


def batch_norm(x, scale, shift, dy):
    leaves = [t.requires_grad_() for t in (x, scale, shift)]
    return torch.autograd.grad(F.batch_norm(x, None, None, scale, shift, True), leaves, dy)


def prepare(workload):
    x, *rest = [torch.rand(shape) * 2 - 1 for shape in workload["inputs"]]
    if workload["kind"] == "mlpStep":
        return training_step(x, rest, lambda x, p: F.linear(F.linear(x, *p[:2]).relu(), *p[2:]))
    if workload["kind"] == "classifierStep":
        return training_step(x, rest, lambda x, p: F.linear(block(block(x, p), p[4:]).flatten(1), *p[8:]))
    return {
        "matmul": lambda: x @ rest[0],
        "conv": lambda: F.conv2d(x, rest[0], **workload["options"]),
        "resnet": lambda: resnet(x, rest),
        "softmax": lambda: x.softmax(-1),
        "add": lambda: x + rest[0],
        "exp": x.exp,
        "sum": x.sum,
        "transpose": lambda: x.t().contiguous(),
        "batchNorm": lambda: batch_norm(x, *rest),
    }[workload["kind"]]

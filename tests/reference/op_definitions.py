"""PyTorch's answers for calls that it has no single function for. Samples name these in `torch`."""
import numpy as np
import torch
import torch.nn.functional as F


def reduced(losses, reduction):
    return losses if reduction == "none" else getattr(losses, reduction)()


def take(input, indices, axis=None, mode="raise"):
    places = np.take(np.arange(input.numel()).reshape(input.shape), np.asarray(indices), axis, mode=mode)
    return input.flatten()[torch.as_tensor(places)]


def scatter(input, dim, index, src):
    """PyTorch has no gradient for a `src` that is larger than `index`."""
    return input.scatter(dim, index, src[tuple(map(slice, index.shape))] if torch.is_tensor(src) else src)


def binary_cross_entropy(input, target, weight=1, reduction="mean"):
    """PyTorch has no gradient for the weights of this loss or the next."""
    return reduced(weight * F.binary_cross_entropy(input, target, reduction="none"), reduction)


def binary_cross_entropy_with_logits(input, target, weight=1, reduction="mean", pos_weight=1):
    losses = -pos_weight * target * F.logsigmoid(input) - (1 - target) * F.logsigmoid(-input)
    return reduced(weight * losses, reduction)


def ctc_loss(log_probs, targets, input_lengths, target_lengths, reduction="mean", **options):
    """PyTorch's gradient is the true one only through log_softmax, whose shift is then taken back."""
    losses = F.ctc_loss(log_probs.log_softmax(-1), targets, input_lengths, target_lengths, reduction="none", **options)
    shifts = log_probs.logsumexp(-1).movedim(0, -1) * (torch.arange(len(log_probs)) < input_lengths[..., None])
    losses = losses - shifts.sum(-1) * (losses != 0)
    return reduced(losses / target_lengths if reduction == "mean" else losses, reduction)


def rnnt_loss(logits, targets, logit_lengths, target_lengths, blank=-1, reduction="mean", fused_log_softmax=True):
    """torchaudio's definition, whose own kernel has no float64."""
    scores = logits.log_softmax(-1) if fused_log_softmax else logits

    def paths(b, t, u):
        ways = [paths(b, t - 1, u) + scores[b, t - 1, u, blank]] if t else []
        ways += [paths(b, t, u - 1) + scores[b, t, u - 1, targets[b, u - 1]]] if u else []
        return torch.stack(ways).logsumexp(0) if ways else 0

    ends = zip((logit_lengths - 1).tolist(), target_lengths.tolist())
    return reduced(torch.stack([-paths(b, t, u) - scores[b, t, u, blank] for b, (t, u) in enumerate(ends)]), reduction)


def scatter_with_reduce(input, dim, index, src=None, value=None, reduce=None):
    """PyTorch has no gradient for this spelling."""
    src = torch.full(index.shape, value) if src is None else src
    return input.scatter_reduce(dim, index, src, {"add": "sum", "multiply": "prod"}[reduce])


def column_signs(vectors):
    """PyTorch leaves the signs of vectors free. Ours have their largest element positive."""
    return vectors.gather(-2, vectors.abs().argmax(-2, keepdim=True)).sign()


def eigh(*args):
    values, vectors = torch.linalg.eigh(*args)
    return values, vectors * column_signs(vectors)


def svd(*args):
    u, s, vh = torch.linalg.svd(*args)
    return u * column_signs(u), s, vh * column_signs(u).mT


def cond(a, p=2):
    """PyTorch has no gradient for the orders that use the inverse."""
    if p in (2, -2):
        return torch.linalg.cond(a, p)
    return torch.linalg.matrix_norm(a, p) * torch.linalg.matrix_norm(a.inverse(), p)

"""Writes cases.json and utils.json in tests/fixtures/nn: what PyTorch gives for layers and functions.

Inputs, weights and output gradients come from `values`, which tests/nn/cases.js repeats, so only the
answers are stored. Run it from the project's root.
"""
import json
import math
import re
import warnings

import torch
from torch import nn

warnings.simplefilter("ignore")
torch.set_default_dtype(torch.float64)
torch.backends.mha.set_fastpath_enabled(False)


def values(shape, seed):
    i = torch.arange(math.prod(shape))
    return ((i * i * 31 + i * 7919 + seed * 104729) % 2003 / 1024 - 0.97).reshape(shape)


def T(*shape): return {"$": "float", "shape": shape}
def U(*shape): return {"$": "unit", "shape": shape}
def W(*shape): return {"$": "weight", "shape": shape}
def I(items): return {"$": "int64", "values": items}
def B(items): return {"$": "bool", "values": items}
def M(name, *args, **options): return {"$": "module", "name": name, "args": args, "options": camel_keys(options)}
def P(*args, **options): return {"args": args, "options": camel_keys(options)}
def camel_keys(options): return {re.sub(r"_(.)", lambda m: m[1].upper(), k): v for k, v in options.items()}
def snake(name): return re.sub(r"[A-Z]", lambda m: "_" + m[0].lower(), name)


SAME = {"$": "same"}  # The first input again.


def build(spec, leaves):
    if isinstance(spec, (list, tuple)):
        return tuple(build(item, leaves) for item in spec)
    if not isinstance(spec, dict):
        return spec
    kind = spec["$"]
    if kind == "module":
        return call(getattr(nn, spec["name"]), spec, leaves)
    if kind == "same":
        return leaves[0]
    if "values" in spec:
        return torch.tensor(spec["values"], dtype=getattr(torch, kind))
    tensor = values(spec["shape"], len(leaves) + 1)
    tensor = tensor if kind == "float" else tensor * 0.4 + 0.5
    if kind != "weight":
        leaves.append(tensor.requires_grad_())
    return tensor


def call(function, spec, leaves):
    args = build(spec["args"], leaves)
    return function(*args, **{snake(k): build(v, leaves) for k, v in spec["options"].items()})


def flatten(value):
    if isinstance(value, (list, tuple)):
        return [tensor for item in value for tensor in flatten(item)]
    return [] if value is None else [value]


def numbers(tensor):
    return None if tensor is None else [float(f"{v:.7g}") for v in tensor.flatten().tolist()]


def answer(function, inputs, parameters=()):
    leaves = []
    outputs = flatten(call(function, inputs, leaves))
    sum((out * values(out.shape, 50 + i)).sum() for i, out in enumerate(outputs)).backward()
    return {
        "inputs": inputs,
        "outputs": [{"shape": list(out.shape), "values": numbers(out)} for out in outputs],
        "grads": [numbers(t.grad) for t in [*leaves, *parameters]],
    }


def layer(spec, inputs, training=True, module=None):
    module = (build(spec, []) if module is None else module).train(training)
    with torch.no_grad():
        for i, parameter in enumerate(module.parameters()):
            parameter.copy_(values(parameter.shape, 100 + i))
    return {
        "module": spec,
        "training": training,
        **answer(module, inputs, list(module.parameters())),
        "state": [[key, list(t.shape)] for key, t in module.state_dict().items()],
        "buffers": [numbers(t) for t in module.buffers()],
    }


def function(name, *args, **options):
    return {"function": name, **answer(getattr(nn.functional, snake(name)), P(*args, **options))}


F, Y = False, True
IMAGE, SIGNAL, ROWS = P(T(2, 2, 3, 4)), P(T(2, 2, 5)), P(T(2, 4))
CAUSAL = B([[F, Y, Y], [F, F, Y], [F, F, F]])
PADDING = B([[F, F, Y], [F, F, F]])
VOLUME, SIGNS = P(T(1, 2, 3, 2, 3)), I([1, -1, -1, 1])
LABELS = P(T(3, 4), I([2, 0, 3]))

CASES = [
    layer(M("Linear", 4, 3), ROWS),
    layer(M("Linear", 4, 2, False), ROWS),
    layer(M("Embedding", 4, 2, -1), P(I([[0, 3], [1, 1]]))),
    layer(M("Conv1d", 2, 4, 3, 2, 1, groups=2), SIGNAL),
    layer(M("Conv1d", 2, 1, 2, padding="same", dilation=3, padding_mode="circular"), SIGNAL),
    layer(M("Conv2d", 2, 1, [2, 3], padding=[1, 2], padding_mode="reflect", bias=False), IMAGE),
    layer(M("ConvTranspose1d", 2, 3, 3, 2, 1, 1), SIGNAL),
    layer(M("ConvTranspose2d", 2, 2, 2, groups=2), IMAGE),
    layer(M("ConvTranspose1d", 2, 1, 3, 3, 1), P(T(2, 3), output_size=[9])),
    layer(M("ConvTranspose2d", 1, 1, 3, 2, 1, 1), P(T(1, 1, 2, 2), [1, 1, 3, 4])),
    layer(M("Softmax"), ROWS),
    layer(M("LogSoftmax"), P(T(2, 2, 2))),
    layer(M("TransformerEncoder", M("TransformerEncoderLayer", 2, 1, 2, 0.0), 1, enable_nested_tensor=False), P(T(2, 2))),
    layer(M("BatchNorm1d", 4, momentum=None), P(T(3, 4))),
    layer(M("BatchNorm1d", 2, affine=False, track_running_stats=False), SIGNAL, training=False),
    layer(M("BatchNorm2d", 2, 1e-3, 0.3), IMAGE),
    layer(M("BatchNorm2d", 2), IMAGE, training=False),
    layer(M("InstanceNorm1d", 2), ROWS),
    layer(M("InstanceNorm2d", 2, affine=True, track_running_stats=True), IMAGE),
    layer(M("LayerNorm", [2, 5], bias=False), SIGNAL),
    layer(M("RMSNorm", 4, 1e-3), ROWS),
    layer(M("GroupNorm", 1, 2), SIGNAL),
    *[layer(M(name), ROWS) for name in "ReLU ReLU6 GELU SiLU Hardswish Sigmoid Tanh GLU Identity".split()],
    *[layer(M(name, 0.3), ROWS) for name in "LeakyReLU ELU Softplus".split()],
    *[layer(M(name, 0), ROWS) for name in "Softmax LogSoftmax".split()],
    *[layer(M(name), ROWS) for name in "SELU Mish Hardsigmoid LogSigmoid".split()],
    layer(M("GELU", "tanh"), ROWS),
    layer(M("Hardtanh", -0.2, 0.5), ROWS),
    layer(M("Dropout", 0.3), ROWS, training=False),
    layer(M("MaxPool1d", 2, 1, 1, 2), SIGNAL),
    layer(M("MaxPool2d", 2, ceil_mode=True), IMAGE),
    layer(M("AvgPool1d", 3, 2, 1, False, False), SIGNAL),
    layer(M("AvgPool2d", 2, divisor_override=3), IMAGE),
    layer(M("AdaptiveAvgPool1d", 2), SIGNAL),
    layer(M("AdaptiveAvgPool2d", [None, 3]), IMAGE),
    layer(M("Sequential", M("Flatten"), M("Linear", 10, 4), M("Unflatten", 1, [2, 2])), SIGNAL),
    layer(M("Upsample", scale_factor=1.5, mode="linear"), SIGNAL),
    *[layer(M(f"{kind}Pad1d", [2, -1]), SIGNAL) for kind in "Zero Reflection Replication Circular".split()],
    *[layer(M(f"{kind}Pad2d", 1), P(T(1, 2, 3))) for kind in "Zero Reflection Replication Circular".split()],
    layer(M("ConstantPad1d", 1, 2.5), ROWS),
    layer(M("ConstantPad2d", [1, 0, -1, 2], 2.5), ROWS),
    *[layer(M(name), P(T(2, 4), T(2, 4))) for name in "L1Loss MSELoss CosineSimilarity".split()],
    layer(M("SmoothL1Loss", beta=0.4, reduction="sum"), P(T(7), T(7))),
    layer(M("HuberLoss", "none", 0.4), P(T(7), T(7))),
    layer(M("KLDivLoss", reduction="batchmean"), P(T(2, 4), U(2, 4))),
    layer(M("BCELoss", W(4)), P(U(2, 4), U(2, 4))),
    layer(M("BCEWithLogitsLoss", W(2, 1), pos_weight=W(4)), P(T(2, 4), U(2, 4))),
    layer(M("NLLLoss", W(4), ignore_index=0), LABELS),
    layer(M("CrossEntropyLoss", W(4), label_smoothing=0.2, ignore_index=0), LABELS),
    layer(M("CrossEntropyLoss", W(3), label_smoothing=0.2), P(T(2, 3, 2), U(2, 3, 2))),
    layer(M("CrossEntropyLoss", reduction="none"), P(T(4), I(1))),
    layer(M("RNNCell", 4, 2, True, "relu"), P(T(3, 4), T(3, 2))),
    layer(M("GRUCell", 4, 2, False), P(T(4))),
    layer(M("LSTMCell", 4, 2), P(T(3, 4), [T(3, 2), T(3, 2)])),
    layer(M("RNN", 2, 3, 2), P(T(4, 2), hx=T(2, 3))),
    layer(M("GRU", 3, 2, 2, batch_first=True, bidirectional=True), P(T(2, 4, 3), T(4, 2, 2))),
    layer(M("LSTM", 3, 2, 2, dropout=0.5), P(T(4, 2, 3)), training=False),
    layer(M("LSTM", 2, 3, bidirectional=True, proj_size=2), P(T(3, 1, 2), [T(2, 1, 2), T(2, 1, 3)])),
    layer(M("MultiheadAttention", 4, 2), P(T(3, 2, 4), SAME, SAME, PADDING, attn_mask=CAUSAL)),
    layer(M("MultiheadAttention", 4, 2, bias=False), P(T(2, 4), T(3, 4), T(3, 4), average_attn_weights=False)),
    layer(
        M("MultiheadAttention", 4, 2, add_bias_kv=True, add_zero_attn=True, kdim=2, vdim=3, batch_first=True),
        P(T(2, 2, 4), T(2, 3, 2), T(2, 3, 3), PADDING, False, T(4, 2, 3)),
    ),
    layer(M("TransformerEncoderLayer", 4, 2, 3, 0.0), P(T(3, 2, 4), CAUSAL, PADDING, True)),
    layer(
        M("TransformerEncoder",
          M("TransformerEncoderLayer", 4, 1, 2, activation="gelu", batch_first=True, norm_first=True),
          2, M("LayerNorm", 4)),
        P(T(2, 3, 4), CAUSAL, is_causal=True), training=False,
    ),
    layer(
        M("TransformerDecoder", M("TransformerDecoderLayer", 4, 2, 2, 0.0, bias=False), 1),
        P(T(3, 2, 4), T(3, 2, 4), CAUSAL, memory_key_padding_mask=PADDING),
    ),
    function("cosineSimilarity", T(2, 1, 3), T(4, 1), -1),
    function("cosineSimilarity", T(2, 3), T(3), dim=0),
    function("pad", T(1, 2, 3, 2), [1, 0, -1, 2, 0, 1], "replicate"),
    function("interpolate", T(1, 1, 3, 5), scale_factor=[1.7, 0.9], mode="bilinear"),
    function("interpolate", T(1, 1, 3, 5), [2, 7], mode="bilinear", align_corners=True),
    function("interpolate", T(1, 1, 3, 5), scale_factor=1.3, mode="bicubic"),
    function("interpolate", T(1, 1, 3, 5), scale_factor=1.3, mode="bilinear"),
    function("interpolate", T(1, 1, 3, 5), scale_factor=1.3, mode="bilinear", recompute_scale_factor=True),
    function("interpolate", T(1, 1, 3, 4), [5, 3], mode="bicubic", align_corners=True),
    function("interpolate", T(1, 1, 4, 9), [6, 2], mode="bilinear", antialias=True),
    function("interpolate", T(1, 1, 7, 5), [3, 4], mode="bicubic", antialias=True),
    function("interpolate", T(1, 1, 2, 3, 2), [3, 2, 3], mode="trilinear"),
    function("interpolate", T(1, 2, 7), 3, mode="area"),
    function("interpolate", T(1, 1, 3, 7), [5, 3], mode="nearest-exact"),
    function("interpolate", T(1, 1, 3, 7), [5, 3]),
    layer(M("Conv3d", 2, 2, [2, 1, 2], [2, 1, 1], 1, groups=2), VOLUME),
    layer(M("Conv3d", 2, 1, 2, padding="same", padding_mode="replicate", bias=False), VOLUME),
    layer(M("ConvTranspose3d", 2, 1, 2, [2, 1, 1], [1, 0, 1], [1, 0, 0]), VOLUME),
    layer(M("ConvTranspose3d", 1, 1, 2, 2), P(T(1, 1, 1, 2), output_size=[3, 2, 5])),
    layer(M("BatchNorm3d", 2), VOLUME),
    layer(M("InstanceNorm3d", 2, affine=True, track_running_stats=True), P(T(2, 2, 1, 3))),
    layer(M("LocalResponseNorm", 2, 0.5), SIGNAL),
    layer(M("MaxPool3d", 2, ceil_mode=True), VOLUME),
    layer(M("AvgPool3d", 2, 1, divisor_override=3), VOLUME),
    layer(M("AdaptiveAvgPool3d", [2, None, 1]), VOLUME),
    layer(M("AdaptiveMaxPool1d", 2, True), SIGNAL),
    layer(M("AdaptiveMaxPool2d", [None, 3]), IMAGE),
    layer(M("AdaptiveMaxPool3d", 2, return_indices=True), VOLUME),
    layer(M("MaxUnpool2d", 2), P(T(1, 1, 2), I([[[5, 3]]]), output_size=[2, 5])),
    *[layer(M(name), ROWS) for name in "Tanhshrink Softsign Softmin PReLU".split()],
    *[layer(M(name, 0.3), ROWS) for name in "CELU Hardshrink Softshrink".split()],
    layer(M("Threshold", 0.1, -3.0), ROWS),
    layer(M("PReLU", 2), SIGNAL),
    *[layer(M(name, 0.3), VOLUME, training=False) for name in "Dropout3d AlphaDropout".split()],
    *[layer(M(f"{kind}Pad3d", [1, 0, 0, 1, 1, -1]), P(T(1, 3, 2, 2))) for kind in "Zero Reflection Replication Circular".split()],
    layer(M("ConstantPad3d", 1, 2.5), P(T(1, 1, 2))),
    layer(M("Unfold", 2, [1, 2], stride=[1, 2]), IMAGE),
    layer(M("Fold", [3, 2], [2, 1], padding=[0, 1], stride=[1, 2]), P(T(1, 4, 4))),
    layer(M("PixelShuffle", 2), P(T(4, 1, 2))),
    layer(M("PixelUnshuffle", 2), P(T(1, 2, 4))),
    layer(M("ChannelShuffle", 2), P(T(1, 4, 2))),
    layer(M("Bilinear", 3, 2, 2), P(T(2, 3), T(2, 2))),
    layer(M("EmbeddingBag", 4, 2, padding_idx=-1), P(I([[0, 3], [1, 2]]))),
    layer(M("EmbeddingBag", 4, 2, mode="sum", include_last_offset=True), P(I([0, 3, 1]), I([0, 2, 3]), T(3))),
    layer(M("PairwiseDistance", 3, keepdim=True), P(T(2, 4), T(2, 4))),
    layer(M("MarginRankingLoss", 0.5), P(T(4), T(4), SIGNS)),
    layer(M("CosineEmbeddingLoss", -0.5, reduction="none"), P(T(4, 2), T(4, 2), SIGNS)),
    layer(M("HingeEmbeddingLoss"), P(T(4), SIGNS)),
    layer(M("TripletMarginLoss", 0.5, 1, swap=True), P(T(3, 2), T(3, 2), T(3, 2))),
    layer(M("MultiMarginLoss", 2, 0.5, W(4)), LABELS),
    layer(M("SoftMarginLoss", reduction="sum"), P(T(4), W(4))),
    layer(M("MultiLabelSoftMarginLoss", W(4)), P(T(2, 4), U(2, 4))),
    layer(M("PoissonNLLLoss", False, eps=0.1), P(U(4), U(4))),
    layer(M("GaussianNLLLoss", full=True, eps=0.5), P(T(2, 3), T(2, 3), U(2, 3))),
    layer(
        M("Transformer", 4, 2, 1, 1, 2, 0.0, batch_first=True, norm_first=True),
        P(T(2, 3, 4), T(2, 3, 4), tgt_mask=CAUSAL, src_key_padding_mask=PADDING, memory_key_padding_mask=PADDING),
    ),
]



def packed(spec, lengths, state=None, **options):
    """A recurrent layer between packing and padding. tests/nn/reference.test.js has the same."""
    class Packed(nn.Module):
        def __init__(self):
            super().__init__()
            self.inner = build(spec, [])

        def forward(self, input, hx=None):
            sequence = nn.utils.rnn.pack_padded_sequence(input, lengths, **options)
            output, end = self.inner(sequence, hx)
            return output, nn.utils.rnn.pad_packed_sequence(output, options.get("batch_first", False), 7.0, 5), end

    shape = [len(lengths), 4] if options.get("batch_first") else [4, len(lengths)]
    inputs = P(T(*shape, spec["args"][0]), *([state] if state else []))
    return layer(spec, inputs, module=Packed()) | {"lengths": lengths, "packing": camel_keys(options)}


def parametrized(name, spec, inputs, training=True, **options):
    module = getattr(nn.utils.parametrizations, snake(name))(build(spec, []), **options)
    for i, buffer in enumerate(module.buffers()):
        buffer.copy_(values(buffer.shape, 200 + i))
    return layer(spec, inputs, training, module) | {"parametrization": name, "settings": camel_keys(options)}


UTILS_CASES = [
    packed(M("GRU", 2, 2), [4, 2, 2]),
    packed(M("RNN", 2, 2, bidirectional=True), [1, 3, 2], T(2, 3, 2), enforce_sorted=False),
    packed(M("LSTM", 1, 2, 2, bidirectional=True), [2, 4, 1], [T(4, 3, 2), T(4, 3, 2)], batch_first=True, enforce_sorted=False),
    packed(M("LSTM", 2, 2, proj_size=1), [3, 1]),
    parametrized("weightNorm", M("Linear", 4, 3), ROWS),
    parametrized("weightNorm", M("Conv1d", 2, 2, 3), SIGNAL, dim=2),
    parametrized("weightNorm", M("Linear", 4, 3, False), ROWS, dim=None),
    parametrized("spectralNorm", M("Linear", 4, 3), ROWS, n_power_iterations=2),
    parametrized("spectralNorm", M("ConvTranspose1d", 2, 3, 2), SIGNAL),
    parametrized("spectralNorm", M("Conv1d", 2, 3, 2), SIGNAL, training=False),
    parametrized("spectralNorm", M("LayerNorm", 4), ROWS),
]

for name, cases in {"cases": CASES, "utils": UTILS_CASES}.items():
    with open(f"tests/fixtures/nn/{name}.json", "w") as file:
        file.write("[\n" + ",\n".join(json.dumps(case, separators=(",", ":")) for case in cases) + "\n]\n")

"""Writes tests/fixtures/onnx/operators.json.gz: a one-node model for each case, with ONNX Runtime's answers.

Where ONNX Runtime lacks an operator or a dtype, the answer comes from ONNX's reference evaluator.
"""

import base64
import gzip
import json
from pathlib import Path

import numpy as np
import onnx.reference
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

rng = np.random.default_rng(0)
cases = []


def x(*shape, low=-2, high=2):
    return rng.uniform(low, high, shape).astype("float32")


def positive(*shape):
    return x(*shape, low=0.2, high=0.9)


def whole(dtype, *shape, low=None, high=None):
    limits = np.iinfo(dtype)
    return rng.integers(limits.min if low is None else low, high or limits.max + 1, shape).astype(dtype)


def ints(*values):
    return np.array(values, "int64")


def floats(*values):
    return np.array(values, "float32")


def mask(*shape):
    return x(*shape) > 0


def stored(array):
    wide = array.astype("float32") if array.dtype == "float16" else array
    return {"dtype": str(array.dtype), "shape": array.shape, "data": base64.b64encode(wide.tobytes()).decode()}


def info(name, array):
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)


def case(op, opset, *inputs, outputs=1, **attributes):
    names = ["" if value is None else f"x{i}" for i, value in enumerate(inputs)]
    feeds = {name: np.asarray(value) for name, value in zip(names, inputs) if name}
    results = [f"y{i}" for i in range(outputs)]

    def model(output_infos):
        node = helper.make_node(op, names, results, **attributes)
        graph = helper.make_graph([node], op, [info(*item) for item in feeds.items()], output_infos)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)

    untyped = model([helper.make_empty_tensor_value_info(name) for name in results])
    try:
        answers = onnxruntime.InferenceSession(untyped.SerializeToString()).run(None, feeds)
    except Exception as error:
        print(f"{op}-{opset} is from the reference evaluator: {str(error)[:120]}")
        answers = onnx.reference.ReferenceEvaluator(untyped).run(None, feeds)
    answers = dict(zip(results, answers))
    cases.append({
        "op": op,
        "title": f"{op}-{opset} {' '.join(attributes)}".strip(),
        "model": base64.b64encode(model([info(*item) for item in answers.items()]).SerializeToString()).decode(),
        "inputs": {name: stored(value) for name, value in feeds.items()},
        "outputs": {name: stored(value) for name, value in answers.items()},
    })


onnxruntime.set_default_logger_severity(4)

for op in "Abs Asinh Atan Ceil Cos Cosh Erf Exp Floor Identity Neg Relu Round Sigmoid Sign Sin Sinh Softplus Softsign Tanh".split():
    case(op, 11, x(2, 3))
for op in "Acos Asin Atanh Log Reciprocal Sqrt Tan".split():
    case(op, 11, positive(2, 3))
case("Acosh", 11, positive(4) + 1)
for op in "Add Div Max Mean Min Mul PRelu Sub Sum".split():
    case(op, 11, x(2, 3), x(3))
for op in "Add Div Equal Greater GreaterOrEqual Less LessOrEqual Max Min Mod Mul Sub".split():
    case(op, 13, ints(-7, 7, 3, 2**40), ints(2, -2, 3, 5))
for op in "And Or Xor".split():
    case(op, 11, mask(2, 4), mask(4))
for op in "BitwiseAnd BitwiseOr BitwiseXor".split():
    case(op, 18, whole("int16", 5), whole("int16", 5))
case("BitwiseNot", 18, whole("int8", 5))
case("BitShift", 11, whole("uint8", 4), np.array([0, 1, 4, 7], "uint8"), direction="LEFT")
case("Not", 11, mask(5))
case("Mod", 11, x(5), x(5), fmod=1)
case("Pow", 12, x(4), np.int64(3))
case("Pow", 12, ints(2, 3), floats(3, 0.5))
case("Cast", 11, x(5) * 9, to=TensorProto.INT32)
case("Cast", 11, x(5), to=TensorProto.FLOAT16)
case("CastLike", 15, ints(1, 0, -4), mask(1))
case("Clip", 6, x(6), min=-0.5, max=1.0)
case("Clip", 11, x(6), None, np.float32(0.5))
case("IsInf", 11, floats(np.inf, -np.inf, np.nan, 1), detect_negative=0)
case("IsNaN", 11, floats(np.inf, np.nan, 1))
case("Where", 11, mask(2, 1), x(3), x())

for op in "Celu Elu LeakyRelu Selu ThresholdedRelu".split():
    case(op, 12, x(8), alpha=0.7)
case("HardSigmoid", 11, x(8) * 3, alpha=0.3, beta=0.4)
case("HardSwish", 14, x(8) * 3)
case("Gelu", 20, x(8), approximate="tanh")
case("Mish", 18, x(8))
case("Shrink", 11, x(8), lambd=1.0, bias=0.3)
case("Swish", 24, x(8), alpha=1.7)
for op in "Hardmax LogSoftmax Softmax".split():
    case(op, 11, x(2, 3, 4))
    case(op, 13, x(2, 3, 4), axis=1)

for name in "L1 L2 LogSum LogSumExp Max Mean Min Prod Sum SumSquare".split():
    case(f"Reduce{name}", 11, positive(2, 3, 4), axes=[0, -1], keepdims=0)
    case(f"Reduce{name}", 18, positive(2, 3))
case("ReduceMean", 13, whole("int32", 3, 4, low=-9, high=9), axes=[1])
case("ReduceSum", 13, x(2, 3), ints(), noop_with_empty_axes=1)
for op in "ArgMax ArgMin".split():
    case(op, 12, floats(1, 3, 3, 1), select_last_index=1)
case("CumSum", 11, x(2, 4), np.int64(-1), exclusive=1, reverse=1)
case("TopK", 1, x(2, 5), outputs=2, k=2)
case("TopK", 11, x(5, 2), ints(3), outputs=2, axis=0, largest=0)

case("Concat", 11, x(2, 0), x(2, 3), x(2, 1), axis=-1)
case("DepthToSpace", 11, x(1, 8, 2, 3), blocksize=2, mode="CRD")
case("SpaceToDepth", 11, x(1, 2, 4, 2), blocksize=2)
case("Expand", 11, x(3, 1), ints(2, 1, 4))
case("Flatten", 11, x(2, 3, 2), axis=-1)
case("Pad", 2, x(2, 3), pads=[0, 1, 1, 2], value=1.5)
case("Pad", 11, whole("int32", 2, 3), ints(1, -1, 0, 2), np.int32(7))
case("Pad", 11, mask(2, 3), ints(1, 0, 0, 2))
for mode in "reflect edge wrap".split():
    case("Pad", 19, x(3, 4), ints(1, 3, 2, 0), mode=mode)
case("Reshape", 11, x(2, 3, 4), ints(0, -1))
case("Shape", 15, x(2, 3, 4), start=-2)
case("Size", 11, x(2, 3))
case("Slice", 1, x(4, 5), starts=[1], ends=[-1], axes=[1])
case("Slice", 11, x(4, 5), ints(-1, 0), ints(-(2**63), 2**63 - 1), ints(1, 0), ints(-2, 3))
case("Slice", 11, x(0, 5), ints(-1), ints(-(2**63)), ints(0), ints(-1))
case("Split", 11, x(2, 5), outputs=2, axis=1, split=[2, 3])
case("Split", 18, x(7), outputs=3, num_outputs=3)
case("Squeeze", 11, x(1, 3, 1), axes=[-1])
case("Squeeze", 13, x(1, 3, 1))
case("Tile", 11, x(2, 3), ints(2, 1))
case("Transpose", 11, x(2, 3, 4))
case("Unsqueeze", 11, x(2, 3), axes=[-1, 0])

case("Compress", 11, x(3, 4), mask(3), axis=1)
case("Gather", 11, x(3, 4), np.array([[-1, 0], [2, 2]], "int32"), axis=1)
case("Gather", 11, x(0, 4), ints())
case("GatherElements", 11, x(3, 4), whole("int64", 2, 4, low=-3, high=3))
case("GatherND", 12, x(2, 3, 4), whole("int64", 2, 5, 1, low=-3, high=3), batch_dims=1)
case("NonZero", 11, mask(3, 4))
case("OneHot", 11, ints(0, -1, 5), np.int64(4), floats(-1, 2), axis=0)
case("ScatterElements", 18, x(2, 4), ints([1, 1], [-1, 0]), x(2, 2), axis=1, reduction="add")
case("ScatterND", 11, x(3, 4), ints([-1], [0]), x(2, 4))
case("ScatterND", 18, x(3, 4), ints([1, 2], [1, 2]), x(2), reduction="max")
case("Trilu", 14, x(2, 3, 4), np.int64(1), upper=0)

case("Constant", 13, value_ints=[3, -1])
case("Constant", 13, value_float=0.5)
case("ConstantOfShape", 11, ints(2, 3), value=numpy_helper.from_array(np.array([7], "int32")))
case("Dropout", 12, x(4), np.float32(0.5))
case("EyeLike", 11, x(3, 4), k=1)
case("Range", 11, np.float32(1), np.float32(-1), np.float32(-0.3))

case("Det", 11, x(2, 3, 3))
case("Einsum", 12, x(2, 3, 4), x(4, 5), equation="...j, jk -> ...k")
case("Gemm", 11, x(4, 2), x(3, 4), x(2, 1), transA=1, transB=1, alpha=0.5, beta=2.0)
case("MatMul", 11, x(4), x(2, 4, 3))
case("MatMul", 11, whole("int32", 2, 3, low=-9, high=9), whole("int32", 3, 2, low=-9, high=9))

case("Col2Im", 18, x(1, 8, 6), ints(3, 4), ints(2, 2), strides=[1, 2], pads=[1, 0, 0, 1])
case("Conv", 11, x(1, 4, 5, 6), x(6, 2, 3, 2), x(6), group=2, pads=[1, 0, 2, 1], strides=[2, 1], dilations=[1, 2])
case("Conv", 11, x(1, 2, 7), x(3, 2, 4), auto_pad="SAME_LOWER", strides=[2])
case("Conv", 11, x(1, 2, 3, 4, 3), x(2, 2, 2, 2, 2), auto_pad="SAME_UPPER")
case("ConvTranspose", 11, x(1, 2, 3, 3), x(2, 2, 3, 3), x(2), strides=[2, 2], pads=[0, 1, 2, 0], output_padding=[1, 0])
case("ConvTranspose", 11, x(1, 2, 4), x(2, 1, 3), strides=[2], output_shape=[8])
case("ConvTranspose", 11, x(1, 2, 4), x(2, 1, 3), strides=[2], auto_pad="SAME_LOWER")
for include in (0, 1):
    case("AveragePool", 19, x(1, 2, 6, 5), kernel_shape=[3, 2], strides=[2, 2], pads=[1, 0, 0, 1], ceil_mode=1, count_include_pad=include)
case("GlobalAveragePool", 11, x(1, 2, 5))
case("GlobalMaxPool", 11, x(1, 2, 3, 3))
case("LpPool", 18, x(1, 2, 6), kernel_shape=[3], strides=[2], p=3)
case("MaxPool", 12, x(2, 2, 5, 4), outputs=2, kernel_shape=[2, 3], pads=[1, 0, 0, 2], strides=[2, 2])
case("MaxPool", 12, whole("int8", 1, 1, 5, 5), kernel_shape=[2, 2], auto_pad="SAME_UPPER", strides=[2, 2])

case("AffineGrid", 20, x(1, 2, 3), ints(1, 1, 2, 3))
case("GridSample", 16, x(1, 2, 3, 4), x(1, 2, 2, 2), mode="bilinear", padding_mode="border")
for mode in "nearest linear cubic".split():
    for coordinates in "half_pixel pytorch_half_pixel align_corners asymmetric".split():
        settings = {"mode": mode, "coordinate_transformation_mode": coordinates}
        case("Resize", 13, x(1, 1, 3, 4), None, None, ints(1, 1, 7, 3), **settings)
        case("Resize", 11, x(1, 1, 3, 4), floats(), floats(1, 1, 2, 1.5), **settings, nearest_mode="floor")
case("Resize", 18, x(1, 1, 8, 9), None, None, ints(3, 4), mode="linear", antialias=1, axes=[2, 3], exclude_outside=1)
case("Resize", 10, x(1, 1, 2, 3), floats(1, 1, 2, 3), mode="linear")
case("Upsample", 9, x(1, 1, 2, 3), floats(1, 1, 3, 2))

case("BatchNormalization", 11, x(2, 3, 4), x(3), x(3), x(3), positive(3), epsilon=0.01)
case("BatchNormalization", 15, x(2, 3, 4), x(3), x(3), x(3), positive(3), outputs=3, training_mode=1)
case("GroupNormalization", 21, x(2, 4, 3), x(4), x(4), num_groups=2)
case("InstanceNormalization", 11, x(2, 3, 5), x(3), x(3))
case("LayerNormalization", 17, x(2, 3, 4), x(3, 4), x(3, 4), outputs=3, axis=1)
case("LayerNormalization", 17, x(2, 3, 4), x(4), axis=1)
case("LpNormalization", 11, x(2, 3), axis=0, p=1)
case("LRN", 11, x(1, 5, 2, 2), size=3, alpha=0.5)
case("RMSNormalization", 23, x(2, 4), x(4))
case("Attention", 23, x(2, 4, 3, 2), x(2, 2, 3, 2), x(2, 2, 3, 5), is_causal=1)
case("Attention", 23, x(1, 2, 8), x(1, 2, 8), x(1, 2, 8), x(2, 5), x(1, 2, 3, 4), x(1, 2, 3, 4), outputs=3, q_num_heads=2, kv_num_heads=2, softcap=1.5)
case("Attention", 25, x(1, 1, 5, 2), x(1, 1, 5, 2), x(1, 1, 5, 2), left_window_size=1, right_window_size=2)
case("RotaryEmbedding", 23, x(1, 2, 3, 6), x(5, 2), x(5, 2), ints([4, 0, 2]), interleaved=1, rotary_embedding_dim=4)

for op, gates, states in (("RNN", 1, 1), ("GRU", 3, 1), ("LSTM", 4, 2)):
    def layer(lengths, *more, **attributes):
        weights = x(2, 4 * gates, 3), x(2, 4 * gates, 4), x(2, 8 * gates)
        first = [x(2, 2, 4) for _ in range(states)]
        case(op, 14, x(5, 2, 3), *weights, lengths, *first, *more, outputs=1 + states, hidden_size=4, direction="bidirectional", **attributes)

    layer(None)
    layer(np.array([5, 2], "int32"), clip=0.8)
    if op == "GRU":
        layer(None, linear_before_reset=1)
        layer(np.array([5, 5], "int32"), linear_before_reset=1)
        layer(None, activations=["HardSigmoid", "LeakyRelu"] * 2, activation_alpha=[0.3, 0.1] * 2, activation_beta=[0.4] * 2)
    if op == "LSTM":
        layer(None, x(2, 12), input_forget=1)

u8, i8, scale = np.uint8, np.int8, np.float32
case("ConvInteger", 10, whole("uint8", 2, 3, 5, 4), whole("uint8", 2, 3, 3, 2), u8(100), u8(7), pads=[1, 0, 1, 1], strides=[2, 1])
case("ConvInteger", 10, whole("uint8", 1, 4, 4, 4), whole("uint8", 4, 1, 3, 3), u8(100), u8(7), pads=[1] * 4, group=4)
case("DequantizeLinear", 13, whole("int8", 3, 2), positive(3), whole("int8", 3), axis=0)
case("DynamicQuantizeLinear", 11, x(3, 7) + 1, outputs=3)
case("DynamicQuantizeLinear", 11, floats(0, 0), outputs=3)
case("MatMulInteger", 10, whole("uint8", 2, 2, 3), whole("uint8", 2, 3, 4), u8(9), u8(200))
case("QLinearConv", 10, whole("uint8", 1, 2, 4, 4), scale(0.02), u8(120), whole("uint8", 3, 2, 2, 2), positive(3) / 50, np.full(3, 128, u8), scale(0.05), u8(130), whole("int32", 3, low=-999, high=999))
case("QLinearMatMul", 10, whole("uint8", 2, 5), scale(0.02), u8(120), whole("uint8", 5, 3), scale(0.01), u8(128), scale(0.05), u8(130))
case("QuantizeLinear", 13, floats(0.5, 1.5, -2.5, 999, -999), scale(1), i8(3))

for op in "BlackmanWindow HammingWindow HannWindow".split():
    case(op, 17, np.int64(7), periodic=0)
case("DFT", 17, x(2, 6, 1), onesided=1)
case("DFT", 20, x(2, 3, 5, 2), np.int64(4), np.int64(1), inverse=1)
case("STFT", 17, x(1, 20, 1), np.int64(3), positive(8))
case("NonMaxSuppression", 11, positive(2, 9, 4), positive(2, 2, 9), ints(3), floats(0.2), floats(0.4))
case("NegativeLogLikelihoodLoss", 13, x(3, 4), ints(1, 3, 0), positive(4), ignore_index=3)
case("SoftmaxCrossEntropyLoss", 13, x(2, 3, 2), ints([0, 2], [1, 1]), outputs=2, reduction="none")

path = Path(__file__).parent.parent / "fixtures/onnx/operators.json.gz"
path.write_bytes(gzip.compress(json.dumps(cases).encode(), mtime=0))

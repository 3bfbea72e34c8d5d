"""Writes the fixture of the stored form of quantised weights, from its description in the manual."""
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

FIXTURE = Path(__file__).parent.parent / "fixtures/quantization/version-1.safetensors"


def pack_group(values, bits, group_size):
    """The bytes of 8 rows of one group, and the values that they stand for."""
    low = values.min(1, keepdims=True) * (bits == 4)
    scale = (values.max(1, keepdims=True) - low) / 15 if bits == 4 else abs(values).max(1, keepdims=True) / 127
    codes = np.rint((values - low) / np.where(scale == 0, 1, scale))
    steps = np.zeros((8, -(-group_size // 8) * 8), np.int8)
    steps[:, : codes.shape[1]] = codes
    if bits == 8:
        parts = [scale, steps.reshape(8, -1, 2).transpose(1, 0, 2)]
    else:
        halves = steps.view(np.uint8).reshape(8, -1, 2, 4).transpose(2, 1, 0, 3)
        parts = [scale, low, halves[0] | halves[1] << 4]
    return b"".join(part.tobytes() for part in parts), codes * scale + low


weight = np.random.default_rng(0).standard_normal((10, 19), np.float32)
rows, columns = weight.shape
panels = np.pad(weight, ((0, -rows % 8), (0, 0))).reshape(-1, 8, columns)
tensors = {"weight": weight}
for bits, size in [(8, 19), (4, 12)]:
    groups = [[pack_group(panel[:, j : j + size], bits, size) for j in range(0, columns, size)] for panel in panels]
    tensors[f"{bits}.packed"] = np.stack([np.frombuffer(b"".join(b for b, _ in row), np.uint8) for row in groups])
    tensors[f"{bits}.values"] = np.block([[values for _, values in row] for row in groups])[:rows] + np.float32(0)
    tensors[f"{bits}.format"] = np.array([1, bits, size, rows, columns], np.int32)
FIXTURE.parent.mkdir(exist_ok=True)
save_file(tensors, FIXTURE)

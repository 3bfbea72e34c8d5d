"""Checks that NumPy and safetensors read what rushlight writes. Run it after a build."""

import json
import subprocess
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file

WRITE = """
const rl = require('rushlight');
const folder = process.argv[1];
const grid = rl.tensor([[0, 1, 2], [3, 4, 5]]);
const dtypes = ['float32', 'float64', 'int64', 'int32', 'int16', 'int8', 'uint8', 'bool'];
const tensors = Object.fromEntries([
  ...dtypes.map((dtype) => [dtype, grid.to(dtype)]),
  ['__proto__', grid.transpose(0, 1)],
  ['grüße/層', rl.tensor(2.5)],
  ['empty', rl.zeros(0, 3)],
  ['large', rl.ones(300001)],
]);
rl.save(tensors, `${folder}/all.safetensors`);
rl.save(tensors, `${folder}/all.npz`);
rl.save(grid.transpose(0, 1), `${folder}/one.npy`);
rl.save({ model: { weight: grid }, order: Uint16Array.of(7, 65535), '\\ud800': [grid, NaN] },
  `${folder}/run.safetensors`);
"""

grid = np.arange(6, dtype="float32").reshape(2, 3)
expected = {
    **{dtype: grid.astype(dtype) for dtype in "float32 float64 int64 int32 int16 int8 uint8 bool".split()},
    "__proto__": grid.T,
    "grüße/層": np.array(2.5, "float32"),
    "empty": np.zeros((0, 3), "float32"),
    "large": np.ones(300001, "float32"),
}


def check(actual, wanted):
    assert set(actual) == set(wanted), set(actual) ^ set(wanted)
    for key, array in wanted.items():
        np.testing.assert_array_equal(actual[key], array, err_msg=key, strict=True)


with tempfile.TemporaryDirectory() as folder:
    subprocess.run(["node", "-e", WRITE, folder], check=True, cwd=Path(__file__).parents[2])
    check(load_file(f"{folder}/all.safetensors"), expected)
    check(np.load(f"{folder}/all.npz"), expected)
    assert zipfile.ZipFile(f"{folder}/all.npz").testzip() is None
    check({"one": np.load(f"{folder}/one.npy")}, {"one": grid.T})
    check(load_file(f"{folder}/run.safetensors"),
          {"model.weight": grid, "order": np.array([7, 65535], "uint16"), "\ufffd.0": grid})
    metadata = safe_open(f"{folder}/run.safetensors", "numpy").metadata()
    assert metadata["rushlight.version"] == "1"
    assert json.loads(metadata["rushlight.structure"])["object"]["model"] == {
        "object": {"weight": {"tensor": "model.weight"}}}
print("NumPy and safetensors read all four files correctly")

"""Writes tests/fixtures/io with NumPy, safetensors and PyTorch, and what each file should load as."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file

FOLDER = Path(__file__).parent.parent / "fixtures" / "io"
LOADED_AS = {"float16": "float32", "uint16": "int32", "uint32": "int64", "uint64": "int64"}
DTYPES = "bool uint8 int8 int16 int32 int64 uint16 uint32 uint64 float16 float32 float64".split()
expected = {}


def describe(array):
    """Values are text, which holds NaN, infinities and large integers."""
    text = lambda x: json.dumps(int(x) if isinstance(x, bool) else x)
    return {
        "dtype": LOADED_AS.get(array.dtype.name, array.dtype.name),
        "shape": list(array.shape),
        "values": " ".join(map(text, array.ravel().tolist())),
    }


def extremes(dtype):
    if dtype == "bool":
        values = [True, False, False, True, True, False]
    elif "int" in dtype:
        limits = np.iinfo(dtype)
        values = [limits.min, min(limits.max, 2**63 - 1), 0, 1, 2, 100]
    else:
        limits = np.finfo(dtype)
        values = [limits.max, -limits.smallest_subnormal, -0.0, 0.1, -np.inf, np.nan]
    return np.array(values, dtype).reshape(2, 3)


def npy(name, array, version=None):
    with open(FOLDER / name, "wb") as file:
        np.lib.format.write_array(file, array, version)
    expected[name] = describe(array)


class Pipe(io.RawIOBase):
    """Cannot seek, so an archive's sizes follow its data."""

    data = b""

    def write(self, data):
        self.data += bytes(data)
        return len(data)


def npz(name, arrays, write=np.savez, piped=False):
    target = Pipe() if piped else FOLDER / name
    write(target, **arrays)
    if piped:
        (FOLDER / name).write_bytes(target.data)
    expected[name] = [[key, describe(array)] for key, array in arrays.items()]


def safetensors(name, tensors):
    save_file(tensors, FOLDER / name, metadata={"format": "pt"})
    narrow = lambda t: t.is_floating_point() and t.element_size() < 4
    expected[name] = [[k, describe((t.float() if narrow(t) else t).numpy())] for k, t in tensors.items()]


FOLDER.mkdir(parents=True, exist_ok=True)
cube = np.arange(24, dtype="float32").reshape(2, 3, 4)
odd_keys = {key: np.array([i], "int8") for i, key in enumerate(["__proto__", "grüße/層", "a.npy", ""])}
odd_shapes = {"scalar": np.array(2.5), "empty": np.zeros((3, 0), "float32")}
small = {"cube": cube, "signature": np.frombuffer(b"PK\x07\x08" * 5, "uint8"), **odd_shapes}

for major in (1, 2, 3):
    npy(f"version{major}.npy", cube, (major, 0))
npy("fortran.npy", np.asfortranarray(cube.astype(">f2")))
npy("scalar.npy", np.array(-7))
npy("empty.npy", np.zeros((0, 2), "uint16"))

npz("dtypes.npz", {
    order + dtype: extremes(dtype).astype(np.dtype(dtype).newbyteorder(order))
    for dtype in DTYPES for order in "<>"
}, np.savez_compressed)
npz("stored.npz", {**small, **odd_keys, "fortran": np.asfortranarray(cube)})
npz("piped.npz", small, piped=True)
npz("piped-compressed.npz", small, np.savez_compressed, piped=True)
npz("nothing.npz", {})
limit, zipfile.ZIP64_LIMIT = zipfile.ZIP64_LIMIT, 1
npz("zip64.npz", small, np.savez_compressed)
zipfile.ZIP64_LIMIT = limit

# The values are position % 251, which the test works out. They span several pieces of a read.
ramp = (np.arange(300 * 502) % 251).reshape(300, 502)
np.savez_compressed(FOLDER / "ramps.npz", plain=ramp.astype("<f4"), awkward=np.asfortranarray(ramp, ">u4"))
np.savez_compressed(FOLDER / "bomb.npz", **{f"zeros{i}": np.zeros(2**22, "uint8") for i in range(3)})

every_byte = torch.arange(256, dtype=torch.uint8)
safetensors("dtypes.safetensors", {
    **{dtype: torch.from_numpy(extremes(dtype)) for dtype in DTYPES},
    "bfloat16": torch.tensor([3e38, -1e-40, -0.0, 0.1, torch.inf, torch.nan]).bfloat16(),
    "e4m3": every_byte.clone().view(torch.float8_e4m3fn),
    "e5m2": every_byte.clone().view(torch.float8_e5m2),
})
safetensors("odd.safetensors", {k: torch.from_numpy(v) for k, v in {**odd_keys, **odd_shapes}.items()})

np.save(FOLDER / "object.npy", np.array([{}, 1]))
np.save(FOLDER / "records.npy", np.zeros(1, [("x", "f4")]))
np.save(FOLDER / "strings.npy", np.array(["a"]))
np.save(FOLDER / "uint64.npy", np.array([2**63], "uint64"))

(FOLDER / "expected.json").write_text(json.dumps(expected) + "\n")

"""Writes tests/fixtures/io/torch with PyTorch and NumPy, and what each file should load as."""

import argparse
import collections
import json
import zipfile
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file

FOLDER = Path(__file__).parent.parent / "fixtures" / "io" / "torch"
LOADED_AS = {"uint16": "int32", "uint32": "int64", "uint64": "int64", "float8_e4m3fn": "float32"}
DTYPES = """bool uint8 int8 int16 int32 int64 uint16 uint32 uint64 float8_e4m3fn float16 bfloat16
float32 float64 complex64 complex128""".split()


def describe(tensor):
    name = str(tensor.dtype).removeprefix("torch.")
    values = tensor.detach().resolve_conj().resolve_neg()
    values = torch.view_as_real(values) if values.is_complex() else values
    return {"dtype": LOADED_AS.get(name, name), "shape": list(tensor.shape), "values": values.double().flatten().tolist()}


def ramp(dtype):
    values = torch.arange(6).reshape(2, 3)
    if "complex" in dtype:
        values = values * (1 - 0.5j) + 1 + 4j
    return (values / 3 - 1 if "float" in dtype else values).to(getattr(torch, dtype))


FOLDER.mkdir(parents=True, exist_ok=True)
torch.manual_seed(0)
grid = torch.arange(24.0).reshape(4, 6)
noted = torch.ones(2)
noted.note = "an attribute"
layer = torch.nn.Linear(3, 2)
dtypes = {dtype: ramp(dtype) for dtype in DTYPES}
views = {"grid": grid, "tied": grid, "turned": grid.t(), "part": grid[1:3, ::2], "wide": grid[0].expand(2, 6)}
odd = {
    "scalar": torch.tensor(2.5), "empty": torch.zeros(0, 3), "parameter": layer.bias, "noted": noted,
    "conjugate": ramp("complex64").conj(), "negative": ramp("complex64").conj().imag,
}
groups = {"dtypes": dtypes, "views": views, "odd": odd, "model": layer.state_dict()}
plain = {
    "numbers": [0, 255, 65535, -1, 2**31, -(2**40), 2**70, 0.1, float("inf"), True, None],
    "tuples": ((), (1,), (1, 2), (1, 2, 3), (1, 2, 3, 4)),
    "texts": ["grüße 層", "x" * 700, b"\x00\xff", b"", bytearray(b"ab")],
    "keys": {0: "int", "__proto__": "own", (1, 2): "tuple"},
    "others": [{3}, 1 + 2j, torch.Size([2, 3]), torch.device("cuda", 1), torch.bfloat16, collections.Counter("aab")],
}
for protocol in range(2, 6):
    for layout in ("zip", "legacy"):
        torch.save({**groups, "plain": plain}, FOLDER / f"{layout}{protocol}.pt",
                   pickle_protocol=protocol, _use_new_zipfile_serialization=layout == "zip")

torch.save(torch.arange(3.0), FOLDER / "tensor.pt")
torch.save(layer, FOLDER / "module.pt")
torch.save({"args": argparse.Namespace(rate=1)}, FOLDER / "namespace.pt", pickle_protocol=4)
torch.save({
    "dense": torch.ones(1), "sparse": torch.eye(2).to_sparse(), "meta": torch.empty(2, device="meta"),
    "scale": torch.ones(1).to(torch.float8_e8m0fnu),
}, FOLDER / "mixed.pt")
torch.serialization.set_crc32_options(False)
torch.save(torch.arange(3.0), FOLDER / "no-crc.pt")

save_file({key: dtypes[key] for key in ("float16", "bfloat16", "complex64")}, FOLDER / "kinds.safetensors")
save_file({
    "dense": torch.ones(1), "scale": torch.ones(2).to(torch.float8_e8m0fnu),
    "fnuz": torch.ones(3).to(torch.float8_e4m3fnuz),
}, FOLDER / "mixed.safetensors")
arrays = {key: dtypes[key].numpy() for key in ("float16", "complex64", "complex128")}
for key, array in arrays.items():
    np.save(FOLDER / f"{key}.npy", array)
np.savez(FOLDER / "awkward.npz", **{key: np.asfortranarray(a, a.dtype.newbyteorder(">")) for key, a in arrays.items()})
np.savez_compressed(FOLDER / "mixed.npz", labels=np.array(["a", "b"]), dense=np.ones(1, "float32"))

np.savez(FOLDER / "edited.npz", dropped=np.zeros(2), dense=np.ones(1, "float32"))
with zipfile.ZipFile(FOLDER / "edited.npz", "a") as archive:
    archive.writestr("meta.json", "{}")
    del archive.filelist[0]
assert np.load(FOLDER / "edited.npz").files == ["dense", "meta.json"]

np.savez(FOLDER / "cp437.npz", gr12e=np.array([1], "int8"), gr34e=np.array([2], "int8"))
data = (FOLDER / "cp437.npz").read_bytes()
(FOLDER / "cp437.npz").write_bytes(data.replace(b"gr12e", "größe".encode("cp437")).replace(b"gr34e", "grüße".encode("cp437")))
assert np.load(FOLDER / "cp437.npz").files == ["größe", "grüße"]

expected = {group: {key: describe(tensor) for key, tensor in tensors.items()} for group, tensors in groups.items()}
(FOLDER / "expected.json").write_text(json.dumps(expected) + "\n")

"""Writes tests/fixtures/views from NumPy and PyTorch: python tests/reference/views.py [programs]"""

import json
import random
import sys
from pathlib import Path

import numpy as np
import torch

FOLDER = Path(__file__).parent.parent / "fixtures" / "views"
rng = random.Random(1)


def write(name, cases):
    lines = ",\n".join(json.dumps(case, separators=(",", ":")) for case in cases)
    (FOLDER / f"{name}.json").write_text(f"[\n{lines}\n]\n")


def dump(array):
    values = [int(v) if v == int(v) else v for v in array.reshape(-1).tolist()]
    return {"shape": list(array.shape), "values": values}


def random_ints(shape, low, high):
    values = [rng.randrange(low, high) for _ in range(int(np.prod(shape)))]
    return np.array(values, dtype=np.int64).reshape(shape)


def random_slice(steps):
    bound = lambda: rng.choice([None, None, None, rng.randint(-5, 5)])
    return slice(bound(), bound(), rng.choice(steps))


def encode_item(item):
    if isinstance(item, slice):
        return ":".join("" if v is None else str(v) for v in (item.start, item.stop, item.step))
    if isinstance(item, np.ndarray):
        return {**dump(item), "dtype": str(item.dtype)}
    return "..." if item is Ellipsis else item


def random_items(shape):
    items, dim, length = [], 0, rng.randint(1, 3)
    while dim <= len(shape) and rng.random() < 0.9:
        kind = rng.choice(["int", "slice", "slice", "indices", "indices", "mask", "new", "..."])
        if kind == "new":
            items.append(None)
        elif kind == "...":
            if not any(item is Ellipsis for item in items):
                items.append(Ellipsis)
                dim += rng.randint(0, len(shape) - dim)
        elif dim == len(shape):
            break
        elif kind == "mask":
            sizes = shape[dim : dim + rng.randint(0, 2)]
            items.append(np.array(random_ints(sizes, 0, 3) > 0))
            dim += len(sizes)
        else:
            size = shape[dim]
            dim += 1
            if kind == "int":
                items.append(rng.randint(-size, size - 1))
            elif kind == "slice":
                items.append(random_slice([None, 1, 2, -1, -2, 7]))
            else:
                items.append(random_ints(rng.choice([[length], [2, 1], [1]]), -size, size))
    return tuple(items)


def index_cases():
    """The input counts up from 0, so the result lists the elements that the items select."""
    for _ in range(400):
        shape = [rng.randint(1, 4) for _ in range(rng.randint(0, 4))]
        items = random_items(shape)
        case = {"shape": shape, "items": [encode_item(item) for item in items]}
        try:
            case["result"] = dump(np.asarray(np.arange(np.prod(shape)).reshape(shape)[items]))
        except IndexError:
            pass
        yield case


def einsum_cases():
    for equation, *shapes in [
        ("ij,jk->ik", [2, 3], [3, 4]),
        ("ij,jk", [2, 3], [3, 4]),
        ("ba", [2, 3]),
        ("aB", [2, 3]),
        ("ii", [3, 3]),
        ("ii->i", [3, 3]),
        ("iji,j->ij", [2, 3, 2], [3]),
        ("iii->", [2, 2, 2]),
        ("i,j->ij", [2], [3]),
        ("i,i", [3], [3]),
        (",i", [], [2]),
        ("ij,ij->ji", [2, 1], [1, 3]),
        ("ij,jk->ik", [2, 1], [3, 2]),
        ("ij,jk->ik", [2, 0], [0, 3]),
        ("ij,kl->l", [2, 2], [3, 2]),
        ("bhqd, bhkd -> bhqk", [2, 2, 3, 2], [2, 2, 2, 2]),
        ("...ij,...jk->...ik", [2, 1, 2, 3], [2, 3, 2]),
        ("i...j->j...i", [2, 2, 1, 3]),
        ("...i,...i", [2, 3], [3]),
        ("...i->i", [2, 2, 3]),
        ("bn,anm,bm->ba", [2, 3], [2, 3, 2], [2, 2]),
        ("ij,jk,kl,li", [2, 3], [3, 2], [2, 2], [2, 2]),
    ]:
        inputs = [torch.tensor(random_ints(s, -4, 5)).double().requires_grad_() for s in shapes]
        result = torch.einsum(equation, *inputs)
        grads = torch.autograd.grad(weighted_sum([result]), inputs)
        yield {
            "equation": equation,
            "inputs": [dump(t) for t in inputs],
            "result": dump(result),
            "grads": [dump(g) for g in grads],
        }


def weighted_sum(tensors):
    weights = lambda t: torch.arange(1, t.numel() + 1).reshape(t.shape)
    return sum((t * weights(t)).sum() for t in tensors)


def random_step(registers):
    """Returns [method, register, ...arguments], where {"r": i} stands for a register."""
    target = rng.randrange(len(registers))
    t = registers[target]
    dim = rng.randrange(max(t.ndim, 1))
    size = t.shape[dim] if t.ndim else 1
    fitting = [i for i, r in enumerate(registers) if r.shape in (t.shape, t.shape[1:], ())]
    other = {"r": rng.choice(fitting)}
    rows = encode_item(np.array(rng.sample(range(size), min(size, 2)), dtype=np.int64))
    return rng.choice([
        ["index", target, *[encode_item(random_slice([1, 1, 2])) for _ in range(t.ndim)]],
        ["select", target, dim, rng.randrange(max(size, 1))],
        ["transpose", target, 0, -1],
        ["diagonal", target, rng.randint(-1, 1)],
        ["unsqueeze", target, dim],
        ["reshape", target, [-1]],
        ["unfold", target, dim, 2, 1],
        ["expand", target, [2, *t.shape]],
        ["clone", target],
        ["add", target, other],
        ["mul", target, other],
        ["add_", target, other],
        ["sub_", target, other],
        ["mul_", target, other],
        ["mul_", target, 3],
        ["copy_", target, other],
        ["zero_", target],
        ["tril_", target],
        ["indexFill_", target, dim, rows, 2],
        ["indexPut_", target, [rows], other, rng.random() < 0.5],
    ])  # fmt: skip


def run_step(registers, method, target, *args):
    t = registers[target]
    writes = method.endswith("_")
    if writes and t.numel() > 1:
        places = torch.arange(t.untyped_storage().nbytes()).as_strided(t.shape, t.stride())
        if places.unique().numel() < t.numel():
            raise RuntimeError("the target overlaps itself")

    def decode(arg):
        if isinstance(arg, list):
            return [decode(item) for item in arg]
        if isinstance(arg, str):
            return slice(*[int(part) if part else None for part in arg.split(":")])
        if not isinstance(arg, dict):
            return arg
        if "r" not in arg:
            return torch.tensor(arg["values"], dtype=torch.int64)
        # PyTorch refuses or miscomputes aliased writes, which rushlight defines as using copies.
        source = registers[arg["r"]]
        aliased = source.untyped_storage().data_ptr() == t.untyped_storage().data_ptr()
        return source.clone() if writes and aliased else source

    args = decode(list(args))
    if method == "index":
        return t[tuple(args)]
    return getattr(t, {"indexFill_": "index_fill_", "indexPut_": "index_put_"}.get(method, method))(*args)


def run_program(steps):
    leaves = [torch.arange(9.0).double().reshape(3, 3).sub(4), torch.tensor([2.0, -1, 3]).double()]
    registers = [leaf.requires_grad_().clone() for leaf in leaves] + [torch.ones(3, 3).double()]
    for step in steps:
        result = run_step(registers, *step)
        if not step[0].endswith("_"):
            registers.append(result)
    return leaves, registers


def program_cases(count):
    """Programs of views, arithmetic and in-place writes. Backward must refuse those without grads."""
    for _ in range(count):
        steps = []
        while len(steps) < 10:
            step = random_step(run_program(steps)[1])
            try:
                if all(r.numel() for r in run_program(steps + [step])[1]):
                    steps.append(step)
            except (RuntimeError, IndexError):
                pass
        leaves, registers = run_program(steps)
        total = weighted_sum(registers)
        case = {"steps": steps, "total": total.item()}
        try:
            case["grads"] = [dump(g)["values"] for g in torch.autograd.grad(total, leaves)]
        except RuntimeError as error:
            assert "modified by an inplace operation" in str(error), error
        yield case


write("index", index_cases())
write("einsum", einsum_cases())
write("programs", program_cases(int(sys.argv[1]) if len(sys.argv) > 1 else 150))

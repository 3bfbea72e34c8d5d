"""gdb commands for native builds of the core. Load with `source tools/gdb/rushlight.py`.

They only read memory, so they work on a core file as well as on a stopped process.
"""

import math
import struct

import gdb

# Indexed by rl_dtype, with each one's format for `struct`.
DTYPES = [
    ("bool", "?"),
    ("uint8", "B"),
    ("int8", "b"),
    ("int16", "h"),
    ("int32", "i"),
    ("int64", "q"),
    ("float32", "f"),
    ("float64", "d"),
    ("float16", "e"),
    ("bfloat16", "H"),
    ("complex64", "ff"),
    ("complex128", "dd"),
]
SUMMARY_THRESHOLD = 1000
EDGE_ITEMS = 3


def sizes(owner, field):
    return [int(owner[field][d]) for d in range(int(owner["ndim"]))]


class Tensor:
    def __init__(self, value):
        self.id = int(value["id"])
        self.name = value["name"].string("utf-8", "replace") if value["name"] else ""
        self.dtype, self.format = DTYPES[int(value["dtype"])]
        self.shape = sizes(value, "shape")
        self.strides = sizes(value, "strides")
        self.address = int(value["data"])

    def title(self):
        name = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in self.name)
        return f"{self.id} {name or '-'} {self.dtype} shape={self.shape} strides={self.strides}"

    def element(self, offset):
        size = struct.calcsize(self.format)
        raw = gdb.selected_inferior().read_memory(self.address + offset * size, size)
        parts = struct.unpack(self.format, raw)
        if self.dtype == "bfloat16":
            parts = struct.unpack("f", struct.pack("I", parts[0] << 16))
        value = complex(*parts) if len(parts) == 2 else parts[0]
        return f"{value:.7g}" if self.format[0] in "efH" else str(value)

    def values(self, dim=0, offset=0):
        if dim == len(self.shape):
            return self.element(offset)
        size = self.shape[dim]
        indices = range(size)
        if math.prod(self.shape) > SUMMARY_THRESHOLD and size > 2 * EDGE_ITEMS:
            indices = [*indices[:EDGE_ITEMS], None, *indices[-EDGE_ITEMS:]]
        parts = [
            "..." if i is None else self.values(dim + 1, offset + i * self.strides[dim])
            for i in indices
        ]
        separator = ", " if dim == len(self.shape) - 1 else ",\n" + " " * (dim + 1)
        return f"[{separator.join(parts)}]"


def live_tensors():
    """Oldest first. A crash may have left the list circular."""
    seen, tensors = set(), []
    pointer = gdb.parse_and_eval("rl_newest_tensor")
    while pointer and int(pointer) not in seen:
        seen.add(int(pointer))
        if pointer["storage"] and not pointer["is_number"]:
            tensors.append(Tensor(pointer))
        pointer = pointer["next"]
    return tensors[::-1]


def find_tensor(key):
    for tensor in live_tensors():
        if key in (str(tensor.id), tensor.name):
            return tensor
    try:
        return Tensor(gdb.parse_and_eval(key))
    except gdb.error as error:
        raise gdb.GdbError(f"{key} is not a tensor's id or name, or an rl_tensor: {error}")


class ListTensors(gdb.Command):
    """List the live tensors. Usage: rushlight-tensors"""

    def invoke(self, argument, from_tty):
        for tensor in live_tensors():
            print(tensor.title())


class PrintTensor(gdb.Command):
    """Print a tensor's values. Usage: rushlight-tensor ID | NAME | EXPRESSION"""

    def invoke(self, argument, from_tty):
        if not argument:
            raise gdb.GdbError("Usage: rushlight-tensor ID | NAME | EXPRESSION")
        tensor = find_tensor(argument)
        print(tensor.title())
        print(tensor.values() if tensor.address else "(no elements are kept)")


class ListOps(gdb.Command):
    """List the last ops, oldest first, with the shapes of their inputs. Usage: rushlight-ops"""

    def invoke(self, argument, from_tty):
        record = gdb.parse_and_eval("rl_crash_record")
        count = record["calls"].type.range()[1] + 1
        for i in range(count):
            call = record["calls"][(int(record["oldest"]) + i) % count]
            if not call["op"]:
                continue
            name = call["op"]["name"].string() + (" (backward)" if int(call["phase"]) else "")
            inputs = (call["inputs"][k] for k in range(int(call["input_count"])))
            print(name, *(sizes(item, "shape") for item in inputs))


ListTensors("rushlight-tensors", gdb.COMMAND_DATA)
PrintTensor("rushlight-tensor", gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)
ListOps("rushlight-ops", gdb.COMMAND_DATA)

"""MATLAB files of every version, as plain dictionaries, lists, text and arrays."""

import io
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import scipy.io

MOST_VALUES = 1_000_000  # in one array that is read; a larger one is nothing that annotations hold
MOST_BYTES = 100_000_000  # of one variable, unpacked
DEEPEST = 8

# Versions 5 to 7: the types of elements, and the classes of arrays.
NUMBERS = {1: "i1", 2: "u1", 3: "<i2", 4: "<u2", 5: "<i4", 6: "<u4", 7: "<f4", 9: "<f8", 12: "<i8", 13: "<u8"}
TEXTS = {1: "latin-1", 2: "latin-1", 4: "utf-16-le", 16: "utf-8", 17: "utf-16-le", 18: "utf-32-le"}
COMPRESSED = 15
STRUCTURE, CHARACTERS, FIRST_NUMERIC, LAST_NUMERIC = 2, 4, 6, 15


def read_variable(path: Path, name: str, fields: frozenset[str]) -> Any:
    """A structure is a dictionary, and an array of several is a list. Fields other than `fields` may be left out."""
    if h5py.is_hdf5(path):  # version 7.3
        with h5py.File(path, "r", locking=False) as file:
            found = {name: _plain(file[name], fields, DEEPEST)} if name in file else {}
    else:
        found = _variables(path.read_bytes(), fields)
    if name not in found:
        raise ValueError(f"it has no variable named {name}")
    return found[name]


def variable_bytes(name: str, value: dict[str, Any]) -> bytes:
    """A list of dictionaries with the same keys is written as an array of structures."""
    buffer = io.BytesIO()
    scipy.io.savemat(buffer, {name: _structured(value)}, do_compression=True)
    return buffer.getvalue()


def _structured(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _structured(field) for name, field in value.items()}
    if isinstance(value, list) and value and isinstance(value[0], dict):
        array = np.empty(len(value), [(name, object) for name in value[0]])
        for index, each in enumerate(value):
            array[index] = tuple(_structured(each).values())
        return array
    return value if isinstance(value, str) else np.array(value, float)


def _variables(content: bytes, fields: frozenset[str]) -> dict[str, Any]:
    """Versions 5 to 7. SciPy's reader is not used, because a damaged file can crash the process in it."""
    if content[124:128] != b"\x00\x01IM":
        raise ValueError("it is not a little-endian MATLAB file of version 5 or later")
    found = {}
    for kind, element in _elements(memoryview(content)[128:]):
        if kind == COMPRESSED:
            unpacker = zlib.decompressobj()
            unpacked = unpacker.decompress(element, MOST_BYTES)
            if not unpacker.eof:
                raise ValueError("it is cut short, or far too large")
            [(_, element)] = _elements(memoryview(unpacked))
        name, found[name] = _array(element, fields, DEEPEST)
    return found


def _elements(content: memoryview) -> Iterator[tuple[int, memoryview]]:
    while len(content) >= 8:
        kind, size = struct.unpack_from("<II", content)
        if kind >> 16:  # up to four bytes, packed into the tag
            yield kind & 0xFFFF, content[4 : 4 + (kind >> 16)]
            size = 0
        elif size > len(content) - 8:
            raise ValueError("it is cut short")
        else:
            yield kind, content[8 : 8 + size]
        content = content[8 + size + (0 if kind == COMPRESSED else -size % 8) :]


def _array(content: memoryview, fields: frozenset[str], depth: int) -> tuple[str, Any]:
    """Its name and value. Cells, objects and sparse matrices are empty."""
    if len(elements := list(_elements(content))) < 4 or depth == 0:
        return "", np.empty(0)
    (_, flags), _, (_, name), (kind, first), *rest = elements
    value: Any = np.empty(0)
    if flags[0] == STRUCTURE and len(rest) > 1:
        names = [each.decode() for each in np.frombuffer(rest[0][1], f"S{int.from_bytes(first, 'little')}")]
        members = [member for _, member in rest[1:]]
        rows = (zip(names, members[n : n + len(names)], strict=True) for n in range(0, len(members), len(names)))
        value = [{key: _array(member, fields, depth - 1)[1] for key, member in row if key in fields} for row in rows]
        value = value[0] if len(value) == 1 else value
    elif flags[0] == CHARACTERS:
        value = str(first, TEXTS[kind])
    elif FIRST_NUMERIC <= flags[0] <= LAST_NUMERIC:
        value = np.frombuffer(first, NUMBERS[kind])
    return str(name, "latin-1"), value


def _plain(node: h5py.Group | h5py.Dataset, fields: frozenset[str], depth: int) -> Any:
    if depth == 0:
        raise ValueError("its structures hold themselves")
    if isinstance(node, h5py.Group):
        members = {name: node[name] for name in fields if isinstance(node.get(name, getlink=True), h5py.HardLink)}
        values = {name: _plain(member, fields, depth - 1) for name, member in members.items()}
        if members and all("MATLAB_class" not in member.attrs for member in members.values()):
            return [dict(zip(values, each, strict=True)) for each in zip(*values.values(), strict=True)]
        return values
    if node.attrs.get("MATLAB_empty"):
        return np.empty(0)
    if node.size > MOST_VALUES:
        raise ValueError(f"{node.name} is far too large")
    array = np.ravel(node[()])
    if h5py.check_ref_dtype(node.dtype):
        return [_plain(node.file[reference], fields, depth - 1) for reference in array]
    if node.attrs.get("MATLAB_class") == b"char":
        return array.astype("<u2").tobytes().decode("utf-16-le")
    return array.squeeze()

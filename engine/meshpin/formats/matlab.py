"""MATLAB files of every version, as plain dictionaries, lists, text and arrays."""

import io
import warnings
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import scipy.io

MOST_VALUES = 1_000_000  # in one array that is read; a larger one is nothing that annotations hold
DEEPEST = 8


def read_variable(path: Path, name: str, fields: frozenset[str]) -> Any:
    """A structure is a dictionary, and an array of several is a list. Fields other than `fields` may be left out."""
    if h5py.is_hdf5(path):  # version 7.3
        with h5py.File(path, "r", locking=False) as file:
            found = {name: _plain(file[name], fields, DEEPEST)} if name in file else {}
    else:
        with warnings.catch_warnings(action="ignore"):
            found = scipy.io.loadmat(io.BytesIO(path.read_bytes()), variable_names=[name], simplify_cells=True)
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

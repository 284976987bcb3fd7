"""Typed, readable JSON."""

import json
import re
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from meshpin.errors import naming
from meshpin.files import write_atomically

T = TypeVar("T")

# An indented list of numbers. It cannot match inside a string, where a line break is escaped.
_NUMBER_LIST = re.compile(rb"\[\n[-+.,\deE\s]+\]")
_CONFLICT = re.compile(rb"^(<{7}|={7}|>{7})", re.MULTILINE)


def read_json(path: Path, kind: type[T], trouble: str = "cannot be read", *, strict: bool = True) -> T:
    """Unless `strict`, 3.0 and "3" also serve for 3, as other people's tools write it."""
    with naming(path, trouble):
        return parse_json(path.read_bytes(), kind, strict=strict)


def parse_json(content: bytes, kind: type[T], *, strict: bool = True) -> T:
    try:
        plain = json.loads(content)
    except json.JSONDecodeError:
        if _CONFLICT.search(content):
            raise ValueError("it holds the conflict markers of a merge: resolve them") from None
        raise
    return msgspec.convert(plain, kind, strict=strict, str_keys=True, dec_hook=_to_array)


def json_bytes(value: object) -> bytes:
    """Indented, with each list of numbers on one line."""
    text = msgspec.json.format(msgspec.json.encode(value, enc_hook=_from_array), indent=2)
    return _NUMBER_LIST.sub(lambda match: b"[" + b" ".join(match[0][1:-1].split()) + b"]", text) + b"\n"


def write_json(path: Path, value: object) -> None:
    with naming(path, "cannot be written"):
        write_atomically(path, json_bytes(value))


def _to_array(_kind: type, value: Any) -> np.ndarray:
    return np.array(value, float)


def _from_array(value: np.ndarray | np.generic) -> Any:
    return value.tolist()

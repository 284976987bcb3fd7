"""STL, binary and text."""

from pathlib import Path
from typing import BinaryIO

import numpy as np

from meshpin.formats.meshes import text
from meshpin.formats.meshes.companions import Companions
from meshpin.formats.meshes.parts import Contents, Part, check_count

HEADER = 84
FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])


def read(path: Path, companions: Companions) -> Contents:
    with path.open("rb") as file:
        start = file.read(1024)
        count, room = int.from_bytes(start[80:HEADER], "little"), (path.stat().st_size - HEADER) // FACET.itemsize
        if b"\0" not in start and b"solid" in start.lower():  # a binary header may say `solid` too
            text.check_size(path, b"endloop")
            file.seek(0)
            vertices = _written(file)
        elif room < 0 or (count != room and b"\0" not in start):
            raise ValueError("it is neither text nor binary STL")
        elif count > room:
            raise ValueError(f"it is cut short, with {room:,} of its {count:,} triangles")
        else:
            check_count(count or room)  # some programs leave the count empty
            file.seek(HEADER)
            vertices = np.fromfile(file, FACET, count or room)["corners"].reshape(-1, 3)
    return Contents([Part(vertices, np.arange(len(vertices), dtype=np.int32).reshape(-1, 3))])


def _written(file: BinaryIO) -> np.ndarray:
    pieces, count, ending = [], 0, b""
    for block in text.blocks(file):
        lines = text.Lines(block)
        pieces.append(text.columns(*text.numbers(lines.after(b"vertex", lines.starting(b"vertex"))), 0, 3))
        check_count((count := count + len(pieces[-1])) // 3)
        ending = (ending + block[-1024:])[-1024:]
    if count % 3 or b"endsolid" not in ending.lower().replace(b" ", b"").rpartition(b"endfacet")[2]:
        raise ValueError("it is cut short")
    return np.concatenate(pieces)

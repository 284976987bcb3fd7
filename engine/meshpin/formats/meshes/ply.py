"""PLY, binary and text, with colours or textures."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import numpy as np

from meshpin.formats.meshes import text
from meshpin.formats.meshes.companions import Companions
from meshpin.formats.meshes.parts import Contents, Part, as_bytes, check_count, written_colours
from meshpin.formats.meshes.polygons import ranges, triangulate

TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "float": "f4"}
TYPES |= {"double": "f8"} | {np.dtype(code).name: code for code in (*TYPES.values(), "f8", "i8", "u8", "f2")}
ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
UV_NAMES = (("texture_u", "texture_v"), ("s", "t"), ("u", "v"), ("texture_s", "texture_t"))
MOST_HEADER_LINES = 10_000

Columns = dict[str, np.ndarray]  # a list property is flat, and has its lengths under "length of NAME"


@dataclass
class _Element:
    name: str
    count: int
    properties: list[tuple[str, np.dtype, np.dtype | None]] = field(default_factory=list)  # and a list's length's type


def read(path: Path, companions: Companions) -> Contents:
    with path.open("rb") as file:
        is_text, elements, images = _header(file)
        counts = {element.name: element.count for element in elements}
        if not counts.get("face"):
            raise ValueError("it holds points, but no triangles" if counts.get("vertex") else "it holds no triangles")
        check_count(counts["face"], counts.get("vertex", 0))
        body = text.table(text.blocks(file))[0] if is_text else np.fromfile(file, np.uint8)
    read: dict[str, Columns] = {}
    for element in elements:
        if not {"vertex", "face"} <= read.keys():
            read[element.name], body = _rows(element, body.view(np.uint8), is_text)
    vertex, face = read.get("vertex", {}), read["face"]
    listed = next((name for name in ("vertex_indices", "vertex_index") if f"length of {name}" in face), None)
    if listed is None or not set("xyz") <= vertex.keys():
        raise ValueError("its header lacks x, y, z or vertex_indices")
    vertices, indices = np.stack([vertex[name] for name in "xyz"], 1), face[listed].astype(np.int64)
    corners, polygons = triangulate(vertices, indices, face[f"length of {listed}"])
    faces, uv = indices[corners], None
    if len(face.get("texcoord", ())) == 2 * len(indices):
        uv = face["texcoord"].reshape(-1, 2)[corners]
    elif names := next((names for names in UV_NAMES if set(names) <= vertex.keys()), None):
        uv = np.stack([vertex[name] for name in names], 1)[faces]
    kinds = {name: kind for element in elements for name, kind, _ in element.properties}
    colours = None
    if (of_vertices := _colours(vertex, kinds)) is not None:
        colours = of_vertices.take(faces, axis=0)
    elif (of_faces := _colours(face, kinds)) is not None:
        colours = of_faces[polygons, None]
    if uv is None or not images:
        return Contents([Part(vertices, faces, colours)])
    numbers = face["texnumber"][polygons].clip(0, len(images) - 1) if "texnumber" in face else np.zeros(len(faces))
    parts = []
    for number in np.unique(numbers.astype(int)):
        chosen, texture = numbers == number, companions.texture(images[number])
        plain = colours[chosen] if texture is None and colours is not None else None
        parts.append(Part(vertices, faces[chosen], plain, uv[chosen], texture))
    return Contents(parts)


def _header(file: BinaryIO) -> tuple[bool, list[_Element], list[str]]:
    """Whether the rest is text, its elements, and the names of its textures."""
    if file.readline(16).removeprefix(b"\xef\xbb\xbf").strip().lower() != b"ply":
        raise ValueError("it does not start with the line ply")
    order = ""
    images: list[str] = []
    elements: list[_Element] = []
    for _ in range(MOST_HEADER_LINES):
        line = file.readline(4096).decode(errors="replace")
        match line.lower().split():
            case ["end_header"]:
                return not order, elements, images
            case ["format", name, *_] if name in ORDERS:
                order = ORDERS[name]
            case ["comment", "texturefile", _, *_]:
                images.append(line.split(None, 2)[2].strip())
            case ["element", name, count] if count.isdecimal():
                elements.append(_Element(name, int(count)))
            case ["property", kind, name] if elements and kind in TYPES:
                elements[-1].properties.append((name, np.dtype(order + TYPES[kind]), None))
            case ["property", "list", length, kind, name] if elements and {length, kind} <= TYPES.keys():
                elements[-1].properties.append((name, np.dtype(order + TYPES[kind]), np.dtype(order + TYPES[length])))
            case ["format" | "element" | "property", *_]:
                raise ValueError(f"its header has the line {line.strip()[:60]!r}")
    raise ValueError("its header has no end")


def _rows(element: _Element, body: np.ndarray, is_text: bool) -> tuple[Columns, np.ndarray]:
    """An element's columns, and the bytes that follow. Text has been parsed into doubles, and is read the same way."""
    double = np.dtype(float)
    properties = [
        (n, double, None if length is None else double) if is_text else (n, k, length)
        for n, k, length in element.properties
    ]
    if not (element.count and properties):
        return {}, body
    if element.count * sum((kind if length is None else length).itemsize for _, kind, length in properties) > len(body):
        raise ValueError("it is cut short")

    def lengths_of_row(at: int) -> tuple[list[int], int]:
        lengths = []
        for _, kind, length in properties:
            count = 1
            if length is not None:
                count = int(np.ndarray((), length, body, at)) if at + length.itemsize <= len(body) else -1
                at += length.itemsize
            lengths.append(count)
            at += count * kind.itemsize
            if count < 0 or at > len(body):
                raise ValueError("it is cut short")
        return lengths, at

    first, width = lengths_of_row(0)
    columns: Columns = {}
    if element.count * width <= len(body):  # as a rule, every row is like the first
        at, alike = 0, True
        for (name, kind, length), count in zip(properties, first, strict=True):
            if length is not None:
                columns[f"length of {name}"] = np.ndarray(element.count, length, body, at, width)
                alike, at = alike and (columns[f"length of {name}"] == count).all(), at + length.itemsize
            columns[name] = np.ndarray((element.count, count), kind, body, at, (width, kind.itemsize)).reshape(-1)
            at += count * kind.itemsize
        if alike:
            return columns, body[element.count * width :]

    lengths, end = np.empty((element.count, len(properties)), np.int32), 0
    for row in lengths:
        row[:], end = lengths_of_row(end)
    sizes = lengths * [kind.itemsize for _, kind, _ in properties]
    ends = np.cumsum(sizes + [0 if length is None else length.itemsize for *_, length in properties]).reshape(
        sizes.shape
    )
    for index, (name, kind, length) in enumerate(properties):
        places = ranges(np.zeros(element.count, int), lengths[:, index]) * kind.itemsize
        places += np.repeat(ends[:, index] - sizes[:, index], lengths[:, index])
        columns[name] = np.ndarray(len(body) - kind.itemsize + 1, kind, body, 0, 1)[places]
        if length is not None:
            columns[f"length of {name}"] = lengths[:, index]
    return columns, body[end:]


def _colours(columns: Columns, kinds: dict[str, np.dtype]) -> np.ndarray | None:
    for names in (("red", "green", "blue"), ("diffuse_red", "diffuse_green", "diffuse_blue"), ("r", "g", "b")):
        if set(names) <= columns.keys():
            colours = np.stack([columns[name] for name in names], 1)
            if kinds[names[0]].kind == "f":
                return written_colours(colours)
            return colours if colours.dtype == np.uint8 else as_bytes(colours, 255 if colours.max() < 256 else 65535)
    return None

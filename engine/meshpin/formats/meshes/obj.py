"""Wavefront OBJ, with its MTL files."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from charset_normalizer import from_bytes

from meshpin.formats.meshes import text
from meshpin.formats.meshes.companions import Companions
from meshpin.formats.meshes.parts import Contents, Part, as_bytes, check_count, written_colours
from meshpin.formats.meshes.polygons import triangulate

UNITS = {b"millimet": 1.0, b"centimet": 10.0, b"met": 1000.0, b"inch": 25.4, b"feet": 304.8}
UNIT_COMMENT = re.compile(rb"(?im)^#\s*(?:file units\s*=|this file uses|units\s*[:=]?)\s*(%b)" % b"|".join(UNITS))
MAP_OPTIONS = re.compile(rb"^(?:-\w+(?:\s+(?:[-+.\d]+|on|off|[rgbmlz]|sphere)(?=\s))+\s+)*")
MTL = frozenset({".mtl"})


@dataclass
class Material:
    colour: np.ndarray | None = None
    image: str = ""
    scale: tuple[float, ...] = (1, 1)
    offset: tuple[float, ...] = (0, 0)


def read(path: Path, companions: Companions) -> Contents:
    text.check_size(path, b"\nf ")
    body = _Body()
    with path.open("rb") as file:
        unit = UNIT_COMMENT.search(file.read(2048).removeprefix(b"\xef\xbb\xbf"))
        file.seek(0)
        for block in text.blocks(file):
            body.add(text.Lines(block))
    materials: dict[bytes, Material] = {}
    for names in body.libraries:
        whole = companions.find(_decoded(names), MTL)
        found = [whole] if whole else [companions.find(name, MTL) for name in _decoded(names).split()]
        found = found if any(found) else [companions.find(path.with_suffix(".mtl").name, MTL)]  # renamed together
        for library in filter(None, found):
            materials |= read_materials(library)
        if not any(found):
            companions.missing[_decoded(names)] = None
    return Contents(body.parts(materials, companions), UNITS[unit[1].lower()] if unit else None)


def read_materials(path: Path) -> dict[bytes, Material]:
    materials, material = {}, Material()
    for line in path.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines():
        word, rest = [*line.strip().split(None, 1), b"", b""][:2]
        if word.lower() == b"newmtl":
            material = materials[rest] = Material()
        elif word.lower() == b"kd" and (colour := _numbers_after(b"", rest)):
            material.colour = written_colours(np.array((colour * 3)[:3]))
        elif word.lower() == b"map_kd":
            name = MAP_OPTIONS.sub(b"", rest)
            material.image = _decoded(name)
            material.scale = (*_numbers_after(rb"-s\s", rest.removesuffix(name)), 1, 1)[:2]
            material.offset = (*_numbers_after(rb"-o\s", rest.removesuffix(name)), 0, 0)[:2]
    return materials


def _numbers_after(start: bytes, line: bytes) -> list[float]:
    found = re.search(start + rb"((?:\s*[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?=\s|\Z))+)", line)
    return [float(number) for number in found[1].split()] if found else []


def _decoded(name: bytes) -> str:
    try:
        return name.decode()
    except UnicodeDecodeError:
        return str(from_bytes(name).best() or name.decode("latin-1"))


class _Body:
    """The statements so far."""

    def __init__(self) -> None:
        self.libraries: list[bytes] = []
        self._names: dict[bytes | None, int] = {None: 0}  # of materials
        self._material = self._vertex_count = self._uv_count = self._triangle_count = 0
        self._vertices, self._colours, self._uv = [np.empty((0, 3))], [np.empty((0, 3))], [np.empty((0, 2))]
        self._polygons: list[list[np.ndarray]] = []  # of each block: sides, materials, vertex indices, uv indices

    def add(self, lines: text.Lines) -> None:
        def picked(word: bytes) -> tuple[np.ndarray, bytes]:
            found = lines.starting(word)
            return found, lines.after(word, found)

        self.libraries += [name.strip() for name in picked(b"mtllib")[1].splitlines()]
        vertex_lines, vertices = picked(b"v")
        values, counts = text.numbers(text.without_comments(vertices))
        self._vertices.append(text.columns(values, counts, 0, 3))
        if len(counts) and counts.min() >= 6:
            self._colours.append(text.columns(values, counts, 3, 6))
        uv_lines, uv = picked(b"vt")
        self._uv.append(text.columns(*text.numbers(text.without_comments(uv).replace(b"\n", b" 0 0\n")), 0, 2))
        if len(counts) != len(vertex_lines):
            raise ValueError("a vertex has no numbers, so it may be cut short")

        change_lines, names = picked(b"usemtl")
        changes = [self._names.setdefault(name.strip(), len(self._names)) for name in names.split(b"\n")[:-1]]
        face_lines, faces = picked(b"f")
        if len(face_lines):
            sides, *indices = _corners(text.without_comments(faces))
            if len(sides) != len(face_lines):
                raise ValueError("a face has no corners, so it may be cut short")
            earlier = (self._vertex_count, vertex_lines), (self._uv_count, uv_lines)
            for index, (count, defined) in zip(indices, earlier, strict=True):
                if index.min() < 0:  # counted back from the face's own line
                    index += (index < 0) * np.repeat(count + np.searchsorted(defined, face_lines) + 1, sides)
            materials = np.array([self._material, *changes], np.int32)[np.searchsorted(change_lines, face_lines)]
            self._polygons.append(
                [sides, materials, *((index - 1).clip(-1, 2**30).astype(np.int32) for index in indices)]
            )
            self._triangle_count += int(np.maximum(sides - 2, 0).sum())
        self._material = changes[-1] if changes else self._material
        self._vertex_count += len(vertex_lines)
        self._uv_count += len(uv_lines)
        check_count(self._triangle_count, self._vertex_count)

    def parts(self, materials: dict[bytes, Material], companions: Companions) -> list[Part]:
        if not self._polygons:
            return []
        vertices, colours, uv = map(np.concatenate, (self._vertices, self._colours, self._uv))
        sides, used, indices, uv_indices = map(np.concatenate, zip(*self._polygons, strict=True))
        if sides[-1] < 3:
            raise ValueError("its last face is cut short")
        corners, polygons = triangulate(vertices, indices, sides)
        painted = written_colours(colours) if len(colours) == len(vertices) else None
        used = used[polygons]
        if used.min() < used.max():
            corners = corners[np.argsort(used, kind="stable")]
        groups = np.split(corners, np.cumsum(np.bincount(used, minlength=len(self._names)))[:-1])
        parts = []
        for name, chosen in zip(self._names, groups, strict=True):
            material, faces = materials.get(name or b"", Material()), indices[chosen]
            texture = companions.texture(material.image) if material.image and len(chosen) else None
            if texture is not None and len(uv) and ((places := uv_indices[chosen]) >= 0).any():
                mapped = uv[places.clip(0, len(uv) - 1)] * material.scale + material.offset
                parts.append(Part(vertices, faces, None, mapped, texture))
            elif painted is not None:
                parts.append(Part(vertices, faces, painted[faces]))
            elif material.image:
                parts.append(Part(vertices, faces, None if texture is None else as_bytes(texture.mean((0, 1)), 255)))
            else:
                parts.append(Part(vertices, faces, material.colour))
        return parts


def _corners(faces: bytes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of lines of v, v/vt, v//vn or v/vt/vn: how many corners each has, and every v and vt. A missing vt is 0."""
    if b"/" not in faces:
        values, sides = text.numbers(faces, int)
        return sides, values, np.zeros_like(values)
    faces = faces.replace(b"//", b"/0/").replace(b"/ ", b" ").replace(b"/\n", b"\n")
    values, counts = text.numbers(faces.replace(b"/", b" "), int)
    characters = np.frombuffer(faces, np.uint8)
    gap = (characters <= text.SPACE) | (characters == ord("/"))
    follows_slash = np.append(characters[np.flatnonzero(gap[:-1] > gap[1:])] == ord("/"), False)
    firsts = np.flatnonzero(~follows_slash[:-1])
    sides = np.diff(np.searchsorted(firsts, np.cumsum(counts)), prepend=0)
    return sides, values[firsts], np.append(values, 0)[firsts + 1] * follows_slash[firsts + 1]

"""glTF 2 and GLB."""

import base64
import binascii
import json
import struct
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from meshpin.formats.meshes.companions import Companions
from meshpin.formats.meshes.parts import Contents, Part, as_bytes, check_count, check_indices, check_nodes

TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}
TRIANGLES, STRIP = 4, 5  # a primitive's modes: below are points and lines, and above is a fan
UNREAD = ("KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression", "EXT_mesh_gpu_instancing")
BUFFER_SUFFIXES = frozenset({".bin", ".glbin", ".glbuf"})

Json = dict[str, Any]


def read(path: Path, companions: Companions) -> Contents:
    try:
        return Contents(_File(path, companions).parts(), 1000.0, "+y")
    except (
        LookupError,
        TypeError,
        AttributeError,
        struct.error,
        json.JSONDecodeError,
        UnicodeError,
        binascii.Error,
    ) as error:
        raise ValueError("it is damaged or cut short") from error


class _File:
    def __init__(self, path: Path, companions: Companions) -> None:
        self._path, self._companions, self._binary_at = path, companions, 0
        with path.open("rb") as file:
            start = file.read(20)
            if start.startswith(b"glTF"):
                _, _, whole, length, _ = struct.unpack("<5I", start)
                if max(whole, length) > path.stat().st_size:
                    raise ValueError("it is cut short")
                self._tree: Json = json.loads(file.read(length).rstrip(b"\0"))
                self._binary_at = 20 + length + 8
            else:
                self._tree = json.loads(start + file.read())
        asset = self._tree["asset"]
        if not str(asset["version"]).startswith("2"):
            raise ValueError("only version 2 of glTF is read")
        self._is_linear = "trimesh" not in str(asset.get("generator"))  # which writes colours as they are shown
        for name in self._tree.get("extensionsRequired", ()):
            if name in UNREAD:
                raise ValueError(f"it needs {name}; export it again without that")
        self._buffer, self._texture = cache(self._read_buffer), cache(self._read_texture)

    def parts(self) -> list[Part]:
        placed = list(self._placed())
        primitives = {
            mesh: [
                each for each in self._tree["meshes"][mesh]["primitives"] if each.get("mode", TRIANGLES) >= TRIANGLES
            ]
            for mesh in {mesh for mesh, _ in placed}
        }
        sizes = {mesh: np.sum([(0, 0, 0), *map(self._size, each)], 0) for mesh, each in primitives.items()}
        triangles, vertices, count = map(int, sum((sizes[mesh] for mesh, _ in placed), np.zeros(3)))
        check_count(triangles, vertices)
        check_nodes(count)
        read = {mesh: [self._part(primitive) for primitive in each] for mesh, each in primitives.items()}
        return [part.moved(matrix) for mesh, matrix in placed for part in read[mesh]]

    def _placed(self) -> Iterator[tuple[int, np.ndarray]]:
        """Each mesh in the scene, with its transform."""
        nodes, scenes = self._tree.get("nodes", []), self._tree.get("scenes")
        if not nodes:
            yield from ((mesh, np.eye(4)) for mesh in range(len(self._tree.get("meshes", ()))))
        children = {child for node in nodes for child in node.get("children", ())}
        roots = scenes[self._tree.get("scene", 0)].get("nodes", []) if scenes else set(range(len(nodes))) - children
        waiting, seen = [(index, np.eye(4)) for index in reversed(list(roots))], set()
        while waiting:
            index, parent = waiting.pop()
            if index in seen:
                raise ValueError("its nodes do not form a tree")
            seen.add(index)
            matrix = parent @ _matrix(nodes[index])
            if "mesh" in nodes[index]:
                yield nodes[index]["mesh"], np.eye(4) if "skin" in nodes[index] else matrix  # a skin ignores its node
            waiting += [(child, matrix) for child in reversed(nodes[index].get("children", ()))]

    def _size(self, primitive: Json) -> tuple[int, int, int]:
        position = primitive["attributes"]["POSITION"]
        corners, vertices = (
            self._tree["accessors"][n]["count"] for n in (primitive.get("indices", position), position)
        )
        return corners // 3 if primitive.get("mode", TRIANGLES) == TRIANGLES else corners, vertices, 1

    def _part(self, primitive: Json) -> Part:
        attributes, mode = primitive["attributes"], primitive.get("mode", TRIANGLES)
        vertices = self._array(attributes["POSITION"])[:, [0, 1, 2]]
        indices = self._array(primitive["indices"])[:, 0] if "indices" in primitive else np.arange(len(vertices))
        check_indices(indices, len(vertices))
        if mode == TRIANGLES:
            faces = indices.reshape(-1, 3)
        else:
            n = np.arange(max(len(indices) - 2, 0))
            faces = indices[np.stack([n, n + 1 + n % 2, n + 2 - n % 2] if mode == STRIP else [0 * n, n + 1, n + 2], 1)]

        material = self._tree["materials"][primitive["material"]] if "material" in primitive else {}
        paint = material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness")
        paint = paint or material.get("pbrMetallicRoughness", {})
        factor = paint.get("baseColorFactor", paint.get("diffuseFactor"))
        colours = None if factor is None else self._shown(np.array(factor)[[0, 1, 2]])
        if "COLOR_0" in attributes:
            colours = self._shown(self._array(attributes["COLOR_0"])[:, :3] * (factor or [1] * 3)[:3]).take(faces, 0)
        mapping = paint.get("baseColorTexture", paint.get("diffuseTexture"))
        if mapping is None or (coordinates := attributes.get(f"TEXCOORD_{mapping.get('texCoord', 0)}")) is None:
            return Part(vertices, faces, colours)
        if (texture := self._texture(mapping["index"])) is None:
            return Part(vertices, faces)
        change = mapping.get("extensions", {}).get("KHR_texture_transform", {})
        cosine, sine = np.cos(change.get("rotation", 0)), np.sin(change.get("rotation", 0))
        uv = self._array(coordinates) * change.get("scale", 1) @ [[cosine, -sine], [sine, cosine]]
        uv = (uv + change.get("offset", 0)) * (1, -1) + (0, 1)
        return Part(vertices, faces, colours, uv.astype(np.float32).take(faces, 0), texture)

    def _shown(self, colours: np.ndarray) -> np.ndarray:
        return as_bytes(colours.clip(0, 1) ** (1 / 2.2 if self._is_linear else 1))

    def _array(self, index: int) -> np.ndarray:
        accessor = self._tree["accessors"][index]
        kind, width = np.dtype(TYPES[accessor["componentType"]]), WIDTHS[accessor["type"]]
        check_count(0, accessor["count"])
        if "bufferView" in accessor:
            values = self._rows(accessor, accessor["count"], width, kind)
        else:
            values = np.zeros((accessor["count"], width), kind)
        if sparse := accessor.get("sparse"):
            places = self._rows(
                sparse["indices"], sparse["count"], 1, np.dtype(TYPES[sparse["indices"]["componentType"]])
            )
            values = values.copy()
            values[places[:, 0]] = self._rows(sparse["values"], sparse["count"], width, kind)
        return values / np.iinfo(kind).max if accessor.get("normalized") and kind.kind != "f" else values

    def _rows(self, source: Json, count: int, width: int, kind: np.dtype) -> np.ndarray:
        stride = self._tree["bufferViews"][source["bufferView"]].get("byteStride") or width * kind.itemsize
        content, offset = self._view(source["bufferView"]), source.get("byteOffset", 0)
        if min(offset, stride, count - 1) < 0 or offset + (count - 1) * stride + width * kind.itemsize > len(content):
            raise ValueError("it is cut short")
        return np.ndarray((count, width), kind, content, offset, (stride, kind.itemsize))

    def _view(self, index: int) -> np.ndarray:
        view = self._tree["bufferViews"][index]
        return self._buffer(view["buffer"])[view.get("byteOffset", 0) :][: view["byteLength"]]

    def _read_buffer(self, index: int) -> np.ndarray:
        uri = self._tree["buffers"][index].get("uri")
        if uri is None:
            return np.fromfile(self._path, np.uint8, offset=self._binary_at)
        if uri.startswith("data:"):
            return np.frombuffer(_embedded(uri), np.uint8)
        if (path := self._companions.find(unquote(uri), BUFFER_SUFFIXES)) is None:
            raise ValueError(f"its data, {uri[:100]}, is not a .bin file in its folder")
        return np.fromfile(path, np.uint8)

    def _read_texture(self, index: int) -> np.ndarray | None:
        texture = self._tree["textures"][index]
        number = texture.get("extensions", {}).get("EXT_texture_webp", texture).get("source")
        image: Json = {"uri": f"texture {index}"} if number is None else self._tree["images"][number]
        if "bufferView" in image:
            return self._companions.texture(f"image {number}", self._view(image["bufferView"]).tobytes())
        if image["uri"].startswith("data:"):
            return self._companions.texture(f"image {number}", _embedded(image["uri"]))
        return self._companions.texture(unquote(image["uri"]))


def _embedded(uri: str) -> bytes:
    return base64.b64decode(uri.partition(",")[2])


def _matrix(node: Json) -> np.ndarray:
    if "matrix" in node:
        return np.array(node["matrix"], float).reshape(4, 4).T
    matrix = np.eye(4)
    if "rotation" in node:
        *axis, cosine = np.array(node["rotation"], float) / np.linalg.norm(node["rotation"])
        cross = np.cross(np.eye(3), axis)
        matrix[:3, :3] += 2 * cosine * cross + 2 * cross @ cross
    matrix[:3, :3] *= node.get("scale", 1)
    matrix[:3, 3] = node.get("translation", 0)
    return matrix

"""A mesh made ready to draw."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from meshpin.caching import while_it_lives
from meshpin.compute import CPU, Array, Device, elementwise, launch
from meshpin.geometry import Mesh
from meshpin.geometry.simplify import weld

SMOOTH_COSINE = np.cos(np.radians(40))  # faces that meet at a greater angle are shaded with a crease between them
MAX_NEIGHBOURS = 32  # of one vertex, so that a huge fan of triangles is not quadratic work


@dataclass(frozen=True, eq=False)
class Shape:
    """A mesh's arrays on a device, centred and of diameter 1 so that float32 serves any unit and origin."""

    centre: np.ndarray
    diameter: float
    vertices: Array  # (vertices, 3)
    faces: Array  # (faces, 3)
    solid: Array  # (faces,) bool: part of a closed surface that faces outwards, so that its back is hidden from outside
    corners: Array  # (faces, 3, 8): normal, RGB from 0 to 1, uv
    face_textures: Array  # (faces, 3): first texel, height and width; height 0 for none
    texels: Array  # (texels, RGB) uint8: every texture, row by row


@while_it_lives
def shape_of(mesh: Mesh, device: Device = CPU) -> Shape:
    vertices, faces = weld(mesh)
    vertices = (vertices - mesh.centre) / mesh.diameter
    corners = np.zeros((len(faces), 3, 8), np.float32)
    _smooth_normals(vertices, faces, corners)
    corners[..., 3:6] = mesh.corner_colours / np.float32(255)
    face_textures = np.zeros((len(faces), 3), np.int32)
    if mesh.uv is not None:
        corners[..., 6:] = mesh.uv
        sizes: np.ndarray = np.array([texture.shape[:2] for texture in mesh.textures] + [(0, 0)])
        face_textures = np.column_stack([np.cumsum(sizes.prod(1)) - sizes.prod(1), sizes])[mesh.face_textures]
    texels = np.concatenate([*(texture.reshape(-1, 3) for texture in mesh.textures), np.zeros((1, 3), np.uint8)])
    return Shape(
        mesh.centre,
        mesh.diameter,
        device.put(vertices),
        device.put(faces, np.int32),
        device.put(_solid(vertices, faces), bool),
        device.put(corners),
        device.put(face_textures, np.int32),
        device.put(texels, np.uint8),
    )


def _solid(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    ends = faces.ravel(), np.roll(faces, 1, 1).ravel()
    edges = coo_array((np.ones(faces.size, np.int32), ends), (len(vertices),) * 2).tocsr()
    count, parts = connected_components(edges, directed=False)
    a, b, c = vertices[faces.T]
    solid = np.bincount(parts[faces[:, 0]], (np.cross(a, b) * c).sum(1), count) > 1e-9  # by its volume
    solid[parts[(edges - edges.T).nonzero()[0]]] = False  # an edge that no face runs back along: a hole, or a flip
    return solid[parts[faces[:, 0]]]


def _smooth_normals(vertices: np.ndarray, faces: np.ndarray, corners: np.ndarray) -> None:
    normals = np.cross(vertices[faces[:, 1]] - vertices[faces[:, 0]], vertices[faces[:, 2]] - vertices[faces[:, 0]])
    areas = np.linalg.norm(normals, axis=1)
    normals /= np.maximum(areas, 1e-30)[:, None]
    order = np.argsort(faces.ravel(), kind="stable")
    starts = np.searchsorted(faces.ravel()[order], np.arange(len(vertices) + 1))
    launch(_corner_normal, (1, len(faces), 3), faces, normals, areas, order // 3, starts, corners)


@elementwise
def _corner_normal(
    _: int, face: int, corner: int, faces: Array, normals: Array, areas: Array, around: Array, starts: Array, out: Array
) -> None:
    """Average the faces round a corner that continue this face's surface, whichever way they are wound."""
    vertex = faces[face, corner]
    nx, ny, nz = normals[face, 0], normals[face, 1], normals[face, 2]
    x, y, z = nx * 1e-12, ny * 1e-12, nz * 1e-12
    for index in range(starts[vertex], min(starts[vertex + 1], starts[vertex] + MAX_NEIGHBOURS)):
        other = around[index]
        cosine = nx * normals[other, 0] + ny * normals[other, 1] + nz * normals[other, 2]
        if abs(cosine) > SMOOTH_COSINE:
            weight = areas[other] if cosine > 0 else -areas[other]
            x, y, z = x + weight * normals[other, 0], y + weight * normals[other, 1], z + weight * normals[other, 2]
    length = max((x * x + y * y + z * z) ** 0.5, 1e-30)
    out[face, corner, 0], out[face, corner, 1], out[face, corner, 2] = x / length, y / length, z / length

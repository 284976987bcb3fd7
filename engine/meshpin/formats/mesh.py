"""Reading meshes, and writing them as PLY."""

import logging
import re
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image
from trimesh.visual import TextureVisuals

from meshpin.errors import naming
from meshpin.geometry.mesh import PLAIN_GREY, Mesh

MESH_SUFFIXES = frozenset({".obj", ".ply", ".stl", ".off", ".glb", ".gltf"})
MAX_TEXTURE_SIDE = 2048

logging.getLogger("trimesh").setLevel(logging.ERROR)  # it prints a traceback for every missing texture


def read_mesh(path: Path | str) -> Mesh:
    """All the triangles of a file, with its parts in place, in the file's own origin, axes and unit."""
    path = Path(path)
    with naming(path, "cannot be read as a mesh"):
        if path.suffix.lower() not in MESH_SUFFIXES:
            raise ValueError(f"its name does not end in one of {', '.join(sorted(MESH_SUFFIXES))}")
        path.stat()
        scene = trimesh.load_scene(path, process=False)
        parts = [part for part in scene.dump() if isinstance(part, trimesh.Trimesh) and len(part.faces)]
        if not parts:
            raise ValueError("it holds no triangles")
        mesh = _joined(parts)
        if not np.isfinite(mesh.vertices).all():
            raise ValueError("a vertex is not a finite number")
        if not np.ptp(mesh.vertices, axis=0).any():
            raise ValueError("all its vertices are one point")
        return mesh


def textures_named_in(path: Path) -> list[Path]:
    """The images that an MTL file uses, which are not photos. Any other file names none."""
    if path.suffix.lower() != ".mtl" or not path.is_file():
        return []
    names = re.findall(r"^\s*map_\w+\s+(.+?)\s*$", path.read_text("utf-8", "replace"), re.MULTILINE)
    return [path.parent / name.replace("\\", "/") for name in names]


def ply_bytes(mesh: Mesh, scale: float = 1.0) -> bytes:
    """A binary PLY of the mesh times `scale`. Colours and textures are sampled at the vertices."""
    written = trimesh.Trimesh(mesh.vertices * scale, mesh.faces, process=False)
    if mesh.colours is not None:
        colours = np.zeros((len(mesh.vertices), 3), np.uint8)
        colours[mesh.faces] = mesh.painted_corners()
        written.visual = trimesh.visual.ColorVisuals(written, vertex_colors=colours)
    return trimesh.exchange.ply.export_ply(written, vertex_normal=False)


def _joined(parts: list[trimesh.Trimesh]) -> Mesh:
    vertices, faces, colours, uvs, face_textures = [], [], [], [], []
    textures: list[np.ndarray] = []
    count = 0
    for part in parts:
        if part.faces.min() < 0 or part.faces.max() >= len(part.vertices):
            raise ValueError("a face names a vertex that does not exist")
        used, part_faces = np.unique(part.faces, return_inverse=True)
        vertices.append(part.vertices[used])
        faces.append(part_faces.reshape(-1, 3) + count)
        count += len(used)
        colour, texture = _appearance(part)
        colours.append(np.broadcast_to(colour, (len(part.faces), 3, 3)))
        uvs.append(np.zeros((len(part.faces), 3, 2), np.float32) if texture is None else _uv(part))
        face_textures.append(np.full(len(part.faces), -1 if texture is None else len(textures)))
        textures += [] if texture is None else [texture]
    corner_colours = np.concatenate(colours).astype(np.uint8)
    return Mesh(
        np.concatenate(vertices).astype(float),
        np.concatenate(faces).astype(np.int32),
        None if (corner_colours == PLAIN_GREY).all() else corner_colours,
        np.concatenate(uvs) if textures else None,
        np.concatenate(face_textures).astype(np.int32) if textures else None,
        tuple(textures),
    )


def _uv(part: trimesh.Trimesh) -> np.ndarray:
    assert isinstance(part.visual, TextureVisuals)
    return np.nan_to_num(np.asarray(part.visual.uv, np.float32)[part.faces][..., :2])


def _appearance(part: trimesh.Trimesh) -> tuple[np.ndarray, np.ndarray | None]:
    """Colours that broadcast to (faces, 3, RGB), and the texture if there is one."""
    visual, grey = part.visual, np.full(3, PLAIN_GREY)
    if isinstance(visual, trimesh.visual.ColorVisuals) and visual.kind == "vertex":
        return visual.vertex_colors[part.faces, :3], None
    if isinstance(visual, trimesh.visual.ColorVisuals) and visual.kind == "face":
        return visual.face_colors[:, None, :3], None
    if not isinstance(visual, TextureVisuals):
        return grey, None
    material = visual.material
    if isinstance(material, trimesh.visual.material.PBRMaterial):
        image = material.baseColorTexture
        colour = tint = np.full(3, 255) if material.baseColorFactor is None else material.baseColorFactor[:3]
    else:
        image, colour, tint = material.image, material.diffuse[:3], np.full(3, 255)
        if image is not None and image.size == (2, 2):  # trimesh's stand-in where a file names no material
            return grey, None
    if image is None or visual.uv is None or len(visual.uv) != len(part.vertices):
        return colour, None
    image = image.convert("RGB")
    image.thumbnail((MAX_TEXTURE_SIDE, MAX_TEXTURE_SIDE), Image.Resampling.BOX)
    return tint, np.asarray(image)

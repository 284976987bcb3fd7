"""Reading meshes, and writing them as PLY."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from meshpin.choices import UpAxis
from meshpin.errors import naming
from meshpin.formats.meshes import converted, dae, gltf, obj, off, ply, stl
from meshpin.formats.meshes.companions import COMPANION_SUFFIXES, TEXTURE_SUFFIXES, Companions
from meshpin.formats.meshes.parts import Contents, joined
from meshpin.geometry.mesh import Mesh

__all__ = ["COMPANION_SUFFIXES", "MESH_SUFFIXES", "MeshFile", "ply_bytes", "read_mesh", "read_mesh_file"]

FAR = 100  # diameters from the origin, within which single precision is good to a hundred-thousandth of one

READERS: dict[str, Callable[[Path, Companions], Contents]] = {
    ".obj": obj.read,
    ".ply": ply.read,
    ".stl": stl.read,
    ".off": off.read,
    ".glb": gltf.read,
    ".gltf": gltf.read,
    ".dae": dae.read,
    ".3ds": converted.read_3ds,
    ".step": converted.read_step,
    ".stp": converted.read_step,
}
MESH_SUFFIXES = frozenset(READERS)
TEXTURE_NAMES = {
    ".mtl": rb"(?im)^[ \t]*(?:map_\w+|bump|norm|disp|refl)[ \t]+([^\r\n]+)",
    ".ply": rb"(?i)comment texturefile ([^\r\n]+)",
    ".gltf": rb'"uri"\s*:\s*"([^"]{1,400})"',
    ".dae": rb"<init_from>([^<]+)<",
    ".3ds": rb"(?s)\x00\xa3.{4}([ -~]{5,200})\x00",
}
MAX_BYTES = 6_000_000_000  # text STL at the limit of triangles
LIKELY_METRES = (0.001, 15)  # glTF and COLLADA say metres by default, whatever a converter has put in them


@dataclass(frozen=True)
class MeshFile:
    """A mesh, and what its file says of it."""

    mesh: Mesh
    millimetres: float | None  # in one unit of the file
    up: UpAxis | None


def read_mesh(path: Path | str) -> Mesh:
    """All the triangles of a file, with its parts in place, in the file's own origin, axes and unit."""
    return read_mesh_file(Path(path)).mesh


def read_mesh_file(path: Path) -> MeshFile:
    with naming(path, "cannot be read as a mesh"), np.errstate(all="ignore"):
        suffix = path.suffix.lower()
        if suffix not in READERS:
            raise ValueError(f"its name does not end in one of {', '.join(sorted(MESH_SUFFIXES))}")
        if (size := path.stat().st_size) > MAX_BYTES:
            raise ValueError(f"it is over {MAX_BYTES / 1e9:.0f} GB, which is the limit")
        if not size:
            raise ValueError("it is empty")
        if size < 200 and path.read_bytes().startswith(b"version https://git-lfs"):
            raise ValueError("it is only a Git LFS pointer; run git lfs pull")
        companions = Companions(path)
        contents = READERS[suffix](path, companions)
        mesh, millimetres = joined(contents.parts, tuple(companions.missing)), contents.millimetres
    if millimetres == 1000 and suffix in (".glb", ".gltf", ".dae"):
        least, most = LIKELY_METRES
        millimetres = millimetres if least <= mesh.sides.max() <= most else None
    return MeshFile(mesh, millimetres if millimetres and 0 < millimetres < np.inf else None, contents.up)


def textures_named_in(path: Path) -> list[Path]:
    """The images that a mesh's file or its materials use, which are not photos. Any other file names none."""
    suffix = path.suffix.lower()
    if suffix not in TEXTURE_NAMES or not path.is_file():
        return []
    try:
        with path.open("rb") as file:
            content = file.read(4096 if suffix == ".ply" else -1)
    except OSError:  # reading it as a mesh will say why
        return []
    written = re.findall(TEXTURE_NAMES[suffix], content)
    names = (obj.MAP_OPTIONS.sub(b"", name).decode(errors="replace") for name in written)
    companions = Companions(path)
    return [found for name in names if (found := companions.find(name.replace("%20", " "), TEXTURE_SUFFIXES))]


def ply_bytes(mesh: Mesh, scale: float = 1.0) -> bytes:
    """A binary PLY of the mesh times `scale`. Colours and textures are sampled at the vertices.

    Vertices are in single precision, as every reader expects, unless the mesh lies too far from its origin for that.
    """
    vertices, faces, colours = mesh.vertices * scale, mesh.faces, {}
    if mesh.colours is not None:  # a vertex is repeated for each material that meets there
        keys = faces.astype(np.int64) << 24 | mesh.colours @ np.array([1 << 16, 1 << 8, 1], np.int32)
        _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
        vertices, faces = vertices[faces.ravel()[firsts]], inverse.reshape(-1, 3)
        colours = dict(zip(("red", "green", "blue"), mesh.painted_corners().reshape(-1, 3)[firsts].T, strict=True))
    name, kind = ("double", "<f8") if np.abs(mesh.bounds).max() > FAR * mesh.diameter else ("float", "<f4")
    header = [
        "ply\nformat binary_little_endian 1.0",
        f"element vertex {len(vertices)}",
        *(f"property {name} {axis}" for axis in "xyz"),
        *(f"property uchar {channel}" for channel in colours),
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n",
    ]
    rows = np.rec.fromarrays([*vertices.T.astype(kind), *colours.values()])
    triangles = np.rec.fromarrays([np.full(len(faces), 3, np.uint8), *faces.T.astype("<i4")])
    return "\n".join(header).encode() + rows.tobytes() + triangles.tobytes()

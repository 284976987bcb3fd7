"""Photos and models named by their files, and read when they are needed."""

from dataclasses import dataclass
from pathlib import Path

from meshpin.caching import remembered
from meshpin.errors import naming
from meshpin.formats.mesh import read_mesh
from meshpin.formats.photo import Photo, read_photo
from meshpin.geometry import Camera, Mesh, Model, UpAxis, ViewRange
from meshpin.geometry.symmetry import Symmetries


@dataclass(frozen=True)
class ModelFile:
    id: str
    path: Path
    up: UpAxis
    views: ViewRange
    symmetries: Symmetries | None = None
    category: str = ""

    def load(self) -> Model:
        return Model(load_mesh(self.path), self.up, self.views, self.id, self.symmetries, self.category)


@dataclass(frozen=True)
class PhotoFile:
    path: Path
    camera: Camera
    hold_focal: bool

    def load(self) -> Photo:
        return _photo(self.path, stamp(self.path), self.camera)


def load_mesh(path: Path) -> Mesh:
    """`read_mesh`, remembered until the file changes."""
    return _mesh(path, stamp(path))


def stamp(path: Path) -> tuple[int, int]:
    """What changes when a file does."""
    with naming(path, "cannot be read"):
        status = path.stat()
    return status.st_mtime_ns, status.st_size


@remembered(1024, megabytes=4000)
def _mesh(path: Path, _stamp: tuple[int, int]) -> Mesh:
    return read_mesh(path)


@remembered(8, megabytes=600)  # the views of a scene are looked at together
def _photo(path: Path, _stamp: tuple[int, int], camera: Camera) -> Photo:
    return read_photo(path, camera)

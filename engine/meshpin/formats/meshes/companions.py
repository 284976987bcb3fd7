"""The files that a mesh file names: materials, buffers and textures."""

import io
import os
import posixpath
from functools import cache
from pathlib import Path, PurePosixPath

import numpy as np

from meshpin.errors import MeshpinError
from meshpin.formats.photo import read_texture

COMPANION_SUFFIXES = frozenset({".mtl", ".bin"})
TEXTURE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp", ".tga", ".gif", ".dds"})
TEXTURE_FOLDERS = ("textures", "texture", "materials", "images", "maps", "tex")


class Companions:
    """Finds them in the mesh's folder and below, or in a folder of textures beside it, and nowhere else.

    So a mesh from a stranger can reach neither the network nor the user's other files. Names are matched as Windows
    does, and one that leads elsewhere, as to the author's own disk, is looked for here by its last part.
    """

    def __init__(self, mesh_file: Path) -> None:
        self._folder = mesh_file.parent.resolve()
        self._homes = self._folder, mesh_file.resolve().parent  # links may lead to where the mesh's own link does
        self._textures: dict[Path | bytes, np.ndarray | None] = {}
        self._names_in = cache(_names_in)
        self.missing: dict[str, None] = {}  # in the order they were asked for

    def find(self, name: str, suffixes: frozenset[str]) -> Path | None:
        path = PurePosixPath(posixpath.normpath(name.strip().strip('"').replace("\\", "/")))
        if path.suffix.lower() not in suffixes:
            return None
        places = [(path.name,), *((*up, folder, path.name) for up in ((), ("..",)) for folder in TEXTURE_FOLDERS)]
        return next(filter(None, map(self._at, [path.parts, path.parts[-2:], *places])), None)

    def texture(self, name: str, content: bytes | None = None) -> np.ndarray | None:
        """The pixels of a named or embedded image. One that cannot be read is noted as missing."""
        source = self.find(name, TEXTURE_SUFFIXES) if content is None else content
        if source is not None and source not in self._textures:
            try:
                self._textures[source] = read_texture(io.BytesIO(source) if isinstance(source, bytes) else source)
            except MeshpinError:
                self._textures[source] = None
        texture = None if source is None else self._textures[source]
        if texture is None:
            self.missing[name] = None
        return texture

    def _at(self, parts: tuple[str, ...]) -> Path | None:
        """Only names that a folder lists are followed, so a root, a drive or a server is never touched."""
        path = self._folder
        if len(parts) > 2 and parts[0] == ".." and parts[1].casefold() in (*TEXTURE_FOLDERS, path.name.casefold()):
            path, parts = path.parent, parts[1:]
            homes = [home.parent / self._names_in(path).get(parts[0].casefold(), parts[0]) for home in self._homes]
        else:
            homes = list(self._homes)
        for part in parts:
            names = self._names_in(path)
            if (listed := names.get(part, names.get(part.casefold()))) is None:
                return None
            path /= listed
        return path if any(map(Path(os.path.realpath(path)).is_relative_to, homes)) and path.is_file() else None


def _names_in(folder: Path) -> dict[str, str]:
    """Each name by itself, and by its lower case."""
    try:
        names = [path.name for path in folder.iterdir()]
    except OSError:
        return {}
    return {name.casefold(): name for name in names} | {name: name for name in names}

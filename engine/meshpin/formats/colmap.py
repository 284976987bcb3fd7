"""COLMAP's sparse models, as text or binary: the cameras, and where each photo was taken from."""

import io
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from scipy.spatial.transform import Rotation

from meshpin.errors import MeshpinError, naming
from meshpin.formats.text_file import read_text
from meshpin.geometry import Camera, Pose

# By number: the name, how many focal lengths, and how many parameters in all. The others are fisheyes and the like.
LENSES = {
    0: ("SIMPLE_PINHOLE", 1, 3),
    1: ("PINHOLE", 2, 4),
    2: ("SIMPLE_RADIAL", 1, 4),
    3: ("RADIAL", 1, 5),
    4: ("OPENCV", 2, 8),
    6: ("FULL_OPENCV", 2, 12),
}
MODEL_FOLDERS = (".", "sparse", "sparse/0", "0", "colmap/sparse/0")
POINT_BYTES = 24


@dataclass(frozen=True)
class View:
    name: str  # the photo's path under the folder of images
    camera_id: int
    camera_from_world: Pose  # at no known scale


@dataclass(frozen=True)
class Reconstruction:
    folder: Path
    cameras: dict[int, Camera]
    views: list[View]


def read_reconstruction(source: Path) -> Reconstruction:
    """`source` is a model's folder, one of its files, or the workspace above it. Binary files come before text."""
    suffixes = [source.suffix] if source.is_file() else [".bin", ".txt"]
    folders = [source.parent] if source.is_file() else [source / name for name in MODEL_FOLDERS]
    found = (path for folder in folders for suffix in suffixes if (path := folder / f"cameras{suffix}").is_file())
    if (cameras_path := next(found, None)) is None:
        raise MeshpinError(f"{source}: not a COLMAP model (it has no cameras.bin or cameras.txt, nor has sparse/0)")
    binary, images_path = cameras_path.suffix == ".bin", cameras_path.with_stem("images")
    with naming(cameras_path, "cannot be read as COLMAP's cameras"):
        cameras = dict((_binary_cameras if binary else _text_cameras)(cameras_path))
    with naming(images_path, "cannot be read as COLMAP's images"):
        views = list((_binary_views if binary else _text_views)(images_path))
        if not views:
            raise ValueError("it lists none")
    if missing := {view.camera_id for view in views} - set(cameras):
        raise MeshpinError(f"{cameras_path}: has no camera {min(missing)}, which {images_path.name} uses")
    return Reconstruction(cameras_path.parent, cameras, views)


def _lens(number: int | str) -> tuple[str, int, int]:
    lens = next((lens for known, lens in LENSES.items() if number in (known, lens[0])), None)
    if lens is None:
        raise ValueError(f"Meshpin cannot hold its camera model, {number}; run COLMAP's image_undistorter first")
    return lens


def _camera(lens: tuple[str, int, int], width: int, height: int, numbers: Sequence[float]) -> Camera:
    name, focals, count = lens
    if len(numbers) != count:
        raise ValueError(f"a {name} camera has {count} parameters, not {len(numbers)}")
    cx, cy, *distortion = numbers[focals:]  # COLMAP's first pixel has its centre at 0.5, 0.5
    return Camera(width, height, numbers[0], numbers[focals - 1], cx - 0.5, cy - 0.5, distortion=tuple(distortion))


def _pose(numbers: Sequence[float]) -> Pose:
    if not abs(np.linalg.norm(numbers[:4]) - 1) < 0.01:
        raise ValueError("a rotation is not a unit quaternion")
    return Pose(Rotation.from_quat(numbers[:4], scalar_first=True).as_matrix(), np.array(numbers[4:]))


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            yield number, line.strip()


def _text_cameras(path: Path) -> Iterator[tuple[int, Camera]]:
    for number, line in _lines(path):
        with naming(path, f"line {number} is not a COLMAP camera"):
            camera_id, lens, width, height, *numbers = line.split()
            camera = int(camera_id), _camera(_lens(lens.upper()), int(width), int(height), list(map(float, numbers)))
        yield camera


def _text_views(path: Path) -> Iterator[View]:
    """A photo's line ends in its name. The line of points after it, which may be empty or absent, ends in a number."""
    expects_points = False
    for number, line in _lines(path):
        last = line.rsplit(maxsplit=1)[-1]
        if expects_points and last.removeprefix("-").isdecimal():
            expects_points = False
            continue
        with naming(path, f"line {number} is not a COLMAP image"):
            if len(words := line.split(maxsplit=9)) < 10:
                raise ValueError("it needs an id, a quaternion, a translation, a camera and a name")
            view = View(words[9], int(words[8]), _pose(list(map(float, words[1:8]))))
        expects_points = True
        yield view


def _take(file: BinaryIO, layout: str) -> tuple[Any, ...]:
    size = struct.calcsize(f"<{layout}")
    if len(content := file.read(size)) < size:
        raise ValueError("it is cut short")
    return struct.unpack(f"<{layout}", content)


def _binary_cameras(path: Path) -> Iterator[tuple[int, Camera]]:
    with path.open("rb") as file:
        for _ in range(*_take(file, "Q")):
            camera_id, number, width, height = _take(file, "IiQQ")
            lens = _lens(number)
            yield camera_id, _camera(lens, width, height, _take(file, f"{lens[2]}d"))


def _binary_views(path: Path) -> Iterator[View]:
    with path.open("rb") as file:
        for _ in range(*_take(file, "Q")):
            _, *numbers, camera_id = _take(file, "I7dI")
            name = b"".join(iter(lambda: _take(file, "c")[0], b"\0"))
            file.seek(_take(file, "Q")[0] * POINT_BYTES, io.SEEK_CUR)
            yield View(name.decode(), camera_id, _pose(numbers))

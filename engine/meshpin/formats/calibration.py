"""Camera calibrations, as OpenCV and ROS save them."""

import re
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from meshpin.errors import naming
from meshpin.formats.text_file import read_text
from meshpin.geometry import Camera
from meshpin.geometry.lens import MOST_COEFFICIENTS

CALIBRATION_SUFFIXES = frozenset({".yaml", ".yml", ".xml", ".json"})

# Entries' names, in lower case and without underscores.
MATRIX = ("cameramatrix", "k", "mtx", "intrinsicmatrix", "intrinsics", "intrinsic", "camk")
DISTORTION = ("distortioncoefficients", "distcoeffs", "distcoeff", "distcoefs", "distortion", "dist", "d")
SIZE = ("imagesize", "cameraresolution", "resolution")
WIDTH, HEIGHT = ("imagewidth", "width"), ("imageheight", "height")

LENSES = ("", "none", "plumb_bob", "rational_polynomial", "radtan")
MOST_SKEW = 0.1  # pixels by which it may move a point
LARGEST_SIDE = 1_000_000


def read_calibration(path: Path, size: tuple[int, int] | None = None) -> Camera:
    """The camera in a YAML, XML or JSON file. `size`, a photo's, serves where the file gives none."""
    with naming(path, "cannot be read as a calibration"):
        storage = _opened(read_text(path))
        root = storage.root()
        names = root.keys() if root.isMap() else ()
        entries = {name.lower().replace("_", ""): root.getNode(name) for name in names}
        matrix, distortion = _entry(entries, MATRIX), _entry(entries, DISTORTION)
        if len(matrix) != 9 or list(matrix[[3, 6, 7, 8]]) != [0, 0, 0, 1]:
            raise ValueError("it has no camera_matrix of the form fx 0 cx, 0 fy cy, 0 0 1")
        _check_lens(entries, distortion)
        camera = Camera.from_matrix(matrix, *_size(entries, matrix, size))
        if not abs(matrix[1]) * camera.height / 2 / camera.fy <= MOST_SKEW:
            raise ValueError("its camera has skew, which Meshpin cannot hold")
        return replace(camera, distortion=tuple(distortion[:MOST_COEFFICIENTS].tolist()))


def fitted_to(camera: Camera, size: tuple[int, int]) -> Camera | None:
    """The same calibration for a resized photo. None unless the aspect is the same, to the rounding of a side."""
    width, height = size
    if size == camera.size:
        return camera
    if abs(width * camera.height - height * camera.width) >= max(*size, *camera.size):
        return None
    across, down = width / camera.width, height / camera.height
    centre = (camera.cx + 0.5) * across - 0.5, (camera.cy + 0.5) * down - 0.5
    return Camera(width, height, camera.fx * across, camera.fy * down, *centre, camera.source, camera.distortion)


def _opened(text: str) -> cv2.FileStorage:
    text = text.strip()
    if not text.startswith(("<", "{", "%YAML")):  # ROS writes no header, and lists level with their names
        first_message = text.removeprefix("---").partition("\n---")[0]
        text = "%YAML:1.0\n" + re.sub(r"(?m)^(?= *- )", "  ", first_message)
    try:
        return cv2.FileStorage(text + "\n", cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
    except (cv2.error, SystemError):  # its message is a place in OpenCV's source
        raise ValueError("it is not whole YAML, XML or JSON") from None


def _entry(entries: dict[str, cv2.FileNode], names: tuple[str, ...]) -> np.ndarray:
    return np.array(next((_numbers(entries[name], name) for name in names if name in entries), []))


def _numbers(node: cv2.FileNode, name: str) -> list[float]:
    """Of a number, a list, a list of rows, or a matrix with its `data`."""
    if node.isMap():
        return _numbers(node.getNode("data"), name)
    if node.isSeq():
        return [number for index in range(node.size()) for number in _numbers(node.at(index), name)]
    if not (node.isReal() or node.isInt()):
        raise ValueError(f"its {name} holds something other than numbers")
    return [node.real()]


def _check_lens(entries: dict[str, cv2.FileNode], distortion: np.ndarray) -> None:
    lens = entries["distortionmodel"].string().lower() if "distortionmodel" in entries else ""
    if lens in ("equidistant", "fisheye") or _entry(entries, ("fisheyemodel", "fisheye")).any():
        raise ValueError("its lens model is fisheye (equidistant), which Meshpin cannot hold; undistort the photos")
    if lens not in LENSES or "xi" in entries:
        raise ValueError(f"its lens model is {lens or 'omnidirectional'}, which Meshpin cannot hold")
    if distortion[MOST_COEFFICIENTS:].any():
        raise ValueError("its lens model has thin prism or tilt terms, which Meshpin cannot hold")
    if len(distortion) not in (0, 4, 5, 8, 12, 14):
        raise ValueError(f"it has {len(distortion)} distortion coefficients, where OpenCV has 4, 5 or 8")


def _size(entries: dict[str, cv2.FileNode], matrix: np.ndarray, photo: tuple[int, int] | None) -> tuple[int, int]:
    sides = [*_entry(entries, WIDTH), *_entry(entries, HEIGHT)] or list(_entry(entries, SIZE))
    if not sides and photo and np.abs(matrix[[2, 5]] / photo - 0.5).max() < 0.1:  # else it is for another size
        return photo
    if len(sides) != 2 or not all(0 < side < LARGEST_SIDE for side in sides):
        raise ValueError("it does not say what size of photo it is for; add image_width and image_height")
    return int(sides[0]), int(sides[1])

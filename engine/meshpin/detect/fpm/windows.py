"""A photo's selective-search windows and deep features, which serve every model and are kept on disk."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from meshpin.compute import Device, to_host
from meshpin.detect.interface import Work, telling
from meshpin.features.dino import Dino
from meshpin.features.patches import window_patches
from meshpin.formats.arrays import read_cached, write_cached
from meshpin.formats.photo import Photo
from meshpin.geometry import Box

SEGMENTED_SIDE = 480  # pixels along the photo's longer side
SEGMENT_SIZES = (100, 250)  # the k of each graph segmentation
LEAST_WINDOW = 0.025  # of the photo's longer side, on each side of a window
PATCHES = 1728  # over the whole photo


@dataclass(frozen=True, eq=False)
class Windows:
    boxes: np.ndarray  # (windows, 4), in the photo's pixels
    features: np.ndarray  # (rows, columns, dimensions), in half precision
    grid_from_photo: np.ndarray  # (2, 3): from a pixel to a column and row of `features`

    def in_grid(self, pixels: np.ndarray) -> np.ndarray:
        return pixels * self.grid_from_photo.diagonal() + self.grid_from_photo[:, 2]


def load_windows(photo: Photo, dino: Dino, device: Device, cache: Path | None) -> Work[Windows]:
    lens = photo.camera if type(photo) is not Photo else None  # a straightened photo has the digest of its original
    key = repr((photo.digest, lens, SEGMENTED_SIDE, SEGMENT_SIZES, LEAST_WINDOW, PATCHES))
    path = cache and cache / "windows" / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.npz"
    if (kept := read_cached(path)).keys() == Windows.__annotations__.keys():
        return Windows(**kept)
    looking = window_patches(dino, photo, Box(-0.5, -0.5, *photo.camera.size), PATCHES, device)
    patches = yield from telling(looking, lambda _: "Looking over the photo")
    yield "Finding what may be objects in the photo"
    features = to_host(patches.features).astype(np.float16)
    windows = Windows(selective_search(photo.pixels), features, np.linalg.inv(patches.photo_from_grid)[:2])
    write_cached(path, **vars(windows))
    return windows


def selective_search(pixels: np.ndarray) -> np.ndarray:
    """(windows, 4) boxes, the whole photo among them (Uijlings et al. 2013), from two colour spaces."""
    size = np.array(pixels.shape[1::-1])
    small = np.ceil(size * SEGMENTED_SIDE / size.max()).astype(int)
    image = cv2.resize(pixels, small.tolist(), interpolation=cv2.INTER_AREA)
    tools = cv2.ximgproc.segmentation
    search = tools.createSelectiveSearchSegmentation()
    for space in (cv2.COLOR_RGB2HSV, cv2.COLOR_RGB2Lab):
        search.addImage(cv2.cvtColor(image, space))
    for k in SEGMENT_SIZES:
        search.addGraphSegmentation(tools.createGraphSegmentation(0.8, k, 40))
    search.addStrategy(
        tools.createSelectiveSearchSegmentationStrategyMultiple(
            tools.createSelectiveSearchSegmentationStrategyColor(),
            tools.createSelectiveSearchSegmentationStrategyFill(),
            tools.createSelectiveSearchSegmentationStrategySize(),
        )
    )
    found = np.reshape(search.process(), (-1, 4))
    found = found[found[:, 2:].min(1) >= LEAST_WINDOW * SEGMENTED_SIDE]
    boxes = np.unique(np.vstack([found, [0, 0, *small]]), axis=0)  # sorted: OpenCV shuffles them
    return (boxes * np.tile(size / small, 2) - [0.5, 0.5, 0, 0]).astype(np.float32)

"""The virtual cameras that a search looks through, and the photo's features in them."""

from dataclasses import dataclass, field

import numpy as np

from meshpin.compute import Array, Device
from meshpin.detect.fpm import bank as sizes
from meshpin.detect.fpm.bank import AREA, FRAME
from meshpin.features.components import COMPONENTS, photo_features
from meshpin.features.hog import CELL
from meshpin.formats.photo import Photo
from meshpin.geometry import Box, Camera, ViewRange
from meshpin.geometry.crop import Crops, head_on

SCALE_STEP = 2**0.25
PLACES, NEAR_PLACES = 32, 8  # of a root across a tile: of the whole photo, and round a box
SMALLEST, SMALLEST_CLICKED = 0.065, 0.04  # of the photo's longer side
BOX_SIZES = (5.5, 13.5)  # cells across a box: its object may be thin, or partly outside it
MARGIN = 4  # of the parts' cells round a tile, for them to move into


@dataclass(eq=False)
class Tiles:
    """Features are taken at two resolutions, the finer only in the tiles where parts are placed."""

    photo: Photo
    crops: Crops
    device: Device
    coarse: Array = field(init=False)  # (tiles, cells, cells, components)

    def __post_init__(self) -> None:
        self.coarse = self._features(self.crops)
        side = round(self.crops.size[0] / CELL * sizes.ZOOM) + 2 * MARGIN
        self.finer = Crops(self.crops.camera_from_crop, self.crops.focals * sizes.ZOOM, (side * CELL,) * 2)
        self._fine = self.device.xp.zeros((len(self.crops), side, side * COMPONENTS), np.float32)
        self._taken = np.zeros(len(self.crops), bool)

    def fine(self, wanted: np.ndarray) -> Array:
        """(tiles, cells, cells x components), filled in at least for the tiles `wanted`."""
        new = np.unique(wanted[~self._taken[wanted]])
        for first in range(0, len(new), at_once := max(1, int(16 * self.device.widening))):
            some = new[first : first + at_once]
            features = self._features(self.finer[some])
            self._fine[self.device.put(some, np.int64)] = features.reshape(len(some), *self._fine.shape[1:])
            self._taken[some] = True
        return self._fine

    def _features(self, crops: Crops) -> Array:
        size = max(1, 300_000 // crops.size[0] ** 2)
        parts = self.device.in_batches(
            lambda some: photo_features(self.photo, crops[some], self.device), len(crops), size
        )
        return self.device.xp.concatenate(parts)


def photo_crops(camera: Camera, views: ViewRange) -> Crops:
    """Tiles in which a root can be anywhere in the photo, at every size. They are the same for every model."""
    size, rays, focals = np.array(camera.size), [], []
    # A tile that looks to one side covers less of the photo, so a wide lens needs them closer together.
    stride = (PLACES - 1) * CELL / np.linalg.norm(camera.rays(Box(0, 0, *size).corners), axis=1).max() ** 0.5
    for extent in _extents(camera, SMALLEST):
        zoom = CELL * AREA**0.5 / extent
        reach = np.maximum(size - extent / 2, 1) * zoom  # the model's middle stays a little inside the photo
        counts = np.ceil(reach / stride).astype(int)
        centres = (np.indices(counts.tolist()).reshape(2, -1).T - (counts - 1) / 2) * reach / counts
        rays.append(camera.rays(centres / zoom + (size - 1) / 2))
        focals.append(_focals(camera, rays[-1], extent))
    return _turned(np.concatenate(rays), np.concatenate(focals), views, PLACES)


def box_crops(camera: Camera, box: Box, views: ViewRange) -> Crops:
    """Tiles aimed at a box, at the sizes near its own; or at a click, at every size."""
    if box.is_click:
        extents = _extents(camera, SMALLEST_CLICKED)
        rays = np.tile(camera.rays(box.centre), (len(extents), 1))
        return _turned(rays, _focals(camera, rays, extents), views, 2 * NEAR_PLACES)
    ray, span = head_on(camera, box)
    cells = BOX_SIZES[0] * SCALE_STEP ** np.arange(np.log(BOX_SIZES[1] / BOX_SIZES[0]) / np.log(SCALE_STEP))
    focals = CELL * cells / max(np.sqrt(span.prod()), span.max() / 2)
    return _turned(np.tile(ray, (len(focals), 1)), focals, views, NEAR_PLACES)


def _extents(camera: Camera, smallest: float) -> np.ndarray:
    """The sides, in pixels, of squares as large as the boxes of the objects that each level is for."""
    largest = np.sqrt(camera.width * camera.height)
    levels = np.log(largest / (smallest * max(camera.size))) / np.log(SCALE_STEP)
    return largest / SCALE_STEP ** np.arange(max(1, round(levels) + 1))


def _focals(camera: Camera, rays: np.ndarray, extents: np.ndarray) -> np.ndarray:
    return CELL * AREA**0.5 / extents * camera.fx * np.linalg.norm(rays, axis=1) ** 1.5  # a photo magnifies off-centre


def _turned(rays: np.ndarray, focals: np.ndarray, views: ViewRange, places: int) -> Crops:
    turns = np.arange(4 if views == "any" else 1) * np.pi / 2
    side = (FRAME + places - 1) * CELL
    return Crops.aimed(
        np.tile(rays, (len(turns), 1)), np.repeat(turns, len(rays)), np.tile(focals, len(turns)), (side, side)
    )

"""The pyramids of crops that a bank is matched with: aimed at a box, at its context, or covering a photo."""

import numpy as np
import scipy.fft

from meshpin.detect.bank import Bank
from meshpin.features.hog import CELL
from meshpin.geometry import Camera
from meshpin.geometry.crop import Crops
from meshpin.geometry.pose import rotation_from_vector

SCALE_STEP = 1.1
BOX_REACH = 2  # cells that a template may slide from the middle of a box, at least
CONTEXT_SCALES = 0.55, 1.5  # of the scale at which an outline fills a box: for an object larger than it, and smaller
CONTEXT_REACH = 4

TILE = 40  # cells
TILE_SCALE_STEP = 2**0.25
SMALLEST = 0.085  # of the photo's longer side: smaller objects need a box


def box_crops(ray: np.ndarray, span: np.ndarray, bank: Bank, rolls: np.ndarray) -> Crops:
    """For each roll, the scales at which the bank's outlines, so turned, are about as large as the box."""
    return _aimed(ray, span, bank, rolls, (0.85, 1.15), SCALE_STEP, BOX_REACH)


def context_crops(ray: np.ndarray, span: np.ndarray, bank: Bank, rolls: np.ndarray) -> Crops:
    """The same for a box that may hold only half of its object, or much else besides."""
    return _aimed(ray, span, bank, rolls, CONTEXT_SCALES, TILE_SCALE_STEP, CONTEXT_REACH)


def _aimed(
    ray: np.ndarray,
    span: np.ndarray,
    bank: Bank,
    rolls: np.ndarray,
    scales: tuple[float, float],
    step: float,
    reach: int,
) -> Crops:
    crop_rolls, focals = [], []
    for roll in rolls:
        turned = bank.outlines @ rotation_from_vector([0, 0, roll])[:2, :2].T
        fits = np.log(np.ptp(turned, axis=1).prod(1) / span.prod()) / 2
        low, high = np.percentile(fits, [5, 95]) + np.log(scales)
        levels = np.exp(np.linspace(low, high, 1 + round((high - low) / np.log(step))))
        crop_rolls += [roll] * len(levels)
        focals += levels.tolist()
    rows, columns = (scipy.fft.next_fast_len(side + 2 * reach + 2, real=True) for side in bank.templates.shape[1:3])
    return Crops.aimed(ray, crop_rolls, focals, (columns * CELL, rows * CELL))


def photo_tiles(camera: Camera, bank: Bank, roll: float) -> Crops:
    """Overlapping tiles, turned by `roll`, in which the bank's templates can be anywhere in the photo at any size."""
    side, size = CELL * np.sqrt(bank.spec.cells), np.array(camera.size)
    stride = (TILE - 1 - np.array(bank.templates.shape[2:0:-1])) * CELL
    smallest, largest = SMALLEST * size.max(), np.sqrt(size.prod())
    turn, rays, focals = rotation_from_vector([0, 0, roll])[:2, :2], [], []
    for extent in largest / TILE_SCALE_STEP ** np.arange(max(1, np.log(largest / smallest) / np.log(TILE_SCALE_STEP))):
        zoom = side / extent
        reach = np.maximum(size - extent / 2, 1) * zoom  # the model's middle stays a little inside the photo
        counts = np.ceil(np.abs(turn) @ reach / stride).astype(int)
        centres = (np.indices(counts.tolist()).reshape(2, -1).T - (counts - 1) / 2) * stride @ turn.T
        centres = centres[(np.abs(centres) < (reach + np.abs(turn) @ stride) / 2).all(1)]
        rays.append(camera.rays(centres / zoom + (size - 1) / 2))
        focals.append(zoom * camera.fx * np.linalg.norm(rays[-1], axis=1) ** 1.5)  # as the photo magnifies off-centre
    return Crops.aimed(np.concatenate(rays), roll, np.concatenate(focals), (TILE * CELL,) * 2)

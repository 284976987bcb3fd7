"""One focal length for all the instances in a photo."""

from collections.abc import Generator, Sequence
from dataclasses import replace

import numpy as np

from meshpin.compute import Device
from meshpin.geometry.placements import FOCAL_SPREAD, Placements
from meshpin.refine.snap import STEP_SPREAD
from meshpin.refine.together import FROM_AFAR, FROM_NEAR, Sighting, Unknowns, snap_together


def solve_focal(
    sightings: Sequence[Sighting], poses: Placements, variances: np.ndarray, device: Device
) -> Generator[None, None, tuple[Placements, np.ndarray]]:
    """The poses under the focal length that suits them all, and their covariances (poses, 7, 7).

    Each comes with its own focal length, and the variance of that one's logarithm.
    """
    camera, count = sightings[0].photo.camera, len(poses)
    start = np.average(np.log(poses.focals / camera.fx), weights=1 / np.maximum(variances, 1e-6))
    poses = replace(poses, focals=np.full(count, camera.fx))

    def place(numbers: np.ndarray) -> list[Placements]:
        return poses.moved(np.column_stack([numbers[:-1].reshape(count, 6), np.full(count, numbers[-1])])).each()

    strides = np.append(np.tile(STEP_SPREAD[:6], count), STEP_SPREAD[6])
    unknowns = Unknowns(place, strides, np.append(np.ones(6 * count), FOCAL_SPREAD[camera.source]))
    numbers = np.append(np.zeros(6 * count), start)
    fit = yield from snap_together(sightings, unknowns, numbers, (*FROM_AFAR[1:], *FROM_NEAR), device)
    own = np.column_stack([np.arange(6 * count).reshape(count, 6), np.full(count, -1)])
    return Placements.joined(place(fit.numbers)), fit.covariance[own[:, :, None], own[:, None]]

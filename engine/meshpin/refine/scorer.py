"""The score of a rotation and focal length: its template's best match over translation and scale (eq. 6)."""

from dataclasses import replace

import numpy as np

from meshpin.compute import Array, Device, elementwise, launch, to_host
from meshpin.detect.correlate import peak_offset
from meshpin.detect.templates import make_templates, template_scale, template_shape
from meshpin.features.components import photo_features
from meshpin.features.hog import CELL
from meshpin.formats.photo import Photo
from meshpin.geometry import Mesh, Proposal
from meshpin.geometry.crop import Crops, transform
from meshpin.geometry.placements import NEAREST, Placements
from meshpin.geometry.pose import rotation_towards

SCALE_STEP = 1.05
MARGIN = 1.5  # cells round the first silhouette, for it to move and grow into


class Scorer:
    """Scores poses near the ones it was made for, each in a crop of its own whose features are taken once.

    A template is rendered exactly where the pose is, and tried `shifts` cells and `scales` levels either way.
    """

    def __init__(
        self,
        photo: Photo,
        mesh: Mesh,
        near: Placements,
        device: Device,
        *,
        shifts: int = 1,
        scales: int = 1,
        outlines: np.ndarray | None = None,
    ) -> None:
        """`outlines` (poses, points, 2) are framed in place of the mesh's own, where poses are of several meshes."""
        self.camera, self.mesh, self.device, self.shifts, self.scales = photo.camera, mesh, device, shifts, scales
        outlines = near.outlines(self.camera, mesh) if outlines is None else outlines
        outlines = np.clip(outlines, -np.array(self.camera.size), 2 * np.array(self.camera.size))
        rays = self.camera.rays((outlines.min(1) + outlines.max(1)) / 2)
        head_on = self.camera.rays(outlines) @ rotation_towards(rays)
        plane = head_on[..., :2] / np.maximum(head_on[..., 2:], NEAREST)
        focals = template_scale(np.ptp(plane, axis=1) + 1e-9)
        half = (np.abs(plane) * focals[:, None, None]).max((0, 1)) / CELL + MARGIN
        columns, rows = (2 * np.ceil(half).clip(2, 20).astype(int)).tolist()
        self.cells = rows, columns
        self.crops = Crops.aimed(rays, 0, focals, (columns * CELL, rows * CELL))
        self.photo_from_crop = self.crops.photo_from_crop(self.camera)
        self.crop_from_photo = np.linalg.inv(self.photo_from_crop)

        zooms = SCALE_STEP ** -np.arange(-scales, scales + 1.0)
        cells = rows + 2 * shifts, columns + 2 * shifts
        size = cells[1] * CELL, cells[0] * CELL
        levels = Crops.aimed(np.repeat(rays, len(zooms), 0), 0, np.outer(focals, zooms).ravel(), size)
        parts = device.in_batches(lambda batch: photo_features(photo, levels[batch], device), len(levels), 6)
        self.features = device.xp.concatenate(parts).reshape(len(focals), len(zooms), cells[0], -1)

    def __call__(
        self, placements: Placements, which: np.ndarray, mesh: Mesh | None = None
    ) -> tuple[np.ndarray, Placements]:
        """The scores of poses near the crops `which`, and the poses moved and scaled to where they scored best."""
        templates = self.templates(placements, which, mesh or self.mesh)
        scores, (level, y, x) = _peak(self.slide(templates, which).astype(float))
        growth = SCALE_STEP ** (level - self.scales)
        in_crop = transform(self.crop_from_photo[which], placements.pixels[:, None])[:, 0] - self.crops.centre
        moved = (in_crop + (np.column_stack([x, y]) - self.shifts) * CELL) * growth[:, None] + self.crops.centre
        pixels = transform(self.photo_from_crop[which], moved[:, None])[:, 0]
        return scores, replace(placements, pixels=pixels, sizes=placements.sizes * growth)

    def templates(self, placements: Placements, which: np.ndarray, mesh: Mesh) -> Array:
        rotations, positions = placements.poses(self.camera)
        translations = positions * mesh.diameter - rotations @ mesh.centre
        intrinsics = self.crop_from_photo[which] @ placements.intrinsics(self.camera)
        return make_templates(template_shape(mesh, self.device), rotations, translations, intrinsics, self.cells)

    def slide(self, templates: Array, which: np.ndarray) -> np.ndarray:
        """(templates, levels, rows, columns) scores. There are too few places for a transform to pay."""
        count, side, rows = len(which), 2 * self.shifts + 1, self.cells[0]
        sums = self.device.xp.empty((count, 2 * self.scales + 1, side, side, rows), np.float32)
        arguments = self.features, self.device.put(which, np.int64), templates.reshape(count, rows, -1), sums
        launch(_row_product, (count * sums.shape[1], side * side, rows), templates.shape[-1], *arguments)
        return to_host(sums.sum(-1))


def relocated(photo: Photo, mesh: Mesh, start: Proposal, device: Device) -> Proposal:
    """A pose moved and scaled to its best match within a quarter of its size: for a start that was placed roughly."""
    placements = Placements.of([start], mesh, photo.camera, hold_focal=False)
    scorer = Scorer(photo, mesh, placements, device, shifts=4, scales=4)
    _, moved = scorer(placements, np.zeros(1, int))
    [pose] = moved.as_poses(photo.camera, mesh)
    return replace(start, camera_from_model=pose, camera=photo.camera.with_focal(start.camera.fx))


def _peak(volumes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The height of the peak of each of (poses, levels, rows, columns), and its (3, poses) place between samples."""
    each, sides = np.arange(len(volumes)), np.array(volumes.shape[1:])[:, None]
    at = np.array(np.unravel_index(volumes.reshape(len(each), -1).argmax(1), volumes.shape[1:]))
    top = volumes[each, *at]
    steps = np.eye(3, dtype=int)[..., None]
    before, after = (volumes[each, *np.clip(at + sign * steps, 0, sides - 1).swapaxes(0, 1)] for sign in (-1, 1))
    offset, gain = peak_offset(before, top, after)
    inner = (at > 0) & (at < sides - 1)
    return top + (gain * inner).sum(0), at + offset * inner


@elementwise
def _row_product(
    level: int, shift: int, row: int, channels: int, features: Array, crops: Array, templates: Array, out: Array
) -> None:
    pose, level = level // out.shape[1], level % out.shape[1]
    y, x = shift // out.shape[3], shift % out.shape[3]
    crop, first, total = crops[pose], np.uint64(x * channels), np.float32(0)
    for index in range(templates.shape[2]):
        total += templates[pose, row, index] * features[crop, level, y + row, first + np.uint64(index)]
    out[pose, level, y, x, row] = total

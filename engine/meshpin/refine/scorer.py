"""The score of a rotation and focal length: its template's best match over translation and scale (eq. 6)."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from meshpin.compute import Array, Device, elementwise, launch, to_host
from meshpin.detect.correlate import peak_offset
from meshpin.detect.templates import make_templates, template_scale, template_shape
from meshpin.features.background import shipped_background
from meshpin.features.hog import CELL, CHANNELS
from meshpin.features.pyramid import pyramid_of
from meshpin.formats.photo import Photo
from meshpin.geometry import Camera, Mesh, Pose, Proposal
from meshpin.geometry.box import boxes_around
from meshpin.geometry.crop import Crops, transform
from meshpin.geometry.pose import rotation_towards

SCALE_STEP = 1.05
MARGIN = 1.5  # cells round the first silhouette, for it to move and grow into
NEAREST = 0.05  # diameters: points nearer the camera than this are taken to be here when an outline is measured
CELLS = 250


@dataclass(frozen=True, eq=False)
class Placements:
    """A batch of poses as they look in the photo, so that focal length can change with little else changing."""

    aspects: np.ndarray  # (poses, 3, 3): the model's rotation, as a camera turned to face it sees it
    pixels: np.ndarray  # (poses, 2): where the model's centre is
    sizes: np.ndarray  # (poses,): how long a diameter would look there, in pixels
    focals: np.ndarray  # (poses,): fx

    @classmethod
    def of(cls, proposals: list[Proposal], mesh: Mesh, camera: Camera, *, hold_focal: bool) -> Self:
        """As they look under their own cameras, with the focal length of `camera` if that is held."""
        positions = np.array([p.camera_from_model.apply(mesh.centre) for p in proposals])
        rotations = np.array([p.camera_from_model.rotation for p in proposals])
        focals = np.array([p.camera.fx for p in proposals])
        pixels = np.array([p.camera.project(position) for p, position in zip(proposals, positions, strict=True)])
        aspects = rotation_towards(positions).swapaxes(1, 2) @ rotations
        sizes = focals * mesh.diameter / positions[:, 2]
        return cls(aspects, pixels, sizes, np.full_like(focals, camera.fx) if hold_focal else focals)

    def __getitem__(self, chosen: np.ndarray) -> "Placements":
        return Placements(*(values[chosen] for values in vars(self).values()))

    def where(self, chosen: np.ndarray, other: "Placements") -> "Placements":
        """These, with the `chosen` ones taken from `other`."""
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Placements(*(np.where(chosen, b.T, a.T).T for a, b in pairs))

    def intrinsics(self, camera: Camera) -> np.ndarray:
        matrices = np.repeat(camera.matrix[None], len(self.focals), 0)
        matrices[:, :2, :2] *= (self.focals / camera.fx)[:, None, None]
        return matrices

    def poses(self, camera: Camera) -> tuple[np.ndarray, np.ndarray]:
        """Rotations `camera_from_model`, and the positions of the model's centre in diameters."""
        rays = camera.rays(self.pixels)
        rays[:, :2] *= (camera.fx / self.focals)[:, None]
        return rotation_towards(rays) @ self.aspects, rays * (self.focals / self.sizes)[:, None]

    def outlines(self, camera: Camera, mesh: Mesh) -> np.ndarray:
        """(poses, points, 2): the pixels of the mesh's extremes."""
        rotations, positions = self.poses(camera)
        points = (mesh.extremes - mesh.centre) / mesh.diameter @ rotations.swapaxes(1, 2) + positions[:, None]
        return transform(self.intrinsics(camera), points[..., :2] / np.maximum(points[..., 2:], NEAREST))

    def boxes(self, camera: Camera, mesh: Mesh) -> np.ndarray:
        return boxes_around(self.outlines(camera, mesh))

    def pose(self, index: int, camera: Camera, mesh: Mesh) -> Pose:
        rotations, positions = self.poses(camera)
        return Pose.placing(mesh.centre, positions[index] * mesh.diameter, rotations[index])


class Scorer:
    """Scores poses near the ones it was made for, each in a crop of its own whose features are taken once.

    A template is rendered exactly where the pose is, and tried `shifts` cells and `scales` levels either way.
    """

    def __init__(
        self, photo: Photo, mesh: Mesh, near: Placements, device: Device, *, shifts: int = 1, scales: int = 1
    ) -> None:
        self.camera, self.mesh, self.device, self.shifts, self.scales = photo.camera, mesh, device, shifts, scales
        self.shape = template_shape(mesh, device)
        outlines = near.outlines(self.camera, mesh)
        outlines = np.clip(outlines, -np.array(self.camera.size), 2 * np.array(self.camera.size))
        rays = self.camera.rays((outlines.min(1) + outlines.max(1)) / 2)
        head_on = self.camera.rays(outlines) @ rotation_towards(rays)
        plane = head_on[..., :2] / np.maximum(head_on[..., 2:], NEAREST)
        focals = template_scale(np.ptp(plane, axis=1) + 1e-9, CELLS)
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
        features = pyramid_of(photo, device).features(
            levels.photo_from_crop(self.camera), cells, shipped_background().mean
        )
        self.features = features.reshape(len(focals), len(zooms), cells[0], -1)

    def __call__(self, placements: Placements, which: np.ndarray) -> tuple[np.ndarray, Placements]:
        """The scores of poses near the crops `which`, and the poses moved and scaled to where they scored best."""
        rotations, positions = placements.poses(self.camera)
        translations = positions * self.mesh.diameter - rotations @ self.mesh.centre
        intrinsics = self.crop_from_photo[which] @ placements.intrinsics(self.camera)
        templates = make_templates(self.shape, rotations, translations, intrinsics, self.cells)
        count, side, rows = len(which), 2 * self.shifts + 1, self.cells[0]
        sums = self.device.xp.empty((count, 2 * self.scales + 1, side, side, rows), np.float32)
        grid = (count * sums.shape[1], side * side, rows)
        launch(
            _row_product,
            grid,
            self.features,
            self.device.put(which, np.int64),
            templates.reshape(count, rows, -1),
            sums,
        )
        scores, (level, y, x) = _peak(to_host(sums.sum(-1)).astype(float))

        growth = SCALE_STEP ** (level - self.scales)
        in_crop = transform(self.crop_from_photo[which], placements.pixels[:, None])[:, 0] - self.crops.centre
        moved = (in_crop + (np.column_stack([x, y]) - self.shifts) * CELL) * growth[:, None] + self.crops.centre
        pixels = transform(self.photo_from_crop[which], moved[:, None])[:, 0]
        return scores, replace(placements, pixels=pixels, sizes=placements.sizes * growth)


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
def _row_product(level: int, shift: int, row: int, features: Array, crops: Array, templates: Array, out: Array) -> None:
    pose, level = level // out.shape[1], level % out.shape[1]
    y, x = shift // out.shape[3], shift % out.shape[3]
    crop, first, total = crops[pose], np.uint64(x * CHANNELS), np.float32(0)
    for index in range(templates.shape[2]):
        total += templates[pose, row, index] * features[crop, level, y + row, first + np.uint64(index)]
    out[pose, level, y, x, row] = total

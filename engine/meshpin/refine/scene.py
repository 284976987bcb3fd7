"""Instances that stand still while several photos are taken, and snapping them in all of those at once."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from meshpin.compute import Device
from meshpin.formats.photo import Photo
from meshpin.geometry import Model, Pose
from meshpin.geometry.box import inside
from meshpin.geometry.crop import transform
from meshpin.geometry.pin_fitting import PinProblem
from meshpin.geometry.placements import Placements
from meshpin.geometry.pose import rotation_from_vector
from meshpin.refine.together import FROM_AFAR, FROM_NEAR, Sighting, Unknowns, snap_together

NEAREST = 0.6  # diameters from the camera to an instance's centre
LEAST_INSIDE = 0.2  # of its box, for an instance to count as in a photo
LEAST_SIZE = 12.0  # pixels
ANCHOR_POINTS = 8
ANCHOR_SLACK = 0.02  # of its size: how far off each point of an accepted pose may be
STRIDE = 0.15  # radians, diameters or the logarithm of a scale, in one round


@dataclass(frozen=True, eq=False)
class View:
    photo: Photo  # through a pinhole
    camera_from_scene: Pose

    @property
    def eye(self) -> np.ndarray:
        return self.camera_from_scene.inverse().translation


@dataclass(frozen=True, eq=False)
class Standing:
    """An instance in the scene's frame and unit."""

    model: Model
    rotation: np.ndarray  # scene_from_model
    position: np.ndarray  # of its centre
    size: float  # its diameter
    unit: str  # instances of one unit are all too large or too small by the same factor
    anchors: dict[Photo, PinProblem] = field(default_factory=dict)  # where a person accepted it
    supported: float = 0.0  # the most of its edges that any other photo bears out

    @classmethod
    def accepted(cls, model: Model, camera_from_model: Pose, view: View, length: float, unit: str) -> Self:
        """`length` is that of the mesh's unit, in the scene's."""
        scene_from_camera, mesh = view.camera_from_scene.inverse(), model.mesh
        position = scene_from_camera.apply(camera_from_model.apply(mesh.centre) * length)
        rotation = scene_from_camera.rotation @ camera_from_model.rotation
        return cls(model, rotation, position, mesh.diameter * length, unit).anchored_in(view)

    def anchored_in(self, view: View) -> Self:
        mesh, camera = self.model.mesh, view.photo.camera
        points = (mesh.extremes[:: max(len(mesh.extremes) // ANCHOR_POINTS, 1)] - mesh.centre) / mesh.diameter
        pixels = transform(self.seen_from(view).projections(camera), points)[0]
        anchor = PinProblem(points, pixels, np.ones(len(points)), camera)
        return replace(self, anchors=self.anchors | {view.photo: anchor})

    def sighting(self, view: View) -> Sighting:
        anchor = self.anchors.get(view.photo)
        stiffness = min(anchor.least_noise / (ANCHOR_SLACK * anchor.extent), 1) if anchor else 1
        return Sighting(view.photo, self.model.mesh, anchor, stiffness)

    def scaled(self, factor: float, eye: np.ndarray) -> Self:
        """So that it looks the same from `eye`."""
        return replace(self, position=eye + factor * (self.position - eye), size=factor * self.size)

    def moved(self, step: np.ndarray) -> Self:
        """By a turn in radians and a shift in diameters."""
        rotation = rotation_from_vector(step[:3]) @ self.rotation
        return replace(self, rotation=rotation, position=self.position + self.size * step[3:])

    def seen_from(self, view: View) -> Placements:
        return self.scalings(np.ones(1), np.zeros(3), view)

    def scalings(self, factors: np.ndarray, eye: np.ndarray, view: View) -> Placements:
        """As `view` sees it `scaled` by each factor. One behind the camera is given no size."""
        pose = view.camera_from_scene
        positions = pose.apply(eye + factors[:, None] * (self.position - eye)) / (self.size * factors[:, None])
        positions[positions[:, 2] < NEAREST] = 0, 0, 1e9
        rotations = np.broadcast_to(pose.rotation @ self.rotation, (len(factors), 3, 3))
        return Placements.at(rotations, positions, view.photo.camera)

    def shows_in(self, view: View, poses: Placements | None = None) -> np.ndarray:
        camera, poses = view.photo.camera, poses or self.seen_from(view)
        within = inside(poses.boxes(camera, self.model.mesh), (0, 0, *camera.size))
        return (within > LEAST_INSIDE) & (poses.sizes > LEAST_SIZE)


def adjust(
    standing: Sequence[Standing],
    views: Sequence[View],
    device: Device,
    *,
    open_units: Sequence[str] = (),
    move_last: bool = False,
) -> Generator[None, None, tuple[list[Standing], View]]:
    """Snap instances in all the views, and return them with the last view, which moves only with `move_last`.

    The size of each of the `open_units` is solved for too, about the first view's eye.
    """
    pairs = [(n, v) for n, each in enumerate(standing) for v, view in enumerate(views) if each.shows_in(view)[0]]
    if not pairs:
        return list(standing), views[-1]
    eye, own = views[0].eye, 6 * len(standing)
    pivot = np.mean([each.position for each in standing], 0)

    def at(numbers: np.ndarray) -> tuple[list[Standing], list[View]]:
        factors = dict(zip(open_units, np.exp(numbers[own:]), strict=False))
        steps, last = numbers[:own].reshape(-1, 6), views[-1]
        if move_last:
            turned = last.camera_from_scene.turned(numbers[-6:-3], pivot)
            shifted = Pose(turned.rotation, turned.translation + standing[0].size * numbers[-3:])
            last = replace(last, camera_from_scene=shifted)
        moved = [
            each.moved(step).scaled(factors.get(each.unit, 1), eye) for each, step in zip(standing, steps, strict=True)
        ]
        return moved, [*views[:-1], last]

    def place(numbers: np.ndarray) -> list[Placements]:
        moved, seen_from = at(numbers)
        return [moved[n].seen_from(seen_from[v]) for n, v in pairs]

    count = own + len(open_units) + 6 * move_last
    sightings = [standing[n].sighting(views[v]) for n, v in pairs]
    unknowns = Unknowns(place, np.full(count, STRIDE), np.ones(count))
    fit = yield from snap_together(sightings, unknowns, np.zeros(count), (*FROM_AFAR, *FROM_NEAR), device)
    moved, seen_from = at(fit.numbers)
    supported = np.zeros(len(standing))
    np.maximum.at(supported, [n for n, _ in pairs], fit.supported * [each.pins is None for each in sightings])
    return [replace(each, supported=share) for each, share in zip(moved, supported, strict=True)], seen_from[-1]

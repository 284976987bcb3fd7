"""Least squares on pins, for a batch of poses at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from meshpin.geometry.camera import Camera
from meshpin.geometry.crop import transform
from meshpin.geometry.mesh import Mesh
from meshpin.geometry.placements import FOCAL_SPREAD, Placements
from meshpin.geometry.pose import rotation_from_vector, rotation_towards
from meshpin.geometry.symmetry import Point
from meshpin.geometry.views import sphere_points

Pixel = tuple[float, float]

CLICK_NOISE = 1 / 1000  # of the photo's longer side, and never under a pixel: how well a point can be placed
EXACT = 0.02  # pixels: the least noise that many pins can prove
LONGEST_STEP = 0.7
SLIDE, SIMILAR, RIGID = (3, 4), (2, 3, 4, 5), (0, 1, 2, 3, 4, 5)  # what may change, of what `Placements.moved` takes


@dataclass(frozen=True)
class Pin:
    """A point of the model, in the mesh file's frame, tied to a pixel of the photo."""

    point: Point
    pixel: Pixel


@dataclass(frozen=True, eq=False)
class PinProblem:
    points: np.ndarray  # (pins, 3): centred and in diameters, as `Placements` takes them
    pixels: np.ndarray  # (pins, 2): where a pinhole would show them
    weights: np.ndarray  # (pins,) or (poses, pins): 1, or 0 for a pin that is left out
    camera: Camera  # a pinhole, whose focal length is the prior

    @classmethod
    def of(cls, pins: Sequence[Pin], mesh: Mesh, camera: Camera) -> Self:
        points = (np.reshape([pin.point for pin in pins], (-1, 3)) - mesh.centre) / mesh.diameter
        pixels = camera.undistorted(np.reshape([pin.pixel for pin in pins], (-1, 2)))
        return cls(points, pixels, np.ones(len(pins)), camera.pinhole)

    def __len__(self) -> int:
        return len(self.points)

    def without(self, pins: Sequence[int]) -> "PinProblem":
        return replace(self, weights=self.weights * ~np.isin(np.arange(len(self)), pins))

    @property
    def least_noise(self) -> float:
        return max(CLICK_NOISE * max(self.camera.size), 1.0)

    @property
    def focal_spread(self) -> float:
        return FOCAL_SPREAD.get(self.camera.source, 1.0)

    @property
    def extent(self) -> float:
        """In the photo."""
        return float(np.linalg.norm(np.ptp(self.pixels[self.weights > 0], axis=0)))

    @property
    def thickness(self) -> float:
        """How far the points are from lying in a line: their second spread over their first."""
        points = self.points[self.weights > 0]
        spreads = np.linalg.svd(points - points.mean(0), compute_uv=False)
        return float(spreads[1] / (spreads[0] + 1e-12))

    def depth_range(self, pose: Placements) -> float:
        """How deep the points lie in one pose, over how wide."""
        spans = np.ptp(self.points[self.weights > 0] @ pose.poses(self.camera)[0][0].T, axis=0)
        return float(spans[2] / (spans[:2].max() + 1e-12))

    def errors(self, poses: Placements) -> np.ndarray:
        """(poses, pins, 2): from where each point is shown to its pixel."""
        return (self.pixels - transform(poses.projections(self.camera), self.points)) * self.weights[..., None]

    def squares(self, poses: Placements) -> np.ndarray:
        return (self.errors(poses) ** 2).sum((1, 2))

    def costs(self, poses: Placements, noise: float) -> np.ndarray:
        """Chi squared, with the focal length's prior."""
        return self.squares(poses) / noise**2 + poses.focal_surprise(self.camera) ** 2

    def noise(self, poses: Placements, unknowns: int) -> float:
        """The pins' standard deviation in the best pose. A few pins prove little, and are taken for ordinary clicks."""
        spare = max(2 * int(self.weights.sum()) - unknowns, 0)
        supposed = max(5 - spare, 0)
        variance = (self.squares(poses).min() + supposed * self.least_noise**2) / (spare + supposed)
        return max(float(np.sqrt(variance)), EXACT)

    def linearised(self, poses: Placements) -> tuple[np.ndarray, np.ndarray]:
        """Jacobians (poses, pins x 2, 7), over what `Placements.moved` takes, and errors (poses, pins x 2)."""
        slopes = poses.jacobians(self.camera, np.broadcast_to(self.points, (len(poses), *self.points.shape)))
        slopes = slopes * self.weights[..., None, None]
        return slopes.reshape(len(poses), -1, 7), self.errors(poses).reshape(len(poses), -1)

    def normal_equations(self, poses: Placements, noise: float) -> tuple[np.ndarray, np.ndarray]:
        """The pins' information (poses, 7, 7) and slope (poses, 7)."""
        slopes, errors = self.linearised(poses)
        return slopes.mT @ slopes / noise**2, (errors[:, None] @ slopes)[:, 0] / noise**2

    def covariance(self, pose: Placements, free: tuple[int, ...], noise: float) -> np.ndarray:
        """(7, 7) of one pose, as if the pins were no better than clicks."""
        [information], _ = self.normal_equations(pose, max(noise, self.least_noise / 2))
        information += np.diag([1.0] * 6 + [self.focal_spread**-2])
        covariance, chosen = np.zeros((7, 7)), np.ix_(free, free)
        covariance[chosen] = np.linalg.inv(information[chosen])
        return covariance

    def fit(self, poses: Placements, free: tuple[int, ...], noise: float, steps: int = 40) -> Placements:
        """Levenberg-Marquardt from each pose, on those of the numbers that `Placements.moved` takes that are `free`."""
        mask, damping, costs = np.isin(np.arange(7), free), np.full(len(poses), 1e-3), self.costs(poses, noise)
        for _ in range(steps):
            information, slope = self.normal_equations(poses, noise)
            information[:, 6, 6] += self.focal_spread**-2
            slope[:, 6] -= np.log(poses.focals / self.camera.fx) / self.focal_spread**2
            stiffness = damping * np.trace(information, axis1=1, axis2=2) / 7
            damped = information * np.outer(mask, mask) + stiffness[:, None, None] * np.eye(7)
            step = np.linalg.solve(damped, (slope * mask)[..., None])[..., 0]
            turning = np.abs(step[:, [0, 1, 2, 5, 6]]).max(1, keepdims=True)
            trial = poses.moved(step / np.maximum(turning / LONGEST_STEP, 1))
            gains = costs - self.costs(trial, noise)
            better = gains > 0
            poses, costs = poses.where(better, trial), costs - np.where(better, gains, 0)
            if (np.abs(gains) < 1e-7 * (1 + costs)).all():
                break
            damping = (damping * np.where(better, 0.1, 10)).clip(1e-12, 1e6)
        return poses

    def aligned(self, poses: Placements) -> Placements:
        """The poses shifted, and from two pins also rolled and scaled, to lie roughly on the pins."""
        kept = self.weights > 0

        def shown(poses: Placements) -> np.ndarray:  # without perspective, as complex numbers
            return (self.points[kept] @ poses.aspects.mT)[..., :2] @ [1, 1j] * poses.sizes[:, None]

        have, want = shown(poses), self.pixels[kept] @ [1, 1j]
        have, spread = have - have.mean(1, keepdims=True), want - want.mean()
        scales = np.sqrt(((np.abs(spread) ** 2).sum() + 1e-3) / ((np.abs(have) ** 2).sum(1) + 1e-3))
        rolls = rotation_from_vector(np.outer(np.angle(have.conj() @ spread), [0, 0, 1]))
        poses = replace(poses, aspects=rolls @ poses.aspects, sizes=np.minimum(poses.sizes * scales, 2 * poses.focals))
        centres = want.mean() - shown(poses).mean(1)
        return replace(poses, pixels=np.column_stack([centres.real, centres.imag]))

    def nearest(self, poses: Placements) -> Placements:
        """The poses brought onto the pins. Each freedom is used up before the next is given."""
        for free in (SLIDE, SIMILAR, RIGID)[: int(self.weights.sum())]:
            poses = self.fit(poses, free, self.least_noise)
        return poses

    def all_round(self, focal: float) -> Placements:
        """Rough poses that show the model from every side."""
        aspects = rotation_towards(sphere_points(24)).mT
        count = len(aspects)
        return self.aligned(Placements(aspects, np.zeros((count, 2)), np.full(count, 100.0), np.full(count, focal)))

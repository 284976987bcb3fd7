"""Batches of poses as they look in the photo: what searches and refiners work on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from meshpin.geometry.box import boxes_around
from meshpin.geometry.camera import Camera, FocalSource
from meshpin.geometry.crop import transform
from meshpin.geometry.mesh import Mesh
from meshpin.geometry.model import Proposal
from meshpin.geometry.pose import Pose, rotation_from_vector, rotation_towards

FOCAL_SPREAD: dict[FocalSource, float] = {"guessed": 0.6, "estimated": 0.6, "exif": 0.05}  # of its logarithm
NEAREST = 0.05  # diameters: points nearer the camera than this are taken to be here when an outline is measured


@dataclass(frozen=True, eq=False)
class Placements:
    """A batch of poses as they look in the photo, so that focal length can change with little else changing.

    Every camera that a method takes is a pinhole.
    """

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
        pixels = np.array([p.camera.pinhole.project(at) for p, at in zip(proposals, positions, strict=True)])
        aspects = rotation_towards(positions).swapaxes(1, 2) @ rotations
        sizes = focals * mesh.diameter / positions[:, 2]
        return cls(aspects, pixels, sizes, np.full_like(focals, camera.fx) if hold_focal else focals)

    @classmethod
    def at(cls, rotations: np.ndarray, positions: np.ndarray, camera: Camera) -> Self:
        """The reverse of `poses`."""
        aspects, focals = rotation_towards(positions).mT @ rotations, np.full(len(positions), camera.fx)
        return cls(aspects, camera.project(positions), focals / positions[:, 2], focals)

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Placements":
        return Placements(*(values[chosen] for values in vars(self).values()))

    def focal_surprise(self, camera: Camera) -> np.ndarray:
        """(poses,): how many standard deviations each focal length is from the camera's."""
        return np.log(self.focals / camera.fx) / FOCAL_SPREAD.get(camera.source, 1)

    def each(self) -> list["Placements"]:
        """As batches of one."""
        return [self[index : index + 1] for index in range(len(self))]

    def where(self, chosen: np.ndarray, other: "Placements") -> "Placements":
        """These, with the `chosen` ones taken from `other`."""
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Placements(*(np.where(chosen, b.T, a.T).T for a, b in pairs))

    def moved(self, steps: np.ndarray) -> "Placements":
        """By (poses, 7): a turn in radians, a shift in diameters, and the logarithms of size and of focal length."""
        return Placements(
            rotation_from_vector(steps[:, :3]) @ self.aspects,
            self.pixels + steps[:, 3:5] * self.sizes[:, None],
            self.sizes * np.exp(steps[:, 5]),
            self.focals * np.exp(steps[:, 6]),
        )

    def steps_to(self, other: "Placements") -> np.ndarray:
        """The reverse of `moved`, for small turns."""
        turns = other.aspects @ self.aspects.mT
        turns = (turns - turns.mT)[:, [2, 0, 1], [1, 2, 0]] / 2
        shifts = (other.pixels - self.pixels) / self.sizes[:, None]
        return np.column_stack([turns, shifts, np.log(other.sizes / self.sizes), np.log(other.focals / self.focals)])

    def projections(self, camera: Camera) -> np.ndarray:
        """(poses, 3, 4): from points of the model, centred and in diameters, to homogeneous pixels."""
        rotations, positions = self.poses(camera)
        return self.intrinsics(camera) @ np.concatenate([rotations, positions[..., None]], -1)

    def jacobians(self, camera: Camera, points: np.ndarray) -> np.ndarray:
        """(poses, points, 2, 7): how the pixels of (poses, points, 3) change with each number that `moved` takes."""
        count, nudge = len(points), 1e-5
        nudged = self[np.repeat(np.arange(count), 8)].moved(np.tile(nudge * np.eye(8, 7), (count, 1)))
        pixels = transform(nudged.projections(camera).reshape(count, 8, 3, 4), points[:, None])
        return np.moveaxis(pixels[:, :7] - pixels[:, 7:], 1, -1) / nudge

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

    def as_poses(self, camera: Camera, mesh: Mesh) -> list[Pose]:
        rotations, positions = self.poses(camera)
        return [Pose.placing(mesh.centre, p * mesh.diameter, r) for r, p in zip(rotations, positions, strict=True)]

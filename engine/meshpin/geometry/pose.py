"""Rigid transforms."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

ROTATION_TOLERANCE = 0.05  # published rotations can be 0.01 from orthonormal

_IDENTITY = np.eye(3)
_CROSS = np.cross(_IDENTITY, _IDENTITY[:, None]).reshape(3, 9)  # v @ _CROSS is the matrix of v x ..., flattened
_AXIS_CROSS = np.cross(_IDENTITY[2], _IDENTITY) @ _CROSS  # the same for the optical axis crossed with v


@dataclass(frozen=True, eq=False)
class Pose:
    """A rigid transform, usually `camera_from_model`: x_camera = rotation @ x_model + translation."""

    rotation: np.ndarray
    translation: np.ndarray

    def __post_init__(self) -> None:
        rotation = np.array(self.rotation, float).reshape(3, 3)
        translation = np.array(self.translation, float).reshape(3)
        numbers = rotation.ravel().tolist()
        if not all(map(math.isfinite, numbers + translation.tolist())):
            raise ValueError("a pose holds a number that is not finite")
        if not _is_rotation(*numbers):
            raise ValueError("a pose's matrix is not a rotation")
        object.__setattr__(self, "rotation", rotation)
        object.__setattr__(self, "translation", translation)

    @classmethod
    def placing(cls, point: np.ndarray, position: np.ndarray, rotation: np.ndarray) -> Self:
        """The pose with this rotation that takes the model's `point` to `position`."""
        return cls(rotation, position - rotation @ point)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pose) and np.array_equal(self.matrix, other.matrix)

    def __hash__(self) -> int:
        return hash(tuple(self.matrix.flat))

    def __matmul__(self, other: "Pose") -> "Pose":
        return Pose(self.rotation @ other.rotation, self.apply(other.translation))

    @property
    def matrix(self) -> np.ndarray:
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = self.rotation, self.translation
        return matrix

    def inverse(self) -> "Pose":
        return Pose(self.rotation.T, -self.rotation.T @ self.translation)

    def apply(self, points: ArrayLike) -> np.ndarray:
        """Transform (..., 3) points."""
        return np.asarray(points) @ self.rotation.T + self.translation

    def turned(self, rotation_vector: ArrayLike, pivot: np.ndarray) -> "Pose":
        """Turn by a rotation vector in camera axes (radians), keeping the model point `pivot` in place."""
        return Pose.placing(pivot, self.apply(pivot), rotation_from_vector(rotation_vector) @ self.rotation)


def _is_rotation(*entries: float) -> bool:
    """In plain numbers: NumPy takes five times as long, and a large project holds a million poses."""
    a, b, c, d, e, f, g, h, i = entries
    lengths = a * a + b * b + c * c - 1, d * d + e * e + f * f - 1, g * g + h * h + i * i - 1
    slants = a * d + b * e + c * f, a * g + b * h + c * i, d * g + e * h + f * i
    determinant = a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
    return max(map(abs, lengths + slants)) <= ROTATION_TOLERANCE and determinant >= 0


def rotation_from_vector(rotation_vector: ArrayLike) -> np.ndarray:
    """(..., 3) axes times angles in radians, as (..., 3, 3) matrices (Rodrigues)."""
    vectors = np.asarray(rotation_vector, float)
    angles = np.sqrt((vectors * vectors).sum(-1))[..., None, None] + 1e-100
    cross = (vectors @ _CROSS).reshape(*vectors.shape, 3) / angles
    return _IDENTITY + np.sin(angles) * cross + (1 - np.cos(angles)) * (cross @ cross)


def rotation_towards(rays: np.ndarray) -> np.ndarray:
    """The least rotations (..., 3, 3) that take the optical axis to `rays` (..., 3): `camera_from_aimed`."""
    units = rays / np.sqrt((rays * rays).sum(-1, keepdims=True))
    cross = (units @ _AXIS_CROSS).reshape(*rays.shape, 3)
    return _IDENTITY + cross + cross @ cross / (1 + units[..., 2, None, None])


def angle_between(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The angles in degrees between rotation matrices, broadcast over leading axes."""
    return np.degrees(np.arccos(np.clip(((a * b).sum((-2, -1)) - 1) / 2, -1, 1)))

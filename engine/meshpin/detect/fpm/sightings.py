"""Poses, each tied to the tile it is scored in and the trained pose whose templates it borrows (figure 5)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from meshpin.detect.fpm.bank import DISTANCES, FRAME, Bank
from meshpin.features.hog import CELL
from meshpin.geometry.crop import Crops
from meshpin.geometry.pose import rotation_from_vector, rotation_towards


@dataclass(frozen=True, eq=False)
class Sightings:
    tiles: np.ndarray  # (poses,)
    trained: np.ndarray  # (poses,): rows of the bank
    rotations: np.ndarray  # (poses, 3, 3): `tile_from_model`
    positions: np.ndarray  # (poses, 3): of the model's centre in the tile's axes, in diameters
    roots: np.ndarray  # (poses,): the root's score, once it is known
    scores: np.ndarray  # (poses,): as much of eq. 1 as is known

    @classmethod
    def of_roots(cls, bank: Bank, crops: Crops, tiles: np.ndarray, trained: np.ndarray, cells: np.ndarray) -> Self:
        """The poses of roots whose first cells lie at these (poses, 2) columns and rows."""
        focals = crops.focals[tiles]
        plane = (bank.centres[trained] + cells * CELL - crops.centre) / focals[:, None]
        rays = np.column_stack([plane, np.ones(len(plane))])
        depths = bank.distances[trained] * focals / bank.focals[trained]
        rotations = rotation_towards(rays) @ bank.rotations[trained]
        return cls(tiles, trained, rotations, rays * depths[:, None], *np.zeros((2, len(tiles))))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.tiles)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Sightings":
        return Sightings(*(values[chosen] for values in vars(self).values()))

    def best_of_each(self, run: int) -> "Sightings":
        """The best of every `run` in a row."""
        return self[self.scores.reshape(-1, run).argmax(1) + np.arange(0, len(self), run)]

    def in_camera(self, crops: Crops) -> tuple[np.ndarray, np.ndarray]:
        """Rotations `camera_from_model`, and the positions of the model's centre."""
        turns = crops.camera_from_crop[self.tiles]
        return turns @ self.rotations, (turns @ self.positions[..., None])[..., 0]


def aimed_at(bank: Bank, rotations: np.ndarray, positions: np.ndarray) -> tuple[Crops, Sightings]:
    """A tile for each pose, in which it has just the place, size and roll of the root trained nearest to it."""
    distances, towards = np.linalg.norm(positions, axis=1), rotation_towards(positions)
    aspects, count = towards.mT @ rotations, len(bank.rotations) // len(DISTANCES)
    alike = aspects[:, 2] @ bank.rotations[:count, 2].T  # the rolls of one view tie, and the least change of roll wins
    alike += 1e-3 * aspects[:, 0] @ bank.rotations[:count, 0].T
    trained = alike.argmax(1) + count * nearest_distance(distances)
    left = aspects @ bank.rotations[trained].mT
    rolls = np.arctan2(left[:, 1, 0] - left[:, 0, 1], left[:, 0, 0] + left[:, 1, 1])
    focals = bank.focals[trained] * distances / bank.distances[trained]
    rays = np.column_stack([bank.centres[trained] - (FRAME * CELL - 1) / 2, focals])
    turns = towards @ rotation_from_vector(np.outer(rolls, [0, 0, 1])) @ rotation_towards(rays).mT
    poses = turns.mT @ rotations, (positions[:, None] @ turns)[:, 0]
    sightings = Sightings(np.arange(len(turns)), trained, *poses, *np.zeros((2, len(turns))))
    return Crops(turns, focals, (FRAME * CELL,) * 2), sightings


def nearest_distance(distances: np.ndarray) -> np.ndarray:
    """Indices into `DISTANCES`. Perspective goes with the inverse of distance."""
    return np.abs(1 / distances[:, None] - 1 / np.array(DISTANCES)).argmin(1)

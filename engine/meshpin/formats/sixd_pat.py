"""6D-PAT's two JSON files: the poses, and `info.json` with each photo's intrinsics."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from meshpin.errors import naming
from meshpin.formats.json_file import read_json
from meshpin.geometry import Pose

INFO_FILE = "info.json"


@dataclass(frozen=True)
class Placed:
    mesh: str  # the file's name
    camera_from_model: Pose


class _Pose(msgspec.Struct):
    obj: str
    R: list[float]
    t: list[float]


class _Info(msgspec.Struct):
    K: list[float]


def read_poses(path: Path) -> dict[str, list[Placed]]:
    """By the photo's name."""
    trouble = "is not a 6D-PAT poses file"
    table = read_json(path, dict[str, list[_Pose]], trouble, strict=False)
    with naming(path, trouble):
        return {name: [Placed(p.obj, Pose(np.array(p.R), np.array(p.t))) for p in row] for name, row in table.items()}


def read_intrinsics(path: Path) -> dict[str, np.ndarray]:
    """By the photo's name."""
    trouble = "is not 6D-PAT's table of cameras"
    with naming(path, trouble):
        return {
            name: np.reshape(i.K, (3, 3))
            for name, i in read_json(path, dict[str, _Info], trouble, strict=False).items()
        }

"""Lessons as a file: what `meshpin train` writes, and the cache keeps."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from meshpin.errors import MeshpinError, naming
from meshpin.features.patches import DIMENSIONS
from meshpin.formats.arrays import read_arrays, write_arrays
from meshpin.learn.lessons import Lesson

VERSION = 1
TROUBLE = "is not a file from meshpin train"


def write_lessons(path: Path, lessons: Sequence[Lesson]) -> None:
    write_arrays(
        path,
        {
            "version": np.array(VERSION),
            "photos": np.array([lesson.photo for lesson in lessons]),
            "meshes": np.array([lesson.mesh for lesson in lessons]),
            "directions": np.array([lesson.direction for lesson in lessons]),
            "ends": np.cumsum([len(lesson.points) for lesson in lessons]),
            "points": np.concatenate([lesson.points for lesson in lessons]),
            "features": np.concatenate([lesson.features for lesson in lessons]),
        },
    )


def read_lessons(path: Path) -> list[Lesson]:
    arrays = read_arrays(path, TROUBLE)
    with naming(path, TROUBLE):
        if arrays["version"] > VERSION:
            raise MeshpinError(f"{path}: was written by a newer Meshpin; upgrade to use it")
        directions, count = arrays["directions"].reshape(-1, 3), arrays["ends"][-1]
        points, features = arrays["points"].reshape(count, 3), arrays["features"].reshape(count, DIMENSIONS)
        if not all(np.isfinite(values).all() for values in (directions, points, features)):
            raise ValueError("it holds a number that is not finite")
        parts = (np.split(values, arrays["ends"][:-1]) for values in (points, features))
        rows = zip(arrays["photos"].tolist(), arrays["meshes"].tolist(), directions, *parts, strict=True)
        return [Lesson(*row) for row in rows]

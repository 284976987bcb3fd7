"""Lessons as a file: what `meshpin train` writes, with FPM's weights beside them, and the cache keeps."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from meshpin.errors import naming
from meshpin.features.patches import DIMENSIONS
from meshpin.formats.arrays import write_arrays
from meshpin.learn.fpm_file import TROUBLE, Learned, fpm_arrays, read_trained
from meshpin.learn.lessons import Lesson


def write_lessons(path: Path, lessons: Sequence[Lesson], fpm: Sequence[Learned] = ()) -> None:
    write_arrays(
        path,
        {
            "photos": np.array([lesson.photo for lesson in lessons]),
            "meshes": np.array([lesson.mesh for lesson in lessons]),
            "directions": np.array([lesson.direction for lesson in lessons]),
            "ends": np.cumsum([len(lesson.points) for lesson in lessons]),
            "points": np.concatenate([lesson.points for lesson in lessons]),
            "features": np.concatenate([lesson.features for lesson in lessons]),
            **fpm_arrays(fpm),
        },
    )


def read_lessons(path: Path) -> list[Lesson]:
    arrays = read_trained(path)
    with naming(path, TROUBLE):
        directions, count = arrays["directions"].reshape(-1, 3), arrays["ends"][-1]
        points, features = arrays["points"].reshape(count, 3), arrays["features"].reshape(count, DIMENSIONS)
        parts = (np.split(values, arrays["ends"][:-1]) for values in (points, features))
        rows = zip(arrays["photos"].tolist(), arrays["meshes"].tolist(), directions, *parts, strict=True)
        return [Lesson(*row) for row in rows]

"""What FPM has learned of each model, as plain arrays: part of a trained file, and all of a project's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from meshpin.detect.fpm.terms import OBJECTNESS, Experience, Weights
from meshpin.errors import MeshpinError, naming
from meshpin.formats.arrays import read_arrays

VERSION = 1
TROUBLE = "is not a file from meshpin train"


@dataclass(frozen=True, eq=False)
class Learned:
    """A photo's proposals never use what was learned from it, so there is a set of weights without each fold."""

    mesh: str  # its digest
    parts: np.ndarray  # (parts, 3), as `find_parts` gave them
    weights: Weights
    without: tuple[Weights, ...]
    photos: tuple[str, ...]  # the digests of their pixels; photo n is in fold n modulo the number of folds
    files: tuple[str, ...]  # the hashes of their files

    def for_photo(self, digest: str) -> Weights:
        return self.without[self.photos.index(digest) % len(self.without)] if digest in self.photos else self.weights


def fpm_arrays(models: Sequence[Learned]) -> dict[str, np.ndarray]:
    arrays = {"version": np.array(VERSION), "fpm": np.array([model.mesh for model in models], str)}
    for number, model in enumerate(models):
        tables = {"parts": model.parts, "photos": np.array(model.photos), "files": np.array(model.files)}
        tables["terms"] = np.array([[*each.terms, each.bias] for each in (model.weights, *model.without)])
        for fold, each in enumerate((model.weights, *model.without)):
            tables |= {f"{name}_{fold}": values for name, values in vars(each.experience).items()}
        arrays |= {f"fpm_{number}_{name}": values for name, values in tables.items()}
    return arrays


def read_trained(path: Path) -> dict[str, np.ndarray]:
    arrays = read_arrays(path, TROUBLE)
    with naming(path, TROUBLE):
        if arrays["version"] > VERSION:
            raise MeshpinError(f"{path}: was written by a newer Meshpin; upgrade to use it")
        if not all(np.isfinite(values).all() for values in arrays.values() if values.dtype.kind == "f"):
            raise ValueError("it holds a number that is not finite")
    return arrays


def read_fpm(path: Path) -> dict[str, Learned]:
    """By the mesh's digest."""
    arrays = read_trained(path)
    with naming(path, TROUBLE):
        return {mesh: _learned(arrays, f"fpm_{n}_", mesh) for n, mesh in enumerate(map(str, arrays.get("fpm", ())))}


def _learned(arrays: dict[str, np.ndarray], prefix: str, mesh: str) -> Learned:
    def read(name: str, *shape: int) -> np.ndarray:
        return arrays[prefix + name].astype(float).reshape(shape)

    parts, sets = read("parts", -1, 3), []
    for fold, row in enumerate(read("terms", -1, 2 + len(parts) - OBJECTNESS)):
        ups = read(f"ups_{fold}", -1, 3)
        if not len(ups):
            raise ValueError("it holds weights learned from no pose")
        tables = read(f"look_{fold}", -1, 1 + len(parts)), read(f"axis_{fold}", 3), ups, read(f"sizes_{fold}", len(ups))
        sets.append(Weights(row[:-1], float(row[-1]), Experience(*tables)))
    whole, first, *others = sets
    return Learned(
        mesh, parts, whole, (first, *others), *(tuple(map(str, arrays[prefix + n])) for n in ("photos", "files"))
    )

"""BOP's results CSV."""

import csv
import io
import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from meshpin.errors import MeshpinError, naming
from meshpin.geometry import Pose

COLUMNS = ("scene_id", "im_id", "obj_id", "score", "R", "t", "time")


@dataclass(frozen=True, eq=False)
class Result:
    scene_id: int
    image_id: int
    object_id: int
    score: float
    camera_from_model: Pose
    seconds: float = -1
    intrinsics: np.ndarray | None = None  # the extra column `K`


def read_results(path: Path) -> list[Result]:
    """Read a results file. Its header is optional, as in BOP's own reader, and may use a spreadsheet's separator."""
    with naming(path, "cannot be read as BOP results"):
        text = path.read_text(encoding="utf-8-sig")
        separator = max(",;\t", key=text.count)
        rows = list(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True))
    names = [[cell.strip().lower() for cell in row] for row in rows]
    header = next((line for line, row in enumerate(names) if "scene_id" in row), -1)
    columns = names[header] if header >= 0 else [name.lower() for name in COLUMNS]
    if missing := [name for name in COLUMNS[:-1] if name.lower() not in columns]:
        raise MeshpinError(f"{path}: has no column {', '.join(missing)}")
    results = []
    for line, row in enumerate(rows[header + 1 :], header + 2):
        if any(cell.strip() for cell in row):
            with naming(path, f"line {line} is not a BOP result"):
                results.append(_result(dict(zip(columns, row, strict=False))))
    return results


def results_bytes(results: Iterable[Result], *, with_cameras: bool) -> bytes:
    lines = [",".join(COLUMNS + ("K",) * with_cameras)]
    for result in results:
        pose = result.camera_from_model
        cells = [result.scene_id, result.image_id, result.object_id, result.score, pose.rotation, pose.translation]
        cells += [result.seconds, *[result.intrinsics] * with_cameras]
        lines.append(",".join(" ".join(map(str, np.ravel(np.asarray(cell)).tolist())) for cell in cells))
    return "\n".join([*lines, ""]).encode()


def _result(cells: dict[str, str]) -> Result:
    def numbers(column: str, count: int) -> np.ndarray:
        values = [float(word) for word in cells.get(column, "").split()]
        if len(values) != count or not math.isfinite(sum(values)):
            raise ValueError(f"{column} should hold {count} finite number{'s' * (count > 1)}")
        return np.array(values)

    def whole(column: str) -> int:
        value = numbers(column, 1).item()
        if not value.is_integer():
            raise ValueError(f"{column} should be a whole number")
        return int(value)

    return Result(
        whole("scene_id"),
        whole("im_id"),
        whole("obj_id"),
        numbers("score", 1).item(),
        Pose(numbers("r", 9), numbers("t", 3)),
        numbers("time", 1).item() if cells.get("time", "").strip() else -1,
        numbers("k", 9).reshape(3, 3) if cells.get("k", "").strip() else None,
    )

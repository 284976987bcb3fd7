"""BOP's results CSV."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from meshpin.errors import naming
from meshpin.formats.table import Row, read_table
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
    """Read a results file. Its header is optional, as in BOP's own reader."""
    results = []
    for row in read_table(path, [], [name.lower() for name in (*COLUMNS, "K")], ["time", "k"], headless=True):
        with naming(path, f"line {row.line} is not a BOP result"):
            results.append(_result(row))
    return results


def results_bytes(results: Iterable[Result], *, with_cameras: bool) -> bytes:
    lines = [",".join(COLUMNS + ("K",) * with_cameras)]
    for result in results:
        pose = result.camera_from_model
        cells = [result.scene_id, result.image_id, result.object_id, result.score, pose.rotation, pose.translation]
        cells += [result.seconds, *[result.intrinsics] * with_cameras]
        lines.append(",".join(" ".join(map(str, np.ravel(np.asarray(cell)).tolist())) for cell in cells))
    return "\n".join([*lines, ""]).encode()


def _result(row: Row) -> Result:
    return Result(
        row.whole("scene_id"),
        row.whole("im_id"),
        row.whole("obj_id"),
        row.number("score"),
        Pose(np.array(row.numbers("r", 9)), np.array(row.numbers("t", 3))),
        row.number("time") if row.cells["time"] else -1,
        np.reshape(row.numbers("k", 9), (3, 3)) if row.cells["k"] else None,
    )

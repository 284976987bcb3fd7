"""BOP's detections JSON: boxes round objects."""

import math
from dataclasses import dataclass
from pathlib import Path

from meshpin.formats.json_file import read_json, write_json
from meshpin.geometry import Box


@dataclass(frozen=True)
class Detection:
    scene_id: int
    image_id: int
    bbox: Box
    category_id: int | None = None  # none: any of the photo's candidate models
    score: float = 1.0

    def __post_init__(self) -> None:
        if not math.isfinite(sum(self.bbox)):
            raise ValueError("a box holds a number that is not finite")


def read_detections(path: Path) -> list[Detection]:
    return read_json(path, list[Detection], "is not a list of BOP detections", strict=False)


def write_detections(path: Path, detections: list[Detection]) -> None:
    write_json(path, detections)

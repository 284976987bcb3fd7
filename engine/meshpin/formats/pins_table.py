"""Pins in a table: a photo, a model, a pixel and a point of the model on each row."""

from dataclasses import dataclass
from pathlib import Path

from meshpin.errors import MeshpinError, naming
from meshpin.formats.table import read_table
from meshpin.geometry import Pin


@dataclass(frozen=True)
class PinGroup:
    """The pins of one instance."""

    model: str
    instance: str  # tells apart several of one model in a photo
    pins: dict[int, Pin]  # by line


def read_pins(path: Path) -> dict[str, list[PinGroup]]:
    """By the photo's name. A row that repeats another counts once."""
    groups: dict[tuple[str, str, str], dict[Pin, int]] = {}
    for row in read_table(path, ["photo", "model", "instance"], list("uvxyz"), ["instance"]):
        with naming(path, f"line {row.line} is not a pin"):
            u, v, x, y, z = map(row.number, "uvxyz")
            key = row.text("photo"), row.text("model"), row.cells["instance"]
        groups.setdefault(key, {}).setdefault(Pin((x, y, z), (u, v)), row.line)
    if not groups:
        raise MeshpinError(f"{path}: has no pins under its header")
    photos: dict[str, list[PinGroup]] = {}
    for (photo, model, instance), lines in groups.items():
        photos.setdefault(photo, []).append(PinGroup(model, instance, {line: pin for pin, line in lines.items()}))
    return photos

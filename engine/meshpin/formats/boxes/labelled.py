"""A box as any of the formats gives it."""

import math
from dataclasses import dataclass, field

from meshpin.geometry import Box

WHOLE = (1.0, 1.0)  # the frame of a box that is measured in shares of its photo


@dataclass(frozen=True)
class LabelledBox:
    """Names and numbers are the file's own."""

    photo: str | tuple[int, int]  # a file name or path, with or without its suffix; or BOP's scene and image numbers
    label: str  # the class's name, or its number where there is no name; empty for any class
    bounds: Box  # with 0 at the photo's edge, not at the middle of its first pixel
    score: float | None = None
    frame: tuple[float, float] | None = None  # the width and height that the file takes the photo to have
    alias: str = ""  # another name for the photo, if the first names none

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, (*self.bounds, self.score or 0, *(self.frame or ())))):
            raise ValueError("a box holds a number that is not finite")
        if self.frame and min(self.frame) <= 0:  # as tools write it when they could not open the photo
            object.__setattr__(self, "frame", None)


@dataclass(frozen=True)
class Names:
    """What a file's numbers stand for."""

    photos: dict[str, tuple[str, tuple[float, float] | None]] = field(default_factory=dict)  # a name and a frame
    classes: dict[str, str] = field(default_factory=dict)

    def label(self, number: str) -> str:
        return self.classes.get(number, number)


def number(text: str, what: str) -> float:
    """A decimal comma is a point: no number here is large enough for a mark between thousands."""
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{what} is {text[:40]!r}, which is not a number")
    return value

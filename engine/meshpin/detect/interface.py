"""What the pipeline asks of a detector."""

from collections.abc import Generator
from typing import NamedTuple, Protocol, TypeVar

from meshpin.formats.photo import Photo
from meshpin.geometry import Box, Model, Proposal

T = TypeVar("T")
Work = Generator[str, None, T]  # yields what it is doing, often enough to be cancelled, and returns its result


class Region(NamedTuple):
    box: Box
    handicap: float  # what clutter in this photo scores by chance: it is taken from the scores of poses found here


class Detector(Protocol):
    def regions(self, photo: Photo, model: Model, count: int) -> Work[list[Region]]:
        """Up to `count` separate places in the whole photo where the model may be, best first."""

    def propose(self, photo: Photo, model: Model, box: Box, count: int, *, drawn: bool) -> Work[list[Proposal]]:
        """Up to `count` different poses in a box, best first. A `drawn` box is evidence; a region is only a place."""

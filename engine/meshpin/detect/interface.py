"""What the pipeline asks of a detector."""

from collections.abc import Callable, Generator
from typing import NamedTuple, Protocol, TypeVar

from meshpin.formats.photo import Photo
from meshpin.geometry import Box, Model, Proposal
from meshpin.geometry.placements import Placements

S = TypeVar("S")
T = TypeVar("T")
U = TypeVar("U")
Work = Generator[str, None, T]  # yields what it is doing, often enough to be cancelled, and returns its result


def finish(work: Generator[object, None, T]) -> T:
    """Run to the end, unwatched."""
    try:
        while True:
            next(work)
    except StopIteration as done:
        return done.value


def telling(work: Generator[S, None, T], text: Callable[[S], U]) -> Generator[U, None, T]:
    """Put a generator's progress into words."""
    try:
        while True:
            yield text(next(work))
    except StopIteration as done:
        return done.value


class Region(NamedTuple):
    box: Box
    handicap: float  # what clutter in this photo scores by chance: it is taken from the scores of poses found here
    poses: Placements  # the rough ones that made it stand out


class Detector(Protocol):
    def regions(self, photo: Photo, model: Model, count: int, click: Box | None = None) -> Work[list[Region]]:
        """Up to `count` separate places where the model may be, in the whole photo or under a click, best first."""

    def propose(self, photo: Photo, model: Model, box: Box, count: int, *, drawn: bool) -> Work[list[Proposal]]:
        """Up to `count` different poses in a box, best first. A `drawn` box is evidence; a region is only a place."""

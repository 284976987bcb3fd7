"""What the engine is asked, and what it reports as it works. All of it is plain data that can cross processes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from meshpin.choices import DetectMethod, RefineMethod, check_choice
from meshpin.choices import DeviceName as DeviceName
from meshpin.errors import MeshpinError
from meshpin.geometry import Box, Proposal
from meshpin.pipeline.fpm_events import Explanation, ModelTrained, TooFew


@dataclass(frozen=True)
class Search:
    """Look for a model in a box, under a click (a box of no size), or in the whole photo.

    Models that are looked for in the same box compete for it.
    """

    model: str
    box: Box | None = None
    outside: bool = False  # the box is another detector's, so it may be loose or hold only part of the object
    score: float | None = None  # that detector's


@dataclass(frozen=True)
class DetectOptions:
    method: DetectMethod = "auto"
    top: int = 5  # proposals kept for each search
    refine: bool = True
    seed: int = 0
    unknown_below: float | None = None  # the score under which an outside box has no viewpoint; None: the method's own

    def __post_init__(self) -> None:
        check_choice("the method", self.method, DetectMethod)
        if self.top < 1:
            raise MeshpinError(f"top must be at least 1, not {self.top}")


@dataclass(frozen=True)
class RefineOptions:
    method: RefineMethod = "auto"
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice("the method", self.method, RefineMethod)


@dataclass(frozen=True)
class Progress:
    text: str
    fraction: float  # of the whole job
    seconds_left: float | None = None  # of a batch, once its pace is known


@dataclass(frozen=True)
class Found:
    """All the job's proposals so far. It supersedes the last `Found`, and a finished job ends with one.

    From a detection they come search by search, best first in each; from a refinement, one for each start, in order.
    """

    proposals: tuple[Proposal, ...]


@dataclass(frozen=True)
class Sampled:
    """One step of a refinement: where each of its chains is, and the best pose so far.

    Each stage has its own kind of score. In "mcmc" the best never gets worse; in "snap" it is judged afresh.
    """

    start: int  # the index of the start being refined
    step: int  # from 0, the start itself
    steps: int
    chains: tuple[Proposal, ...]
    best: Proposal
    stage: Literal["mcmc", "snap"] = "mcmc"


@dataclass(frozen=True)
class Notice:
    """Something that the user should know, which does not stop the job."""

    text: str


@dataclass(frozen=True, eq=False)
class TemplateSeen:
    """The NZ-WHO template of one pose, and the photo as a camera aimed at that pose sees it."""

    weights: np.ndarray  # (rows, columns, 9): for gradients from 0 to 160 degrees, clockwise from the right
    shares: np.ndarray  # (rows, columns): what each cell adds to the score
    under: np.ndarray  # RGB: the photo under the template
    scores: np.ndarray  # (side, side): with the template's middle in each cell of `around`; the pose is at the centre
    around: np.ndarray  # RGB


Event = Progress | Found | Sampled | Notice | TemplateSeen | Explanation | ModelTrained | TooFew


def as_events(work: Iterable[str | Event], fraction: float) -> Iterator[Event]:
    """Work that says what it is doing, as progress at that `fraction` of the job."""
    return (Progress(step, fraction) if isinstance(step, str) else step for step in work)

"""What FPM reports of its training and of a score, as plain data."""

from dataclasses import dataclass

Pixel = tuple[float, float]


@dataclass(frozen=True)
class HeldOut:
    """Whole photos searched with weights that had not seen them, by the measures of `meshpin evaluate`."""

    ar: float
    pose_ap: float
    right: int  # accepted poses for which one of the first five proposals was correct


@dataclass(frozen=True)
class ModelTrained:
    model: str
    poses: int
    photos: int
    held_out_poses: int
    held_out_photos: int
    before: HeldOut
    after: HeldOut

    def __str__(self) -> str:
        before, after = self.before, self.after
        return (
            f"FPM learned {self.model} from {self.poses} poses in {self.photos} photos. "
            f"On {self.held_out_photos} held-out photos, ar went from {before.ar:.2f} to {after.ar:.2f}, "
            f"and pose AP from {before.pose_ap:.2f} to {after.pose_ap:.2f}"
        )


@dataclass(frozen=True)
class TooFew:
    model: str
    reason: str

    def __str__(self) -> str:
        return f"FPM has too few poses of {self.model} to train on: {self.reason}"


@dataclass(frozen=True)
class PartScore:
    """One of a model's parts, under one pose. A hidden part scores nothing."""

    visible: bool
    expected: Pixel  # where the pose puts it
    found: Pixel  # where its template scored best, net of the cost of moving there
    side: float  # of its template, in the photo's pixels
    score: float  # in standard deviations above what clutter reaches
    weight: float


@dataclass(frozen=True)
class Explanation:
    """Why FPM scores a pose as it does (eq. 1)."""

    shares: dict[str, float]  # weight times term, summed by group: root, parts, objectness, quality, look, habits, bias
    parts: tuple[PartScore, ...]
    root: float  # its template's score, in standard deviations
    window: tuple[float, float, float, float] | None  # the selective-search window that gave the objectness
    trained: bool

    @property
    def score(self) -> float:
        """A proposal's own is less by what its box, or a better proposal in the same place, holds against it."""
        return sum(self.shares.values())

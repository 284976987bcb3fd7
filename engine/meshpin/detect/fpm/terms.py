"""The terms of eq. 1, and the weights that make one score of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

# A row of terms is the root, each part, and then these.
OBJECTNESS, OVERLAP, NORM, FACES, SIZE, LIKE_INSIDE, LIKE_AROUND, LIKE_PARTS, USUAL_SIZE, USUAL_TILT = range(-10, 0)
ROOT, PARTS, CONTEXT = 0, slice(1, OBJECTNESS), slice(OBJECTNESS, None)
GROUPS = {
    "objectness": slice(OBJECTNESS, NORM),
    "quality": slice(NORM, LIKE_INSIDE),
    "look": slice(LIKE_INSIDE, USUAL_SIZE),
    "habits": slice(USUAL_SIZE, None),
}
EXPERIENCE = slice(LIKE_INSIDE, None)  # the terms that are not the paper's


@dataclass(frozen=True, eq=False)
class Experience:
    """How a model looked and stood in the accepted photos. Like the parts' importance, it is shared by all views."""

    look: np.ndarray  # (dimensions + 1, 1 + parts): discriminants of patches, for the model and then for each part
    axis: np.ndarray  # (3,): the model's up
    ups: np.ndarray  # (poses, 3): that, in the camera's axes
    sizes: np.ndarray  # (poses,): the logarithm of its apparent diameter over the photo's longer side


@dataclass(frozen=True, eq=False)
class Weights:
    """Alpha, beta and gamma in one row, for one model. Once learned, 0 is the SVM's boundary and 1 its margin."""

    terms: np.ndarray
    bias: float
    experience: Experience | None = None

    @classmethod
    def untrained(cls, parts: int) -> Self:
        terms = np.zeros(1 + parts - OBJECTNESS)
        terms[ROOT], terms[PARTS] = 0.15, 1.0 / parts
        terms[[OBJECTNESS, OVERLAP, NORM, FACES, SIZE]] = 0.2, 1.0, 0.5, 0.2, 0.1
        terms[EXPERIENCE] = 0.5, -0.3, 4.0, 0.1, 0.1  # these count once there is experience: learning starts from them
        return cls(terms, -2.0)

    @property
    def alpha(self) -> np.ndarray:
        """The parts' importance, which all views share."""
        return self.terms[PARTS]

    def __call__(self, terms: np.ndarray) -> np.ndarray:
        return terms @ self.terms + self.bias

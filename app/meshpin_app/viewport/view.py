"""Which part of the photo is on the screen."""

import numpy as np
from numpy.typing import ArrayLike

from meshpin.geometry import Box

MARGIN = 8
GREATEST_SCALE = 64.0


class View:
    """Screen points are the widget's, from its top-left corner. In the photo, integers are pixel centres."""

    def __init__(self) -> None:
        self.screen = np.ones(2)
        self.photo = np.ones(2)
        self.scale = 1.0  # screen points to a photo pixel
        self.corner = np.zeros(2)  # the photo's outer top-left corner, on the screen
        self.fitted = True  # and so to be fitted again when the screen changes

    def to_photo(self, points: ArrayLike) -> np.ndarray:
        return (np.asarray(points) - self.corner) / self.scale - 0.5

    def to_screen(self, pixels: ArrayLike) -> np.ndarray:
        return (np.asarray(pixels) + 0.5) * self.scale + self.corner

    def box_between(self, one: ArrayLike, other: ArrayLike) -> Box:
        """The part of the photo between two screen points."""
        return Box.around(self.to_photo(np.array([one, other])).clip(-0.5, self.photo - 0.5))

    @property
    def visible(self) -> Box:
        return self.box_between((0, 0), self.screen)

    def holds(self, pixel: np.ndarray) -> bool:
        return bool(((pixel >= -0.5) & (pixel <= self.photo - 0.5)).all())

    def closer(self, pixel: np.ndarray, side: float) -> "View":
        """A square view about a pixel, magnified enough to tell pixels apart, but no more than shows a shape."""
        view = View()
        view.screen, view.photo, view.fitted = np.full(2, side), self.photo, False
        view.scale = max(min(4 * self.scale, 6), 2 * self.scale, 2)
        view.corner = side / 2 - (pixel + 0.5) * view.scale
        return view

    def frame(self, box: Box) -> None:
        """Show a part of the photo, with room round it."""
        self.scale = min(float((0.75 * self.screen / np.maximum(box[2:], 1)).min()), GREATEST_SCALE)
        self.corner, self.fitted = self.screen / 2 - (box.centre + 0.5) * self.scale, False

    def show_photo(self, size: tuple[int, int]) -> None:
        self.photo = np.array(size, float)
        self.fit()

    def resize(self, size: tuple[int, int]) -> None:
        self.corner += (size - self.screen) / 2
        self.screen = np.array(size, float)
        if self.fitted:
            self.fit()

    def fit(self) -> None:
        self.scale, self.fitted = self._fitting_scale(), True
        self.corner = (self.screen - self.photo * self.scale) / 2

    def zoom(self, factor: float, about: np.ndarray) -> None:
        scale = min(max(self.scale * factor, min(self._fitting_scale() / 2, 1)), GREATEST_SCALE)
        self.corner = about + (self.corner - about) * scale / self.scale
        self.scale, self.fitted = scale, False

    def pan(self, shift: np.ndarray) -> None:
        """The photo can be pushed until its edge is in the middle of the screen, so that it is never lost."""
        limits = self.screen / 2 - self.photo * self.scale, self.screen / 2
        low, high = np.minimum(limits[0], self.corner), np.maximum(limits[1], self.corner)
        self.corner, self.fitted = (self.corner + shift).clip(low, high), False

    def _fitting_scale(self) -> float:
        return float((np.maximum(self.screen - 2 * MARGIN, 1) / self.photo).min())

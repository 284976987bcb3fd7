"""Maps from each pixel to a place, through a lens: exact at knots, between which a lens is nearly straight."""

import cv2
import numpy as np


def knots_over(size: tuple[int, int], step: int) -> np.ndarray:
    """(rows, columns, 2) pixels, `step` apart, that reach beyond every edge of a picture."""
    return np.stack(np.meshgrid(*((np.arange(-1, side // step + 2) + 0.5) * step - 0.5 for side in size)), -1)


def between_knots(places: np.ndarray, size: tuple[int, int], step: int) -> tuple[np.ndarray, np.ndarray]:
    """The x and y of every pixel, for `cv2.remap`, from the `places` of the knots."""
    width, height = size
    x, y = (cv2.resize(places[..., axis].astype(np.float32), None, fx=step, fy=step) for axis in (0, 1))
    return x[step : step + height, step : step + width], y[step : step + height, step : step + width]

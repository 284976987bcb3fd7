"""Drawing a photo of any size."""

from itertools import product

import numpy as np
from vispy import gloo

from meshpin_app.model.assets import Pyramid
from meshpin_app.viewport.quads import Quads
from meshpin_app.viewport.view import View

TILE = 2046  # with a border of one pixel, it fits the smallest texture limit in use
SQUARE_PIXELS = 4  # the magnification from which pixels are drawn as squares, once the user has zoomed


def level_for(pyramid: Pyramid, magnification: float) -> int:
    """The smallest level that has a pixel for each of the screen's."""
    return int(np.clip(-np.log2(magnification), 0, len(pyramid) - 1))


class PhotoLayer:
    """Draws the level of the pyramid that suits the zoom, in tiles that are uploaded when first seen."""

    def __init__(self, quads: Quads) -> None:
        self._quads = quads
        self._pyramid: Pyramid | None = None
        self._tiles: dict[tuple[int, int, int], gloo.Texture2D] = {}

    def draw(self, pyramid: Pyramid, view: View, pixel_ratio: float) -> None:
        if pyramid is not self._pyramid:
            for texture in self._tiles.values():
                texture.delete()
            self._pyramid, self._tiles = pyramid, {}
        magnification = view.scale * pixel_ratio
        level = level_for(pyramid, magnification)
        size = np.array(pyramid[level].shape[1::-1])
        texel = view.photo / size * view.scale
        for left, top in product(range(0, size[0], TILE), range(0, size[1], TILE)):
            start = np.array([left, top])
            stop = np.minimum(start + TILE, size)
            corners = (view.corner + np.array([start, stop]) * texel).clip(0, view.screen)
            if (corners[0] >= corners[1]).any():
                continue
            low, high = np.maximum(start - 1, 0), np.minimum(stop + 1, size)  # the border hides the seams
            if (level, left, top) not in self._tiles:
                pixels = np.ascontiguousarray(pyramid[level][low[1] : high[1], low[0] : high[0]])
                self._tiles[level, left, top] = gloo.Texture2D(pixels)
            texture = self._tiles[level, left, top]
            texture.interpolation = "nearest" if magnification >= SQUARE_PIXELS and not view.fitted else "linear"
            self._quads.draw(texture, corners, view, ((corners - view.corner) / texel - low) / (high - low))

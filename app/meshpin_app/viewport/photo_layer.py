"""Drawing a photo of any size."""

from itertools import product

import numpy as np
from vispy import gloo

from meshpin_app.model.assets import Pyramid
from meshpin_app.viewport.view import View

TILE = 2046  # with a border of one pixel, it fits the smallest texture limit in use
SQUARE_PIXELS = 4  # the magnification from which pixels are drawn as squares

_VERTEX = """
attribute vec2 corner;
uniform vec4 on_screen;  // left, top, right and bottom, from 0 to 1
uniform vec4 in_texture;
varying vec2 uv;
void main() {
    uv = mix(in_texture.xy, in_texture.zw, corner);
    gl_Position = vec4((mix(on_screen.xy, on_screen.zw, corner) * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
"""
_FRAGMENT = """
uniform sampler2D tile;
varying vec2 uv;
void main() { gl_FragColor = vec4(texture2D(tile, uv).rgb, 1.0); }
"""


class PhotoLayer:
    """Draws the level of the pyramid that suits the zoom, in tiles that are uploaded when first seen."""

    def __init__(self) -> None:
        self._program = gloo.Program(_VERTEX, _FRAGMENT)
        self._program["corner"] = np.array([[0, 0], [1, 0], [0, 1], [1, 1]], np.float32)
        self._pyramid: Pyramid | None = None
        self._tiles: dict[tuple[int, int, int], gloo.Texture2D] = {}

    def draw(self, pyramid: Pyramid, view: View, pixel_ratio: float) -> None:
        if pyramid is not self._pyramid:
            for texture in self._tiles.values():
                texture.delete()
            self._pyramid, self._tiles = pyramid, {}
        magnification = view.scale * pixel_ratio
        level = int(np.clip(-np.log2(magnification), 0, len(pyramid) - 1))
        size = np.array(pyramid[level].shape[1::-1])
        texel = view.photo / size * view.scale
        for left, top in product(range(0, size[0], TILE), range(0, size[1], TILE)):
            start = np.array([left, top])
            stop = np.minimum(start + TILE, size)
            on_screen = (view.corner + np.array([start, stop]) * texel) / view.screen
            if (on_screen[0] > 1).any() or (on_screen[1] < 0).any():
                continue
            low, high = np.maximum(start - 1, 0), np.minimum(stop + 1, size)  # the border hides the seams
            if (level, left, top) not in self._tiles:
                pixels = np.ascontiguousarray(pyramid[level][low[1] : high[1], low[0] : high[0]])
                self._tiles[level, left, top] = gloo.Texture2D(pixels)
            texture = self._tiles[level, left, top]
            texture.interpolation = "nearest" if magnification >= SQUARE_PIXELS else "linear"
            self._program["tile"] = texture
            self._program["on_screen"] = on_screen.ravel()
            self._program["in_texture"] = ((np.array([start, stop]) - low) / (high - low)).ravel()
            self._program.draw("triangle_strip")

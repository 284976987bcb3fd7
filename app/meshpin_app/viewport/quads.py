"""Drawing a texture in a rectangle."""

import numpy as np
from vispy import gloo

from meshpin_app.viewport.view import View

WHOLE = np.array([[0, 0], [1, 1]])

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
uniform sampler2D image;
uniform float opacity;
varying vec2 uv;
void main() { gl_FragColor = texture2D(image, uv) * opacity; }
"""


class Quads:
    def __init__(self) -> None:
        self._program = gloo.Program(_VERTEX, _FRAGMENT)
        self._program["corner"] = np.array([[0, 0], [1, 0], [0, 1], [1, 1]], np.float32)

    def draw(
        self, texture: gloo.Texture2D, corners: np.ndarray, view: View, part: np.ndarray = WHOLE, opacity: float = 1
    ) -> None:
        """`corners` are the top left and bottom right on the screen. Colours are premultiplied by any alpha."""
        self._program["image"], self._program["opacity"] = texture, opacity
        self._program["on_screen"], self._program["in_texture"] = (corners / view.screen).ravel(), part.ravel()
        self._program.draw("triangle_strip")

"""Drawing thin, smooth lines that show on any background."""

from collections.abc import Sequence

import numpy as np
from vispy import gloo

from meshpin_app.viewport.marks import Lines
from meshpin_app.viewport.view import View

HALO_WIDTH = 1.6  # the dark rim, both sides together
HALO_OPACITY = 0.4
MARGIN = 4  # screen points: lines further outside the screen are not sent to be drawn

_VERTEX = """
attribute vec2 point;
attribute vec3 side;  // a unit normal, and +1 or -1
attribute vec4 colour;
attribute float width;
uniform vec2 screen;
uniform vec3 halo;  // what a pass adds to the width, and multiplies the colour and the opacity by
varying vec4 paint;
varying vec2 across;  // from the middle of the line: to here, and to its edge
void main() {
    float edge = (width + halo.x) / 2.0;
    paint = vec4(colour.rgb * halo.y, colour.a * halo.z);
    across = vec2(side.z * (edge + 1.0), edge);
    gl_Position = vec4(((point + side.xy * across.x) / screen * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
"""
_FRAGMENT = """
uniform float pixel_ratio;
varying vec4 paint;
varying vec2 across;
void main() {
    gl_FragColor = vec4(paint.rgb, 1.0) * paint.a * clamp((across.y - abs(across.x)) * pixel_ratio + 0.5, 0.0, 1.0);
}
"""
_CORNER = np.dtype([("point", "f4", 2), ("side", "f4", 3), ("colour", "f4", 4), ("width", "f4")])
_ENDS, _SIDES = [0, 0, 1, 1, 0, 1], [-1, 1, -1, -1, 1, 1]  # the two triangles of a segment


class LineLayer:
    def __init__(self) -> None:
        self._program = gloo.Program(_VERTEX, _FRAGMENT)
        self._buffer = gloo.VertexBuffer(np.zeros(1, _CORNER))

    def draw(self, lines: Sequence[Lines], view: View, pixel_ratio: float) -> None:
        corners = [_corners(each, view) for each in lines if len(each.segments)]
        if not any(map(len, corners)):
            return
        self._buffer.set_data(np.concatenate(corners).view(_CORNER).ravel())
        self._program.bind(self._buffer)
        self._program["screen"], self._program["pixel_ratio"] = view.screen, pixel_ratio
        for halo in ((HALO_WIDTH, 0, HALO_OPACITY), (0, 1, 1)):
            self._program["halo"] = halo
            self._program.draw("triangles")


def _corners(lines: Lines, view: View) -> np.ndarray:
    """(segments, 6, the numbers of a `_CORNER`) float32."""
    ends = view.to_screen(lines.segments)
    start, stop = ends[:, 0], ends[:, 1]
    ends = ends[((np.maximum(start, stop) > -MARGIN) & (np.minimum(start, stop) < view.screen + MARGIN)).all(-1)]
    x, y = (ends[:, 1] - ends[:, 0]).T
    length = np.maximum(np.hypot(x, y), 1e-9)
    paint = *(channel / 255 for channel in bytes.fromhex(lines.colour[1:])), lines.opacity
    corners = np.empty((len(ends), 6, 10), np.float32)
    corners[:] = [(0, 0, 0, 0, side, *paint, lines.width) for side in _SIDES]
    corners[..., 0], corners[..., 1] = ends[:, _ENDS, 0], ends[:, _ENDS, 1]
    corners[..., 2], corners[..., 3] = (-y / length)[:, None], (x / length)[:, None]
    return corners

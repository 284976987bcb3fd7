"""Drawing one frame of the viewport, layer on layer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QSize
from PySide6.QtOpenGL import QOpenGLFramebufferObject
from vispy import gloo

from meshpin.geometry import Proposal
from meshpin_app.look import theme
from meshpin_app.model.assets import Pyramid
from meshpin_app.viewport.display import Display, Mode
from meshpin_app.viewport.line_layer import LineLayer
from meshpin_app.viewport.marks import WHITE, Lines, Mark, Tag, path, ticks
from meshpin_app.viewport.overlay import FITS, Overlay
from meshpin_app.viewport.photo_layer import PhotoLayer
from meshpin_app.viewport.picture_layer import PictureLayer
from meshpin_app.viewport.quads import Quads
from meshpin_app.viewport.tag_layer import HEIGHT, TagLayer, tag_width
from meshpin_app.viewport.view import View

OPACITIES: dict[Mode, float] = {"outline": 0, "translucent": 0.35, "textured": 0.8, "blink": 1}  # of surfaces
WHILE_ALIGNING = 0.3  # the most, so that what the model is being brought to stays in sight
ROUGH_DENSITY = 0.5  # samples of a surface to a screen point meanwhile. The lines stay exact
LOUPE_SIDE = 168
LOUPE_GAP = 36  # from the cursor
CORNER_GAP = 10


@dataclass(frozen=True, eq=False)
class Frame:
    photo: Pyramid
    display: Display
    marks: Callable[[View], Sequence[Mark]]  # all but the instances
    trials: Sequence[Proposal]
    loupe: np.ndarray | None  # the pixel that it shows
    bare: bool  # nothing but the photo
    blinked: bool  # the half of a blink without the models
    aligning: bool


class Painter:
    def __init__(self, overlay: Overlay) -> None:
        self._overlay, quads = overlay, Quads()
        self._photo, self._pictures = PhotoLayer(quads), PictureLayer(quads)
        self._lines, self._tags = LineLayer(), TagLayer(quads)
        self._kept: QOpenGLFramebufferObject | None = None  # the bare photo, as it was last drawn
        self._kept_photo: Pyramid | None = None
        self._kept_placing: object = None
        self.tags: list[Tag] = []  # of the last frame
        self.loupe: tuple[np.ndarray, View] | None = None  # its top left on the screen, and what it shows

    def draw(self, frame: Frame | None, view: View, size: tuple[int, int], ratio: float) -> None:
        """`size` is in the display's pixels, of which there are `ratio` to a screen point."""
        gloo.set_viewport(0, 0, *size)
        gloo.set_state(blend=False, depth_test=False, scissor_test=False, blend_func=("one", "one_minus_src_alpha"))
        self.tags, self.loupe = [], None
        if frame is None:
            _clear()
            return
        self._draw_photo(frame.photo, view, size, ratio)
        gloo.set_state(blend=True)
        lines = [] if frame.bare else self._draw_overlays(frame, view, ratio)
        if frame.loupe is not None:
            self._draw_loupe(frame, frame.loupe, lines, view, size[1], ratio)

    def _draw_photo(self, photo: Pyramid, view: View, size: tuple[int, int], ratio: float) -> None:
        """Most frames move only what is on top. Without a graphics card, copying is far quicker than sampling."""
        placing = view.scale, *view.corner, view.fitted, size, theme.current()
        if self._kept is None or self._kept.size() != QSize(*size):
            self._kept = QOpenGLFramebufferObject(*size)
        if photo is self._kept_photo and placing == self._kept_placing:
            _copy(self._kept, None)
            return
        _clear()
        self._photo.draw(photo, view, ratio)
        _copy(None, self._kept)
        self._kept_photo, self._kept_placing = photo, placing

    def _draw_overlays(self, frame: Frame, view: View, ratio: float) -> list[Lines]:
        """Returns the lines of the instances."""
        mode, fit = frame.display.mode, frame.display.fit
        blinking = mode == "blink" and not frame.aligning
        if OPACITIES[mode] and not (blinking and frame.blinked):
            surfaces = self._overlay.surfaces(tinted=mode == "translucent", rough=frame.aligning)
            density, opacity = (ROUGH_DENSITY, WHILE_ALIGNING) if frame.aligning else (ratio, OPACITIES[mode])
            self._pictures.draw(surfaces, view, density, opacity)
        lines = (
            [] if blinking else self._overlay.lines(frame.trials, view, frame.photo if fit else None, frame.aligning)
        )
        marks = [*frame.marks(view), *(self._legend(view) if lines else ()), *_zoom(view)]
        self.tags = [mark for mark in marks if isinstance(mark, Tag)]
        self._lines.draw([*lines, *(mark for mark in marks if isinstance(mark, Lines))], view, ratio)
        self._tags.draw(self.tags, view, ratio)
        return lines

    def _draw_loupe(
        self, frame: Frame, pixel: np.ndarray, lines: list[Lines], view: View, height: int, ratio: float
    ) -> None:
        """Above and right of the pixel, or on its other side where the screen ends."""
        side, spot = round(LOUPE_SIDE * ratio), view.to_screen(pixel)
        before, after = spot - LOUPE_GAP - LOUPE_SIDE, spot + LOUPE_GAP
        x = after[0] if after[0] + LOUPE_SIDE < view.screen[0] else before[0]
        left, top = np.rint(np.array([x, before[1] if before[1] > 0 else after[1]]) * ratio).astype(int).tolist()
        close = view.closer(pixel, side / ratio)
        self.loupe = np.array([left, top]) / ratio, close
        for confine in (gloo.set_viewport, gloo.set_scissor):
            confine(left, height - top - side, side, side)
        gloo.set_state(scissor_test=True)
        _clear()
        self._photo.draw(frame.photo, close, ratio)
        border = path(close.to_photo(np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * close.screen), closed=True)
        faint = [replace(each, width=min(each.width, 1), opacity=0.6 * each.opacity) for each in lines]
        self._lines.draw([*faint, Lines(ticks(pixel, 4, 16, close), WHITE, 1.2), Lines(border, WHITE, 3)], close, ratio)
        gloo.set_state(scissor_test=False)

    def _legend(self, view: View) -> list[Tag]:
        tags, left = [], CORNER_GAP
        for fit, share in self._overlay.fit_shares.items():
            name, colour, _ = FITS[fit]
            width = tag_width(text := f"{name} {share:.0%}")
            tags.append(Tag(text, np.array([left + width / 2, view.screen[1] - CORNER_GAP - HEIGHT / 2]), colour))
            left += width + 6
        return tags


def _copy(source: QOpenGLFramebufferObject | None, target: QOpenGLFramebufferObject | None) -> None:
    """None is the screen."""
    gloo.flush()  # vispy queues its commands, and Qt does not
    QOpenGLFramebufferObject.blitFramebuffer(target, source)  # type: ignore[arg-type]


def _clear() -> None:
    gloo.clear(theme.current().canvas, depth=False, stencil=False)


def _zoom(view: View) -> list[Tag]:
    text = f"{view.scale:.0%}"
    return [] if view.fitted else [Tag(text, view.screen - CORNER_GAP - np.array([tag_width(text), HEIGHT]) / 2)]

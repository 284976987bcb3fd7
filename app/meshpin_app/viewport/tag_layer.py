"""Drawing a few letters over the photo."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QImage, QPainter
from vispy import gloo

from meshpin_app.viewport.marks import Tag
from meshpin_app.viewport.quads import Quads
from meshpin_app.viewport.view import View

HEIGHT = 16
KEPT = 200  # textures


def tag_width(text: str) -> int:
    return max(QFontMetrics(_font()).horizontalAdvance(text) + 9, HEIGHT)


class TagLayer:
    def __init__(self, quads: Quads) -> None:
        self._quads = quads
        self._textures: dict[tuple[str, str, float], gloo.Texture2D] = {}

    def draw(self, tags: Sequence[Tag], view: View, pixel_ratio: float) -> None:
        while len(self._textures) > KEPT:
            self._textures.pop(next(iter(self._textures))).delete()
        for tag in tags:
            key = tag.text, tag.colour, pixel_ratio
            if key not in self._textures:
                self._textures[key] = gloo.Texture2D(_plate(*key))
            size = np.array(self._textures[key].shape[1::-1])
            corner = np.rint(tag.centre * pixel_ratio - size / 2)  # on whole pixels, to stay sharp
            self._quads.draw(self._textures[key], np.array([corner, corner + size]) / pixel_ratio, view)


def _font() -> QFont:
    font = QFont()
    font.setPixelSize(11)
    font.setBold(True)
    return font


def _plate(text: str, colour: str, pixel_ratio: float) -> np.ndarray:
    rect = QRectF(0, 0, tag_width(text), HEIGHT)
    image = QImage((rect.size() * pixel_ratio).toSize(), QImage.Format.Format_RGBA8888_Premultiplied)
    image.setDevicePixelRatio(pixel_ratio)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(20, 21, 23, 205))
        painter.drawRoundedRect(rect, HEIGHT / 2, HEIGHT / 2)
        painter.setPen(QColor(colour))
        painter.setFont(_font())
        painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, text)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)

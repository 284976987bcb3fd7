"""The selected model in 3D, standing on its up axis."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QWidget

from meshpin.geometry import Mesh, UpAxis
from meshpin.render.pictures import portrait
from meshpin_app.look import theme
from meshpin_app.look.widgets import pixmap
from meshpin_app.model.selection import Selection

ORBIT_RATE = 0.6  # degrees for each point dragged


@lru_cache(maxsize=128)
def model_pixmap(mesh: Mesh, up: UpAxis, side: int, orbit: tuple[float, ...] = ()) -> QPixmap:
    return pixmap(portrait(mesh, up, (side, side), *orbit))


class ModelView(QWidget):
    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self._selection = selection
        self._last = QPointF()
        self.setFixedHeight(140)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.setToolTip("Drag to orbit. The model should stand upright here: if not, change its up axis.")
        selection.changed.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        model, assets, colours = self._selection.model, self._selection.assets, theme.current()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.line))
            painter.drawRoundedRect(self.rect(), 6, 6)
            if model and (mesh := assets.mesh(model.id)):
                side = min(self.width(), self.height())
                picture = model_pixmap(mesh, model.up, round(side * self.devicePixelRatioF()), self._selection.orbit)
                painter.drawPixmap((self.width() - side) // 2, (self.height() - side) // 2, side, side, picture)
                if self._selection.any_model:  # then the list does not say which this is
                    painter.setPen(QColor(colours.text))
                    name = self.fontMetrics().elidedText(model.name, Qt.TextElideMode.ElideMiddle, self.width() - 16)
                    painter.drawText(self.rect().adjusted(8, 6, -8, -6), Qt.AlignmentFlag.AlignTop, name)
            else:
                text = (
                    (assets.error(model) or "Loading…") if model else "Drop a CAD model here:\nOBJ, PLY, STL, OFF, glTF"
                )
                painter.setPen(QColor(colours.text))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(8, 8, -8, -8), flags, text)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._last = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        shift, self._last = (event.position() - self._last) * ORBIT_RATE, event.position()
        azimuth, elevation = self._selection.orbit
        self._selection.orbit = azimuth - shift.x(), float(np.clip(elevation + shift.y(), -90, 90))
        self.update()

"""A window beside the main one: what the selected instance's NZ-WHO template looks for, and where it finds it."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QGridLayout, QWidget

from meshpin.pipeline.events import TemplateSeen
from meshpin_app.jobs.pose_watch import TemplateWatch
from meshpin_app.look.widgets import Label, column, pixmap
from meshpin_app.panels.watch_window import AGAINST, FOR, WatchWindow

DARK = QColor(20, 21, 23)
FAINTEST = 0.08  # of the strongest weight: less is not drawn
LEAST_RANGE = 5.0  # of the score map's colours, so that a poor match looks poor

Draw = Callable[[QPainter, QRectF, TemplateSeen], None]  # in the room there is


class TemplateWindow(WatchWindow[TemplateSeen]):
    def __init__(self, main: QWidget, watch: TemplateWatch) -> None:
        super().__init__(main, "Template and score map", watch)
        parts: dict[tuple[str, str], Draw] = {
            ("Positive weights", "Edges that raise the score."): partial(_draw_weights, sign=1),
            ("Negative weights", "Edges that lower it. Blank cells count for nothing."): partial(
                _draw_weights, sign=-1
            ),
            ("Score by cell", "Blue speaks for this pose, orange against."): _draw_shares,
            ("Score map", "With the template's middle in each cell. The cross is this pose."): _draw_scores,
        }
        grid, self.pictures = QGridLayout(), {}
        grid.setSpacing(14)
        for index, ((title, about), draw) in enumerate(parts.items()):
            self.pictures[title] = picture = _Picture(watch, draw)
            cell = column(Label(title.upper(), "heading"), picture, Label(about, "muted"), spacing=4)
            cell.setStretch(1, 1)
            grid.addLayout(cell, *divmod(index, 2))
            grid.setColumnStretch(index % 2, 1)
        layout = column(self.heading, grid, margins=(18, 14), spacing=14)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.resize(760, 680)

    def in_words(self, seen: TemplateSeen) -> tuple[str, str]:
        here, best = seen.shares.sum(), seen.scores.max()
        nearby = f"The ringed place scores {best:.1f}." if best > here + 0.05 else "No place nearby scores more."
        return f"Score {here:.1f}", f"In standard deviations above ordinary photos. {nearby}"


class _Picture(QWidget):
    def __init__(self, watch: TemplateWatch, draw: Draw) -> None:
        super().__init__()
        self._watch, self._draw = watch, draw
        self.setMinimumSize(200, 160)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(DARK)
            painter.drawRoundedRect(self.rect(), 6, 6)
            if self._watch.seen:
                self._draw(painter, QRectF(self.rect().adjusted(6, 6, -6, -6)), self._watch.seen)


def _fitted(room: QRectF, cells: np.ndarray) -> tuple[QRectF, float]:
    """The largest area of the cells' shape in the middle of the room, and the side of a cell."""
    size = QSizeF(cells.shape[1], cells.shape[0]).scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio)
    area = QRectF(QPointF(), size)
    area.moveCenter(room.center())
    return area, area.width() / cells.shape[1]


def _draw_weights(painter: QPainter, room: QRectF, seen: TemplateSeen, sign: int) -> None:
    """A stroke along each edge, as bright as its weight. Both signs share one scale."""
    area, side = _fitted(room, seen.weights)
    strengths = (sign * seen.weights / max(np.percentile(np.abs(seen.weights), 99.5), 1e-9)).clip(0, 1)
    for y, x, direction in np.argwhere(strengths > FAINTEST):
        angle = np.pi * direction / strengths.shape[2]
        middle = area.topLeft() + QPointF(x + 0.5, y + 0.5) * side
        half = QPointF(-np.sin(angle), np.cos(angle)) * side / 2
        colour = QColor(*(FOR if sign > 0 else AGAINST), int(255 * strengths[y, x, direction]))
        painter.setPen(QPen(colour, max(1.0, side / 9)))
        painter.drawLine(QLineF(middle - half, middle + half))


def _draw_shares(painter: QPainter, room: QRectF, seen: TemplateSeen) -> None:
    values = seen.shares / max(np.percentile(np.abs(seen.shares), 99), 1e-9)
    _draw_over(painter, _fitted(room, values)[0], seen.under, values)


def _draw_scores(painter: QPainter, room: QRectF, seen: TemplateSeen) -> None:
    area, side = _fitted(room, seen.scores)
    _draw_over(painter, area, seen.around, seen.scores / max(seen.scores.max(), LEAST_RANGE))
    y, x = np.unravel_index(seen.scores.argmax(), seen.scores.shape)
    painter.setPen(QPen(QColor("white"), 1.3))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawEllipse(area.topLeft() + QPointF(x + 0.5, y + 0.5) * side, 1.4 * side, 1.4 * side)
    for arm in (QPointF(1, 0), QPointF(0, 1)):
        for way in (side, -side):
            painter.drawLine(QLineF(area.center() + arm * way, area.center() + arm * way * 2.5))


def _draw_over(painter: QPainter, area: QRectF, photo: np.ndarray, values: np.ndarray) -> None:
    """Values from -1 to 1, in colour, over the photo in dim grey."""
    grey = np.repeat(0.5 * photo.mean(-1, keepdims=True), 3, -1)
    opacity = 0.95 * np.abs(values).clip(0, 1)[..., None]
    tint = opacity * np.where(values[..., None] > 0, (*FOR, 255), (*AGAINST, 255))
    for pixels, blurred in ((grey, True), (tint, False)):
        picture = pixmap(pixels.astype(np.uint8))
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, blurred)
        painter.drawPixmap(area, picture, QRectF(picture.rect()))

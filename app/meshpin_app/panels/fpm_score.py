"""A window beside the main one: why FPM scores the selected pose as it does."""

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from meshpin.geometry import Box
from meshpin.pipeline.fpm_events import Explanation
from meshpin_app.jobs.pose_watch import ScoreWatch
from meshpin_app.look import theme
from meshpin_app.look.crops import SURROUND, crop
from meshpin_app.look.widgets import Label, column, pixmap, row
from meshpin_app.model.moves import box_in_photo
from meshpin_app.model.selection import Selection
from meshpin_app.panels.fpm_parts import part_colour
from meshpin_app.panels.watch_window import AGAINST, FOR, WatchWindow

SIDE, LINE = 440, 44  # points: the picture's, and the height of a term
TERMS = {
    "root": ("Root", "The whole view's template"),
    "parts": ("Parts", "Each visible part, by its importance"),
    "objectness": ("Objectness", "Whether the dashed box frames an object"),
    "quality": ("Quality", "How telling this view is, and its size"),
    "look": ("Look", "Likeness to the accepted photos"),
    "habits": ("Habits", "How usual its size and tilt are"),
    "bias": ("Bias", "The same for every pose"),
}
LEARNED_ONLY = ("look", "habits")
PICTURE = (
    "A disc for each visible part, where it was found: blue speaks for this pose, orange against, and larger ones "
    "count for more. A line leads from where the pose puts it. Point at one for its numbers."
)


class ScoreWindow(WatchWindow[Explanation]):
    def __init__(self, main: QWidget, selection: Selection, watch: ScoreWatch) -> None:
        super().__init__(main, "Why this score", watch)
        self.picture, self.terms = PartsPicture(selection, watch), Terms(watch)
        both, key = row(self.picture, self.terms, spacing=18), Label(PICTURE, "muted", wrap=True)
        self.setLayout(column(self.heading, both, key, None, margins=(18, 14), spacing=12))
        watch.changed.connect(self.picture.take_picture)

    def in_words(self, seen: Explanation) -> tuple[str, str]:
        visible = sum(part.visible for part in seen.parts)
        weights = "With this project's weights, which put right poses over 0." if seen.trained else "Untrained."
        shown = f"This view shows {visible} of the model's {len(seen.parts)} parts."
        return f"FPM's score {seen.score:+.2f}", f"{weights} {shown}"


class PartsPicture(QWidget):
    def __init__(self, selection: Selection, watch: ScoreWatch) -> None:
        super().__init__()
        self._selection, self._watch = selection, watch
        self._picture, self._corner, self._scale = pixmap(np.zeros((1, 1, 3), np.uint8)), np.zeros(2), 1.0
        self.setFixedSize(SIDE, SIDE)

    def take_picture(self) -> None:
        photo, assets, pose = self._selection.photo, self._selection.assets, self._watch.pose
        pyramid, mesh = photo and assets.pyramid(photo), pose and assets.mesh(pose.model)
        if self._watch.seen and pose and pyramid and mesh:
            box = box_in_photo(pose.camera_from_model, mesh, pose.camera)
            span = max(box.width, box.height, 8) * SURROUND
            self._corner, self._scale = box.centre - span / 2, SIDE / span
            self._picture = pixmap(crop(pyramid, mesh, pose, QColor("white"), round(SIDE * self.devicePixelRatioF())))

    def spot(self, pixel: tuple[float, float] | np.ndarray) -> QPointF:
        return QPointF(*(pixel - self._corner) * self._scale)

    def about(self, at: QPointF) -> str:
        """The part nearest a point of the widget, in words."""
        parts = enumerate(self._watch.seen.parts if self._watch.seen else (), 1)
        near = [(QLineF(at, self.spot(part.found)).length(), number, part) for number, part in parts if part.visible]
        distance, number, part = min(near, default=(SIDE, 0, None))
        if part is None or distance > 24:
            return ""
        return (
            f"Part {number}: match {part.score:+.1f} x importance {part.weight:.3f} = {part.score * part.weight:+.2f}"
        )

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), self.about(QPointF(event.pos())), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillRect(self.rect(), QColor(theme.current().canvas))
            if seen := self._watch.seen:
                painter.drawPixmap(self.rect(), self._picture)
                if seen.window:
                    painter.setPen(QPen(QColor("white"), 1, Qt.PenStyle.DashLine))
                    painter.drawRect(QRectF(*map(self.spot, Box(*seen.window).corners[::2])))
                self._paint_parts(painter, seen)

    def _paint_parts(self, painter: QPainter, seen: Explanation) -> None:
        strongest = max(max(abs(part.score * part.weight) for part in seen.parts), 1e-9)
        for index, part in enumerate(seen.parts):
            if part.visible:
                share, found = part.score * part.weight, self.spot(part.found)
                colour, radius = _colour(share), 9 + 15 * (abs(share) / strongest) ** 0.5
                painter.setPen(QPen(QColor("white"), 1.5))
                painter.drawLine(QLineF(self.spot(part.expected), found))
                colour.setAlpha(170)
                painter.setBrush(colour)
                painter.setPen(QPen(part_colour(index), 1.5))
                painter.drawEllipse(found, radius, radius)
                painter.setPen(QColor("white"))
                painter.drawText(
                    QRectF(found.x() - 20, found.y() - 10, 40, 20), Qt.AlignmentFlag.AlignCenter, str(index + 1)
                )


class Terms(QWidget):
    """Each group's share of the score, as a bar to the left or the right."""

    def __init__(self, watch: ScoreWatch) -> None:
        super().__init__()
        self._watch = watch
        self.setMinimumWidth(400)

    @property
    def shares(self) -> dict[str, float]:
        seen = self._watch.seen
        return {n: share for n, share in seen.shares.items() if seen.trained or n not in LEARNED_ONLY} if seen else {}

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, shares, middle = theme.current(), self.shares, self.width() - 110
        longest = max([1.0, *map(abs, shares.values())])
        with QPainter(self) as painter:
            for index, (name, share) in enumerate(shares.items()):
                top, (title, about) = index * (LINE + 14), TERMS[name]
                painter.setPen(QColor(colours.text))
                painter.drawText(QRectF(0, top, 200, 22), Qt.AlignmentFlag.AlignVCenter, title)
                number = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight
                painter.drawText(QRectF(0, top, self.width(), 22), number, f"{share:+.2f}")
                painter.setPen(QColor(colours.muted))
                painter.drawText(QRectF(0, top + 22, self.width(), 20), Qt.AlignmentFlag.AlignVCenter, about)
                bar = QRectF(middle - 60, top + 5, 110 * share / longest, 12).normalized()
                painter.fillRect(bar, _colour(share))
                painter.fillRect(QRectF(middle - 60, top, 1, 22), QColor(colours.muted))


def _colour(share: float) -> QColor:
    return QColor(*(FOR if share >= 0 else AGAINST))

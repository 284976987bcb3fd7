"""A model in 3D, to orbit, zoom and click."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPainterPath, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from meshpin.geometry import Camera, Pose
from meshpin.geometry.symmetry import Point, as_point
from meshpin.project import ModelRecord
from meshpin.project.records import Keypoint
from meshpin.render.picking import point_under
from meshpin_app.look import theme
from meshpin_app.model.assets import Assets
from meshpin_app.model.turntable import Turntable
from meshpin_app.panels.model_drawing import Drawing, Mark, Rod, Sphere

__all__ = ["KEYPOINT", "Mark", "ModelCanvas", "Rod", "Sphere"]

ORBIT_RATE = 0.6  # degrees for each point dragged
ZOOM_RATE = 1.3  # for each notch of the wheel
REACH = 9.0  # points on screen within which a click snaps
KEYPOINT, HOVER = "#f0e442", "#ffffff"
NO_MODEL = "Drop a CAD model here:\nOBJ, PLY, STL, OFF, glTF, DAE, 3DS, STEP"


class ModelCanvas(QWidget):
    """Its owner sets the marks, spheres and rods, and then calls `update`."""

    clicked = Signal(object)  # a `Point` of the model, or None for a click beside it
    orbited = Signal()

    def __init__(self, assets: Assets) -> None:
        super().__init__(mouseTracking=True)
        self._assets = assets
        self.table: Turntable | None = None
        self.marks: Sequence[Mark] = ()
        self.spheres: Sequence[Sphere] = ()
        self.rods: Sequence[Rod] = ()
        self.snaps: Sequence[Keypoint] = ()  # points that a click prefers to the mesh's corners
        self.moved: Pose | None = None  # the model is shown moved by this, within the outline of where it was
        self.caption = ""
        self.picks = True  # whether a click does anything
        self._message = NO_MODEL
        self._hover: Point | None = None
        self._last: QPointF | None = None  # while a button is down
        self._dragging = False
        self._drawn: tuple[object, Drawing] | None = None

    def show_model(self, model: ModelRecord | None, orbit: tuple[float, float]) -> None:
        """`orbit` is where to start from, if it is another model or has another up axis."""
        mesh = self._assets.mesh(model.id) if model else None
        if model is None or mesh is None:
            self.table, self._message = None, (self._assets.error(model) or "Loading…") if model else NO_MODEL
        elif self.table is None or (self.table.mesh, self.table.up) != (mesh, model.up):
            self.table, self._hover = Turntable(mesh, model.up, *orbit), None
        self.update()

    def show_table(self, table: Turntable) -> None:
        self.table, self._hover = table, None
        self.update()

    def show_whole(self) -> None:
        if self.table:
            self.show_table(replace(self.table, zoom=1, aim=(0, 0, 0)))

    def spot(self, point: Point) -> QPointF:
        """Where a point of the model is on the widget."""
        return QPointF(*self._drawing().place(point))

    def point_at(self, spot: QPointF, *, snap: bool = True) -> Point | None:
        """The nearest of the `snaps` in sight, or else a corner, or else the surface."""
        if self.table is None:
            return None
        if snap and self.snaps:
            points, drawing = np.array([each.point for each in self.snaps]), self._drawing()
            away = np.linalg.norm(drawing.place(points) - spot.toTuple(), axis=1) + REACH * ~drawing.shows(points)
            if away.min() < REACH:
                return self.snaps[int(away.argmin())].point
        pixel = spot.x() - 0.5, spot.y() - 0.5
        point = point_under(self.table.mesh, self.table.pose, self._camera(), pixel, REACH, snap=snap)
        return None if point is None else as_point(point)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, frame = theme.current(), QPainterPath()
        frame.addRoundedRect(QRectF(self.rect()), 6, 6)
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillPath(frame, QColor(colours.line))
            painter.setPen(QColor(colours.text))
            if self.table is None:
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(8, 8, -8, -8), flags, self._message)
                return
            drawing = self._drawing()
            painter.setClipPath(frame)
            painter.drawPixmap(self.rect(), drawing.picture)
            caption = self.fontMetrics().elidedText(self.caption, Qt.TextElideMode.ElideMiddle, self.width() - 16)
            painter.drawText(self.rect().adjusted(8, 6, -8, -6), Qt.AlignmentFlag.AlignBottom, caption)
            drawing.paint_spheres(painter, list(self.spheres))
            for rod in self.rods:
                drawing.paint_rod(painter, rod)
            for mark in self.marks:
                drawing.paint_mark(painter, mark)
            if self._hover is not None:
                name = next((each.name for each in self.snaps if each.point == self._hover), "")
                drawing.paint_mark(painter, Mark(self._hover, HOVER, name, ringed=True, radius=2))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._last, self._dragging = event.position(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._last is not None:
            self._drag(event, turning=bool(event.buttons() & Qt.MouseButton.LeftButton))
            return
        self._hover = self._point_of(event) if self.picks else None
        self.setCursor(Qt.CursorShape.OpenHandCursor if self._hover is None else Qt.CursorShape.CrossCursor)
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        left, was_down = event.button() == Qt.MouseButton.LeftButton, self._last is not None
        self._drag(event, turning=left)
        self._last, was_drag, self._dragging = None, self._dragging, False
        if left and was_down and not was_drag and self.table:
            self.clicked.emit(self._point_of(event))
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if table := self.table:
            point = self.point_at(event.position(), snap=False)
            ray = self._camera().rays(np.subtract(event.position().toTuple(), 0.5))
            beside = table.pose.inverse().apply(ray * table.pose.apply(table.mesh.centre + table.aim)[2])
            factor = ZOOM_RATE ** (event.angleDelta().y() / 120)
            self.show_table(table.zoomed(factor, beside if point is None else np.array(point)))

    def leaveEvent(self, event: QEvent) -> None:
        self._hover = None
        self.update()

    def _point_of(self, event: QMouseEvent) -> Point | None:
        return self.point_at(event.position(), snap=not event.modifiers() & Qt.KeyboardModifier.ShiftModifier)

    def _drag(self, event: QMouseEvent, turning: bool) -> None:
        if self._last is None or self.table is None:
            return
        shift = event.position() - self._last
        if self._dragging or shift.manhattanLength() > QApplication.startDragDistance() / 2:
            self._last, self._dragging, by = event.position(), True, np.array(shift.toTuple())
            self.show_table(self.table.orbited(by * ORBIT_RATE) if turning else self.table.shifted(by, self._camera()))
            if turning:
                self.orbited.emit()

    def _camera(self) -> Camera:
        assert self.table
        return self.table.camera(self.width(), self.height())

    def _drawing(self) -> Drawing:
        """Coarser while it moves."""
        assert self.table
        moving, pose = self._dragging or self.moved is not None, self.table.pose
        density = 1 if moving else max(2, self.devicePixelRatioF())
        key = self.table, self.size(), density, self.moved
        if self._drawn is None or self._drawn[0] != key:
            outline = None if self.moved is None else (pose, KEYPOINT)
            shown = pose if self.moved is None else pose @ self.moved
            self._drawn = key, Drawing(self.table.mesh, shown, self._camera(), density, outline)
        return self._drawn[1]

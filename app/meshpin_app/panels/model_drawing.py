"""Drawing a model by itself, with marks on it."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap, QRadialGradient

from meshpin.geometry import Box, Camera, Mesh, Pose, UpAxis
from meshpin.render.edges import visible_edges
from meshpin.render.picking import detailed
from meshpin.render.pictures import SUBPIXEL_BITS, picture_and_nearness, portrait
from meshpin_app.look.widgets import pixmap

DEPTH_SLACK = 0.015  # diameters
INK = "#101114"


@dataclass(frozen=True)
class Mark:
    """A dot on a point of the model. It fades where the model hides it."""

    point: ArrayLike
    colour: str
    label: str = ""
    ringed: bool = False
    radius: float = 4.0  # on screen


@dataclass(frozen=True)
class Sphere:
    """A translucent ball, in the mesh file's frame and unit."""

    centre: ArrayLike
    radius: float
    colour: str
    label: str = ""


@dataclass(frozen=True)
class Rod:
    """A straight line through the model, labelled at its end."""

    start: ArrayLike
    end: ArrayLike
    colour: str
    label: str = ""


@lru_cache(maxsize=256)
def model_pixmap(mesh: Mesh, up: UpAxis, side: int) -> QPixmap:
    return pixmap(portrait(mesh, up, (side, side)))


class Drawing:
    """The shaded model with its creases. `camera` is in screen points, of which each has `density` samples across."""

    def __init__(
        self, mesh: Mesh, pose: Pose, camera: Camera, density: float, outline: tuple[Pose, str] | None
    ) -> None:
        """`outline` is another pose of the model, and the colour to trace it in."""
        self._mesh, self._pose, self._camera, self._density = mesh, pose, camera, density
        fine = camera.window(-0.5, -0.5, density, round(camera.width * density), round(camera.height * density))
        picture, self._nearness = picture_and_nearness(detailed(mesh), pose, fine)
        *colour, covered = cv2.mean(picture)
        crease = (150,) * 3 if sum(colour) < 0.8 * covered else (70,) * 3  # light lines on a dark model
        _trace(picture, mesh, pose, fine, crease, 1)
        if outline:
            _trace(picture, mesh, outline[0], fine, tuple(bytes.fromhex(outline[1][1:])), round(density))
        self.picture = pixmap(picture)

    def place(self, points: ArrayLike) -> np.ndarray:
        """On the widget, whose first point spans 0 to 1."""
        return self._camera.project(self._pose.apply(points)) + 0.5

    def shows(self, points: ArrayLike) -> np.ndarray:
        """Whether nothing is in front of each of (points, 3)."""
        spots = (self.place(points) * self._density).astype(int)[:, None] + [(0, 0), (-2, 0), (2, 0), (0, -2), (0, 2)]
        x, y = np.moveaxis(spots.clip(0, np.subtract(self._nearness.shape[::-1], 1)), -1, 0)
        return (self._pose.apply(points)[:, 2] - DEPTH_SLACK * self._mesh.diameter) * self._nearness[y, x].min(1) <= 1

    def paint_spheres(self, painter: QPainter, spheres: list[Sphere]) -> None:
        for sphere in sorted(spheres, key=lambda sphere: -self._pose.apply(sphere.centre)[2]):
            centre, colour = QPointF(*self.place(sphere.centre)), QColor(sphere.colour)
            radius = sphere.radius * self._camera.fx / self._pose.apply(sphere.centre)[2]
            glow = QRadialGradient(centre, radius, centre - QPointF(radius, radius) / 3)
            for at, shade, alpha in ((0, colour.lighter(140), 50), (1, QColor(colour), 150)):
                shade.setAlpha(alpha)
                glow.setColorAt(at, shade)
            painter.setPen(QPen(colour, 1.2))
            painter.setBrush(glow)
            painter.drawEllipse(centre, radius, radius)
            _label(painter, centre, sphere.label, sphere.colour)

    def paint_rod(self, painter: QPainter, rod: Rod) -> None:
        points = np.linspace(np.asarray(rod.start, float), np.asarray(rod.end, float), 81)
        places, seen = [QPointF(*place) for place in self.place(points)], self.shows(points)
        painter.setPen(QPen(QColor(rod.colour), 2, c=Qt.PenCapStyle.FlatCap))
        for index in range(len(points) - 1):
            if seen[index] or index % 2:  # dashed behind the model
                painter.setOpacity(1 if seen[index] else 0.5)
                painter.drawLine(places[index], places[index + 1])
        painter.setOpacity(1)
        _label(painter, places[-1], rod.label, rod.colour)

    def paint_mark(self, painter: QPainter, mark: Mark) -> None:
        centre = QPointF(*self.place(mark.point))
        painter.setOpacity(1 if self.shows(np.reshape(mark.point, (1, 3)))[0] else 0.45)
        painter.setPen(QPen(QColor(INK), 1))
        painter.setBrush(QColor(mark.colour))
        painter.drawEllipse(centre, mark.radius, mark.radius)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for colour, width in ((INK, 3.5), (mark.colour, 1.5)) if mark.ringed else ():
            painter.setPen(QPen(QColor(colour), width))
            painter.drawEllipse(centre, 8, 8)
        _label(painter, centre + QPointF(7, -11), mark.label, mark.colour, beside=True)
        painter.setOpacity(1)


def _trace(picture: np.ndarray, mesh: Mesh, pose: Pose, camera: Camera, colour: tuple[int, ...], width: int) -> None:
    segments = visible_edges(mesh, pose, camera, Box(0, 0, *camera.size)).segments
    lines = list(np.rint(segments * 2**SUBPIXEL_BITS).astype(np.int32))
    cv2.polylines(picture, lines, False, (*colour, 255), width, cv2.LINE_AA, SUBPIXEL_BITS)


def _label(painter: QPainter, at: QPointF, text: str, colour: str, *, beside: bool = False) -> None:
    if text:
        text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, 140)
        box = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(text) + 8, painter.fontMetrics().height())
        box.moveCenter(at + QPointF(box.width() / 2 if beside else 0, 0))
        if painter.window().contains(at.toPoint() + QPoint(0, 11)):  # a label near the border stays in sight
            box.moveTop(max(box.top(), 1))
            box.moveRight(min(box.right(), painter.window().right()))
        backing = QColor(INK)
        backing.setAlpha(200)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(backing)
        painter.drawRoundedRect(box, 4, 4)
        painter.setPen(QColor(colour))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)

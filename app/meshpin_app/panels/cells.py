"""The crops of the grid. Only those in sight are drawn, on a thread."""

from concurrent.futures import Future
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QRect, QSize, QStringListModel, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from meshpin.errors import MeshpinError
from meshpin.geometry import Camera, Mesh
from meshpin.project import Instance
from meshpin_app.look import theme
from meshpin_app.look.crops import crop
from meshpin_app.look.rows import Index
from meshpin_app.look.widgets import draw_tag, pixmap
from meshpin_app.model.assets import read_pyramid
from meshpin_app.model.background import Background
from meshpin_app.model.selection import Selection
from meshpin_app.model.survey import Cell
from meshpin_app.panels.instances import standing

SIDE, CAPTION, GAP = 176, 42, 6
KEPT = 400  # pictures
OUTLINE = QColor(theme.INSTANCE_COLOURS[1])

Key = tuple[str, object, Camera]  # all that a picture depends on


class CellView(QListView):
    def __init__(self, selection: Selection) -> None:
        super().__init__(uniformItemSizes=True, flow=QListView.Flow.LeftToRight, isWrapping=True)
        self.setObjectName("cells")
        self._selection = selection
        self.cells: list[Cell] = []
        self.background = Background(self)
        self.pictures: dict[Key, QPixmap | None] = {}  # None where the photo cannot be read
        self._drawing: dict[Key, tuple[int, Future[np.ndarray]]] = {}
        self._pyramid = lru_cache(maxsize=1)(read_pyramid)
        self._model = QStringListModel(self)
        self.setModel(self._model)
        self.setItemDelegate(_Painter(self))
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.verticalScrollBar().setSingleStep(40)
        self.verticalScrollBar().valueChanged.connect(self._drop_those_out_of_sight)

    @property
    def marked(self) -> list[Cell]:
        selection = self.selectionModel().selection()
        ranges = map(selection.at, range(selection.count()))
        return [self.cells[row] for each in ranges for row in range(each.top(), each.bottom() + 1)]

    def show_cells(self, cells: list[Cell]) -> None:
        """Those that stay keep their marks."""
        if [cell.key for cell in cells] == [cell.key for cell in self.cells]:
            self.cells = cells
        else:
            marked, scrolled = {cell.key for cell in self.marked}, self.verticalScrollBar().value()
            self.clearSelection()
            self.cells = cells
            self._model.setStringList([""] * len(cells))
            self.doItemsLayout()
            self.verticalScrollBar().setValue(scrolled)
            self.mark([row for row, cell in enumerate(cells) if cell.key in marked])
        self.viewport().update()

    def mark(self, rows: list[int]) -> None:
        chosen, members = QItemSelection(), set(rows)
        starts, ends = ([row for row in rows if row + step not in members] for step in (-1, 1))
        for first, last in zip(starts, ends, strict=True):
            chosen.select(self._model.index(first), self._model.index(last))
        self.selectionModel().select(chosen, QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def picture(self, row: int) -> QPixmap | None:
        cell, document = self.cells[row], self._selection.document
        key = cell.key, cell.instance.camera_from_model, cell.instance.camera
        mesh = self._selection.assets.mesh(cell.instance.model)
        if mesh and key not in self.pictures and key not in self._drawing:
            side = round(SIDE * self.devicePixelRatioF())
            draw = partial(self._draw, document.project.file(cell.photo), mesh, cell.instance, side)
            self._drawing[key] = row, self.background.run(draw, partial(self._take, key))
        return self.pictures.get(key)

    def _draw(self, path: Path, mesh: Mesh, instance: Instance, side: int) -> np.ndarray:
        return crop(self._pyramid(path, Camera.guess(*instance.camera.size)), mesh, instance, OUTLINE, side)

    def _take(self, key: Key, future: Future[np.ndarray]) -> None:
        self._drawing.pop(key, None)
        try:
            self.pictures[key] = pixmap(future.result())
        except MeshpinError as error:
            self.pictures[key] = None
            self._selection.document.problem.emit(str(error))
        if len(self.pictures) > KEPT:
            del self.pictures[next(iter(self.pictures))]
        self.viewport().update()

    def _drop_those_out_of_sight(self) -> None:
        for key, (row, future) in list(self._drawing.items()):
            if not self.visualRect(self._model.index(row)).intersects(self.viewport().rect()) and future.cancel():
                del self._drawing[key]


class _Painter(QStyledItemDelegate):
    def __init__(self, view: CellView) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(SIDE + 2 * GAP, SIDE + CAPTION + 2 * GAP)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        cell, colours, metrics = self._view.cells[index.row()], theme.current(), option.fontMetrics
        card, marked = option.rect.adjusted(GAP, GAP, -GAP, -GAP), option.state & QStyle.StateFlag.State_Selected
        frame = QRect(card.left(), card.top(), SIDE, SIDE)
        painter.fillRect(card, QColor(colours.chosen if marked else colours.panel))
        if picture := self._view.picture(index.row()):
            painter.drawPixmap(frame, picture)
        if cell.instance.flags:
            draw_tag(painter, ", ".join(cell.instance.flags), frame)
        state, badge = standing(cell.instance, cell.is_suggestion)
        line = QRect(card.left() + 8, frame.bottom() + 4, SIDE - 16, 18)
        painter.drawPixmap(
            QRect(line.left(), line.top() + 2, 14, 14), theme.badge(*badge, self._view.devicePixelRatioF())
        )
        for text, area, colour in (
            (state, line.adjusted(19, 0, 0, 0), colours.text),
            (cell.photo.name, line.translated(0, 17), colours.muted),
        ):
            painter.setPen(QColor(colour))
            fitting = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, area.width())
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, fitting)
        if marked:
            painter.setPen(QPen(QColor(colours.accent), 3, j=Qt.PenJoinStyle.MiterJoin))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(card.adjusted(-1, -1, 1, 1))

"""The list that photos, models, instances and recent projects are all shown in."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QRect, QSize, QStringListModel, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QMouseEvent, QPainter, QPixmap
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from meshpin_app.look import theme
from meshpin_app.look.widgets import draw_tag, plain_tip

Index = QModelIndex | QPersistentModelIndex


@dataclass(frozen=True)
class Row:
    title: str
    detail: str = ""
    picture: QPixmap | None = None
    badge: tuple[str, str] | None = None  # an icon's name and colour, before the detail
    tip: str = ""
    telling: int | None = None  # where the title starts to differ from its neighbours', which shortening must keep
    tag: str = ""  # a short word on the picture's corner


class RowList(QListView):
    """Rows named by keys. Only those in sight are described, so their pictures load lazily."""

    picked = Signal(str)
    added = Signal(str, bool)  # clicked with Ctrl, or with Shift (True), in a list that `takes_many`

    def __init__(self, describe: Callable[[str], Row], picture: QSize, *, two_lines: bool = True) -> None:
        super().__init__(uniformItemSizes=True)
        self.setObjectName("rows")
        self.describe = describe
        self.keys: list[str] = []
        self.current: str | None = None
        self.takes_many = False
        self._is_clicked = False
        self._fitting = 0, 0
        self._limit: int | None = None
        self.marked: Collection[str] = ()
        self._model = _Keys(self)
        self.setModel(self._model)
        self.row_height = picture.height() + 10
        self.setItemDelegate(_Painter(self, picture, two_lines))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)

    def show_rows(self, keys: Sequence[str], current: str | None) -> None:
        if list(keys) != self.keys:
            self.keys = list(keys)
            self._model.setStringList([""] * len(keys))
        if current != self.current and current in self.keys:
            at = self.keys.index(current)
            for step in (0,) if self._is_clicked else (-1, 1, 0):  # its neighbours too, but not from under the cursor
                self.scrollTo(self._model.index(min(max(at + step, 0), len(self.keys) - 1)))
        self.current = current
        self.viewport().update()

    def key_at(self, point: QPoint) -> str | None:
        index = self.indexAt(point)
        return self.keys[index.row()] if index.isValid() else None

    def keys_in_sight(self, margin: int = 0) -> list[str]:
        first = self.verticalScrollBar().value() // self.row_height
        return self.keys[max(first - margin, 0) : first + self.height() // self.row_height + 2 + margin]

    def fit_height(self, least: int, most: int) -> None:
        """Be as tall as the rows, within these numbers of them."""
        self._fitting = least, most
        self.setFixedHeight(self.row_height * max(least, min(len(self.keys), self._limit or most)))

    def limit_height(self, rows: int | None) -> None:
        """Overrides `fit_height`."""
        self._limit = rows
        self.fit_height(*self._fitting)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        key, held = self.key_at(event.position().toPoint()), event.modifiers()
        if key is None or event.button() != Qt.MouseButton.LeftButton:
            return
        if self.takes_many and held & (Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier):
            self.added.emit(key, bool(held & Qt.KeyboardModifier.ShiftModifier))
        else:
            self._is_clicked = True
            self.picked.emit(key)
            self._is_clicked = False


class _Keys(QStringListModel):
    """Qt counts the rows, since a list asks for that once for each row."""

    def __init__(self, rows: RowList) -> None:
        super().__init__(rows)
        self._rows = rows

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role not in (Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.AccessibleTextRole):
            return None
        row = self._rows.describe(self._rows.keys[index.row()])
        return plain_tip(row.tip or row.title) if role == Qt.ItemDataRole.ToolTipRole else f"{row.title}, {row.detail}"


class _Painter(QStyledItemDelegate):
    def __init__(self, rows: RowList, picture: QSize, two_lines: bool) -> None:
        super().__init__(rows)
        self._rows, self._picture, self._two_lines = rows, picture, two_lines

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, self._rows.row_height)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        key, colours, metrics = self._rows.keys[index.row()], theme.current(), option.fontMetrics
        row, rect = self._rows.describe(key), option.rect
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        chosen = key in self._rows.marked if self._rows.marked else key == self._rows.current
        if chosen or option.state & QStyle.StateFlag.State_MouseOver:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.chosen if chosen else colours.field))
            painter.drawRoundedRect(rect.adjusted(0, 1, 0, -1), 6, 6)
        frame = QRect(rect.left() + 6, rect.top() + 5, self._picture.width(), self._picture.height())
        if row.picture:
            fitted = QRect(frame.topLeft(), row.picture.size().scaled(frame.size(), Qt.AspectRatioMode.KeepAspectRatio))
            fitted.moveCenter(frame.center())
            painter.drawPixmap(fitted, row.picture)
        elif self._rows.takes_many:
            painter.fillRect(frame, QColor(colours.line))
        if row.tag:
            draw_tag(painter, row.tag, frame)
        title = rect.adjusted(frame.width() + 14, 0, -8, 0)
        detail, badge = QRect(title), 18 if row.badge else 0
        if self._two_lines:
            title.setRect(title.left(), rect.center().y() - metrics.height(), title.width(), metrics.height())
            detail = title.translated(0, metrics.height() + 2)
        else:
            detail.setLeft(detail.right() - min(metrics.horizontalAdvance(row.detail) + badge + 2, title.width() // 2))
            title.setRight(detail.left() - 8)
        if row.badge:
            mark = theme.badge(*row.badge, self._rows.devicePixelRatioF())
            painter.drawPixmap(QRect(detail.left(), detail.center().y() - 6, 14, 14), mark)
        for text, area, colour in (
            (_shortened(row, metrics, title.width()), title, colours.text),
            (row.detail, detail.adjusted(badge, 0, 0, 0), colours.muted),
        ):
            painter.setPen(QColor(colour))
            fitting = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, area.width())
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, fitting)


def _shortened(row: Row, metrics: QFontMetrics, width: int) -> str:
    """A file's name loses its suffix first, and then what it has in common with its neighbours."""
    if row.telling is None or metrics.horizontalAdvance(row.title) <= width:
        return row.title
    stem = row.title.rpartition(".")[0] or row.title
    tail = metrics.elidedText(stem, Qt.TextElideMode.ElideLeft, width)
    start = min(max(row.telling - 2, 0), len(stem) - len(tail) + 1)
    return stem if tail == stem else f"…{stem[start:]}" if start else stem

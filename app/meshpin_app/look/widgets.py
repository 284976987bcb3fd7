"""Small widgets. Those that show text show it plain, whatever a file or a model is called."""

import html
from collections.abc import Mapping

import numpy as np
from PySide6.QtCore import QEvent, QRect, Qt
from PySide6.QtGui import QColor, QImage, QKeyEvent, QPainter, QPaintEvent, QPixmap, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QLabel,
    QLayout,
    QLineEdit,
    QSizePolicy,
    QStyledItemDelegate,
    QWidget,
)

from meshpin_app.look.theme import current, icon


class Label(QLabel):
    """`role` names a style in the theme."""

    def __init__(self, text: str = "", role: str = "", *, wrap: bool = False) -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
        self.setObjectName(role)


class Line(Label):
    """One line that takes the room there is, and is shortened to fit. Its tooltip has all of it."""

    def __init__(self, role: str = "") -> None:
        super().__init__(role=role)
        self.elide = Qt.TextElideMode.ElideRight
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def setText(self, text: str) -> None:
        if text != self.text():
            super().setText(text)
            self.setToolTip(plain_tip(text))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawText(
                self.rect(), self.alignment(), self.fontMetrics().elidedText(self.text(), self.elide, self.width())
            )


class Field(QLineEdit):
    """A text field where Enter and Esc end the typing, rather than accept or stop something."""

    def __init__(self, placeholder: str = "") -> None:
        super().__init__(placeholderText=placeholder)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._value = ""

    def show_value(self, text: str) -> None:
        """Follow the project, but leave alone what is being typed."""
        self._value = text
        if not (self.hasFocus() and self.isModified()) and text != self.text():
            self.setText(text)

    def take_typed(self) -> str | None:
        """What the user typed, if anything. The field goes back to the project's value."""
        typed = self.text().strip() if self.isModified() else None
        self.setText(self._value)
        return typed

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape):
            if event.type() == QEvent.Type.KeyPress:
                if event.key() == Qt.Key.Key_Escape:
                    self.take_typed()
                self.window().setFocus()
            event.accept()
            return True
        return super().event(event)


class Choice(QComboBox):
    """Values and their labels. It takes no keys and no scrolling, which are meant for the photo and the panel."""

    def __init__(self, labels: Mapping[str, str], tip: str) -> None:
        super().__init__()
        self.setToolTip(tip)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setItemDelegate(QStyledItemDelegate(self))  # a combo box's own ignores the style sheet
        self.show_labels(labels)

    def show_labels(self, labels: Mapping[str, str]) -> None:
        """The value stays, if it is still among them."""
        if list(labels) != [self.itemData(index) for index in range(self.count())]:
            value = self.currentData()
            self.clear()
            for each, label in labels.items():
                self.addItem(label, each)
            self.setCurrentIndex(max(self.findData(value), 0))
        for index, label in enumerate(labels.values()):
            if label != self.itemText(index):
                self.setItemText(index, label)

    def show_value(self, value: str) -> None:
        if value != self.currentData():  # setting it again would move the highlight in an open list
            self.setCurrentIndex(self.findData(value))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:  # a style sheet can only take its arrow from a file
            icon("chevron-down").paint(painter, self.width() - 20, (self.height() - 16) // 2, 16, 16)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Bar(QWidget):
    """A thin progress bar. Qt's own repaints the window at once, while other views may not have caught up."""

    def __init__(self) -> None:
        super().__init__()
        self.fraction = self.aside = 0.0
        self.setFixedHeight(4)

    def show_value(self, fraction: float, aside: float = 0) -> None:
        """`aside` is a further share, which is neither done nor to do."""
        self.fraction, self.aside = fraction, aside
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(current().line))
            for share, colour in ((self.fraction + self.aside, current().muted), (self.fraction, current().accent)):
                painter.fillRect(0, 0, round(self.width() * share), self.height(), QColor(colour))


def draw_tag(painter: QPainter, text: str, picture: QRect) -> None:
    """Small white text in the lower left corner of a picture."""
    painter.save()
    font = painter.font()
    font.setPixelSize(10)
    painter.setFont(font)
    area = QRect(picture.left(), picture.bottom() - 13, painter.fontMetrics().horizontalAdvance(text) + 8, 14)
    painter.fillRect(area, QColor(20, 21, 23, 200))
    painter.setPen(QColor("white"))
    painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)
    painter.restore()


def row(*items: QWidget | QLayout | None, margins: tuple[int, int] = (0, 0), spacing: int = 8) -> QBoxLayout:
    """Side by side. None is a gap that stretches; `margins` are horizontal and vertical."""
    layout = QBoxLayout(QBoxLayout.Direction.LeftToRight)
    layout.setContentsMargins(*margins, *margins)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item, 1 if isinstance(item, Line) else 0)
    return layout


def column(*items: QWidget | QLayout | None, margins: tuple[int, int] = (0, 0), spacing: int = 8) -> QBoxLayout:
    layout = row(*items, margins=margins, spacing=spacing)
    layout.setDirection(QBoxLayout.Direction.TopToBottom)
    return layout


def plain_tip(text: str) -> str:
    """Tooltips guess whether they hold markup, so give them markup that reads as `text`."""
    return f"<qt>{html.escape(text)}</qt>" if text else ""


def pixmap(pixels: np.ndarray) -> QPixmap:
    """From (height, width, RGB or premultiplied RGBA) uint8."""
    pixels = np.ascontiguousarray(pixels)
    height, width, channels = pixels.shape
    kind = QImage.Format.Format_RGB888 if channels == 3 else QImage.Format.Format_RGBA8888_Premultiplied
    return QPixmap.fromImage(QImage(pixels.data, width, height, width * channels, kind).copy())

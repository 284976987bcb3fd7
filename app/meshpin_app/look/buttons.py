"""Quiet buttons, which leave the keys to the photo."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QToolButton

from meshpin_app.look.theme import set_icon


def icon_button(icon: str, tip: str, *, checkable: bool = False) -> QToolButton:
    button = _tool_button("small", tip, tip, checkable)
    button.setFixedSize(24, 24)
    button.setCursor(Qt.CursorShape.ArrowCursor)  # rather than that of a view that it lies on
    set_icon(button, icon)
    return button


def chip(text: str, tip: str) -> QToolButton:
    """A word that is on or off."""
    return _tool_button("chip", text, tip, checkable=True)


def text_button(text: str, tip: str = "") -> QPushButton:
    button = QPushButton(text, autoDefault=False)
    button.setToolTip(tip)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return button


def _tool_button(role: str, text: str, tip: str, checkable: bool) -> QToolButton:
    button = QToolButton()
    button.setObjectName(role)
    button.setText(text)
    button.setToolTip(tip)
    button.setCheckable(checkable)
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return button

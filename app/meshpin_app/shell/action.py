"""Making actions, and naming their keys."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence, QUndoStack
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from meshpin_app.look.theme import set_icon
from meshpin_app.look.widgets import row

Menus = dict[str, list[QAction | None]]  # None is a separator


def action(
    parent: QObject, text: str, run: Callable[[], object], *keys: str, icon: str = "", repeat: bool = False
) -> QAction:
    made = QAction(text, parent, autoRepeat=repeat)
    made.setShortcuts([QKeySequence(key) for key in keys])
    made.setToolTip(f"{text} ({key_name(made)})" if keys else text)
    made.setIconVisibleInMenu(False)
    made.triggered.connect(lambda: run())
    if icon:
        set_icon(made, icon)
    return made


def undo_and_redo(parent: QObject, history: QUndoStack) -> tuple[QAction, QAction]:
    undo = action(parent, "Undo", history.undo, "Ctrl+Z", icon="undo", repeat=True)
    redo = action(parent, "Redo", history.redo, "Ctrl+Shift+Z", "Ctrl+Y", icon="redo", repeat=True)
    undo.setEnabled(history.canUndo())
    redo.setEnabled(history.canRedo())
    history.canUndoChanged.connect(undo.setEnabled)
    history.canRedoChanged.connect(redo.setEnabled)
    return undo, redo


def fill(menu: QMenu, actions: Iterable[QAction | None]) -> QMenu:
    for each in actions:
        menu.addAction(each) if each else menu.addSeparator()
    return menu


def gap(*inside: QWidget) -> QWidget:
    """What takes up a toolbar's spare room."""
    made = QWidget()
    made.setLayout(row(*inside, margins=(8 * bool(inside), 0)))
    made.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
    return made


def key_name(of: QAction) -> str:
    return of.shortcut().toString(QKeySequence.SequenceFormat.NativeText).replace("Return", "Enter")


def key_list(actions: Iterable[QAction | None]) -> list[tuple[str, str]]:
    return [(key_name(each), each.text().rstrip("…")) for each in actions if each and each.shortcuts()]

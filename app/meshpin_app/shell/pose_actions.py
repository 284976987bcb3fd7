"""The menus, keys and buttons for correcting a pose and for seeing its errors."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QGuiApplication
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from meshpin_app.look.theme import set_icon
from meshpin_app.model.posing import Posing, in_hand
from meshpin_app.shell.action import Menus, action, fill
from meshpin_app.shell.workspace import Workspace
from meshpin_app.viewport.display import Axes, Mode

MOUSE_AND_MORE = [
    ("B, then click or drag", "Find the object there"),
    ("Right-click or right-drag beside the models", "The same, in any tool"),
    ("P, then drag a corner", "Pin it where it belongs"),
    ("1 to 9", "Choose a proposal"),
    ("Hold Space", "Hide the overlays"),
    ("Drag a model, arrows", "Move it"),
    ("Shift+drag, Ctrl+arrows", "Turn it"),
    ("Ctrl+drag, [ and ]", "Roll it"),
    ("Ctrl+Shift+drag, PgUp, PgDn", "Nearer or further"),
    ("Shift with those keys", "Ten times the step"),
    ("Wheel", "Zoom"),
    ("Drag the photo, middle-drag", "Pan"),
]
MODES: dict[Mode, str] = {"outline": "Outline", "translucent": "Translucent", "textured": "Textured", "blink": "Blink"}
GIZMOS: dict[Axes, str] = {"none": "No gizmo", "model": "Gizmo in model axes", "camera": "Gizmo in camera axes"}


class PoseActions(QObject):
    def __init__(self, space: Workspace, parent: QWidget) -> None:
        super().__init__(parent)
        self._space, self._posing = space, Posing(space.editor)
        selection, viewport, pinning, posing = space.selection, space.viewport, space.pinning, self._posing
        add = partial(action, self)
        self.pins = add("Pins", lambda: selection.use_tool("pins"), "P", icon="pin-outline")
        self.ignore = add("Ignore", lambda: selection.use_tool("ignore"), "I", icon="selection-off")
        self.pins.setToolTip("Tie points of the model to pixels of the photo (P)")
        self.ignore.setToolTip("Draw regions that training and evaluation are to ignore (I)")
        self.ignore.setPriority(QAction.Priority.LowPriority)
        self.tools = [self.pins, self.ignore]  # on the toolbar, beside Move and Box
        self._on_instance = [
            add("Quarter turn clockwise", partial(posing.turn, -90), "Q"),
            add("Quarter turn anticlockwise", partial(posing.turn, 90), "E"),
            add("Flip back to front", partial(posing.turn, 180), "Y"),
            add("Flip upside down", partial(posing.turn, 180, over=True), "Shift+Y"),
            add("Duplicate", posing.duplicate, "Ctrl+D"),
            add("Copy as a matrix", self._copy_matrix),
            add("Zoom to the instance", viewport.zoom_to_instance, "Shift+Z"),
        ]
        *turns, duplicate, matrix, zoom = self._on_instance
        self._copy = add("Copy poses from the previous photo", self._copy_previous, "Ctrl+V")
        self._rival = add("Try another pose that fits the pins", pinning.try_rival, "J")
        self._on_pins = [add("Fit to the pins", pinning.return_to_pins), add("Clear the pins", pinning.clear)]
        self._swap = QMenu("Swap the model", parent)
        self._swap.aboutToShow.connect(self._list_models)
        self._modes = {mode: add(name, partial(self._show, mode=mode)) for mode, name in MODES.items()}
        self._gizmos = {axes: add(name, partial(self._show, axes=axes)) for axes, name in GIZMOS.items()}
        self._fit = add("Colour the outline by its fit", lambda: self._show(fit=not viewport.display.fit), "L")
        self._loupe = add("Loupe", lambda: self._show(loupe=not viewport.display.loupe), "Z")
        for each in (*self.tools, *self._modes.values(), *self._gizmos.values(), self._fit, self._loupe):
            each.setCheckable(True)
        seeing = [*self._modes.values(), add("Next overlay", self._next_mode, "V"), None, self._fit, self._loupe]
        gizmos = [*self._gizmos.values(), add("Next gizmo", viewport.next_axes, "Shift+M")]
        self.menus: Menus = {
            "Pose": [
                *(*turns, None, duplicate, self._copy, self._swap.menuAction(), matrix, None),
                *(self._rival, *self._on_pins, None, *gizmos),
            ],
            "View": [zoom, None, *seeing, None],
        }
        self._button = _menu_button([*seeing, None, *gizmos])
        self.widgets: list[QWidget] = [self._button]  # on the toolbar, after the engine's buttons
        for signal in (selection.changed, viewport.display_changed):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        selection, pinning, display = self._space.selection, self._space.pinning, self._space.viewport.display
        editable = in_hand(selection) is not None
        self.pins.setChecked(selection.tool == "pins")
        self.ignore.setChecked(selection.tool == "ignore")
        for each in self._on_instance:
            each.setEnabled(editable)
        for each in self._on_pins:
            each.setEnabled(editable and bool(pinning.pins))
        self._rival.setEnabled(editable and pinning.may_have_rival)
        self._copy.setEnabled(selection.ready)
        self._swap.menuAction().setEnabled(editable and len(selection.document.models) > 1)
        for value, each in (*self._modes.items(), *self._gizmos.items()):
            each.setChecked(value in (display.mode, display.axes))
        self._fit.setChecked(display.fit)
        self._loupe.setChecked(display.loupe)
        if self._button.text() != MODES[display.mode]:
            self._button.setText(MODES[display.mode])

    def _show(self, **changes: Any) -> None:
        self._space.viewport.show_display(replace(self._space.viewport.display, **changes))

    def _next_mode(self) -> None:
        modes = list(MODES)
        self._show(mode=modes[(modes.index(self._space.viewport.display.mode) + 1) % len(modes)])

    def _list_models(self) -> None:
        self._swap.clear()
        instance = self._space.selection.instance
        for model in self._space.document.models.values():
            if instance and model.id != instance.model:
                swap = partial(self._posing.swap, model.id)
                self._swap.addAction(action(self._swap, model.name.replace("&", "&&"), swap))

    def _copy_previous(self) -> None:
        if self._posing.previous is None:
            self._space.document.problem.emit("No earlier photo has a pose to copy.")
        self._posing.copy_previous()

    def _copy_matrix(self) -> None:
        if instance := self._space.selection.instance:
            rows = instance.camera_from_model.matrix.tolist()
            QGuiApplication.clipboard().setText("\n".join(" ".join(map(repr, row)) for row in rows))


def _menu_button(actions: list[QAction | None]) -> QToolButton:
    button = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    button.setToolTip("How the models are drawn (V)")
    button.setStyleSheet("QToolButton::menu-indicator { width: 0; }")
    set_icon(button, "eye-outline")
    button.setMenu(fill(QMenu(button), actions))
    return button

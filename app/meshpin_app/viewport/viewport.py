"""The widget that shows the photo, and hands the mouse to the tool in use."""

from dataclasses import replace
from typing import get_args

import numpy as np
from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QResizeEvent, QSinglePointEvent, QWheelEvent
from PySide6.QtWidgets import QWidget
from vispy import app

from meshpin.geometry import Box
from meshpin_app.jobs.detection import Detection
from meshpin_app.jobs.refinement import Refinement
from meshpin_app.look.widgets import Label, column
from meshpin_app.model.editor import Editor
from meshpin_app.model.pinning import Pinning
from meshpin_app.model.posing import Posing
from meshpin_app.viewport.display import Axes, Display
from meshpin_app.viewport.drags import Drag
from meshpin_app.viewport.handles import Handles
from meshpin_app.viewport.ignore_tool import IgnoreTool, region_marks
from meshpin_app.viewport.marks import Mark, box_lines
from meshpin_app.viewport.move_tool import MoveTool
from meshpin_app.viewport.nudges import Nudges
from meshpin_app.viewport.overlay import Overlay
from meshpin_app.viewport.pacing import Pacing
from meshpin_app.viewport.painter import Frame, Painter
from meshpin_app.viewport.pin_tool import PinTool, pin_marks
from meshpin_app.viewport.tool import BoxTool, Button, Modifier, Mouse, Tool
from meshpin_app.viewport.unseen import Unseen
from meshpin_app.viewport.view import View

CLICK_SLACK = 3  # screen points that a click may wander without becoming a drag
SLOWED = 1 / 8  # of the cursor's way, when aiming with Shift
ZOOM_STEP = 1.25
BLINK_MS = 450
EMPTY = "Drop photos and CAD models here\n\nFiles or whole folders will do, and they stay where they are."


class Viewport(QWidget):
    """vispy only draws. Input comes straight from Qt, which drops no moves and keeps fractions of a pixel."""

    display_changed = Signal()

    def __init__(self, editor: Editor, pinning: Pinning, detection: Detection, refinement: Refinement) -> None:
        super().__init__()
        self._editor, self._pinning, self._detection, self._refinement = editor, pinning, detection, refinement
        self._selection = selection = editor.selection
        self.view, self.display, self._overlay = View(), Display(), Overlay(selection)
        self.canvas = app.Canvas(app="pyside6", parent=self, dpi=96, autoswap=False)  # Qt shows the frame itself
        self.canvas.native.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.canvas.events.draw.connect(self._draw)
        self.painter, self.handles = Painter(self._overlay), Handles(self)
        self.message, self.unseen = Label(role="lead", wrap=True), Unseen(selection, Posing(editor))
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        for passive in (self.canvas.native, self.message):
            passive.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        layout = column(self.unseen, self.message, margins=(48, 24))
        layout.setAlignment(self.unseen, Qt.AlignmentFlag.AlignTop)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.move_tool = MoveTool(self.view, editor, self._overlay, self.handles, detection, self.next_axes)
        self._tools: dict[str, Tool] = {
            "move": self.move_tool,
            "box": BoxTool(self.view, detection.in_box),
            "pins": PinTool(self.view, selection, pinning, self._overlay),
            "ignore": IgnoreTool(self.view, editor),
        }
        self._tool = self._pressed = self._tools["move"]  # the one in use, and the one that took the last press
        self._nudges, self._pacing = Nudges(self.view, editor, pinning), Pacing(selection)
        self._photo_id: str | None = None
        self._bare = self._blinked = self._dragged = False
        self._drag: Drag | None = None
        self._mouse: Mouse | None = None  # where it last was, while it is here
        self._blinker = QTimer(self, interval=BLINK_MS)
        self._blinker.timeout.connect(self._blink)
        self.setMinimumSize(320, 240)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        for part in (selection, detection, refinement, pinning):
            part.changed.connect(self.refresh)

    def refresh(self) -> None:
        selection, photo = self._selection, self._selection.photo
        new_photo = photo is not None and photo.id != self._photo_id
        if new_photo or self._tool is not self._tools[selection.tool]:
            self._tool.reset()
            self._tool, self._drag = self._tools[selection.tool], None
        if photo and (new_photo or photo.camera.size != tuple(self.view.photo)):
            self._photo_id = photo.id
            self.view.show_photo(photo.camera.size)
        self.message.setText(selection.assets.error(photo) if photo else EMPTY)
        self.message.setVisible(bool(self.message.text()))  # even an empty label is painted over every frame
        self.handles.place(self._handled_box(), self.view)
        self._hover()
        self.canvas.update()

    def show_display(self, display: Display) -> None:
        self.display, self.move_tool.axes, self._blinked = display, display.axes, False
        self._blinker.start() if display.mode == "blink" else self._blinker.stop()
        self.display_changed.emit()
        self.refresh()

    def next_axes(self) -> None:
        order = get_args(Axes)
        self.show_display(replace(self.display, axes=order[(order.index(self.display.axes) + 1) % len(order)]))

    def fit(self) -> None:
        self.view.fit()
        self.refresh()

    def zoom(self, steps: float, about: np.ndarray | None = None) -> None:
        self.view.zoom(ZOOM_STEP**steps, self.view.screen / 2 if about is None else about)
        self.refresh()

    def zoom_to_instance(self) -> None:
        if (instance := self._selection.instance) and (box := self._selection.box_of(instance)).width:
            self.view.frame(box)
            self.refresh()

    def cancel_drag(self) -> None:
        self._drag = None
        self.refresh()

    def _tool_for(self, mouse: Mouse) -> Tool:
        if mouse.button not in (Button.LeftButton, Button.RightButton) or not self._selection.ready:
            return Tool(self.view)  # it pans
        free = mouse.button == Button.RightButton and not self._tool.takes_right_button(mouse.point)
        searches = free and not self._overlay.instances_at(self.view.to_photo(mouse.point), 0)
        return self._tools["box"] if searches else self._tool

    def _handled_box(self) -> Box | None:
        selection, instance, gizmo = self._selection, self._selection.instance, self.move_tool.gizmo
        busy = self._bare or self._refinement.running or (self._drag and self._dragged)
        if busy or not (instance and selection.tool == "move" and selection.ready):
            return None
        box = selection.box_of(instance)
        return Box.around([*box.corners, *(gizmo.box.corners if gizmo else ())]) if box.width else None

    def _hover(self) -> None:
        if self._drag is None:
            self.setCursor(self._tool.hover(self._mouse))
            self.setToolTip(self._tool.tip)

    def _blink(self) -> None:
        self._blinked = not self._blinked
        self.canvas.update()

    def _draw(self, _event: object) -> None:
        photo, drag, frame = self._selection.photo, self._drag, None
        if photo and (pyramid := self._selection.assets.pyramid(photo)):
            aiming, loupe = self._pinning.picked is not None, drag.aim if drag and self._dragged else None
            if loupe is None and self._mouse and (aiming or self.display.loupe or (drag and drag.aim is not None)):
                loupe = self.view.to_photo(self._mouse.point)
            aligning = aiming or bool(drag and drag.aligns and self._dragged)
            samples = self._refinement.samples if self._refinement.running else self._detection.samples
            trials = samples[-1].chains if samples else ()
            frame = Frame(pyramid, self.display, self._marks, trials, loupe, self._bare, self._blinked, aligning)
        ratio = self.devicePixelRatioF()
        size = self.size() * ratio  # rounded, as Qt's frame is; vispy's `physical_size` is rounded down
        self.painter.draw(frame, self.view, (size.width(), size.height()), ratio)

    def _marks(self, view: View) -> list[Mark]:
        drag = self._drag if self._dragged else None
        return [
            *region_marks(self._editor, view),
            *(box_lines(box, view) for box in (self._detection.box, drag and drag.box) if box),
            *pin_marks(self._selection, self._pinning, view),
            *self._tool.marks(view, drag),
        ]

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._mouse, self._dragged = _mouse(event), False
        self._pressed = self._tool_for(self._mouse)
        self._drag = self._pressed.press(self._mouse)
        self.canvas.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not (event.button() == Button.LeftButton and self._tool.double_click()):
            self.mousePressEvent(event)
        self.refresh()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        mouse, drag = _mouse(event), self._drag
        if drag is None or self._mouse is None:
            self._mouse = mouse
            self._hover()
            if self.display.loupe or self._tool.follows_cursor:
                self.canvas.update()
            return
        old, slowed = self._mouse.point, drag.aim is not None and bool(mouse.modifiers & Modifier.ShiftModifier)
        if np.abs(mouse.point - old).max() > (0 if self._dragged else CLICK_SLACK):
            first, self._mouse, self._dragged = not self._dragged, mouse, True
            with self._pacing.step(first=first):
                drag.step(old, old + (mouse.point - old) * SLOWED if slowed else mouse.point)
            self.refresh()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        drag, self._drag = self._drag, None
        if drag and self._dragged:
            drag.finish()
        elif drag and self._mouse:
            self._pressed.click(self._mouse)
        self._mouse = _mouse(event)
        self._pacing.catch_up()
        self.refresh()

    def leaveEvent(self, event: QEvent) -> None:
        if self._drag is None:
            self._mouse = None
            self.refresh()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom(event.angleDelta().y() / 120, _mouse(event).point)

    def event(self, event: QEvent) -> bool:
        if (
            event.type() == QEvent.Type.ShortcutOverride
            and isinstance(event, QKeyEvent)
            and event.key() in self._tool.shortcuts()
        ):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self._bare = True
        elif run := self._tool.shortcuts().get(event.key()):
            if not event.isAutoRepeat():
                run()
        elif not self._nudges.press(event):
            event.ignore()
        self.refresh()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self._bare = False
            self.refresh()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        if self._bare:
            self._bare = False
            self.refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.canvas.native.setGeometry(self.rect())
        self.view.resize((self.width(), self.height()))
        self.refresh()


def _mouse(event: QSinglePointEvent) -> Mouse:
    return Mouse(np.array([event.position().x(), event.position().y()]), event.button(), event.modifiers())

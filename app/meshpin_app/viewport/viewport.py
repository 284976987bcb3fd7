"""The widget that shows the photo and takes the mouse."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QResizeEvent, QSinglePointEvent, QWheelEvent
from PySide6.QtWidgets import QWidget
from vispy import app, gloo

from meshpin.project import Instance
from meshpin_app.jobs.detection import Detection
from meshpin_app.jobs.refinement import Refinement
from meshpin_app.look import theme
from meshpin_app.look.widgets import Label, column
from meshpin_app.model.editor import Editor
from meshpin_app.model.pinning import Pinning
from meshpin_app.viewport.drags import Correct, Drag, DrawBox, Motion, Pan
from meshpin_app.viewport.handles import KINDS, Handles
from meshpin_app.viewport.line_layer import LineLayer
from meshpin_app.viewport.overlay import Overlay, box_lines
from meshpin_app.viewport.photo_layer import PhotoLayer
from meshpin_app.viewport.view import View

CLICK_SLACK = 3  # screen points that a click may wander without becoming a drag
REACH = 6  # screen points outside an instance that still pick it
ZOOM_STEP = 1.25

Button = Qt.MouseButton
Modifier = Qt.KeyboardModifier
Cursor = Qt.CursorShape
MODIFIED: dict[Modifier, Motion] = {
    Modifier.ShiftModifier: "turn",
    Modifier.ControlModifier: "roll",
    Modifier.ControlModifier | Modifier.ShiftModifier: "near",
}


class Viewport(QWidget):
    """vispy only draws. Input comes straight from Qt, which drops no moves and keeps fractions of a pixel."""

    def __init__(self, editor: Editor, pinning: Pinning, detection: Detection, refinement: Refinement) -> None:
        super().__init__()
        self._editor, self._selection = editor, editor.selection
        self._detection, self._refinement = detection, refinement
        self.view = View()
        self.canvas = app.Canvas(app="pyside6", parent=self)
        self.canvas.native.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.canvas.native.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.canvas.events.draw.connect(self._draw)
        self._photo_layer, self._line_layer, self._overlay = PhotoLayer(), LineLayer(), Overlay(self._selection)
        self.handles = Handles(self)
        self.message = Label(role="lead", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.message.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setLayout(column(self.message, margins=(48, 48)))
        self._photo_id: str | None = None
        self._bare = False  # Space is held
        self._drag: Drag | None = None
        self._dragged = False
        self._last = np.zeros(2)
        self.setMinimumSize(320, 240)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._selection.changed.connect(self.refresh)
        refinement.changed.connect(self.refresh)

    def refresh(self) -> None:
        selection = self._selection
        photo, instance = selection.photo, selection.instance
        if photo and photo.id != self._photo_id:
            self._photo_id, self._drag = photo.id, None
            self.view.show_photo(photo.camera.size)
        empty = "Drop photos and CAD models here\n\nFiles or whole folders will do, and they stay where they are."
        self.message.setText(selection.assets.error(photo) if photo else empty)
        busy = self._bare or self._refinement.running or (self._drag and self._dragged)
        box = selection.box_of(instance) if instance and selection.tool == "move" and not busy else None
        self.handles.place(box if box and box.width and selection.ready else None, self.view)
        self._show_cursor()
        self.canvas.update()

    def fit(self) -> None:
        self.view.fit()
        self.refresh()

    def zoom(self, steps: float, about: np.ndarray | None = None) -> None:
        self.view.zoom(ZOOM_STEP**steps, self.view.screen / 2 if about is None else about)
        self.refresh()

    def cancel_drag(self) -> None:
        self._drag = None
        self.refresh()

    def _draw(self, _event: object) -> None:
        gloo.set_viewport(0, 0, *self.canvas.physical_size)
        gloo.set_state(blend=True, depth_test=False, blend_func=("src_alpha", "one_minus_src_alpha"))
        gloo.clear(theme.current().canvas)
        photo, ratio = self._selection.photo, self.devicePixelRatioF()
        if photo and (pyramid := self._selection.assets.pyramid(photo)):
            self._photo_layer.draw(pyramid, self.view, ratio)
            if not self._bare:
                marks = self._detection.box, self._drag and self._drag.box
                boxes = [box_lines(box, self.view.scale) for box in marks if box]
                lines = self._overlay.lines(self._refinement.trial, self.view.scale)
                self._line_layer.draw(lines + boxes, self.view, ratio)

    def _begin_drag(self, point: np.ndarray, button: Button, modifiers: Modifier) -> Drag:
        selection = self._selection
        if button == Button.MiddleButton or not selection.ready:
            return Pan(self.view)
        if selection.tool == "box":
            return DrawBox(self.view, point, self._detection.in_box) if button == Button.LeftButton else Pan(self.view)
        motion = self.handles.at(point) or ("turn" if button == Button.RightButton else MODIFIED.get(modifiers))
        under = self._movable_at(point)
        if under and not (selection.instance and (motion or selection.instance in under)):
            selection.select_instance(under[0].id)
        if selection.instance and (motion or under):
            return Correct(self.view, self._editor, selection.instance.id, motion or "move")
        return Pan(self.view)

    def _click(self, point: np.ndarray) -> None:
        if self._selection.tool == "move" and not self.handles.at(point):
            under = self._instances_at(point)
            if under or not self._detection.box:  # a double click must not deselect what its first click will find
                self._selection.select_instance(under[0].id if under else None)

    def _show_cursor(self) -> None:
        if self._drag:
            return
        handle = self.handles.at(self._last)
        self.setToolTip(KINDS[handle][1] if handle else "")
        if self._selection.tool == "box":
            self.setCursor(Cursor.CrossCursor)
        elif handle:
            self.setCursor(Cursor.PointingHandCursor)
        else:
            self.setCursor(Cursor.SizeAllCursor if self._movable_at(self._last) else Cursor.ArrowCursor)

    def _instances_at(self, point: np.ndarray) -> list[Instance]:
        return self._overlay.instances_at(self.view.to_photo(point), REACH / self.view.scale)

    def _movable_at(self, point: np.ndarray) -> list[Instance]:
        """An accepted instance must be selected first, so that a drag meant to pan cannot spoil it."""
        return [each for each in self._instances_at(point) if each.awaits_review or each is self._selection.instance]

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._last, self._dragged = _point(event), False
        self._drag = self._begin_drag(self._last, event.button(), event.modifiers())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = _point(event)
        if self._drag is None:
            self._last = point
            self._show_cursor()
        elif np.abs(point - self._last).max() > (0 if self._dragged else CLICK_SLACK):
            old, self._last, self._dragged = self._last, point, True
            self._drag.step(old, point)
            self.refresh()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        drag, self._drag = self._drag, None
        if drag and self._dragged:
            drag.finish()
        elif isinstance(drag, DrawBox):
            drag.click()
        elif drag and event.button() == Button.LeftButton:
            self._click(self._last)
        self.refresh()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom(event.angleDelta().y() / 120, _point(event))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self._set_bare(True)
        else:
            event.ignore()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self._set_bare(False)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        if self._bare:
            self._set_bare(False)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.canvas.native.setGeometry(self.rect())
        self.view.resize((self.width(), self.height()))
        self.refresh()

    def _set_bare(self, bare: bool) -> None:
        self._bare = bare
        self.refresh()


def _point(event: QSinglePointEvent) -> np.ndarray:
    return np.array([event.position().x(), event.position().y()])

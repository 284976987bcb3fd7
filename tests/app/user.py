"""A user at the real window, with a mouse and a keyboard."""

import numpy as np
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox

LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
PATIENCE_MS = 180_000  # the engine's first start compiles it


class User:
    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window
        self.answers = []  # for the dialogs to come: a path, a button's text, a function of it, or None to cancel
        self.questions = []
        self._watch = QTimer(window, interval=10)
        self._watch.timeout.connect(self._answer)
        self._watch.start()

    @property
    def space(self):
        return self.window.projects.workspace

    @property
    def selection(self):
        return self.space.selection

    @property
    def notices(self):
        return "\n".join(self.window.notices.messages)

    @property
    def hint(self):
        return self.window.status.hint.text()

    @property
    def cards(self):
        return [card for card in self.space.proposals.cards if not card.isHidden()]

    @property
    def instance_rows(self):
        rows = self.space.instances.rows
        return [(row.title, row.detail) for row in map(rows.describe, rows.keys)]

    @property
    def listed(self):
        rows = self.space.photos.rows
        return [(row.title, row.detail) for row in map(rows.describe, rows.keys)]

    def on_disk(self):
        return self.space.document.project.photo(self.selection.photo.id)

    def wait(self, condition, ms=PATIENCE_MS):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=ms)

    def wait_for_files(self):
        self.wait(lambda: not self.answers and self.window.projects.task.progress is None and self.space)
        self.wait(lambda: not any(map(self.space.assets.is_loading, self.space.document.models)))
        self.wait_for_photo()

    def wait_for_photo(self):
        self.wait(lambda: self.selection.ready or self.space.assets.error(self.selection.photo))

    def wait_for_engine(self):
        self.wait(lambda: self.space.engine.listener is None)

    def press(self, *keys):
        for key in keys:
            self._activate()
            QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(key))

    def type(self, field, text):
        self._activate()
        QTest.mouseClick(field, LEFT)
        field.selectAll()
        QTest.keyClicks(field, text)
        self.press("Return")

    def pick(self, choice, label):
        QTest.mouseClick(choice, LEFT)
        for key in (Qt.Key.Key_Home, *[Qt.Key.Key_Down] * choice.findText(label), Qt.Key.Key_Return):
            QTest.keyClick(choice.view(), key)

    def click_row(self, rows, index, keys=NO_KEYS, click=QTest.mouseClick):
        click(rows.viewport(), LEFT, keys, rows.visualRect(rows.model().index(index, 0)).center())

    def export(self, format_name, path, **options):
        self.answers = [lambda dialog: self._fill(dialog, format_name, path, options), *self.answers]
        self.press("Ctrl+E")

    def import_(self, format_name, path, **options):
        self.answers = [lambda dialog: self._fill(dialog, format_name, path, options), *self.answers]
        self.press("Ctrl+I")

    def _fill(self, dialog, format_name, path, options):
        """A dialog that complains is cancelled, and its complaint kept among the questions."""
        dialog.choice.show_value(format_name)
        dialog.place.line.setText(str(path))
        for name, value in options.items():
            control = dialog.controls[name]
            assert control.isVisible()
            control.setChecked(value) if isinstance(value, bool) else getattr(control, "line", control).setText(value)
        self.submit(dialog)

    def submit(self, dialog):
        QTest.mouseClick(dialog.go, LEFT)
        if dialog.isVisible():
            self.questions.append(dialog.complaint.text())
            dialog.reject()

    def go_to(self, row):
        self.click_row(self.space.photos.rows, row)
        self.wait_for_photo()

    def menu(self, title, text):
        bar = self.window.menuBar()
        entry = next(each for each in bar.actions() if each.text() == f"&{title}")
        QTest.mouseClick(bar, LEFT, pos=bar.actionGeometry(entry).center())
        item = next(each for each in entry.menu().actions() if each.text() == text)
        QTest.mouseClick(entry.menu(), LEFT, pos=entry.menu().actionGeometry(item).center())

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        for kind in (QDragEnterEvent, QDropEvent):
            QApplication.sendEvent(self.window, kind(QPointF(300, 300), Qt.DropAction.CopyAction, data, LEFT, NO_KEYS))
        self.qtbot.wait(1)

    def spot(self, pixel):
        """Where a pixel of the photo is in the viewport."""
        return self.space.viewport.view.to_screen(pixel)

    def model_spot(self):
        instance = self.selection.instance
        centre = self.space.assets.mesh(instance.model).centre
        return self.spot(instance.camera.project(instance.camera_from_model.apply(centre)))

    def drag(self, start, end, keys=NO_KEYS, button=LEFT, meanwhile=lambda: None, steps=4):
        viewport = self.space.viewport
        first, *path = (QPoint(*point) for point in np.linspace(start, end, steps + 1).round().astype(int).tolist())
        QTest.mousePress(viewport, button, keys, first)
        for point in path[:-1]:
            QTest.mouseMove(viewport, point)
            meanwhile()
        QTest.mouseRelease(viewport, button, keys, path[-1])

    def click(self, pixel):
        QTest.mouseClick(self.space.viewport, LEFT, pos=QPoint(*self.spot(pixel).round().astype(int).tolist()))

    def drag_model(self, by, **how):
        start = self.model_spot().round()
        self.drag(start, start + by, **how)

    def scroll(self, at, notches):
        point, turn = QPointF(*at), QPoint(0, 120 * notches)
        event = QWheelEvent(point, point, QPoint(), turn, Qt.MouseButton.NoButton, NO_KEYS, Qt.ScrollPhase(0), False)
        QApplication.sendEvent(self.space.viewport, event)

    def screen(self):
        """The viewport's pixels, as (height, width, RGB)."""
        image = self.space.viewport.canvas.native.grabFramebuffer()
        return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., 2::-1].astype(int)

    def read_message(self):
        self.wait(lambda: isinstance(QApplication.activeModalWidget(), QMessageBox))
        box = QApplication.activeModalWidget()
        text = box.text()
        box.accept()
        return text

    def _activate(self):
        if not self.window.isActiveWindow():  # there is no window manager to do it
            self.window.activateWindow()
            self.wait(self.window.isActiveWindow, 5000)

    def _answer(self):
        dialog = QApplication.activeModalWidget()
        if dialog is None or not self.answers:
            return
        answer = self.answers.pop(0)
        self.questions.append(dialog.text() if isinstance(dialog, QMessageBox) else dialog.windowTitle())
        if answer is None:
            dialog.reject()
        elif callable(answer):
            answer(dialog)
        elif isinstance(dialog, QFileDialog):
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(answer))
            dialog.accept()
        else:
            QTest.mouseClick(next(button for button in dialog.buttons() if button.text() == answer), LEFT)

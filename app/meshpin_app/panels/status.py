"""The bottom line: the hint, progress, background work, whether all is saved, and where the engine runs."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QToolButton, QWidget

from meshpin.pipeline.events import Progress
from meshpin_app.jobs.engine_process import EngineProcess
from meshpin_app.look.theme import set_icon
from meshpin_app.look.widgets import Bar, Label, Line, plain_tip, row
from meshpin_app.model.saver import Saver


class StatusBar(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("ruled")
        self.setFixedHeight(32)
        self.hint = Line()
        self.task, self.saved, self.device = Label(role="muted"), Label(role="muted"), Label(role="muted")
        self.unsaved = Label("Not saved", "danger")
        self.chore = Label(role="muted")
        self.chore.setToolTip("The engine is working in the background. There is no need to wait for it.")
        for label in (self.task, self.chore):
            label.setMaximumWidth(320)
        self.saved.setMinimumWidth(self.fontMetrics().horizontalAdvance("Saving…"))
        self._bar = Bar()
        self._bar.setFixedWidth(110)
        self.stop = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.stop.setText("Stop")
        self.stop.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.stop.setToolTip("Stop, and keep what is done (Esc)")
        set_icon(self.stop, "stop")
        self._working = QWidget()
        self._working.setLayout(row(self.task, self._bar, self.stop))
        self.setLayout(
            row(
                self.hint, self.chore, self._working, self.saved, self.unsaved, self.device, margins=(12, 0), spacing=16
            )
        )

    def show_progress(self, progress: Progress | None) -> None:
        self._working.setVisible(progress is not None)
        if progress:
            self.task.setText(progress.text)
            self._bar.show_value(progress.fraction)

    def show_chore(self, text: str) -> None:
        self.chore.setVisible(bool(text))
        self.chore.setText(self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, self.chore.maximumWidth()))

    def show_saver(self, saver: Saver | None) -> None:
        error = saver.error if saver else ""
        self.unsaved.setVisible(bool(error))
        self.unsaved.setToolTip(plain_tip(error))
        self.saved.setVisible(saver is not None and not error)
        self.saved.setText("Saving…" if saver and saver.pending else "Saved")

    def show_engine(self, engine: EngineProcess | None) -> None:
        self.device.setVisible(engine is not None and not engine.is_off)
        if engine and engine.device:
            self.device.setText("GPU" if engine.device == "cuda" else "CPU")
            self.device.setToolTip("Where the engine runs")
        elif engine:
            self.device.setText("Engine warming up…" if engine.process else "Engine stopped")
            self.device.setToolTip(
                "The first start compiles the engine, for about half a minute. Later ones take seconds."
            )

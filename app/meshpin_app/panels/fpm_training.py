"""The window that trains FPM: what each model has to learn from, and what it gained on held-out photos."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QDialog, QFrame, QPushButton, QScrollArea, QWidget

from meshpin.pipeline.fpm_course import Course
from meshpin.pipeline.fpm_events import ModelTrained, TooFew
from meshpin.words import counted
from meshpin_app.jobs.fpm_training import Training
from meshpin_app.look import theme
from meshpin_app.look.widgets import Bar, Label, Line, column, row
from meshpin_app.look.words import with_model_names
from meshpin_app.model.document import Document

ABOUT = (
    "FPM learns from your accepted poses which parts of each model to trust, and what is wrong from the photos marked "
    "complete. The test split is never used. It takes one or two searches of each photo."
)
FIGURE = "The bars are average recall on held-out photos. To use the weights: Engine > Detect with > FPM."
STOPPED = "Training was stopped. It goes on from where it was when you start it again."


class TrainingWindow(QDialog):
    def __init__(self, main: QWidget, document: Document, training: Training) -> None:
        super().__init__(main)
        self._document, self._training = document, training
        self.setWindowTitle("Train FPM")
        self.rows: dict[str, ModelRow] = {}
        self.bar, self.status = Bar(), Line("muted")
        self.go, self.stop, close = QPushButton("Train"), QPushButton("Stop"), QPushButton("Close")
        self.go.setObjectName("primary")
        self.go.setDefault(True)
        self._list, listed, scroller = (
            column(None, margins=(4, 6), spacing=14),
            QWidget(),
            QScrollArea(widgetResizable=True),
        )
        listed.setLayout(self._list)
        scroller.setWidget(listed)
        scroller.setFrameShape(QFrame.Shape.NoFrame)
        buttons = row(None, close, self.stop, self.go)
        about = Label(ABOUT, "muted", wrap=True)
        layout = column(about, scroller, self.bar, row(self.status), buttons, margins=(18, 14), spacing=12)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.resize(720, 380)
        self.go.clicked.connect(training.start)
        self.stop.clicked.connect(training.stop)
        close.clicked.connect(self.close)
        training.changed.connect(self._refresh)
        document.edited.connect(self._plan)

    def present(self) -> None:
        self._document.rest.wait()
        self.show()
        self.raise_()
        self._plan()

    def _plan(self) -> None:
        if self.isVisible() and not self._training.progress:
            self._training.plan()

    def _refresh(self) -> None:
        training, models, progress = self._training, self._document.models, self._training.progress
        for gone in self.rows.keys() - training.planned.keys():
            self.rows.pop(gone).deleteLater()
        for model_id, plan in training.planned.items():
            if model_id not in self.rows:
                self.rows[model_id] = ModelRow()
                self._list.insertWidget(self._list.count() - 1, self.rows[model_id])
            self.rows[model_id].show_model(
                models[model_id].name if model_id in models else model_id, plan, training.results.get(model_id)
            )
        self.go.setEnabled(training.possible and not progress)
        self.stop.setVisible(bool(progress))
        self.bar.setVisible(bool(progress))
        self.bar.show_value(progress.fraction if progress else 0)
        resting = STOPPED if training.stopped else FIGURE if training.results else ""
        resting = resting if training.possible else "There are too few poses to train on. FPM also works untrained."
        self.status.setText(with_model_names(progress.text, models) if progress else resting)


class ModelRow(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.name, self.about, self.figure = Line(), Label(role="muted", wrap=True), BeforeAndAfter()
        layout = row(column(row(self.name), self.about, spacing=2), self.figure, spacing=18)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def show_model(self, name: str, plan: Course | TooFew, result: ModelTrained | None) -> None:
        self.name.setText(name)
        self.figure.show_result(result)
        if result:
            found = f"{result.before.right} before and {result.after.right} after"
            learned = f"Learned from {counted(result.poses, 'pose')}."
            self.about.setText(
                f"{learned} Of {result.held_out_poses} held out, the first five proposals found {found}."
            )
        elif isinstance(plan, TooFew):
            self.about.setText(f"Too few poses to train on: {plan.reason}.")
        else:
            poses, complete = sum(len(e.accepted) for e in plan.exercises), sum(e.complete for e in plan.exercises)
            self.about.setText(
                f"{counted(poses, 'accepted pose')} and {counted(complete, 'complete photo')} to learn from."
            )


class BeforeAndAfter(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.result: ModelTrained | None = None
        self.setFixedSize(260, 40)

    def show_result(self, result: ModelTrained | None) -> None:
        self.result = result
        self.setVisible(result is not None)
        self.setToolTip(
            f"Pose AP went from {result.before.pose_ap:.2f} to {result.after.pose_ap:.2f}" if result else ""
        )
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.result:
            return
        colours, middle = theme.current(), Qt.AlignmentFlag.AlignVCenter
        bars = ("Before", self.result.before.ar, colours.muted), ("After", self.result.after.ar, colours.accent)
        with QPainter(self) as painter:
            for top, (name, value, colour) in zip((0, 20), bars, strict=True):
                painter.setPen(QColor(colours.text))
                painter.drawText(QRectF(0, top, 56, 20), middle, name)
                painter.drawText(QRectF(220, top, 40, 20), middle | Qt.AlignmentFlag.AlignRight, f"{value:.2f}")
                painter.fillRect(QRectF(56, top + 5, 164, 10), QColor(colours.line))
                painter.fillRect(QRectF(56, top + 5, 164 * value, 10), QColor(colour))

"""The Engine menu's choice of method, and its entries for FPM: training, the parts, and the reasons for a score."""

from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu

from meshpin.choices import DetectMethod
from meshpin_app.jobs.fpm_training import Training
from meshpin_app.jobs.pose_watch import ScoreWatch
from meshpin_app.panels.fpm_parts import PartsLegend
from meshpin_app.panels.fpm_score import ScoreWindow
from meshpin_app.panels.fpm_training import TrainingWindow
from meshpin_app.shell.action import action
from meshpin_app.shell.workspace import Workspace

METHODS: dict[DetectMethod, str] = {
    "auto": "Automatic (the most accurate)",
    "fpm": "FPM: parts and objectness",
    "nzwho": "NZ-WHO: templates",
    "patches": "Patches",
}


class FpmActions(QObject):
    method_chosen = Signal(str)  # its short name, or none for the usual one

    def __init__(self, space: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self._space = space
        self.training, self.watch = Training(space.document, space.engine), ScoreWatch(space.selection, space.engine)
        self.training_window = TrainingWindow(space, space.document, self.training)
        self.score_window = ScoreWindow(space, space.selection, self.watch)
        self.legend = PartsLegend(space.selection, space.models.view, space.proposals.background)
        space.models.extras.addWidget(self.legend)

        methods, group = QMenu("Detect with", space), QActionGroup(self)
        self.methods = {name: action(self, text, partial(self._choose, name)) for name, text in METHODS.items()}
        for name, each in self.methods.items():
            each.setCheckable(True)
            each.setChecked(name == space.detection.method)
            methods.addAction(group.addAction(each))
        self.parts = action(self, "Show FPM's parts", self._switch_parts)
        self.parts.setCheckable(True)
        self.train = action(self, "Train FPM…", self.training_window.present)
        self.why = action(self, "Why this score…", self.score_window.present, "Shift+W")
        self.menu: list[QAction | None] = [methods.menuAction(), self.train, self.parts, self.why, None]
        self.training.learned.connect(self._on_learned)

    def _choose(self, method: DetectMethod) -> None:
        self._space.detection.method = method
        self.method_chosen.emit("" if method == "auto" else METHODS[method].partition(":")[0])

    def _switch_parts(self) -> None:
        self._space.document.rest.wait()
        self.legend.switch(self.parts.isChecked())

    def _on_learned(self) -> None:
        self.parts.setChecked(self.parts.isChecked() or bool(self.training.results))
        self._switch_parts()
        self.watch.watch(self.score_window.isVisible())

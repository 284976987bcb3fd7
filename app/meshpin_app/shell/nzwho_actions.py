"""The Engine menu's entries for NZ-WHO: outside boxes, the nearest exemplar, and the template's window."""

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction

from meshpin.pipeline.events import DetectOptions
from meshpin_app.jobs.enrichment import Enrichment
from meshpin_app.jobs.pose_watch import TemplateWatch
from meshpin_app.panels.boxes_dialog import BoxesDialog
from meshpin_app.panels.template_window import TemplateWindow
from meshpin_app.shell.action import action
from meshpin_app.shell.workspace import Workspace


class NzWhoActions(QObject):
    def __init__(self, space: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self._space = space
        self.enrichment = Enrichment(space.selection, space.engine)
        self.watch = TemplateWatch(space.selection, space.engine)
        self.window = TemplateWindow(space, self.watch)
        self.boxes = action(self, "Pose boxes from a file…", self._ask_for_boxes, "Ctrl+B")
        self.exemplar = action(self, "Find the nearest model", lambda: space.refinement.start("mcmc"), "Shift+R")
        self.template = action(self, "Template and score map…", self.window.present, "Ctrl+T")
        self.menu: list[QAction | None] = [self.boxes, self.exemplar, self.template, None]
        space.selection.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        """Chains know no pins, so they would undo a pinned pose."""
        selection, instance = self._space.selection, self._space.selection.instance
        has_engine = not self._space.engine.is_off
        self.boxes.setEnabled(has_engine and selection.photo is not None and bool(selection.document.models))
        self.exemplar.setEnabled(has_engine and selection.ready and instance is not None and not instance.pins)

    def _ask_for_boxes(self) -> None:
        document = self._space.document
        dialog = BoxesDialog(self._space, document)
        if dialog.ask():
            for problem in dialog.problems:
                document.problem.emit(str(problem))
            self.enrichment.start(dialog.searches, DetectOptions(self._space.detection.method))

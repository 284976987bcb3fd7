"""A window beside the main one that follows what the engine says of the selected pose."""

from typing import Generic, TypeVar

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QDialog, QWidget

from meshpin_app.jobs.pose_watch import PoseWatch
from meshpin_app.look.widgets import Label, column

T = TypeVar("T")
FOR, AGAINST = (86, 180, 233), (240, 112, 26)  # blue and orange, which colour blindness leaves apart


class WatchWindow(QDialog, Generic[T]):
    """The engine is asked only while it is open. A subclass lays out its pictures under the `heading`."""

    def __init__(self, main: QWidget, title: str, watch: PoseWatch[T]) -> None:
        super().__init__(main)
        self._watch = watch
        self.setWindowTitle(title)
        self.score, self.verdict = Label(role="lead"), Label(role="muted", wrap=True)
        self.heading = column(self.score, self.verdict, spacing=2)
        watch.changed.connect(self._refresh)

    def in_words(self, seen: T) -> tuple[str, str]:
        """The score, and what it means."""
        raise NotImplementedError

    def present(self) -> None:
        self.show()
        self.raise_()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._watch.watch(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self._watch.watch(False)

    def _refresh(self) -> None:
        seen = self._watch.seen
        score, verdict = self.in_words(seen) if seen else (self._watch.why_not, "")
        self.score.setText(score)
        self.verdict.setText(verdict)
        self.update()

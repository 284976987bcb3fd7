"""Measuring a project's files on a thread, while the user goes on working."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from meshpin.errors import MeshpinError
from meshpin.pipeline.events import Progress
from meshpin.project.store import Report
from meshpin_app.model.background import Background

T = TypeVar("T")


class Measuring(QObject):
    """Only the latest run is heard from."""

    progressed = Signal(object)  # Progress
    finished = Signal(object, object)  # the last event or None, and the problems met
    _stepped = Signal(int, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._background = Background(self)
        self._run = 0
        self._stepped.connect(self._on_step)

    def start(self, work: Callable[[Report], Iterator[Any]]) -> None:
        self.stop()
        run, problems = self._run, list[MeshpinError]()

        def follow() -> object:
            try:
                for event in work(problems.append):
                    if not isinstance(event, Progress):
                        return event
                    if run != self._run:
                        break
                    self._stepped.emit(run, event)
            except MeshpinError as error:
                problems.append(error)
            return None

        def finish(future: Future[object]) -> None:
            if run == self._run:
                self.finished.emit(future.result(), list(dict.fromkeys(map(str, problems))))

        self._background.run(follow, finish)

    def also(self, work: Callable[[], T], then: Callable[[Future[T]], None]) -> Future[T]:
        """A further piece of slow work, such as a picture."""
        return self._background.run(work, then)

    def stop(self) -> None:
        self._run += 1

    def close(self) -> None:
        self.stop()
        self._background.close()

    def _on_step(self, run: int, progress: Progress) -> None:
        if run == self._run:
            self.progressed.emit(progress)

"""Doing slow things off the GUI thread."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

T = TypeVar("T")
AFTER_FRAME_MS = 50  # work that a change of photo sets off waits this long, so as not to compete with drawing it


class Background(QObject):
    """One thread that works through its queue in order, and hands each result back on the GUI thread."""

    _done = Signal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._pool = ThreadPoolExecutor(1, "meshpin")
        self._closed = False
        self._done.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def run(self, work: Callable[[], T], then: Callable[[Future[T]], None]) -> Future[T]:
        """`then` is not called for work that was cancelled through the returned future, nor after `close`."""
        future = self._pool.submit(work)
        future.add_done_callback(lambda done: self._done.emit(then, done))
        return future

    def close(self) -> None:
        self._closed = True
        self._pool.shutdown(cancel_futures=True)

    def _deliver(self, then: Callable[[Future[Any]], None], future: Future[Any]) -> None:
        if not (self._closed or future.cancelled()):
            then(future)

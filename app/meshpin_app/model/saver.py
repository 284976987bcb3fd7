"""Getting every edit onto the disk, on a thread, so that neither a slow disk nor a large edit holds up the window."""

from collections.abc import Callable
from concurrent.futures import Future
from itertools import islice

from PySide6.QtCore import QObject, QTimer, Signal

from meshpin.errors import MeshpinError
from meshpin_app.model.background import Background

DELAY_MS = 250  # from the first unsaved edit, not the last, so a long drag is saved as it goes
RETRY_MS = 1000
BATCH = 32  # files written before the newest edits get their turn again

Writes = dict[str, Callable[[], None]]
Errors = dict[str, str]  # by key, of the writes that failed


class Saver(QObject):
    """Holds the newest unwritten content of each file until writing it succeeds."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.pending: Writes = {}
        self.touched: set[str] = set()  # every key given to `soon` is added; it is for whoever asks to empty it
        self._first: Writes = {}
        self._errors: Errors = {}
        self._running: tuple[Writes, Future[Errors]] | None = None
        self._background = Background(self)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._start)

    @property
    def error(self) -> str:
        """Why saving fails, if it does."""
        return next(iter(self._errors.values()), "")

    def soon(self, key: str, write: Callable[[], None], *, first: bool = False) -> None:
        """A file that others refer to goes `first`, and they wait for it."""
        was_idle = not self.pending
        self.pending.pop(key, None)
        self.pending[key] = write
        self.touched.add(key)
        if first:
            self._first[key] = write
        if not (self._timer.isActive() or self._running):
            self._timer.start(DELAY_MS)
        if was_idle:
            self.changed.emit()

    def flush(self, *, first_only: bool = False) -> bool:
        """Write now. Says whether everything is on disk."""
        if self._first or not first_only:
            self._collect()
            writes = self._first | ({} if first_only else self.pending)
            self._note(writes, _write(writes, set(self._first)))
        return not self.pending

    def close(self) -> None:
        self._timer.stop()
        self._background.close()

    def _start(self) -> None:
        if self.pending and not self._running:
            untried = (key for key in reversed(self.pending) if key not in self._errors)
            keys = [*reversed(list(islice(untried, BATCH))), *islice(self._errors, BATCH)]
            writes, first = self._first | {key: self.pending[key] for key in keys}, set(self._first)
            self._running = writes, self._background.run(lambda: _write(writes, first), self._on_written)

    def _on_written(self, future: Future[Errors]) -> None:
        if self._running and self._running[1] is future:
            self._collect()

    def _collect(self) -> None:
        if self._running:
            (writes, future), self._running = self._running, None
            self._note(writes, future.result())

    def _note(self, writes: Writes, errors: Errors) -> None:
        for key, write in writes.items():
            self._errors.pop(key, None)
            if key not in errors and self.pending[key] is write:
                del self.pending[key]
                self._first.pop(key, None)
        self._errors |= errors
        if self.pending:
            backlog = len(writes) >= BATCH and len(errors) < len(writes)
            self._timer.start(0 if backlog else RETRY_MS if len(errors) == len(self.pending) else DELAY_MS)
        self.changed.emit()


def _write(writes: Writes, first: set[str]) -> Errors:
    errors: Errors = {}
    for key, write in writes.items():
        if key not in first and (failed := first & errors.keys()):
            errors[key] = errors[failed.pop()]
            continue
        try:
            write()
        except MeshpinError as error:
            errors[key] = str(error)
    return errors

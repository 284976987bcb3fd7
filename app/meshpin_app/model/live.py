"""Keeping up with the other people and programs that work in the project's folder."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from itertools import islice

from PySide6.QtCore import QObject, QTimer

from meshpin.errors import MeshpinError
from meshpin.project.holds import Holds
from meshpin.project.records import user_name
from meshpin_app.model.background import Background
from meshpin_app.model.contents import KINDS, Arrivals, key_of
from meshpin_app.model.selection import Selection

LOOK_MS = 700
IDLE = 600.0  # seconds without a sign of the user, after which their photo is free for others
MOST_READ = 200  # files at one look

Seen = tuple[dict[str, str], list[str], Arrivals]  # who holds which photo; the changed files not read yet; those read


class Live(QObject):
    """Holds the lock of the photo on show, and takes in what changes on disk. The disk is touched only on a thread.

    While `is_busy`, changes wait: a dialog has records in hand, and to save those would take the changes back.
    """

    def __init__(self, selection: Selection, is_busy: Callable[[], bool] = lambda: False) -> None:
        super().__init__(selection)
        self._selection, self._document, self._is_busy = selection, selection.document, is_busy
        self._holds, self._background = Holds(self._document.project.folder), Background(self)
        self._wanted, self._shown, self._active = "", "", time.monotonic()
        self._unread: dict[str, None] = {}  # the saver's keys, in order
        self._is_unwritable = False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._look)
        self._timer.start(0)
        selection.changed.connect(self._on_selection)
        self._document.edited.connect(self._on_activity)
        self._document.outdated.connect(self._read_later)

    def close(self) -> None:
        self._timer.stop()
        self._background.close()
        self._holds.release()

    def _on_selection(self) -> None:
        photo = self._selection.photo
        if photo and photo.id != self._shown:
            self._shown = photo.id
            self._on_activity()

    def _on_activity(self) -> None:
        self._active = time.monotonic()
        if self._to_hold() != self._wanted and self._timer.isActive():
            self._timer.start(0)

    def _read_later(self, key: str) -> None:
        self._unread[key] = None

    def _to_hold(self) -> str:
        """Second labels are each person's own, so they need no lock."""
        photo = self._selection.photo
        return photo.id if photo and time.monotonic() - self._active < IDLE and not self._document.mode.second else ""

    def _look(self) -> None:
        document, photo = self._document, self._selection.photo
        project, watcher, is_busy = document.project, document.watcher, self._is_busy()
        self._wanted = wanted = self._to_hold()
        unread, self._unread = self._unread, {}
        first = [f"{folder}/{photo.id}.json" for folder in KINDS] if photo else []
        document.saver.touched = set(document.saver.pending)

        def look() -> Seen:
            holders = self._hold(wanted)
            keys = unread | ({} if is_busy else dict.fromkeys(map(key_of, watcher.changed(first))))
            return holders, list(keys), Arrivals.read(project, islice(keys, 0 if is_busy else MOST_READ))

        def take(future: Future[Seen]) -> None:
            holders, keys, arrivals = future.result()
            is_taken = not (is_busy or self._is_busy()) and project is document.project
            left = [*keys[MOST_READ:], *document.take_in(arrivals, document.saver.touched)] if is_taken else keys
            self._unread |= dict.fromkeys(left)
            document.show_holders({} if document.mode.second else holders)
            is_behind = self._to_hold() != wanted or (is_taken and len(keys) > MOST_READ)
            self._timer.start(0 if is_behind else LOOK_MS)

        self._background.run(look, take)

    def _hold(self, wanted: str) -> dict[str, str]:
        """On the thread. A folder that cannot be written is named before any work goes into it."""
        try:
            holders, self._is_unwritable = self._holds.update(user_name(), wanted), False
        except MeshpinError as error:
            if not self._is_unwritable:
                self._document.problem.emit(f"{error}. File > Save a copy makes a project that you can edit.")
            holders, self._is_unwritable = {}, True
        return holders

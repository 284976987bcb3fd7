"""Getting every edit onto the disk."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal

from meshpin.errors import MeshpinError

DELAY_MS = 250  # from the first unsaved edit, not the last, so a long drag is saved as it goes
RETRY_MS = 1000


class Saver(QObject):
    """Holds the newest unwritten content of each file until writing it succeeds."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.error = ""  # why the last attempt failed
        self.pending: dict[str, Callable[[], None]] = {}
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.flush)

    def soon(self, key: str, write: Callable[[], None]) -> None:
        self.pending.pop(key, None)  # writes happen in the order of their last edits
        self.pending[key] = write
        if not self._timer.isActive():
            self._timer.start(DELAY_MS)
            self.changed.emit()

    def flush(self) -> bool:
        """Write now. Says whether everything is on disk."""
        self._timer.stop()
        self.error = ""
        for key, write in list(self.pending.items()):
            try:
                write()
            except MeshpinError as error:
                self.error = self.error or str(error)
            else:
                del self.pending[key]
        if self.pending:
            self._timer.start(RETRY_MS)
        self.changed.emit()
        return not self.pending

"""Reading the rest of a large project, while its first photos are being worked on."""

import gc
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future

from PySide6.QtCore import QObject, QTimer, Signal

from meshpin_app.model.background import Background
from meshpin_app.model.contents import Contents

LATEST_MS = 3000  # it begins by then, even if the first photo has not appeared
STEP = 250  # photos

Meanwhile = Callable[[Callable[[], bool]], None]  # keeps the window alive, until the wait is said to be over


class Rest(QObject):
    arrived = Signal(object)  # the whole `Contents`
    progressed = Signal()
    problem = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.fraction = 0.0
        self.meanwhile: Meanwhile = lambda _: None
        self._begun: Contents | None = None
        self._reading: Future[Contents] | None = None
        self._stop = threading.Event()
        self._background = Background(self)
        self._timer = QTimer(self, singleShot=True, interval=LATEST_MS)
        self._timer.timeout.connect(self.start)

    @property
    def is_due(self) -> bool:
        return self._begun is not None

    def expect(self, contents: Contents) -> None:
        """The rest of these contents, if there is any, and no longer of earlier ones."""
        self._stop.set()
        self._begun, self._reading, self._stop = None if contents.is_whole else contents, None, threading.Event()
        self._timer.start()

    def start(self) -> None:
        if (begun := self._begun) and not self._reading:
            stop = self._stop
            self._reading = self._background.run(
                lambda: begun.whole(lambda error: self.problem.emit(str(error)), lambda ids: self._paced(ids, stop)),
                self._deliver,
            )

    def wait(self) -> None:
        """`arrived` has been emitted when this returns."""
        self.start()
        if reading := self._reading:
            if not reading.done():
                self.meanwhile(reading.done)
            self._deliver(reading)

    def close(self) -> None:
        self._stop.set()
        self._begun = self._reading = None
        self._background.close()

    def _paced(self, ids: Sequence[str], stop: threading.Event) -> Iterator[str]:
        for start in range(0, len(ids), STEP):
            if stop.is_set():
                return
            gc.freeze()  # or each full collection would go through all the records so far, and stall the window
            self.fraction = start / len(ids)
            self.progressed.emit()
            yield from ids[start : start + STEP]

    def _deliver(self, reading: Future[Contents]) -> None:
        if reading is self._reading:
            contents = reading.result()
            self._begun = self._reading = None
            self.arrived.emit(contents)

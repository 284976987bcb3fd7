"""The window's side of the pipe to the engine."""

import multiprocessing
import sys
from contextlib import suppress
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Protocol

import psutil
from PySide6.QtCore import QObject, QTimer, Signal

from meshpin.geometry import Proposal
from meshpin.pipeline.events import DeviceName, Event, Found, Notice, Progress, Sampled
from meshpin_app.jobs.worker import START_UP, Ended, Job, Ready, serve

POLL_MS = 33  # events are taken in batches at this pace, which is what keeps drawing to one frame for many samples


def _give_way(process: BaseProcess) -> None:
    """To the window. Done at once, since on Linux only threads that start afterwards take on the priority."""
    with suppress(psutil.Error):  # it may have died already
        engine = psutil.Process(process.pid)
        engine.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS if sys.platform == "win32" else min(engine.nice() + 5, 19))


class Listener(Protocol):
    def receive(self, events: list[Event]) -> None: ...

    def ended(self, finished: bool) -> None:
        """Called once for each job, after which nothing more is received. It may have been stopped, or failed."""


class EngineProcess(QObject):
    """Runs one job at a time. A new job pre-empts the running one, whose late events are dropped.

    A chore is a job that nobody waits for. It has no listener, and `stop` leaves it running. A job pre-empts it too.
    """

    changed = Signal()
    freed = Signal()  # it has warmed up, or a job has ended
    chore_ended = Signal(object, object)  # the job, and its proposals; None if it failed. Not if it was pre-empted
    problem = Signal(str)
    notice = Signal(str)

    def __init__(self, device: DeviceName, cache: Path, parent: QObject, *, is_off: bool = False) -> None:
        super().__init__(parent)
        self.is_off = is_off  # for good, as in the blind mode
        self.device = ""  # "cpu" or "cuda", once the engine has warmed up
        self.progress: Progress | None = None  # of the running job
        self.listener: Listener | None = None
        self.chore: Job | None = None  # the running one
        self.chore_text = ""  # what it is doing
        self._chore_found: tuple[Proposal, ...] = ()
        self.process: BaseProcess | None = None
        self._arguments = device, cache
        self._number, self._held = START_UP, False
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._poll)
        if not is_off:
            self._spawn()

    @property
    def is_free(self) -> bool:
        return bool(self.device) and self.listener is None and not self._held

    def hold(self, held: bool) -> None:
        """Keep it from unasked work, as while an import writes the files that the results would go to."""
        if held != self._held:
            self._held = held
            if held and self.chore:
                self.start_chore(None)
            self.freed.emit()

    def start(self, job: Job, listener: Listener, text: str) -> None:
        if self.is_off:
            self.notice.emit("The engine is off in the blind mode. Place the model by hand (H) or by pins (P).")
            listener.ended(False)
            return
        self.stop()
        if self.process is None:
            self._spawn()
        self.listener, self.progress = listener, Progress(text, 0)
        self._send(job)
        self.changed.emit()

    def start_chore(self, job: Job | None) -> None:
        """Only while the engine `is_free`. None stops the chore."""
        self._send(job)
        self.chore, self._chore_found = job, ()
        self.changed.emit()

    def stop(self) -> None:
        if self.listener:
            self._send(None)
            self._end(finished=False)

    def close(self) -> None:
        self.stop()
        self._kill()

    def _spawn(self) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would inherit Qt's threads and OpenGL's state
        self._pipe, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(theirs, *self._arguments), daemon=True)
        self.process.start()
        theirs.close()
        _give_way(self.process)
        self._timer.start()

    def _kill(self) -> None:
        self._timer.stop()
        if self.process:
            self.process.kill()
            self.process.join()
            self._pipe.close()
        self.process, self.device = None, ""
        self._end_chore(None)  # it may be what killed the engine, so it is not tried again

    def _send(self, job: Job | None) -> None:
        self._number += 1
        self.chore, self.chore_text = None, ""
        with suppress(OSError):  # the process has died, as the next poll finds
            self._pipe.send((self._number, job))

    def _poll(self) -> None:
        replies, alive = [], True
        try:
            while self._pipe.poll():
                replies.append(self._pipe.recv())
        except (EOFError, OSError):
            alive = False
        for number, reply in replies:
            if isinstance(reply, Ready):
                self.device = reply.device
                self.changed.emit()
                self.freed.emit()
            elif isinstance(reply, Notice):  # even from a pre-empted job, as it is said only once
                self.notice.emit(reply.text)
            elif number == START_UP:
                self._recover(reply.error)
                return
        current = [reply for number, reply in replies if number == self._number != START_UP]
        if self.chore:
            self._follow_chore(current)
        else:
            self._deliver(current)
        if not alive:
            then = "It has been restarted" if self.device else "It will be started again when needed"
            self._recover(f"The engine stopped unexpectedly. {then}; no annotation is lost.")

    def _deliver(self, replies: list[Event | Ended]) -> None:
        listener = self.listener
        if listener is None or not replies:
            return
        events = [reply for reply in replies if not isinstance(reply, Ended)]
        for event in events:
            done = self.progress.fraction if self.progress else 0
            if isinstance(event, Progress):
                self.progress = Progress(event.text, max(event.fraction, done))
            elif isinstance(event, Sampled):
                self.progress = Progress("Refining", event.step / max(event.steps, 1))
        listener.receive(events)
        if isinstance(last := replies[-1], Ended) and self.listener is listener:
            if last.error:
                self.problem.emit(last.error)
            self._end(finished=not last.error)
        self.changed.emit()

    def _follow_chore(self, replies: list[Event | Ended]) -> None:
        for reply in replies:
            if isinstance(reply, Progress):
                self.chore_text = reply.text
            elif isinstance(reply, Found):
                self._chore_found = reply.proposals
            elif isinstance(reply, Ended):
                self._end_chore(None if reply.error else self._chore_found)
                if reply.error:
                    self.problem.emit(reply.error)
        if replies:
            self.changed.emit()

    def _end_chore(self, found: tuple[Proposal, ...] | None) -> None:
        job, self.chore, self.chore_text = self.chore, None, ""
        if job:
            self.chore_ended.emit(job, found)
            self.freed.emit()

    def _recover(self, error: str) -> None:
        """Restart at once only an engine that once worked, so that one that cannot start is not tried for ever."""
        worked = bool(self.device)
        self._kill()
        if worked:
            self._spawn()
        self.problem.emit(error)
        self._end(finished=False)

    def _end(self, finished: bool) -> None:
        listener, self.listener, self.progress = self.listener, None, None
        if listener:
            listener.ended(finished)
        self.changed.emit()
        self.freed.emit()

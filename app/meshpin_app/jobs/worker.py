"""The engine's side of the pipe. This runs in the spawned process, and imports no Qt."""

import os
import signal
import threading
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, Protocol

from meshpin.errors import MeshpinError
from meshpin.pipeline.events import DeviceName, Event, Found
from meshpin.pipeline.jobs import DetectJob
from meshpin.pipeline.sources import stamp

if TYPE_CHECKING:
    from meshpin.pipeline.engine import Engine


class Job(Protocol):
    """It must pickle."""

    def run(self, engine: "Engine") -> Iterator[Event]: ...


Request = tuple[int, Job | None]  # each reply carries its request's number; None only cancels

START_UP = 0  # the number on replies to no request


@dataclass(frozen=True)
class Ready:
    device: str


@dataclass(frozen=True)
class Ended:
    error: str = ""


class Searches:
    """A search of a whole photo is long, and gives way to all else. The latest goes on if it is asked for again."""

    def __init__(self) -> None:
        self._key: object = None
        self._events: Iterator[Event] = iter(())
        self._found: list[Found] = []

    def run(self, job: Job, engine: "Engine") -> Iterator[Event]:
        if not isinstance(job, DetectJob) or any(search.box for search in job.searches):
            yield from job.run(engine)
            return
        files = job.photo.path, *(model.path for model in job.models), job.teaching.learned
        if (key := (job, [stamp(file) for file in files if file])) != self._key:
            self._key, self._events, self._found = key, job.run(engine), []
        yield from self._found
        while True:
            self._key = None  # unless an event comes: one that has ended or failed is not gone on with
            if (event := next(self._events, None)) is None:
                return
            self._key, self._found = key, [event] if isinstance(event, Found) else self._found
            yield event


def serve(pipe: Connection, device: DeviceName, cache: Path) -> None:
    """Run each job that arrives, and send its events, until a newer request arrives."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in the terminal is the window's to handle
    requests: SimpleQueue[Request] = SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, requests), daemon=True).start()
    try:
        from meshpin.pipeline.engine import Engine  # slow, and of no use to the window, which imports this module

        engine = Engine(device=device, cache=cache)
        engine.warm_up()
    except Exception as error:
        pipe.send((START_UP, Ended(_explained(error))))
        return
    pipe.send((START_UP, Ready(engine.device_name)))
    searches = Searches()
    while True:
        number, job = requests.get()
        if job is None or not requests.empty():
            continue
        try:
            for event in searches.run(job, engine):
                pipe.send((number, event))
                if not requests.empty():
                    break
        except Exception as error:
            pipe.send((number, Ended(_explained(error))))
        else:
            pipe.send((number, Ended()))


def _listen(pipe: Connection, requests: SimpleQueue[Request]) -> None:
    """The pipe closes when the window's process ends, however it ends, and then this process ends too."""
    try:
        while True:
            requests.put(pipe.recv())
    finally:
        os._exit(0)


def _explained(error: Exception) -> str:
    if isinstance(error, MeshpinError):
        return str(error)
    traceback.print_exception(error)
    return str(MeshpinError(f"The engine failed ({type(error).__name__}: {error})"))
